//! The ways across threads.

use crate::prelude::*;
use crate::{inference_mode, no_grad};

/// A copy of a tensor or a module that shares nothing, and so can go to another thread.
///
/// ```
/// let parcel = torchc::ones(&[3])?.to_parcel()?;
/// let total = std::thread::spawn(|| parcel.open().sum()?.to_scalar::<f32>());
/// assert_eq!(total.join().unwrap()?, 3.0);
/// # Ok::<(), torchc::Error>(())
/// ```
#[derive(Debug)]
pub struct Parcel<T>(T);

// SAFETY: nothing else refers to the copy. A module's callbacks refuse to run away from home.
unsafe impl Send for Parcel<Tensor> {}
unsafe impl Send for Parcel<Module> {}

impl<T> Parcel<T> {
    /// Takes the contents, which then stay on this thread.
    pub fn open(self) -> T {
        self.0
    }
}

impl Tensor {
    /// Copies the elements, without their history.
    pub fn to_parcel(&self) -> Result<Parcel<Self>> {
        self.detach()?.clone().map(Parcel)
    }
}

impl Module {
    /// Makes a deep copy.
    pub fn to_parcel(&self) -> Result<Parcel<Self>> {
        no_grad(|| self.deep_copy()).map(Parcel)
    }
}

/// One set of weights for many threads to run inference with.
#[derive(Debug)]
pub struct SharedModule(Module);

// SAFETY: the promise of `new`.
unsafe impl Send for SharedModule {}
unsafe impl Sync for SharedModule {}

impl SharedModule {
    /// Puts the module in eval mode.
    ///
    /// # Safety
    /// No other handle to the module or its tensors may be in use, and its forward must not write
    /// to them, as an `Embedding` with `max_norm` does, or a model that was exported in training.
    pub unsafe fn new(module: Module) -> Result<Self> {
        module.eval()?;
        Ok(Self(module))
    }

    /// The forward in inference mode. The output is copied, since it could be a view of a weight.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        inference_mode(|| self.0.forward(input)?.clone())
    }
}
