"""Makes programs of the manual's C, Go and Rust, which are mostly bare statements."""

import os
import re

from harness.commands import output
from harness.data import BUILD, ROOT

ENVIRONMENT = os.environ | {
    "CARGO_TARGET_DIR": str(BUILD / "cargo"),
    "PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig"),
    "RUBYLIB": str(ROOT / "bindings/ruby/lib"),
    "TORCHC_LIBRARY": str(BUILD / "lib"),
}
GO_STANDARD = ["context", "errors", "fmt", "log", "net/http", "os", "sync", "time"]


def split_declarations(code, first_word):
    """The declarations that begin with that pattern, and the rest."""
    declaration = re.compile(rf"^(?:{first_word}) (?:.*[{{(,]\n(?s:.*?)^[}})].*|.*)\n", re.M)
    return "".join(declaration.findall(code)), declaration.sub("", code)


def build_c(snippet, folder):
    """A program, if the snippet makes its own context. Any other is only compiled."""
    declarations, statements = split_declarations(snippet.code, "static|typedef|#include")
    source = f'#include "given.h"\n{declarations}int main(void) {{\n{statements}}}\n'
    if re.search(r"^int main\(", snippet.code, re.M):
        source = snippet.code
    compiler = ["cc", "-std=c99", "-Wall", "-Werror", "-Wno-unused", f"-I{ROOT}/tests/manual"]
    flags = output("pkg-config", "--cflags", "--libs", "torchc", env=ENVIRONMENT).split()
    if "torchc_context_new" not in snippet.code:
        output(*compiler, "-fsyntax-only", "-xc", "-", *flags, input=source)
        return None
    program = folder / snippet.identifier
    # Checking the symbols of all LibTorch would take most of the time.
    linker = ["-pthread", "-Wl,--allow-shlib-undefined", "-o", program]
    output(*compiler, "-xc", "-", *linker, *flags, input=source)
    return program


def is_package(name, code):
    return re.search(rf"(?<![\w.]){name}\.[A-Z]", code) and not re.search(rf"\b{name} :=", code)


def go_package(snippet):
    if snippet.code.startswith("package main\n"):
        code = snippet.code.replace("main", snippet.identifier, 1)
        return code + "func Run() error { main(); return nil }\n"
    declarations, statements = split_declarations(snippet.code, "func|type")
    defined = ", ".join(re.findall(r"^(\w+(?:, \w+)*) :=", statements, re.M)).split(", ")
    uses = "".join(f"_ = {name}\n" for name in defined if name not in ("", "_"))
    run = f"""func Run() error {{
        return torchc.Run(func(c *torchc.Context) error {{
            request := new(http.Request)
            _ = request
            {{\n{statements}{uses} return {"err" if "err" in defined else "nil"} }}
        }})
    }}"""
    ours = [f"torchc/{path.name}" for path in (ROOT / "bindings/go").iterdir() if path.is_dir()]
    imports = [
        f'import "{path}"\n'
        for path in ("torchc", *ours, *GO_STANDARD)
        if is_package(path.split("/")[-1], declarations + run)
    ]
    return f"package {snippet.identifier}\n{''.join(imports)}{declarations}{run}\n"


def build_go(snippets, folder):
    """One program, which runs the snippet that its argument names."""
    names = [snippet.identifier for snippet in snippets]
    for name, snippet in zip(names, snippets, strict=True):
        (folder / name).mkdir()
        (folder / name / "snippet.go").write_text(go_package(snippet))
    imports = "".join(f'import "manual/{name}"\n' for name in names)
    table = "".join(f'"{name}": {name}.Run, ' for name in names)
    (folder / "main.go").write_text(
        f"""package main\nimport "os"\n{imports}
        func main() {{
            snippets := map[string]func() error{{{table}}}
            if err := snippets[os.Args[1]](); err != nil {{ panic(err) }}
        }}"""
    )
    (folder / "go.mod").write_text(
        f"module manual\ngo 1.26\nrequire torchc v0.0.0\nreplace torchc => {ROOT}/bindings/go\n"
    )
    output("go", "build", cwd=folder, env=ENVIRONMENT)
    return folder / "manual"


def rust_arm(snippet):
    call = "main().unwrap();" if re.search(r"^fn main\(", snippet.code, re.M) else ""
    return f'"{snippet.identifier}" => {{\n{snippet.code}{call}\n}}\n'


def build_rust(snippets, folder):
    """One program, which runs the snippet that its argument names."""
    (folder / "src").mkdir()
    (folder / "src/main.rs").write_text(
        f"""#![allow(unused)]
        use torchc::*;
        fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {{
            match std::env::args().nth(1).unwrap().as_str() {{
                {"".join(map(rust_arm, snippets))}
                other => panic!("no snippet {{other}}"),
            }}
            Ok(())
        }}"""
    )
    (folder / "Cargo.toml").write_text(
        f"""package = {{ name = "manual", edition = "2024" }}
        dependencies.torchc.path = "{ROOT}/bindings/rust/torchc"
        profile.dev.debug = false"""
    )
    run_path = f"link-arg=-Wl,-rpath,{BUILD}/lib"
    output("cargo", "rustc", "--quiet", "--", "-C", run_path, cwd=folder, env=ENVIRONMENT)
    return BUILD / "cargo/debug/manual"
