//! The Rust peer of bench/run.py, which describes the protocol.

mod features;
mod models;

use models::{BATCH, cnn, mlp, train};
use std::time::Instant;
use torchc::{Error, Result, Tensor};

type Case = (&'static str, &'static str, fn() -> Result<()>);

const CASES: &[Case] = &[
    ("add-4", "micro", features::add),
    ("item", "micro", features::item),
    ("shape", "micro", features::shape),
    ("index-slice", "micro", features::index),
    ("chunk-8", "micro", features::chunk),
    ("module-call", "micro", features::call),
    ("host-forward", "micro", features::host_forward),
    ("loader-epoch", "micro", features::epoch),
    ("checkpoint-bytes", "micro", features::checkpoint),
    ("from-slice-1e6", "micro", features::from_slice),
    ("to-slice-1e6", "micro", features::to_slice),
    ("mlp-small", "train", || train(mlp(128)?, &[BATCH, 784])),
    ("mlp-large", "train", || train(mlp(1024)?, &[BATCH, 784])),
    ("cnn", "train", || train(cnn()?, &[BATCH, 1, 28, 28])),
    ("mlp-small-replayed", "train", models::replayed),
    ("resnet18-infer-1", "infer", models::resnet),
];

/// The first result's mean magnitude is the check.
fn serve(run: impl Fn() -> Result<Tensor>) -> Result<()> {
    time(run()?.abs()?.mean()?.to_scalar()?, run)
}

fn serve_number(run: impl Fn() -> Result<f64>) -> Result<()> {
    time(run()?, run)
}

fn time<T>(check: f64, run: impl Fn() -> Result<T>) -> Result<()> {
    println!("{check}");
    for line in std::io::stdin().lines() {
        let count: u64 = line.map_err(Error::other)?.parse().map_err(Error::other)?;
        let start = Instant::now();
        for _ in 0..count {
            run()?;
        }
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}

fn main() -> Result<()> {
    let chosen = std::env::args().nth(1);
    for &(name, kind, run) in CASES {
        match &chosen {
            None => println!("{name} {kind}"),
            Some(chosen) if chosen == name => return torchc::manual_seed(0).and_then(|()| run()),
            Some(_) => {}
        }
    }
    Ok(())
}
