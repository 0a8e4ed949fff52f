//! Trains a convolutional network on handwritten digits: digits DATA WEIGHTS [EPOCHS]
//!
//! On two processes: torchrun --no-python --nproc-per-node=2 digits DATA WEIGHTS

use std::process::ExitCode;
use torchc::{ArgmaxOptions, DataLoader, Dtype, Module, Optimizer, Result, SaveOptions, Tensor};
use torchc::{Error, ProcessGroup, data, distributed, nn, optim};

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
    for batch in loader.batches()? {
        let batch = batch?;
        let loss = model.forward(&batch[0])?.cross_entropy_loss(&batch[1])?;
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

fn run(data: &str, weights: &str, epochs: &str) -> Result<()> {
    let epochs: u32 = epochs.parse().map_err(|error| Error::other(format!("EPOCHS: {error}")))?;
    torchc::manual_seed(0)?;
    let (training, test) = load(data)?;
    let model = network()?;
    let options = optim::AdamOptions { lr: 3e-3, ..Default::default() };
    let optimizer = optim::adam_with(model.parameters()?, options)?;

    // Under torchrun, each process takes a share of every batch, and backward averages them.
    let (mut trained, mut rank, mut processes) = (model.shallow_clone()?, 0, 1);
    if std::env::var_os("WORLD_SIZE").is_some() {
        let group = ProcessGroup::from_environment()?;
        (rank, processes) = (group.rank()?, group.world_size()?);
        trained = distributed::distributed_data_parallel(&model, &group)?;
    }
    let batches = data::DataLoaderOptions {
        batch_size: BATCH / processes,
        shuffle: true,
        drop_last: true,
        num_replicas: Some(processes),
        rank,
        ..Default::default()
    };
    let loader = data::data_loader_with(&[training.images, training.labels], batches)?;
    for epoch in 1..=epochs {
        let loss = train_epoch(&trained, &optimizer, &loader)?;
        if rank == 0 {
            println!("epoch {epoch:2}: loss {loss:.6}");
        }
    }
    if rank != 0 {
        return Ok(());
    }
    torchc::save_with(model.state_dict()?, weights, SaveOptions { format: Some("safetensors") })?;
    println!("saved {weights}");
    println!("test accuracy: {:.4}", accuracy(&model, &test)?);
    Ok(())
}

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().chain(["20".into()]).collect();
    let ([_, data, weights, epochs] | [_, data, weights, epochs, _]) = &words[..] else {
        eprintln!("usage: digits DATA.safetensors WEIGHTS.safetensors [EPOCHS]");
        return ExitCode::from(2);
    };
    if let Err(error) = run(data, weights, epochs) {
        eprintln!("digits: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
