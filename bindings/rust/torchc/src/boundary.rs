//! Arguments as C takes them and results as it gives them, for the generated code.
#![allow(dead_code, reason = "which of these are used depends on the schemas")]

use crate::prelude::*;
use std::ffi::{CString, c_char};
use std::ops::Deref;
use std::path::Path;
use std::ptr;

pub(crate) use crate::context::context;

/// A call that gave the null handle has either failed or returned None.
#[inline]
pub(crate) fn check(ctx: sys::torchc_context, ok: bool) -> Result<()> {
    if ok { Ok(()) } else { Error::take(ctx) }
}

#[inline]
pub(crate) fn optional<T>(value: &Option<T>) -> *const T {
    value.as_ref().map_or(ptr::null(), ptr::from_ref)
}

#[inline]
pub(crate) fn optional_handle<T: Raw>(handle: Option<&T>) -> T::C {
    handle.map(T::raw).unwrap_or_default()
}

pub(crate) fn optional_value(data: Option<&dyn Encode>) -> Result<Value> {
    data.map_or_else(|| Ok(Value(Handle::new(0))), Encode::encode)
}

/// A string with a NUL after it, or NULL.
pub(crate) struct Text(Option<CString>);

impl Text {
    pub(crate) fn as_ptr(&self) -> *const c_char {
        self.0.as_ref().map_or(ptr::null(), |text| text.as_ptr())
    }
}

pub(crate) fn text(text: &str) -> Result<Text> {
    path(Path::new(text))
}

pub(crate) fn path(path: &Path) -> Result<Text> {
    CString::new(path.as_os_str().as_encoded_bytes())
        .map(|text| Text(Some(text)))
        .map_err(|_| Error::new(ErrorKind::Value, format!("the string {path:?} holds a NUL")))
}

pub(crate) fn optional_text(value: Option<&str>) -> Result<Text> {
    value.map_or(Ok(Text(None)), text)
}

#[inline]
pub(crate) fn items<T>(list: Option<&[T]>) -> *const T {
    list.map_or(ptr::null(), <[T]>::as_ptr)
}

#[inline]
pub(crate) fn length<T>(list: Option<&[T]>) -> i64 {
    list.map_or(sys::TORCHC_NONE_LENGTH.into(), |list| list.len() as i64)
}

pub(crate) fn handles<T: Raw, B: Borrow<T>>(list: &[B]) -> Result<Vec<T::C>> {
    Ok(list.iter().map(|handle| handle.borrow().raw()).collect())
}

pub(crate) fn optional_handles<T: Raw>(list: &[Option<&T>]) -> Result<Vec<T::C>> {
    Ok(list.iter().copied().map(optional_handle).collect())
}

pub(crate) fn scalars(list: &[Scalar]) -> Result<Vec<sys::torchc_scalar>> {
    Ok(list.iter().copied().map(Scalar::raw).collect())
}

pub(crate) fn enums<T: Copy + Into<i32>>(list: &[T]) -> Result<Vec<i32>> {
    Ok(list.iter().copied().map(T::into).collect())
}

/// A list for C, with what its items point into.
pub(crate) struct Held<C, Owner> {
    items: Vec<C>,
    owners: Vec<Owner>,
}

impl<C, Owner> Held<C, Owner> {
    fn new(owners: Vec<Owner>, raw: fn(&Owner) -> C) -> Self {
        Self { items: owners.iter().map(raw).collect(), owners }
    }
}

impl<C, Owner> Deref for Held<C, Owner> {
    type Target = [C];

    fn deref(&self) -> &[C] {
        &self.items
    }
}

pub(crate) fn texts(list: &[&str]) -> Result<Held<*const c_char, Text>> {
    Ok(Held::new(list.iter().copied().map(text).collect::<Result<_>>()?, Text::as_ptr))
}

pub(crate) fn values(list: &[&dyn Encode]) -> Result<Held<sys::torchc_value, Value>> {
    Ok(Held::new(list.iter().map(Encode::encode).collect::<Result<_>>()?, Value::raw))
}

pub(crate) fn tensors(list: &Value) -> Result<Vec<Tensor>> {
    let (ctx, count) = (context(), list.length()?);
    let mut all = vec![sys::torchc_tensor::default(); count as usize];
    // SAFETY: the pointer comes with its own length.
    check(ctx, unsafe { sys::torchc_value_to_tensors(ctx, list.raw(), all.as_mut_ptr(), count) })?;
    Ok(all.into_iter().map(Tensor::from_raw).collect())
}

pub(crate) fn optional_tensors(list: &Value) -> Result<Option<Vec<Tensor>>> {
    if list.is_none()? { Ok(None) } else { tensors(list).map(Some) }
}
