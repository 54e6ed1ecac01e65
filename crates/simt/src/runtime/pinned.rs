//! Page-locked memory of the host's.

use super::stream::Stream;
use crate::api::Handle;
use ka_core::Result;
use ka_core::backend::PinnedMemory;
use std::ffi::c_uint;
use std::ptr::NonNull;
use std::sync::Arc;

/// Whoever drops it must first have waited for the work that uses it.
pub(super) struct PageLocked {
    pub start: Handle,
    stream: Arc<Stream>,
}

impl PageLocked {
    pub fn new(stream: Arc<Stream>, bytes: usize, flags: c_uint) -> Result<Self> {
        // SAFETY: the call writes one pointer.
        let start = stream.get(format_args!("pin {bytes} bytes"), |calls, start: *mut Handle| unsafe {
            (calls.host_allocate)(start.cast(), bytes, flags)
        })?;
        Ok(Self { start, stream })
    }
}

// SAFETY: it is the host's memory, and is freed only by the drop.
unsafe impl PinnedMemory for PageLocked {
    fn address(&self) -> NonNull<u8> {
        NonNull::new(self.start.0.cast()).expect("the driver has allocated it")
    }
}

impl Drop for PageLocked {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and no work uses it.
        self.stream.release(|calls| unsafe { (calls.host_free)(self.start.0) });
    }
}
