//! The one error type.

use std::fmt;
use std::io::Write;

/// The result of anything that `ka` does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and the way out.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: Box<str>,
}

/// The sorts of [`Error`] that a program may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A range, length, buffer or name was wrong.
    InvalidInput,
    /// The device, or the driver that it needs, is not there.
    Unavailable,
    /// The kernel needs something that `ka` or this device lacks.
    Unsupported,
    /// The request is past one of the device's or `ka`'s limits.
    LimitExceeded,
    /// An allocation failed. The device and its buffers are still good.
    OutOfMemory,
    /// A kernel panicked: a bad index, a division by zero, a failed assertion.
    Fault,
    /// The driver or its compiler refused a call.
    Driver,
    /// The driver can't recover, and every later call on the device fails in this way.
    DeviceLost,
    /// Another MPI rank has left or failed, or MPI refused a call.
    Communication,
    /// A bug in `ka`.
    Internal,
}

impl Error {
    /// An error that shows as `message`.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into().into() }
    }

    /// Its sort.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Readable, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

#[cold]
pub(crate) fn bug(what: String) -> Error {
    Error::new(ErrorKind::Internal, format!("{what}; this is a bug in ka, so please report it"))
}

/// Tells the user something that no caller can be told. Unlike `eprintln!`, it never panics.
pub fn notice(message: impl fmt::Display) {
    _ = writeln!(std::io::stderr(), "ka: {message}");
}
