//! The Rust peer of bench/run.py, which describes the protocol.

use std::time::Instant;
use torchc::{Error, Module, Result, Tensor, nn, optim};

const BATCH: i64 = 64;

type Case = (&'static str, &'static str, fn() -> Result<()>);

const CASES: [Case; 5] = [
    ("add-4", "micro", add),
    ("mlp-small", "train", || train(mlp(128)?, &[BATCH, 784])),
    ("mlp-large", "train", || train(mlp(1024)?, &[BATCH, 784])),
    ("cnn", "train", || train(cnn()?, &[BATCH, 1, 28, 28])),
    ("resnet18-infer-1", "infer", resnet),
];

/// The first result's mean magnitude is the check.
fn serve(run: impl Fn() -> Result<Tensor>) -> Result<()> {
    println!("{}", run()?.abs()?.mean()?.to_scalar::<f64>()?);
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

fn add() -> Result<()> {
    let (a, b) = (torchc::randn(&[4])?, torchc::randn(&[4])?);
    serve(|| &a + &b)
}

fn mlp(width: i64) -> Result<Module> {
    nn::sequential(&[
        nn::linear(784, width)?,
        nn::relu()?,
        nn::linear(width, width)?,
        nn::relu()?,
        nn::linear(width, 10)?,
    ])
}

fn cnn() -> Result<Module> {
    let padded = nn::Conv2dOptions { padding: &[1], ..Default::default() };
    let mut layers = Vec::new();
    for (inputs, outputs) in [(1, 32), (32, 64)] {
        layers.extend([
            nn::conv2d_with(inputs, outputs, &[3], padded)?,
            nn::relu()?,
            nn::max_pool2d(&[2])?,
        ]);
    }
    layers.extend([nn::flatten()?, nn::linear(64 * 7 * 7, 10)?]);
    nn::sequential(&layers)
}

/// One Adam step of a ten-way classifier.
fn train(model: Module, shape: &[i64]) -> Result<()> {
    let (inputs, labels) = (torchc::randn(shape)?, torchc::randint(10, &shape[..1])?);
    let adam = optim::adam_with(
        model.parameters()?,
        optim::AdamOptions { lr: 1e-7, ..Default::default() },
    )?;
    serve(|| {
        adam.zero_grad()?;
        let loss = model.forward(&inputs)?.cross_entropy_loss(&labels)?;
        loss.backward()?;
        adam.step()?;
        Ok(loss)
    })
}

fn resnet() -> Result<()> {
    let images = torchc::randn(&[1, 3, 224, 224])?;
    let model = torchc::model::load(".deps/models/resnet18.pt2")?;
    torchc::inference_mode(|| serve(|| model.forward(&images)))
}

fn main() -> Result<()> {
    let chosen = std::env::args().nth(1);
    for (name, kind, run) in CASES {
        match &chosen {
            None => println!("{name} {kind}"),
            Some(chosen) if chosen == name => return torchc::manual_seed(0).and_then(|()| run()),
            Some(_) => {}
        }
    }
    Ok(())
}
