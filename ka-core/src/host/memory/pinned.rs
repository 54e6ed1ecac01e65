//! The host's memory, in a form that a device copies to and from while the host goes on.

use super::storage::Region;
use crate::Result;
use crate::host::device::Device;
use crate::host::queue::history::Touch;
use bytemuck::Pod;
use std::marker::PhantomData;
use std::{fmt, slice};

/// Elements in the host's memory that [`Device::copy`] moves with no wait, from [`Device::pinned`].
///
/// Looking at the elements waits for the copies that use them. It may be dropped or forgotten at any time.
pub struct Pinned<T: Pod> {
    pub(crate) region: Region,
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
}

/// Shows the type, the length and the device. It does not wait for the elements.
impl<T: Pod> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] pinned for {}", std::any::type_name::<T>(), self.len(), self.region.device())
    }
}
