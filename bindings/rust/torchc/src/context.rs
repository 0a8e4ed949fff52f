//! Each thread has one context. A call never changes threads, and leaves no error in it.

use crate::prelude::*;
use std::cell::{Cell, OnceCell};
use std::ffi::CStr;

struct Owner(Handle);

impl Drop for Owner {
    fn drop(&mut self) {
        CURRENT.set(0);
    }
}

thread_local! {
    // Apart from its owner, because a plain number is quicker to reach.
    static CURRENT: Cell<u64> = const { Cell::new(0) };
    static OWNER: OnceCell<Owner> = const { OnceCell::new() };
}

#[inline]
pub(crate) fn context() -> sys::torchc_context {
    let id = CURRENT.get();
    sys::torchc_context { id: if id == 0 { start() } else { id } }
}

/// Once the thread is ending this is the null context, in which calls fail.
#[cold]
fn start() -> u64 {
    let id = OWNER.try_with(|owner| owner.get_or_init(|| Owner(new_context())).0.id).unwrap_or(0);
    CURRENT.set(id);
    id
}

pub(crate) fn new_context() -> Handle {
    // SAFETY: it takes nothing.
    Handle::new(unsafe { sys::torchc_context_new() }.id)
}

/// Runs its function when dropped, so also during a panic.
pub(crate) struct Restore<F: FnMut()>(pub(crate) F);

impl<F: FnMut()> Drop for Restore<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// For code that the library calls, when the thread's own context is busy.
pub(crate) fn in_context<T>(id: u64, body: impl FnOnce() -> T) -> T {
    let outer = CURRENT.replace(id);
    let _restore = Restore(|| CURRENT.set(outer));
    body()
}

/// Runs `body` without recording gradients.
///
/// ```
/// let weight = torchc::ones(&[2])?;
/// weight.requires_grad_()?;
/// assert!(!torchc::no_grad(|| &weight * 2)?.requires_grad()?);
/// assert!((&weight * 2)?.requires_grad()?);
/// # Ok::<(), torchc::Error>(())
/// ```
pub fn no_grad<T, E: From<Error>>(body: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    with_mode(is_grad_enabled()?, false, set_grad_enabled, body)
}

/// A faster [`no_grad`], whose tensors can never enter autograd.
pub fn inference_mode<T, E: From<Error>>(body: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    with_mode(is_inference_mode()?, true, set_inference_mode, body)
}

/// Runs `body` with its operators on `device`, `"cpu"` or `"cuda"`, in `dtype` where that is safe.
///
/// ```
/// use torchc::Dtype;
///
/// let x = torchc::ones(&[2, 2])?;
/// assert_eq!(torchc::autocast("cpu", Dtype::Bfloat16, || x.mm(&x))?.dtype()?, Dtype::Bfloat16);
/// assert_eq!(x.mm(&x)?.dtype()?, Dtype::Float32);
/// # Ok::<(), torchc::Error>(())
/// ```
pub fn autocast<T, E: From<Error>>(
    device: &str,
    dtype: Dtype,
    body: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    with_mode(get_autocast(device)?, Some(dtype), |dtype| set_autocast(device, dtype), body)
}

fn with_mode<Mode: Copy + PartialEq, T, E: From<Error>>(
    now: Mode,
    wanted: Mode,
    set: impl Fn(Mode) -> Result<()>,
    body: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    if now == wanted {
        return body();
    }
    set(wanted)?;
    // What has just succeeded in this context cannot fail in it.
    let _restore = Restore(|| drop(set(now)));
    body()
}

/// Returns and forgets the warnings that this thread's calls have given.
pub fn take_warnings() -> Vec<String> {
    // SAFETY: each text is NULL, or valid until the next is taken.
    std::iter::from_fn(|| unsafe {
        let text = sys::torchc_warning_take(context());
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    })
    .collect()
}

/// How many handles the process has, with one for each thread that has called the library.
pub fn live_handles() -> i64 {
    // SAFETY: it takes nothing.
    unsafe { sys::torchc_live_handles() }
}

/// How many bytes of tensor storage the process has allocated.
pub fn live_bytes() -> i64 {
    // SAFETY: it takes nothing.
    unsafe { sys::torchc_live_bytes() }
}
