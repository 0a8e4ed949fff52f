//! The counts are the process's, so this is one test in a program of its own.

use torchc::*;

fn work() -> Result<()> {
    let x = Tensor::from_vec(vec![1f32; 1000], &[10, 100])?;
    let layer = nn::linear(100, 2)?;
    layer.register_forward_hook(&Callback::new(|()| ones_with(&[2], Dtype::Int8.into()))?)?;
    assert_eq!(layer.forward(&x)?.chunk(2)?.len(), 2);
    layer.register_forward_hook(&Callback::new(|()| ones(&[-1]))?)?;
    assert!(layer.forward(&x).is_err());
    assert!((&x, "text").encode()?.decode::<(Tensor, i64)>().is_err());
    Ok(())
}

#[test]
fn nothing_is_left_behind() -> Result<()> {
    work()?;
    let before = (live_handles(), live_bytes());
    for _ in 0..100 {
        work()?;
    }
    std::thread::spawn(work).join().unwrap()?;
    assert_eq!((live_handles(), live_bytes()), before);
    Ok(())
}
