//! Owned OpenCL objects, and OpenCL's status codes as errors.

use cl3::error_codes::{CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, error_text};
use ka_core::{Error, ErrorKind, Result};
use std::ffi::c_void;

type Release = unsafe fn(*mut c_void) -> Result<(), i32>;

/// One reference to an OpenCL object. The driver keeps the object for as long as queued work needs it.
pub(super) struct Handle {
    raw: *mut c_void,
    release: Release,
}

// SAFETY: every OpenCL call may be made from any thread. All but `clSetKernelArg` may be made by
// several at once, and a kernel's handle is kept under a lock.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    /// # Safety
    ///
    /// `raw` is a reference that the caller owns, and `release` is the function for its type.
    pub unsafe fn new(raw: *mut c_void, release: Release) -> Self {
        Self { raw, release }
    }

    /// Owns the event of a command.
    ///
    /// # Safety
    ///
    /// `raw` is a reference to an event that the caller owns.
    pub unsafe fn event(raw: *mut c_void) -> Self {
        Self { raw, release: cl3::event::release_event }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and this is its last use. After a failure nothing is left to do.
        let _ = unsafe { (self.release)(self.raw) };
    }
}

/// Turns an OpenCL status into an [`Error`].
pub(super) trait Doing<T> {
    /// `action` completes "OpenCL could not ...".
    fn doing(self, action: &str) -> Result<T>;
}

impl<T> Doing<T> for Result<T, i32> {
    fn doing(self, action: &str) -> Result<T> {
        self.map_err(|status| {
            let (kind, advice) = match status {
                CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_INVALID_BUFFER_SIZE => {
                    (ErrorKind::OutOfMemory, "; it is out of memory, so drop some buffers or use smaller ones")
                }
                _ => (ErrorKind::Driver, ""),
            };
            Error::new(kind, format!("OpenCL could not {action}: {} ({status}){advice}", error_text(status)))
        })
    }
}
