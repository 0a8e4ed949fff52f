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
    /// Makes a deep copy. It fails if an option holds an object that the copy would share and
    /// that belongs to this thread, such as an optimizer.
    pub fn to_parcel(&self) -> Result<Parcel<Self>> {
        for module in self.modules()? {
            refuse_shared(&module.options()?, true)?;
        }
        no_grad(|| self.deep_copy()).map(Parcel)
    }
}

/// A deep copy has its own tensors among the options, but the same objects and the same keys.
fn refuse_shared(value: &Value, is_copied: bool) -> Result<()> {
    let is_shared = match value.get_kind()? {
        kind @ (ValueKind::List | ValueKind::Tuple | ValueKind::Dict) => {
            for index in 0..value.length()? {
                refuse_shared(&value.at(index)?, is_copied)?;
                if kind == ValueKind::Dict {
                    refuse_shared(&value.key_at(index)?, false)?;
                }
            }
            false
        }
        ValueKind::Tensor => !is_copied,
        ValueKind::Object => !["callback", "generator", "stream"].contains(&&*value.type_name()?),
        _ => false,
    };
    if !is_shared {
        return Ok(());
    }
    let message = format!("a parcel would share the {} in a module's options", value.type_name()?);
    Err(Error::new(ErrorKind::Value, message))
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
