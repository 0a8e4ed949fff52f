use crate::models::{BATCH, mlp};
use crate::{serve, serve_number};
use torchc::{Callback, Module, ModuleNewOptions, Result, Tensor, Value, data, nn, randn};

const LONG: i64 = 1_000_000;

pub fn add() -> Result<()> {
    let (a, b) = (randn(&[4])?, randn(&[4])?);
    serve(|| &a + &b)
}

pub fn item() -> Result<()> {
    let x = randn(&[1])?;
    serve_number(|| x.to_scalar())
}

pub fn shape() -> Result<()> {
    let x = randn(&[2, 3, 4, 5])?;
    serve_number(|| Ok(x.shape()?[3] as f64))
}

pub fn index() -> Result<()> {
    let x = randn(&[4, 4])?;
    serve(|| x.at((1, 1..3)))
}

pub fn chunk() -> Result<()> {
    let x = randn(&[64])?;
    serve(|| Ok(x.chunk(8)?.swap_remove(7)))
}

pub fn call() -> Result<()> {
    let (x, layer) = (randn(&[1, 4])?, nn::linear(4, 4)?);
    serve(|| layer.call((&x,))?.to_tensor())
}

pub fn host_forward() -> Result<()> {
    let negate = Callback::new(|(_, (x,), _): (Module, (Tensor,), Value)| -x)?;
    let layer =
        Module::new_with(ModuleNewOptions { forward: Some(&negate), ..Default::default() })?;
    let x = randn(&[4])?;
    serve(|| layer.forward(&x))
}

pub fn epoch() -> Result<()> {
    let options =
        data::DataLoaderOptions { batch_size: BATCH, shuffle: true, ..Default::default() };
    let loader = data::data_loader_with(&[randn(&[1024, 784])?, randn(&[1024])?], options)?;
    serve_number(|| loader.batches()?.map(|batch| batch.map(|_| 1.0)).sum())
}

pub fn checkpoint() -> Result<()> {
    let model = mlp(128)?;
    serve(|| {
        model.load_state_dict(torchc::load_bytes(torchc::save_bytes(model.state_dict()?)?)?)?;
        Ok(model.get_parameter("0.bias")?.expect("a layer has a bias"))
    })
}

pub fn from_slice() -> Result<()> {
    let numbers = vec![2f32; LONG as usize];
    serve(|| Tensor::from_slice(&numbers, &[LONG]))
}

pub fn to_slice() -> Result<()> {
    let x = randn(&[LONG])?;
    serve_number(|| Ok(x.to_vec::<f32>()?[LONG as usize - 1].into()))
}
