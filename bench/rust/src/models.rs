use crate::serve;
use torchc::{Callback, Capture, Module, Result, Tensor, nn, optim};

pub const BATCH: i64 = 64;

pub fn mlp(width: i64) -> Result<Module> {
    nn::sequential(&[
        nn::linear(784, width)?,
        nn::relu()?,
        nn::linear(width, width)?,
        nn::relu()?,
        nn::linear(width, 10)?,
    ])
}

pub fn cnn() -> Result<Module> {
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
fn trainer(model: Module) -> Result<impl Fn(&Tensor, &Tensor) -> Result<Tensor>> {
    let options = optim::AdamOptions { lr: 1e-7, ..Default::default() };
    let adam = optim::adam_with(model.parameters()?, options)?;
    Ok(move |inputs: &Tensor, labels: &Tensor| {
        adam.zero_grad()?;
        let loss = model.forward(inputs)?.cross_entropy_loss(labels)?;
        loss.backward()?;
        adam.step()?;
        Ok(loss)
    })
}

fn batch(shape: &[i64]) -> Result<(Tensor, Tensor)> {
    Ok((torchc::randn(shape)?, torchc::randint(10, &shape[..1])?))
}

pub fn train(model: Module, shape: &[i64]) -> Result<()> {
    let (step, (inputs, labels)) = (trainer(model)?, batch(shape)?);
    serve(|| step(&inputs, &labels))
}

pub fn replayed() -> Result<()> {
    let (step, batch) = (trainer(mlp(128)?)?, batch(&[BATCH, 784])?);
    let capture = Capture::new(&Callback::new(move |(x, y): (Tensor, Tensor)| step(&x, &y))?)?;
    serve(|| capture.run(&batch)?.to_tensor())
}

pub fn resnet() -> Result<()> {
    let images = torchc::randn(&[1, 3, 224, 224])?;
    let model = torchc::model::load(".deps/models/resnet18.pt2")?;
    torchc::inference_mode(|| serve(|| model.forward(&images)))
}
