//! Trains a convolutional network on handwritten digits: digits DATA WEIGHTS

use std::process::ExitCode;
use torchc::{ArgmaxOptions, DataLoader, Dtype, Module, Optimizer, Result, SaveOptions, Tensor};
use torchc::{data, nn, optim};

const EPOCHS: u32 = 20;
const BATCH: i64 = 32;

struct Dataset {
    images: Tensor,
    labels: Tensor,
}

impl Dataset {
    fn rows(&self, rows: &Tensor) -> Result<Self> {
        Ok(Self { images: self.images.at(rows)?, labels: self.labels.at(rows)? })
    }
}

/// Every fifth image is held out.
fn load(path: &str) -> Result<(Dataset, Dataset)> {
    let file = torchc::load(path)?;
    let images = (file.get("images")?.to_tensor()?.unsqueeze(1)? / 16)?;
    let all = Dataset { images, labels: file.get("labels")?.to_tensor()? };
    let remainders = (torchc::arange(all.labels.numel()?)? % 5)?;
    Ok((all.rows(&remainders.ne_scalar(0)?)?, all.rows(&remainders.eq_scalar(0)?)?))
}

fn network() -> Result<Module> {
    let padded = nn::Conv2dOptions { padding: &[1], ..Default::default() };
    nn::sequential(&[
        nn::conv2d_with(1, 16, &[3], padded)?,
        nn::relu()?,
        nn::conv2d_with(16, 32, &[3], padded)?,
        nn::relu()?,
        nn::max_pool2d(&[2])?,
        nn::flatten()?,
        nn::linear(512, 10)?,
    ])
}

/// Returns the mean of the batches' losses.
fn train_epoch(model: &Module, optimizer: &Optimizer, loader: &DataLoader) -> Result<f64> {
    let mut total = 0.0;
    while let (Some(images), Some(labels)) = loader.next_pair()? {
        let loss = model.forward(&images)?.cross_entropy_loss(&labels)?;
        optimizer.zero_grad()?;
        loss.backward()?;
        optimizer.step()?;
        total += loss.to_scalar::<f64>()?;
    }
    Ok(total / loader.length()? as f64)
}

fn accuracy(model: &Module, test: &Dataset) -> Result<f64> {
    model.eval()?;
    let scores = torchc::inference_mode(|| model.forward(&test.images))?;
    let guesses = scores.argmax_with(ArgmaxOptions { dim: Some(1), keepdim: false })?;
    guesses.eq(&test.labels)?.to_dtype(Dtype::Float64)?.mean()?.to_scalar()
}

fn run(data: &str, weights: &str) -> Result<()> {
    torchc::manual_seed(0)?;
    let (training, test) = load(data)?;
    let model = network()?;
    let options = optim::AdamOptions { lr: 3e-3, ..Default::default() };
    let optimizer = optim::adam_with(model.parameters()?, options)?;
    let batches = data::DataLoaderOptions {
        batch_size: BATCH,
        shuffle: true,
        drop_last: true,
        num_replicas: Some(1),
        ..Default::default()
    };
    let loader = data::data_loader_with(&[training.images, training.labels], batches)?;
    for epoch in 1..=EPOCHS {
        println!("epoch {epoch:2}: loss {:.6}", train_epoch(&model, &optimizer, &loader)?);
    }
    torchc::save_with(model.state_dict()?, weights, SaveOptions { format: Some("safetensors") })?;
    println!("saved {weights}");
    println!("test accuracy: {:.4}", accuracy(&model, &test)?);
    Ok(())
}

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().collect();
    let [_, data, weights] = &words[..] else {
        eprintln!("usage: digits DATA.safetensors WEIGHTS.safetensors");
        return ExitCode::from(2);
    };
    if let Err(error) = run(data, weights) {
        eprintln!("digits: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
