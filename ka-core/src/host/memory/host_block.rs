//! The memory behind a pinned buffer.

use crate::driver::{Allocation, Driver, PinnedMemory};
use crate::{Error, ErrorKind, Result};
use std::ptr::NonNull;

/// Zeroed bytes of the host's. No driver is given it as an allocation.
pub(super) struct HostBlock {
    pub start: NonNull<u8>,
    _memory: Box<dyn PinnedMemory>,
}

// SAFETY: `start` leads into the memory, which any thread may use.
unsafe impl Send for HostBlock {}
// SAFETY: as above.
unsafe impl Sync for HostBlock {}

impl Allocation for HostBlock {}

impl HostBlock {
    pub fn new(driver: &dyn Driver, len: usize, alignment: usize) -> Result<Self> {
        let padded = len.saturating_add(alignment - 1);
        let memory = match driver.pin(padded)? {
            Some(memory) => {
                // SAFETY: the memory has this many bytes.
                unsafe { memory.address().write_bytes(0, padded) };
                memory
            }
            None => Box::new(HeapMemory::zeroed(padded)?),
        };
        let address = memory.address();
        // SAFETY: this skips no more than the padding.
        let start = unsafe { address.add(address.addr().get().wrapping_neg() % alignment) };
        Ok(Self { start, _memory: memory })
    }
}

/// Ordinary memory, for a driver that has no other. It is not a `Box`, which would claim to be its only user.
struct HeapMemory(NonNull<[u8]>);

// SAFETY: it owns the bytes.
unsafe impl Send for HeapMemory {}
// SAFETY: it never touches them itself.
unsafe impl Sync for HeapMemory {}

impl HeapMemory {
    fn zeroed(len: usize) -> Result<Self> {
        let bytes = bytemuck::allocation::try_zeroed_slice_box(len).map_err(|()| {
            Error::new(ErrorKind::OutOfMemory, format!("the host can't allocate {len} bytes; copy in smaller pieces"))
        })?;
        Ok(Self(Box::leak(bytes).into()))
    }
}

// SAFETY: the bytes are freed only by the drop.
unsafe impl PinnedMemory for HeapMemory {
    fn address(&self) -> NonNull<u8> {
        self.0.cast()
    }
}

impl Drop for HeapMemory {
    fn drop(&mut self) {
        // SAFETY: this is the box that was leaked.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
