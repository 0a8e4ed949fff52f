//! PyTorch in safe Rust, through libtorchc.
//!
//! ```
//! use torchc::{Options, Tensor};
//!
//! let options = Options { requires_grad: true, ..Default::default() };
//! let x = Tensor::from_value_with([1.0, 2.0, 3.0], options)?;
//! ((&x * &x)? + 1.0)?.sum()?.backward()?;
//! assert_eq!(x.grad()?.unwrap().to_vec::<f32>()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), torchc::Error>(())
//! ```
//!
//! # Names and defaults
//!
//! An operator is a method if its first argument is a tensor. Its name has its overload, except
//! for the usual one: `add`, `add_scalar`. A name that ends in an underscore works in place. A
//! function with optional arguments has a second form, `_with`, that takes them as a struct.
//!
//! ```
//! use torchc::{LeakyReluOptions, Tensor};
//!
//! let x = Tensor::from_slice(&[-2.0, 3.0], &[2])?;
//! let steep = x.leaky_relu_with(LeakyReluOptions { negative_slope: 0.25.into() })?;
//! assert_eq!(steep.to_vec::<f64>()?, [-0.5, 3.0]);
//! assert_eq!(x.leaky_relu()?.to_vec::<f64>()?, [-0.02, 3.0]);
//! # Ok::<(), torchc::Error>(())
//! ```
//!
//! # Threads
//!
//! Tensors share memory, as `Rc`s do, and any of them can write to it. So a tensor, and anything
//! that can hold one, stays on its thread; a [`Parcel`] carries a copy to another.
//!
//! ```compile_fail,E0277
//! let x = torchc::ones(&[4]).unwrap();
//! let view = x.view(&[2, 2]).unwrap();
//! std::thread::spawn(move || view.zero_().map(drop));
//! ```
//!
//! ```compile_fail,E0277
//! let layer = torchc::nn::linear(2, 2).unwrap();
//! std::thread::scope(|scope| drop(scope.spawn(|| layer.eval())));
//! ```
#![warn(missing_docs)]

#[macro_use]
mod handle;
#[macro_use]
mod tuples;

mod arithmetic;
mod batches;
mod boundary;
mod callback;
mod context;
mod error;
// These have the shapes and the names of their schemas.
#[allow(
    unused_imports,
    clippy::doc_lazy_continuation,
    clippy::derivable_impls,
    clippy::needless_question_mark,
    clippy::should_implement_trait,
    clippy::too_many_arguments,
    clippy::type_complexity,
    clippy::wrong_self_convention,
    rustdoc::broken_intra_doc_links
)]
#[rustfmt::skip]
mod generated;
mod index;
mod memory;
mod options;
mod profiling;
mod scalar;
mod threads;
mod value;

pub use context::{autocast, inference_mode, live_bytes, live_handles, no_grad, take_warnings};
pub use error::{Error, Result};
pub use generated::*;
pub use index::{Ellipsis, Index, Indices, NewAxis, Step};
pub use memory::Element;
pub use options::{Options, reduction};
pub use scalar::Scalar;
pub use threads::{Parcel, SharedModule};
pub use value::{Bytes, Decode, Dict, Encode};

/// What the generated code uses.
mod prelude {
    pub(crate) use crate::boundary as b;
    pub(crate) use crate::handle::{Handle, Raw};
    pub(crate) use crate::{Decode, Encode, Error, Options, Result, Scalar, generated::*};
    pub(crate) use std::borrow::Borrow;
    pub(crate) use torchc_sys as sys;
}
