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

    /// Blocks into which the slice is being copied.
    pub fn download<T>(&self, slice: &DeviceSlice<T>) -> Result<Vec<Block>> {
        let mut blocks = self.take(slice)?;
        blocks.iter_mut().try_for_each(|block| block.staging.download(slice, block.part.clone()))?;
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
    pub fn give_back(&self, blocks: Vec<Block>) {
        let mut spare = self.0.lock();
        spare.extend(blocks.into_iter().map(|block| block.staging).filter(|staging| !staging.has_fault()));
        let excess = spare.len().saturating_sub(MAX_SPARE_BLOCKS);
        spare.drain(..excess);
    }
}
