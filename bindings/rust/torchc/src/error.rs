use crate::callback::{Failure, take_failure};
use crate::prelude::*;
use std::ffi::CStr;
use std::fmt;

/// The result of anything that calls the library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Source = Box<dyn std::error::Error + Send + Sync>;

/// Why a call failed.
///
/// ```
/// let error = torchc::ones(&[2])?.at(5).unwrap_err();
/// assert_eq!(error.kind(), torchc::ErrorKind::Index);
/// # Ok::<(), torchc::Error>(())
/// ```
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    source: Option<Source>,
}

impl Error {
    /// An error for a callback to return.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), source: None }))
    }

    /// Wraps an error of another type, which is then the `source`.
    pub fn other(source: impl Into<Source>) -> Self {
        let source = source.into();
        let mut error = Self::new(ErrorKind::Runtime, source.to_string());
        error.0.source = Some(source);
        error
    }

    /// What sort of fault it was.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Takes the context's error, if it has one. A callback's panic goes on from here.
    #[cold]
    pub(crate) fn take(ctx: sys::torchc_context) -> Result<()> {
        // SAFETY: the message is never NULL, and is copied before the error is cleared.
        let (kind, message, tag) = unsafe {
            let kind = sys::torchc_error_get_kind(ctx);
            if kind == sys::TORCHC_ERROR_NONE {
                return Ok(());
            }
            let message = CStr::from_ptr(sys::torchc_error_message(ctx));
            let parts = (kind, message.to_string_lossy().into_owned(), sys::torchc_error_tag(ctx));
            sys::torchc_error_clear(ctx);
            parts
        };
        match take_failure(tag) {
            Some(Failure::Error(error)) => Err(error),
            Some(Failure::Panic(payload)) => std::panic::resume_unwind(payload),
            None => {
                Err(Self::new(ErrorKind::from_raw(kind).unwrap_or(ErrorKind::Runtime), message))
            }
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} error: {}", self.0.kind, self.0.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}
