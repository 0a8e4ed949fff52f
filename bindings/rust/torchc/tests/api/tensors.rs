use torchc::*;

#[test]
fn defaults_are_kept_beside_an_option() -> Result<()> {
    let x = Tensor::from_value([-2.0, 3.0])?;
    assert_eq!(x.add_with(&x, AddOptions { alpha: 2.into() })?.to_vec::<f32>()?, [-6.0, 9.0]);
    let (values, places) = x.topk_with(1, TopkOptions { dim: 0, ..Default::default() })?;
    assert_eq!((values.to_scalar::<f32>()?, places.to_scalar::<i64>()?), (3.0, 1));
    assert_eq!(randperm(3)?.dtype()?, Dtype::Int64);
    assert_eq!(ones_with(&[1], Dtype::Int8.into())?.dtype()?, Dtype::Int8);
    Ok(())
}

#[test]
fn none_differs_from_empty() -> Result<()> {
    let x = ones(&[2, 2])?;
    assert_eq!(x.any_dims()?.shape()?, []);
    assert_eq!(
        x.any_dims_with(AnyDimsOptions { dim: Some(&[]), keepdim: false })?.shape()?,
        [2, 2]
    );
    x.requires_grad_()?;
    assert!(x.grad()?.is_none());
    assert_eq!((x.grad_fn_name()?, x.exp()?.grad_fn_name()?), (None, Some("ExpBackward0".into())));
    Ok(())
}

#[test]
fn elements_are_converted_and_exact() -> Result<()> {
    assert_eq!(arange(4)?.to_vec::<i32>()?, [0, 1, 2, 3]);
    assert_eq!(Tensor::from_slice(&[0.1], &[])?.to_scalar::<f64>()?, 0.1);
    assert_eq!(Tensor::from_value((1i64 << 53) + 1)?.item()?, Scalar::Int((1 << 53) + 1));
    assert_eq!(Tensor::from_vec(Vec::<f32>::new(), &[0, 2])?.to_vec::<f32>()?, []);
    let bytes = Tensor::from_slice(&[0u8, 2], &[2])?;
    assert_eq!(bytes.view_dtype(Dtype::Bool)?.to_vec::<bool>()?, [false, true]);
    Ok(())
}

#[test]
fn lists_go_in_and_out() -> Result<()> {
    let chunks = arange(7)?.chunk(3)?;
    assert_eq!(cat(&chunks[1..])?.to_vec::<i64>()?, [3, 4, 5, 6]);
    assert_eq!(einsum("i,i", &[&chunks[0], &chunks[1]])?.to_scalar::<i64>()?, 14);
    let grid = arange(6)?.view(&[2, 3])?;
    assert_eq!(grid.index(&[None, Some(&Tensor::from_value([2])?)])?.to_vec::<i64>()?, [2, 5]);
    Ok(())
}

#[test]
fn operators_follow_python() -> Result<()> {
    let x = Tensor::from_value([-3, 4])?;
    assert_eq!((&x * &x - &x + Scalar::Int(1))?.to_vec::<i64>()?, [13, 13]);
    assert_eq!((&x / 2)?.to_vec::<f32>()?, [-1.5, 2.0]);
    assert_eq!((&x % 2)?.to_vec::<i64>()?, [1, 0]);
    assert_eq!((1i64 - &x)?.to_vec::<i64>()?, [4, -3]);
    assert_eq!((2.0f64 / ones(&[])?)?.dtype()?, Dtype::Float32);
    assert_eq!((!x.gt_scalar(0)? | x.eq_scalar(9)?)?.to_vec::<bool>()?, [true, false]);
    assert_eq!((-&x)?.add_scalar_(1)?.relu_()?.to_vec::<i64>()?, [4, 0]);
    assert!((&x + ones(&[3]) + &x).is_err());
    Ok(())
}

