//! A program of its own: a change to any module in the process makes a capture record again.

use std::rc::Rc;
use torchc::*;

/// A training step of its own copy of `model`.
fn trainer(model: &Module) -> Result<impl Fn((Tensor, Tensor)) -> Result<Tensor> + use<>> {
    let model = model.deep_copy()?;
    let adam = optim::adam(model.parameters()?)?;
    Ok(move |(x, y): (Tensor, Tensor)| {
        adam.zero_grad()?;
        let loss = model.forward(&x)?.mse_loss(&y)?;
        loss.backward()?;
        adam.step()?;
        Ok(loss)
    })
}

#[test]
fn a_replayed_step_trains_as_the_closure_does() -> Result<()> {
    let model = nn::sequential(&[nn::linear(3, 8)?, nn::tanh()?, nn::linear(8, 1)?])?;
    let (eager, step) = (trainer(&model)?, trainer(&model)?);
    let calls = Rc::new(std::cell::Cell::new(0));
    let counted = calls.clone();
    let capture = Capture::new(&Callback::new(move |batch| {
        counted.set(counted.get() + 1);
        step(batch)
    })?)?;
    // The last batch has another shape, and so is recorded again.
    for rows in [4, 4, 4, 4, 4, 4, 2] {
        let (x, y) = (randn(&[rows, 3])?, randn(&[rows, 1])?);
        let loss = capture.run((&x, &y))?.to_tensor()?;
        assert!((loss - eager((x, y)))?.abs()?.to_scalar::<f32>()? < 1e-5);
    }
    let replays = capture.stats()?.get("replays")?.to_int()?;
    assert!(replays >= 3 && calls.get() + replays == 7, "{replays} replays");
    Ok(())
}

#[test]
fn a_step_that_reads_a_value_is_refused() -> Result<()> {
    let capture = Capture::new(&Callback::new(|(x,): (Tensor,)| &x * x.to_scalar::<f64>()?)?)?;
    let error = capture.run((ones(&[1])?,)).unwrap_err();
    assert!(error.to_string().contains("reading a tensor on the host"), "{error}");
    Ok(())
}
