//! The host's memory that a kernel on PoCL uses without the driver's knowledge.
//!
//! PoCL allocates for each argument of each launch, and takes locks for each buffer. So kernels get the addresses of
//! their buffers, which are kept here until the launch has finished. A [worker](super::Form::Worker) also gets the
//! address of a *block*, with its counter and its scalars.

use super::driver::Buffer;
use super::handle::Handle;
use ka_core::backend::MAILBOX_SLOTS;
use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

/// A kernel with more bytes of scalars takes them as an argument.
pub(super) const SCALAR_BYTES: usize = 248;

/// As many buffers as `ka-core` lets the launches between two waits have.
const MAX_HELD: usize = 8 * MAILBOX_SLOTS as usize;

#[repr(C, align(64))]
struct Block {
    counter: u64,
    scalars: [u8; SCALAR_BYTES],
}

/// A block for each slot of a queue's mailbox. Its owner must finish the queue's work before it drops it.
pub(super) struct Blocks {
    blocks: Box<[UnsafeCell<MaybeUninit<Block>>]>,
    /// The buffers of the launches that may not have finished, oldest first, each with its launch's slot.
    held: Mutex<VecDeque<(u32, Arc<Handle>)>>,
}

// SAFETY: `fill` is the only access to a block from Rust, and its caller has the slot to itself.
unsafe impl Sync for Blocks {}

impl Blocks {
    pub fn new() -> Self {
        // SAFETY: a block may be uninitialised. Its pages are thus not touched until it is used.
        let blocks = unsafe { Box::new_uninit_slice(MAILBOX_SLOTS as usize).assume_init() };
        Self { blocks, held: Mutex::new(VecDeque::with_capacity(MAX_HELD)) }
    }

    /// Fills the block of a slot, and gives its address.
    ///
    /// # Safety
    ///
    /// No other launch that may be unfinished has the slot.
    pub unsafe fn fill(&self, slot: u32, scalars: [u8; SCALAR_BYTES]) -> u64 {
        let block = self.blocks[slot as usize].get();
        // SAFETY: the caller's promise.
        unsafe { block.write(MaybeUninit::new(Block { counter: 0, scalars })) };
        block.expose_provenance() as u64
    }

    /// Keeps the buffers of the launch that has this slot.
    pub fn hold<'a>(&self, slot: u32, buffers: impl Iterator<Item = &'a Buffer>) {
        self.held.lock().extend(buffers.map(|buffer| (slot, buffer.handle.clone())));
    }

    /// Lets go of the buffers of the oldest launches, which had these slots and have finished.
    pub fn release(&self, slots: &Range<u32>) {
        let mut held = self.held.lock();
        while held.front().is_some_and(|(slot, _)| slots.contains(slot)) {
            held.pop_front();
        }
    }
}
