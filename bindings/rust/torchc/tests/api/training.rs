use std::collections::HashMap;
use std::path::Path;
use std::thread;
use torchc::*;

#[test]
fn a_loader_and_a_schedule_drive_an_optimizer() -> Result<()> {
    let scale = nn::parameter(&zeros(&[1])?)?;
    let optimizer = optim::sgd_with([&scale], optim::SGDOptions { lr: 1.0, ..Default::default() })?;
    let halve = Callback::new(|(epoch,): (i64,)| Ok(0.5f64.powi(epoch as i32)))?;
    let scheduler = lr_scheduler::lambda_lr(&optimizer, &[halve])?;
    let loader = data::data_loader(&[Tensor::from_value([1.0, 2.0, 4.0])?])?;
    while let Some(batch) = loader.next()? {
        optimizer.zero_grad()?;
        (&batch[0] * &scale)?.backward()?;
        optimizer.step()?;
        scheduler.step()?;
    }
    assert_eq!(scale.to_scalar::<f32>()?, -3.0);
    Ok(())
}

#[test]
fn a_checkpoint_comes_back_whole() -> Result<()> {
    let path = &Path::new(env!("CARGO_TARGET_TMPDIR")).join("checkpoint é.pt");
    let (model, copy) = (nn::linear(2, 1)?, nn::linear(2, 1)?);
    let rest = (1i64 << 40, None::<f64>, "a\0b".to_string(), Bytes(vec![255]), vec![Dtype::Int8]);
    save(Dict(vec![("model", model.state_dict()?), ("rest", rest.encode()?)]), path)?;

    let loaded: HashMap<String, Value> = load(path)?.decode()?;
    copy.load_state_dict(&loaded["model"])?;
    assert!(copy.parameters()?[0].equal(&model.parameters()?[0])?);
    assert_eq!(rest, loaded["rest"].decode()?);
    Ok(())
}

#[test]
fn a_parcel_shares_nothing() -> Result<()> {
    let (x, layer) = (ones(&[1])?, nn::linear(1, 1)?);
    let before = layer.forward(&x)?;
    let parcels = (x.to_parcel()?, layer.to_parcel()?);
    let clear = move || {
        parcels.0.open().zero_()?;
        no_grad(|| parcels.1.open().parameters()?.iter().try_for_each(|p| p.zero_().map(drop)))
    };
    thread::spawn(clear).join().unwrap()?;
    assert!(layer.forward(&x)?.equal(&before)?);
    Ok(())
}

#[test]
fn threads_share_a_module_and_a_generator() -> Result<()> {
    let layer = nn::linear(1, 1)?;
    layer.load_state_dict(Dict(vec![("weight", full(&[1, 1], 2.0)?), ("bias", ones(&[1])?)]))?;
    let (shared, generator) = (unsafe { SharedModule::new(layer) }?, Generator::new()?);
    let agrees = || {
        let x = randint_generator(100, &[1], Some(&generator))?.to_dtype(Dtype::Float32)?;
        Ok::<_, Error>(shared.forward(&x)?.to_scalar::<f32>()? == 2.0 * x.to_scalar::<f32>()? + 1.0)
    };
    thread::scope(|scope| {
        for worker in [(); 8].map(|()| scope.spawn(agrees)) {
            assert!(worker.join().unwrap()?);
        }
        Ok(())
    })
}
