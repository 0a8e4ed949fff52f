//! Tensors to and from slices, and their shapes.

use crate::prelude::*;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::{ptr, slice};

mod sealed {
    pub trait Sealed: Copy + Send + 'static {
        /// The type of the same size for which any bits are valid. A tensor's bool may be any byte.
        type Stored: Copy;

        fn from_stored(stored: Self::Stored) -> Self;
    }
}

/// A Rust type that has a dtype.
pub trait Element: sealed::Sealed {
    /// That dtype.
    const DTYPE: Dtype;
}

macro_rules! elements {
    ($($element:ty: $dtype:ident),*) => {$(
        impl Element for $element {
            const DTYPE: Dtype = Dtype::$dtype;
        }

        impl sealed::Sealed for $element {
            type Stored = Self;

            #[inline]
            fn from_stored(stored: Self) -> Self {
                stored
            }
        }
    )*};
}

elements!(i8: Int8, i16: Int16, i32: Int32, i64: Int64, f32: Float32, f64: Float64);
elements!(u8: Uint8, u16: Uint16, u32: Uint32, u64: Uint64);

impl Element for bool {
    const DTYPE: Dtype = Dtype::Bool;
}

impl sealed::Sealed for bool {
    type Stored = u8;

    fn from_stored(stored: u8) -> Self {
        stored != 0
    }
}

unsafe extern "C" fn drop_vector<T>(vector: *mut c_void) {
    // SAFETY: it is the box of `from_vec`, and this is its last use.
    drop(unsafe { Box::from_raw(vector.cast::<Vec<T>>()) });
}

impl Tensor {
    /// Copies `data`, in row-major order, into a tensor of that shape.
    pub fn from_slice<T: Element>(data: &[T], shape: &[i64]) -> Result<Self> {
        let (bytes, size, dtype) = (data.as_ptr().cast(), size_of_val(data), T::DTYPE.into());
        let (sizes, rank, options) = (shape.as_ptr(), shape.len() as i64, Default::default());
        // SAFETY: both pointers come with their own lengths.
        Handle::make(|ctx| unsafe {
            sys::torchc_tensor_from_memory(ctx, bytes, size, dtype, sizes, rank, options).id
        })
        .map(Self)
    }

    /// A tensor over the vector's memory, without a copy.
    ///
    /// ```
    /// let x = torchc::Tensor::from_vec(vec![1i64, 2, 3, 4], &[2, 2])?;
    /// assert_eq!(x.t()?.to_vec::<f32>()?, [1.0, 3.0, 2.0, 4.0]);
    /// # Ok::<(), torchc::Error>(())
    /// ```
    pub fn from_vec<T: Element>(mut data: Vec<T>, shape: &[i64]) -> Result<Self> {
        let (bytes, size) = (data.as_mut_ptr().cast(), size_of_val(&*data));
        let owner = Box::into_raw(Box::new(data)).cast();
        // SAFETY: the memory lives until the library calls `drop_vector`, which it does once.
        Handle::make(|ctx| unsafe {
            sys::torchc_tensor_wrap_memory(
                ctx,
                bytes,
                size,
                T::DTYPE.into(),
                shape.as_ptr(),
                shape.len() as i64,
                ptr::null(),
                sys::TORCHC_DEFAULT_LENGTH.into(),
                owner,
                Some(drop_vector::<T>),
            )
            .id
        })
        .map(Self)
    }

    /// The size of each dimension.
    pub fn shape(&self) -> Result<Vec<i64>> {
        let (ctx, mut room) = (b::context(), MaybeUninit::uninit());
        let info = room.as_mut_ptr();
        // SAFETY: on success the library has written the rank, and that many sizes.
        unsafe {
            b::check(ctx, sys::torchc_tensor_describe(ctx, self.raw(), info))?;
            Ok(slice::from_raw_parts((&raw const (*info).shape).cast(), (*info).rank as _).to_vec())
        }
    }

    /// The elements in row-major order, converted to `T`.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let count = self.numel()? as usize;
        let mut stored = Vec::new();
        stored
            .try_reserve_exact(count)
            .map_err(|error| Error::new(ErrorKind::OutOfMemory, error.to_string()))?;
        self.read::<T>(&mut stored.spare_capacity_mut()[..count])?;
        // SAFETY: `read` has filled that many.
        unsafe { stored.set_len(count) };
        Ok(stored.into_iter().map(T::from_stored).collect())
    }

    /// The only element, converted to `T`.
    pub fn to_scalar<T: Element>(&self) -> Result<T> {
        let mut stored = MaybeUninit::uninit();
        self.read::<T>(slice::from_mut(&mut stored))?;
        // SAFETY: `read` has filled it.
        Ok(T::from_stored(unsafe { stored.assume_init() }))
    }

    /// False for a result that an operator left out, such as a gradient that was not asked for.
    pub fn is_defined(&self) -> bool {
        self.0.id != 0
    }

    /// Fills all of `buffer`, or fails.
    fn read<T: Element>(&self, buffer: &mut [MaybeUninit<T::Stored>]) -> Result<()> {
        let (ctx, size, bytes) = (b::context(), size_of_val(buffer), buffer.as_mut_ptr().cast());
        // SAFETY: the library writes exactly `size` bytes, or none.
        b::check(ctx, unsafe {
            sys::torchc_tensor_read(ctx, self.raw(), T::DTYPE.into(), bytes, size)
        })
    }
}
