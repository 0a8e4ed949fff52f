//! Finds libtorchc through pkg-config.

fn main() {
    if let Err(error) =
        pkg_config::Config::new().atleast_version(env!("CARGO_PKG_VERSION")).probe("torchc")
    {
        println!("cargo::error=libtorchc was not found; install it, or set PKG_CONFIG_PATH");
        eprintln!("{error}");
    }
}
