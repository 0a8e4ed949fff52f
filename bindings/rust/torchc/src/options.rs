use crate::prelude::*;

/// How a factory makes its tensor. What is `None` takes the factory's default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options<'a> {
    /// The type of the elements.
    pub dtype: Option<Dtype>,
    /// A name such as `"cpu"` or `"cuda:1"`.
    pub device: Option<&'a str>,
    /// How the elements are stored.
    pub layout: Option<Layout>,
    /// Whether the memory is page-locked.
    pub pin_memory: bool,
    /// Whether autograd tracks the tensor.
    pub requires_grad: bool,
}

impl From<Dtype> for Options<'_> {
    fn from(dtype: Dtype) -> Self {
        Self { dtype: Some(dtype), ..Self::default() }
    }
}

pub(crate) struct OptionsHandle(Handle);

impl OptionsHandle {
    pub(crate) fn raw(&self) -> sys::torchc_options {
        sys::torchc_options { id: self.0.id }
    }
}

impl Options<'_> {
    pub(crate) fn to_handle(self) -> Result<OptionsHandle> {
        if self == Self::default() {
            return Ok(OptionsHandle(Handle::new(0)));
        }
        let (dtype, layout) = (self.dtype.map(i32::from), self.layout.map(i32::from));
        let device = b::optional_text(self.device)?;
        // SAFETY: each pointer is NULL or outlives the call.
        Handle::make(|ctx| unsafe {
            let (dtype, layout) = (b::optional(&dtype), b::optional(&layout));
            sys::torchc_options_new(
                ctx,
                dtype,
                device.as_ptr(),
                layout,
                self.pin_memory,
                self.requires_grad,
            )
            .id
        })
        .map(OptionsHandle)
    }
}

/// What a loss operator takes as its `reduction`.
pub mod reduction {
    /// One loss for each element.
    pub const NONE: i64 = 0;
    /// Their mean.
    pub const MEAN: i64 = 1;
    /// Their sum.
    pub const SUM: i64 = 2;
}
