//! The macros that declare the generated types.

use crate::prelude::*;
use std::marker::PhantomData;

/// Owns one of the library's handles, or the null one. It is neither `Send` nor `Sync`.
pub(crate) struct Handle {
    pub(crate) id: u64,
    thread_bound: PhantomData<*const ()>,
}

impl Handle {
    #[inline]
    pub(crate) fn new(id: u64) -> Self {
        Self { id, thread_bound: PhantomData }
    }

    /// Takes the handle that `make` returns in this thread's context.
    pub(crate) fn make(make: impl FnOnce(sys::torchc_context) -> u64) -> Result<Self> {
        let ctx = b::context();
        let id = make(ctx);
        b::check(ctx, id != 0)?;
        Ok(Self::new(id))
    }
}

impl Drop for Handle {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the library checks every id, here and in each call that takes only ids.
        unsafe { sys::torchc_release(self.id) };
    }
}

/// A handle type, and the struct that C has for it.
pub(crate) trait Raw: Sized {
    type C: Copy + Default;

    fn raw(&self) -> Self::C;
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident: $c:ident) => {
        $(#[$doc])*
        pub struct $name(pub(crate) Handle);

        impl Raw for $name {
            type C = sys::$c;

            #[inline]
            fn raw(&self) -> sys::$c {
                sys::$c { id: self.0.id }
            }
        }

        #[allow(dead_code, reason = "no function returns some types, or returns them as None")]
        impl $name {
            #[inline]
            pub(crate) fn from_raw(raw: sys::$c) -> Self {
                Self(Handle::new(raw.id))
            }

            pub(crate) fn present(self) -> Option<Self> {
                (self.0.id != 0).then_some(self)
            }

            /// A second handle to the same object.
            pub fn shallow_clone(&self) -> Result<Self> {
                Handle::make(|ctx| unsafe { sys::torchc_duplicate(ctx, self.0.id) }).map(Self)
            }
        }
    };
}

/// For the types that the library cannot print.
macro_rules! opaque {
    ($name:ident) => {
        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

macro_rules! encode_as_object {
    ($name:ident) => {
        impl Encode for $name {
            fn encode(&self) -> Result<Value> {
                Handle::make(|ctx| unsafe { sys::torchc_value_from_handle(ctx, self.0.id).id })
                    .map(Value)
            }
        }
    };
}

/// A handle of the wrong type is an error at its first use.
macro_rules! thread_bound {
    ($name:ident) => {
        encode_as_object!($name);

        impl Decode for $name {
            fn decode(value: &Value) -> Result<Self> {
                Handle::make(|ctx| unsafe { sys::torchc_value_to_handle(ctx, value.raw()) })
                    .map(Self)
            }
        }
    };
}

/// These have no `Decode`, through which any object could pose as one and leave its thread.
macro_rules! thread_safe {
    ($name:ident) => {
        encode_as_object!($name);

        // SAFETY: the object holds no tensor, and either never changes or has a lock.
        unsafe impl Send for $name {}
        unsafe impl Sync for $name {}
    };
}

macro_rules! enumeration {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $value:literal as $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $text] $variant = $value,)*
        }

        impl $name {
            #[allow(dead_code, reason = "no function returns some types")]
            pub(crate) fn from_raw(raw: i32) -> Result<Self> {
                match raw {
                    $($value => Ok(Self::$variant),)*
                    _ => Err(Error::new(
                        ErrorKind::Unavailable,
                        format!("{} {raw} is newer than this crate", stringify!($name)),
                    )),
                }
            }
        }

        impl From<$name> for i32 {
            #[inline]
            fn from(value: $name) -> i32 {
                value as i32
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(match self { $(Self::$variant => $text,)* })
            }
        }
    };
}
