//! Rust's data to and from the library's values.

use crate::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::hash::Hash;

/// What can be passed as a [`Value`]. `()` is None, a slice is a list, and a tuple is a tuple.
pub trait Encode {
    /// Tensors and objects in the result are shared, not copied.
    fn encode(&self) -> Result<Value>;
}

/// What a [`Value`] can be read as.
pub trait Decode: Sized {
    /// Fails with a type error if the value is something else.
    fn decode(value: &Value) -> Result<Self>;
}

/// Python's `bytes`. A plain `Vec<u8>` is a list of numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bytes<B = Vec<u8>>(pub B);

/// A dict, in its order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dict<K, V>(pub Vec<(K, V)>);

impl Value {
    /// Reads the value as a Rust type.
    ///
    /// ```
    /// use torchc::Encode;
    ///
    /// let value = ("step", [1, 2], ()).encode()?;
    /// assert_eq!(value.decode::<(String, Vec<i64>, Option<f64>)>()?, ("step".into(), vec![1, 2], None));
    /// # Ok::<(), torchc::Error>(())
    /// ```
    pub fn decode<T: Decode>(&self) -> Result<T> {
        T::decode(self)
    }

    /// Whether it is Python's None.
    pub fn is_none(&self) -> Result<bool> {
        Ok(self.0.id == 0 || self.get_kind()? == ValueKind::None)
    }

    fn data(&self) -> Result<Vec<u8>> {
        let (ctx, mut size) = (b::context(), 0);
        // SAFETY: on success these bytes are valid while the value lives.
        unsafe {
            let data = sys::torchc_value_data(ctx, self.raw(), &mut size);
            b::check(ctx, !data.is_null())?;
            Ok(std::slice::from_raw_parts(data.cast(), size).to_vec())
        }
    }

    fn entries<K: Decode, V: Decode, All: FromIterator<(K, V)>>(&self) -> Result<All> {
        (0..self.length()?)
            .map(|i| Ok((self.key_at(i)?.decode()?, self.at(i)?.decode()?)))
            .collect()
    }
}

fn borrowed<T: Encode>(items: &[T]) -> Vec<&dyn Encode> {
    items.iter().map(|item| item as _).collect()
}

fn dict<'a, K: Encode + 'a, V: Encode + 'a>(
    entries: impl Iterator<Item = (&'a K, &'a V)>,
) -> Result<Value> {
    let (keys, items): (Vec<_>, Vec<_>) = entries.unzip();
    Value::dict(&borrowed(&keys), &borrowed(&items))
}

macro_rules! encode {
    ($([$($generics:tt)*] $type:ty: |$this:pat_param| $body:expr;)*) => {$(
        impl<$($generics)*> Encode for $type {
            fn encode(&self) -> Result<Value> {
                let $this = self;
                $body
            }
        }
    )*};
}

encode! {
    [] Value: |value| value.shallow_clone();
    [] (): |_| Value::none();
    [] String: |text| text.as_str().encode();
    [] i128: |number| Value::from_digits(&number.to_string());
    [] u128: |number| Value::from_digits(&number.to_string());
    [] Dtype: |dtype| Value::from_dtype(*dtype);
    [] Layout: |layout| Value::from_layout(*layout);
    [] MemoryFormat: |format| Value::from_memory_format(*format);
    [T: Encode + ?Sized] &T: |item| T::encode(item);
    [T: Encode + ?Sized] Box<T>: |item| T::encode(item);
    [T: Encode] Option<T>: |item| item.as_ref().map_or_else(Value::none, T::encode);
    [T: Encode] [T]: |items| Value::list(&borrowed(items));
    [T: Encode, const N: usize] [T; N]: |items| items.as_slice().encode();
    [T: Encode] Vec<T>: |items| items.as_slice().encode();
    [K: Encode, V: Encode] Dict<K, V>: |all| dict(all.0.iter().map(|(key, item)| (key, item)));
    [K: Encode, V: Encode] BTreeMap<K, V>: |all| dict(all.iter());
    // In the order of the keys, so that the same data makes the same file.
    [K: Encode + Ord, V: Encode] HashMap<K, V>: |all| BTreeMap::from_iter(all).encode();
    // SAFETY: each pointer comes with its own length.
    [] str: |text| Handle::make(|ctx| unsafe {
        sys::torchc_value_from_text(ctx, text.as_ptr().cast(), text.len()).id
    }).map(Value);
    [B: AsRef<[u8]>] Bytes<B>: |bytes| {
        let bytes = bytes.0.as_ref();
        Handle::make(|ctx| unsafe {
            sys::torchc_value_from_bytes(ctx, bytes.as_ptr().cast(), bytes.len()).id
        }).map(Value)
    };
}

