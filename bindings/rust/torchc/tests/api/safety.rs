//! What safe code could do to the library's memory ends in an error.

use std::thread;
use torchc::*;

const FAR: i64 = 1 << 40;

fn message<T>(result: Result<T>) -> String {
    result.map(drop).unwrap_err().to_string()
}

fn per_channel() -> Result<Tensor> {
    let (scales, zero_points) = (Tensor::from_value([0.5, 0.25])?, Tensor::from_value([0, 0])?);
    ones(&[2])?.quantize_per_channel(&scales, &zero_points, 0, Dtype::Qint8)
}

#[test]
fn a_vector_cannot_grow_and_keeps_its_shape() -> Result<()> {
    let x = Tensor::from_vec(vec![1f32, 2.0], &[2])?;
    assert!(message(x.resize_(&[1000])).contains("not resizable"));
    assert!(message(ones(&[1000])?.neg_out(&x)).contains("not resizable"));
    assert_eq!(x.to_vec::<f32>()?, [1.0, 2.0]);
    Ok(())
}

#[test]
fn written_indices_are_refused_where_they_are_used() -> Result<()> {
    let sparse = eye(3)?.to_sparse()?;
    sparse.indices()?.fill_scalar_(FAR)?;
    assert!(message(sparse.to_dense()).contains("indices must be from 0 to 2"));

    let images = rand(&[1, 4, 4])?;
    images.requires_grad_()?;
    let (pooled, indices) = images.max_pool2d_with_indices(&[2])?;
    indices.data()?.fill_scalar_(FAR)?;
    assert!(message(pooled.sum()?.backward()).contains("indices must be from"));
    Ok(())
}

#[test]
fn a_parcel_has_its_own_scales_indices_and_options() -> Result<()> {
    let (quantized, sparse, option) = (per_channel()?, eye(2)?.to_sparse_csr()?, ones(&[1])?);
    let module = Module::new()?;
    module.register_buffer("weight", Some(&quantized))?;
    module.set_option("extras", (&option,))?;
    let parcels = (quantized.to_parcel()?, sparse.to_parcel()?, module.to_parcel()?);
    let clear = move || {
        let module = parcels.2.open();
        parcels.0.open().q_per_channel_scales()?.zero_()?;
        parcels.1.open().col_indices()?.zero_()?;
        module.get_buffer("weight")?.unwrap().q_per_channel_scales()?.zero_()?;
        module.attribute("extras")?.unwrap().at(0)?.to_tensor()?.zero_().map(drop)
    };
    thread::spawn(clear).join().unwrap()?;
    assert_eq!(quantized.to_vec::<f32>()?, [1.0, 1.0]);
    assert_eq!(sparse.to_vec::<f32>()?, [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(option.to_vec::<f32>()?, [1.0]);
    Ok(())
}

#[test]
fn a_parcel_refuses_an_object_that_it_would_share() -> Result<()> {
    let (parent, child) = (Module::new()?, Module::new()?);
    parent.add_module("child", &child)?;
    child.set_option("memory", (ones(&[1])?.storage()?,))?;
    assert!(message(parent.to_parcel()).contains("would share the storage"));
    child.set_option("memory", Generator::new()?)?;
    parent.to_parcel().map(drop)
}