#[test]
fn ranges_index() -> Result<()> {
    let x = arange(6)?;
    assert_eq!(x.at(..=-1)?.numel()?, 6);
    assert_eq!(x.at(-3..=-2)?.to_vec::<i64>()?, [3, 4]);
    assert_eq!(x.at(4..=i64::MAX)?.to_vec::<i64>()?, [4, 5]);
    assert_eq!(x.at(..0)?.numel()?, 0);
    assert_eq!(x.at((true, Ellipsis, NewAxis))?.shape()?, [1, 6, 1]);
    x.fill_at(Step(1.., 2), 0)?;
    x.set_at(&x.gt_scalar(1)?, &Tensor::from_value([7, 8])?)?;
    assert_eq!(x.to_string(), "tensor([0, 0, 7, 0, 8, 0])");
    Ok(())
}

#[test]
fn bad_input_is_an_error_and_the_next_call_works() -> Result<()> {
    let cases = [
        (ones(&[])?.at(0), ErrorKind::Index, "0-dim"),
        (Tensor::from_value([vec![1, 2], vec![3], vec![4, 5, 6]]), ErrorKind::Value, "dimension 1"),
        (Tensor::from_slice(&[1, 2], &[3]), ErrorKind::Value, "bytes"),
        (Tensor::from_vec(vec![1, 2], &[1]), ErrorKind::Value, "shape"),
        (einsum("i\0", &[ones(&[1])?]), ErrorKind::Value, "NUL"),
        (ones(&[1 << 50]), ErrorKind::OutOfMemory, "out of memory"),
    ];
    for (result, kind, words) in cases {
        let error = result.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    }
    let huge = ones(&[1])?.expand(&[1 << 50])?;
    assert_eq!(huge.to_vec::<f32>().unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert!(huge.to_scalar::<f32>().is_err());
    Ok(())
}

#[test]
fn modes_belong_to_a_thread_and_survive_a_panic() -> Result<()> {
    no_grad(|| {
        assert!(std::thread::spawn(is_grad_enabled).join().unwrap()?);
        assert!(!is_grad_enabled()?);
        Ok::<_, Error>(())
    })?;
    let outcome = std::panic::catch_unwind(|| {
        inference_mode(|| no_grad::<(), Error>(|| panic!("stop"))).is_ok()
    });
    assert!(outcome.is_err() && is_grad_enabled()? && !is_inference_mode()?);
    Ok(())
}

#[test]
fn warnings_are_kept() -> Result<()> {
    ones(&[1])?.var()?;
    assert!(take_warnings()[0].contains("degrees of freedom"));
    assert!(take_warnings().is_empty());
    Ok(())
}

#[test]
fn a_number_comes_back_in_any_type_that_holds_it() -> Result<()> {
    let numbers = (0.5f32, 7usize, u64::MAX, -3i8);
    assert_eq!(numbers, numbers.encode()?.decode()?);
    assert_eq!(256.encode()?.decode::<u8>().unwrap_err().to_string(), "256 does not fit u8");
    assert_eq!((-1).encode()?.decode::<u64>().unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(1.5.encode()?.decode::<i32>().unwrap_err().kind(), ErrorKind::Type);
    Ok(())
}

#[test]
fn integers_past_64_bits_are_saved_as_integers() -> Result<()> {
    let numbers = (u128::MAX, i128::MIN, 7i128);
    let loaded = load_bytes(&save_bytes(numbers)?)?;
    assert_eq!(loaded.decode::<(u128, i128, i128)>()?, numbers);
    assert!(loaded.at(0)?.decode::<i128>().is_err());
    assert!("7".encode()?.decode::<i128>().is_err());
    Ok(())
}

#[test]
fn handles_and_options_can_be_debugged() -> Result<()> {
    assert_eq!(format!("{:?}", Generator::new()?), "Generator { .. }");
    let options = ModuleCallOptions { keywords: Some(&Dict(vec![("dim", 1)])) };
    assert!(format!("{options:?}").contains("{'dim': 1}"));
    Ok(())
}
