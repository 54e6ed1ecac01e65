//! The device's memory, which is the host's.

use ka::backend::{Allocation, Bytes};
use ka::{Error, ErrorKind, Result};
use std::alloc::{self, Layout};
use std::any::Any;
use std::ptr::NonNull;

pub struct Memory {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes, and gives out only their address.
unsafe impl Send for Memory {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory {}

impl Allocation for Memory {}

impl Memory {
    pub fn new(bytes: usize) -> Result<Self> {
        let refusal = || Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {bytes} bytes"));
        let layout = Layout::from_size_align(bytes.max(1), 16).map_err(|_| refusal())?;
        // SAFETY: the size is not 0.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or_else(refusal)?;
        Ok(Self { start, layout })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout, and no work outlives the call that queued it.
        unsafe { alloc::dealloc(self.start(), self.layout) }
    }
}

/// Where the bytes start. All `bytes.len` of them are inside their allocation.
pub fn address(bytes: Bytes<'_>) -> *mut u8 {
    let memory: &Memory = (bytes.allocation as &dyn Any).downcast_ref().expect("the allocation is this driver's");
    assert!(bytes.offset.checked_add(bytes.len).is_some_and(|end| end <= memory.layout.size()));
    memory.start().wrapping_add(bytes.offset)
}
