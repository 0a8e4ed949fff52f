use std::error::Error as _;
use std::rc::Rc;
use std::{io, panic, thread};
use torchc::*;

/// The gradient of the sum of two elements, through an identity with that backward.
fn gradient_through(backward: impl Fn(Tensor) -> Result<Tensor> + 'static) -> Result<Vec<f32>> {
    let x = ones_with(&[2], Options { requires_grad: true, ..Default::default() })?;
    let forward = Callback::new(|(_, x): (FunctionContext, Tensor)| x.clone())?;
    let backward =
        Callback::new(move |(_, gradient): (FunctionContext, Tensor)| backward(gradient))?;
    let y = autograd::apply_function(&forward, &backward, (&x,))?.to_tensor()?;
    autograd::grad(&[y.sum()?], &[x])?.remove(0).unwrap().to_vec()
}

fn host_module(forward: &Callback) -> Result<Module> {
    Module::new_with(ModuleNewOptions { forward: Some(forward), ..Default::default() })
}

#[test]
fn a_custom_backward_runs() -> Result<()> {
    assert_eq!(gradient_through(|gradient| gradient * 7)?, [7.0, 7.0]);
    Ok(())
}

#[test]
fn its_error_reaches_the_caller() {
    let error = gradient_through(|_| Err(Error::other(io::Error::from(io::ErrorKind::TimedOut))));
    let source = error.as_ref().unwrap_err().source().unwrap().downcast_ref::<io::Error>();
    assert_eq!(source.unwrap().kind(), io::ErrorKind::TimedOut);
    assert_eq!(gradient_through(|gradient| gradient.at(9)).unwrap_err().kind(), ErrorKind::Index);
}

#[test]
fn its_panic_goes_on_in_the_caller() -> Result<()> {
    let payload = panic::catch_unwind(|| gradient_through(|_| panic::panic_any(42)).is_ok());
    assert_eq!(payload.unwrap_err().downcast_ref(), Some(&42));
    assert_eq!(gradient_through(Ok)?, [1.0, 1.0]);
    Ok(())
}

#[test]
fn a_closure_is_dropped_with_its_last_user() -> Result<()> {
    let count = Rc::new(());
    let captured = count.clone();
    let module = host_module(&Callback::new(move |()| Ok(Rc::strong_count(&captured)))?)?;
    assert_eq!(module.call(())?.to_int()?, 2);
    drop(module);
    assert_eq!(Rc::strong_count(&count), 1);
    Ok(())
}

#[test]
fn a_closure_neither_runs_nor_drops_on_another_thread() -> Result<()> {
    let count = Rc::new(());
    let captured = count.clone();
    let parcel =
        host_module(&Callback::new(move |()| Ok(Rc::strong_count(&captured)))?)?.to_parcel()?;
    let error = thread::spawn(|| parcel.open().call(()).map(drop)).join().unwrap().unwrap_err();
    assert!(error.to_string().contains("thread"), "{error}");
    assert_eq!(Rc::strong_count(&count), 2);
    Ok(())
}

#[test]
fn a_closure_for_any_thread_does() -> Result<()> {
    let parcel = host_module(&unsafe { Callback::for_any_thread(|()| Ok(5)) }?)?.to_parcel()?;
    assert_eq!(thread::spawn(|| parcel.open().call(())?.to_int()).join().unwrap()?, 5);
    Ok(())
}
