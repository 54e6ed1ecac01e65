//! The host's memory, in a form that a device copies to and from while the host goes on.

use super::copy::{CopySource, CopyTarget, Part};
use super::journal::Touch;
use super::{Device, DeviceSlice, Region};
use crate::backend::{Allocation, Driver, PinnedMemory};
use crate::{Error, ErrorKind, Result};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::ptr::NonNull;
use std::{fmt, slice};

/// Elements in the host's memory that [`Device::copy`] moves with no wait, from [`Device::pinned`].
///
/// Looking at the elements waits for the copies that use them. It may be dropped or forgotten at any time.
pub struct Pinned<T: Pod> {
    pub(super) region: Region,
    elements: PhantomData<T>,
}

impl Device {
    /// Pinned memory for `len` elements, whose bytes are all 0. On a GPU it is slow to make and can't be
    /// swapped out, so use a little of it again and again.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        Ok(Pinned { region: Region::pin(self, len, size_of::<T>(), align_of::<T>())?, elements: PhantomData })
    }
}

impl<T: Pod> Pinned<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.len / size_of::<T>()
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.region.len == 0
    }

    /// Waits for the copies into it, and for no later work. It is a read: it returns the fault of any launch that
    /// the elements depend on, or that this thread made before those copies in their streams.
    pub fn as_slice(&self) -> Result<&[T]> {
        let start = self.region.settle_on_host(Touch::Read)?;
        // SAFETY: the bytes are initialised and aligned. No copy is writing them, and to queue one takes `&mut`.
        Ok(unsafe { slice::from_raw_parts(start.cast(), self.len()) })
    }

    /// As [`as_slice`](Self::as_slice), but it waits for the copies out of it too.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        let start = self.region.settle_on_host(Touch::Update)?;
        // SAFETY: the bytes are initialised and aligned. No copy is using them, and to queue one takes a borrow.
        Ok(unsafe { slice::from_raw_parts_mut(start.cast(), self.len()) })
    }

    /// Borrows some of the elements, to copy from. It fails if `range` does not lie inside them.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<impl CopySource<T>> {
        DeviceSlice::<T>::from_ref(&self.region).part(range).map(Part::<&Self>::new)
    }

    /// Borrows some of the elements, to copy into. It fails if `range` does not lie inside them.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<impl CopyTarget<T>> {
        DeviceSlice::<T>::from_ref(&self.region).part(range).map(Part::<&mut Self>::new)
    }
}

/// Shows the type, the length and the device. It does not wait for the elements.
impl<T: Pod> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] pinned for {}", std::any::type_name::<T>(), self.len(), self.region.device())
    }
}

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
