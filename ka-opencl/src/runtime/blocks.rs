//! Arguments that a kernel reads from the host's memory.
//!
//! PoCL allocates for each argument of each launch, and takes locks for each buffer. A launch is much cheaper if
//! its one argument is the address of a *block*, which holds the scalars and the buffers' own addresses. The
//! driver then knows nothing of those buffers, so they are kept here until the launch has finished.

use super::driver::Buffer;
use super::handle::Handle;
use ka_core::backend::MAILBOX_SLOTS;
use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

/// A kernel with more bytes of arguments takes them in the usual way.
pub(super) const BLOCK_BYTES: usize = 256;

/// As many buffers as `ka-core` lets the launches between two waits have.
const MAX_HELD: usize = 8 * MAILBOX_SLOTS as usize;

#[repr(C, align(64))]
struct Block(UnsafeCell<MaybeUninit<[u8; BLOCK_BYTES]>>);

// SAFETY: `Blocks::fill` is the only access from Rust, and its caller has the slot to itself.
unsafe impl Sync for Block {}

/// A block for each slot of a queue's mailbox. Its owner must finish the queue's work before it drops it.
pub(super) struct Blocks {
    blocks: Box<[Block]>,
    /// The buffers of the launches that may not have finished, oldest first, each with its launch's slot.
    held: Mutex<VecDeque<(u32, Arc<Handle>)>>,
}

impl Blocks {
    pub fn new() -> Self {
        // SAFETY: a block may be uninitialised. Its pages are thus not touched until it is used.
        let blocks = unsafe { Box::new_uninit_slice(MAILBOX_SLOTS as usize).assume_init() };
        Self { blocks, held: Mutex::new(VecDeque::with_capacity(MAX_HELD)) }
    }

    /// Fills the block of a slot, keeps the buffers that it leads to, and gives its address.
    ///
    /// # Safety
    ///
    /// No other launch that may be unfinished has the slot.
    pub unsafe fn fill<'a>(
        &self,
        slot: u32,
        bytes: [u8; BLOCK_BYTES],
        buffers: impl Iterator<Item = &'a Buffer>,
    ) -> u64 {
        self.held.lock().extend(buffers.map(|buffer| (slot, buffer.handle.clone())));
        let block = self.blocks[slot as usize].0.get();
        // SAFETY: the caller's promise.
        unsafe { block.write(MaybeUninit::new(bytes)) };
        block.expose_provenance() as u64
    }

    /// Lets go of the buffers of the oldest launches, which had these slots and have finished.
    pub fn release(&self, slots: &Range<u32>) {
        let mut held = self.held.lock();
        while held.front().is_some_and(|(slot, _)| slots.contains(slot)) {
            held.pop_front();
        }
    }
}
