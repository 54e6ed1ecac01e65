//! The pinned memory that elements pass through, in blocks that are used again and again.

use ka_core::__private::Staging;
use ka_core::{Device, DeviceSlice, Result};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ops::Range;

/// Each block is one message, so this also keeps those below MPI's limit of 2³¹ bytes.
const BLOCK_BYTES: usize = 4 << 20;

/// The blocks that a communicator keeps for later.
const MAX_SPARE_BLOCKS: usize = 32;

/// Holds whole elements of a slice.
pub struct Block {
    pub staging: Staging,
    /// Which of the slice's bytes.
    pub part: Range<usize>,
}

impl Block {
    pub fn bytes(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.staging.address(), self.part.len())
    }

    /// # Safety
    ///
    /// As for [`Staging::begin`].
    pub unsafe fn begin(&self, is_awaited: bool) -> *mut [u8] {
        // SAFETY: the caller's promise.
        std::ptr::slice_from_raw_parts_mut(unsafe { self.staging.begin(is_awaited) }, self.part.len())
    }
}

/// Spare blocks, the oldest first.
#[derive(Default)]
pub struct Pool(Mutex<VecDeque<Staging>>);

impl Pool {
    /// Blocks with room for the slice, which no copy is using.
    pub fn take<T>(&self, slice: &DeviceSlice<T>) -> Result<Vec<Block>> {
        let (device, len) = (slice.device(), slice.len() * size_of::<T>());
        let step = (BLOCK_BYTES / size_of::<T>()).max(1) * size_of::<T>();
        let parts = (0..len).step_by(step).map(|start| start..len.min(start + step));
        parts.map(|part| Ok(Block { staging: self.take_one(&device, part.len().next_power_of_two())?, part })).collect()
    }

    /// The same, each of which has been told of its part.
    pub fn take_for<T>(
        &self,
        slice: &DeviceSlice<T>,
        tell: fn(&mut Staging, &DeviceSlice<T>, Range<usize>) -> Result<()>,
    ) -> Result<Vec<Block>> {
        let mut blocks = self.take(slice)?;
        blocks.iter_mut().try_for_each(|block| tell(&mut block.staging, slice, block.part.clone()))?;
        Ok(blocks)
    }

    fn take_one(&self, device: &Device, capacity: usize) -> Result<Staging> {
        let mut spare = self.0.lock();
        let suits = |it: &Staging| it.capacity() == capacity && it.serves(device) && it.is_idle().unwrap_or(false);
        let found = spare.iter().position(suits).and_then(|index| spare.remove(index));
        drop(spare);
        found.map_or_else(|| Staging::new(device, capacity), Ok)
    }

    /// Copies may still be using them.
    pub fn give_back(&self, mut blocks: Vec<Block>) {
        // Nothing is dropped under the lock, since a device's drop may run a `Display` of the user's.
        blocks.retain(|block| !block.staging.has_fault());
        blocks.iter_mut().for_each(|block| block.staging.clear());
        let mut spare = self.0.lock();
        spare.extend(blocks.into_iter().map(|block| block.staging));
        let excess = spare.len().saturating_sub(MAX_SPARE_BLOCKS);
        let _oldest = Vec::from_iter(spare.drain(..excess));
        drop(spare);
    }
}
