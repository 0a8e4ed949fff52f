use crate::prelude::*;

/// A number that keeps its kind: 2 is an integer, and 2.0 is not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// A bool.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    Uint(u64),
    /// A real number.
    Float(f64),
    /// A real part and an imaginary one.
    Complex(f64, f64),
}

impl Scalar {
    #[inline]
    pub(crate) fn raw(self) -> sys::torchc_scalar {
        let (kind, integer, real, imag) = match self {
            Self::Bool(flag) => (sys::TORCHC_SCALAR_BOOL, flag.into(), 0.0, 0.0),
            Self::Int(number) => (sys::TORCHC_SCALAR_INT, number, 0.0, 0.0),
            Self::Uint(number) => (sys::TORCHC_SCALAR_UINT, number as i64, 0.0, 0.0),
            Self::Float(number) => (sys::TORCHC_SCALAR_FLOAT, 0, number, 0.0),
            Self::Complex(real, imag) => (sys::TORCHC_SCALAR_COMPLEX, 0, real, imag),
        };
        sys::torchc_scalar { kind, integer, real, imag }
    }

    #[inline]
    pub(crate) fn unless(self, default: i64) -> Option<sys::torchc_scalar> {
        (self != Self::Int(default)).then(|| self.raw())
    }

    pub(crate) fn from_raw(raw: sys::torchc_scalar) -> Self {
        match raw.kind {
            sys::TORCHC_SCALAR_BOOL => Self::Bool(raw.integer != 0),
            sys::TORCHC_SCALAR_INT => Self::Int(raw.integer),
            sys::TORCHC_SCALAR_UINT => Self::Uint(raw.integer as u64),
            sys::TORCHC_SCALAR_FLOAT => Self::Float(raw.real),
            _ => Self::Complex(raw.real, raw.imag),
        }
    }
}

impl Encode for Scalar {
    fn encode(&self) -> Result<Value> {
        Value::from_scalar(*self)
    }
}

macro_rules! numbers {
    ($($variant:ident as $wide:ty: $($number:ty),*;)*) => {$($(
        impl From<$number> for Scalar {
            #[inline]
            fn from(number: $number) -> Self {
                Self::$variant(number as $wide)
            }
        }

        impl Encode for $number {
            fn encode(&self) -> Result<Value> {
                Value::from_scalar(*self)
            }
        }
    )*)*};
}

numbers! {
    Bool as bool: bool;
    Int as i64: i8, i16, i32, i64, isize, u8, u16, u32;
    Uint as u64: u64, usize;
    Float as f64: f32, f64;
}
