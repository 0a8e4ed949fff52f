use crate::context::{in_context, new_context};
use crate::prelude::*;
use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::{CString, c_void};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

type Function = dyn Fn(&Value) -> Result<Value>;

struct Closure {
    function: Box<Function>,
    /// The only thread that may call or drop it; any, if there is none.
    home: Option<ThreadId>,
}

impl Closure {
    fn may_run_here(&self) -> bool {
        self.home.is_none_or(|home| home == thread::current().id())
    }
}

impl Callback {
    /// A closure for the library to call, with a tuple of its arguments. Its error reaches the
    /// call that led to it, and so does its panic, without unwinding through the library.
    ///
    /// It may capture tensors, so it runs only on this thread: a call from another is an error.
    ///
    /// ```
    /// use torchc::{Callback, Module, ModuleNewOptions, Tensor, Value};
    ///
    /// let double = Callback::new(|(_, (x,), _): (Module, (Tensor,), Value)| x * 2)?;
    /// let module = Module::new_with(ModuleNewOptions { forward: Some(&double), class_name: "Double" })?;
    /// assert_eq!(module.forward(&torchc::ones(&[2])?)?.to_vec::<f32>()?, [2.0, 2.0]);
    /// # Ok::<(), torchc::Error>(())
    /// ```
    pub fn new<A: Decode, R: Encode>(function: impl Fn(A) -> Result<R> + 'static) -> Result<Self> {
        Self::bound_to(Some(thread::current().id()), function)
    }

    /// Like [`Callback::new`], for what the library calls from its own threads, such as the
    /// backward of a CUDA tensor.
    ///
    /// # Safety
    /// The closure's arguments may belong to another thread. It must not keep them, nor write to
    /// any that another thread is using.
    pub unsafe fn for_any_thread<A: Decode, R: Encode>(
        function: impl Fn(A) -> Result<R> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::bound_to(None, function)
    }

    fn bound_to<A: Decode, R: Encode>(
        home: Option<ThreadId>,
        function: impl Fn(A) -> Result<R> + 'static,
    ) -> Result<Self> {
        let function = Box::new(move |arguments: &Value| function(arguments.decode()?)?.encode());
        let closure = Box::into_raw(Box::new(Closure { function, home }));
        // SAFETY: the library passes `closure` to these two, and to `destroy` last and once.
        Handle::make(|ctx| unsafe {
            sys::torchc_callback_new(ctx, Some(call), closure.cast(), Some(destroy)).id
        })
        .map(Self)
    }
}

unsafe extern "C" fn call(
    ctx: sys::torchc_context,
    arguments: sys::torchc_value,
    closure: *mut c_void,
) -> sys::torchc_value {
    // SAFETY: it is the box of `bound_to`, not yet destroyed.
    let closure = unsafe { &*closure.cast::<Closure>() };
    let arguments = ManuallyDrop::new(Value::from_raw(arguments));
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        if !closure.may_run_here() {
            let message = "a callback was called on a thread other than the one that made it; \
                           see Callback::for_any_thread";
            return Err(Error::new(ErrorKind::Runtime, message));
        }
        in_context(ctx.id, || (closure.function)(&arguments))
    }));
    let (kind, message, failure) = match outcome {
        Ok(Ok(result)) => return ManuallyDrop::new(result).raw(),
        Ok(Err(error)) => (error.kind(), error.to_string(), Failure::Error(error)),
        Err(payload) => (ErrorKind::Runtime, "a callback panicked".into(), Failure::Panic(payload)),
    };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // SAFETY: the message outlives the call, which copies it.
    unsafe { sys::torchc_error_set(ctx, kind.into(), message.as_ptr(), keep_failure(failure)) };
    sys::torchc_value::default()
}

unsafe extern "C" fn destroy(closure: *mut c_void) {
    // SAFETY: it is the box of `bound_to`, and this is its last use.
    let closure = ManuallyDrop::new(unsafe { Box::from_raw(closure.cast::<Closure>()) });
    // A panic here has no caller to go to. On another thread, leaking is the only safe course.
    drop(catch_unwind(AssertUnwindSafe(|| {
        if closure.may_run_here() {
            let context = new_context();
            in_context(context.id, || drop(ManuallyDrop::into_inner(closure)));
        }
    })));
}

/// How a callback failed. It waits under a tag while the library unwinds.
pub(crate) enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

/// The library may drop an error on the way, so the oldest is forgotten in the end.
const MAX_FAILURES: usize = 4096;

static FAILURES: Mutex<BTreeMap<u64, Failure>> = Mutex::new(BTreeMap::new());
static NEXT_TAG: AtomicU64 = AtomicU64::new(1);

fn keep_failure(failure: Failure) -> u64 {
    let tag = NEXT_TAG.fetch_add(1, Ordering::Relaxed);
    let mut failures = FAILURES.lock().unwrap_or_else(PoisonError::into_inner);
    failures.insert(tag, failure);
    if failures.len() > MAX_FAILURES {
        failures.pop_first();
    }
    tag
}

pub(crate) fn take_failure(tag: u64) -> Option<Failure> {
    FAILURES.lock().unwrap_or_else(PoisonError::into_inner).remove(&tag)
}