macro_rules! decode {
    ($([$($generics:tt)*] $type:ty: |$value:pat_param| $body:expr;)*) => {$(
        impl<$($generics)*> Decode for $type {
            fn decode($value: &Value) -> Result<Self> {
                $body
            }
        }
    )*};
}

decode! {
    [] Value: |value| value.shallow_clone();
    [] (): |_| Ok(());
    [] bool: |value| value.to_bool();
    [] i64: |value| value.to_int();
    [] f64: |value| value.to_float();
    [] f32: |value| Ok(value.to_float()? as f32);
    [] Scalar: |value| value.to_scalar();
    [] Dtype: |value| value.to_dtype();
    [] Layout: |value| value.to_layout();
    [] MemoryFormat: |value| value.to_memory_format();
    [] Bytes: |value| value.data().map(Bytes);
    [] String: |value| String::from_utf8(value.data()?)
        .map_err(|error| Error::new(ErrorKind::Value, error.to_string()));
    [T: Decode] Option<T>: |value| if value.is_none()? { Ok(None) } else { value.decode().map(Some) };
    [T: Decode] Vec<T>: |value| (0..value.length()?).map(|i| value.at(i)?.decode()).collect();
    [K: Decode, V: Decode] Dict<K, V>: |value| value.entries().map(Dict);
    [K: Decode + Ord, V: Decode] BTreeMap<K, V>: |value| value.entries();
    [K: Decode + Eq + Hash, V: Decode] HashMap<K, V>: |value| value.entries();
}

macro_rules! integers {
    ($($type:ty),*) => {decode! {$(
        [] $type: |value| {
            let number = match value.to_scalar()? {
                Scalar::Uint(number) => i128::from(number),
                _ => value.to_int()?.into(),
            };
            number.try_into().map_err(|_| {
                Error::new(ErrorKind::Value, format!("{number} does not fit {}", stringify!($type)))
            })
        };
    )*}};
}

integers!(i8, i16, i32, isize, u8, u16, u32, u64, usize);

macro_rules! wide_integers {
    ($($type:ty),*) => {decode! {$(
        [] $type: |value| {
            // Any other value fails there as it does for a narrower type.
            let digits = if value.type_name()? == "int" { value.repr()? } else { value.to_int()?.to_string() };
            digits.parse().map_err(|_| {
                Error::new(ErrorKind::Value, format!("{digits} does not fit {}", stringify!($type)))
            })
        };
    )*}};
}

wide_integers!(i128, u128);

macro_rules! tuple {
    ($($type:ident $place:tt),*) => {
        encode! {
            [$($type: Encode),*] ($($type,)*): |items| Value::tuple(&[$(&items.$place),*]);
        }
        decode! {
            [$($type: Decode),*] ($($type,)*): |value| {
                let (wanted, found) = ([$($place),*].len() as i64, value.length()?);
                if found != wanted {
                    let message = format!("expected {wanted} items, not {found}");
                    return Err(Error::new(ErrorKind::Type, message));
                }
                Ok(($(value.at($place)?.decode::<$type>()?,)*))
            };
        }
    };
}

for_tuples!(tuple);

macro_rules! printed {
    ($($trait:ident for $type:ty),*) => {$(
        /// As Python prints it.
        impl fmt::$trait for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(&self.repr().unwrap_or_else(|error| format!("<{error}>")))
            }
        }
    )*};
}

printed!(Display for Tensor, Display for Module, Display for Value);
printed!(Debug for Tensor, Debug for Module, Debug for Value);

impl fmt::Debug for dyn Encode + '_ {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.encode().fmt(formatter)
    }
}
