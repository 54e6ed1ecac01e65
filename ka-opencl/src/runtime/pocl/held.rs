//! Keeps the buffers that kernels know by address, since the driver doesn't know that they are in use.

use crate::runtime::handle::Handle;
use ka_core::backend::MAILBOX_SLOTS;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// As many buffers as `ka-core` lets the launches between two waits have.
const MAX_HELD: usize = 8 * MAILBOX_SLOTS as usize;

/// The buffers of the launches that may not have finished, oldest first, each with its launch's slot. Its owner must
/// finish the queue's work before it drops it.
pub struct Held(Mutex<VecDeque<(u32, Arc<Handle>)>>);

impl Held {
    pub fn new() -> Self {
        Self(Mutex::new(VecDeque::with_capacity(MAX_HELD)))
    }

    /// Keeps the buffers of the launch that has this slot.
    pub fn hold<'a>(&self, slot: u32, buffers: impl Iterator<Item = &'a Arc<Handle>>) {
        self.0.lock().extend(buffers.map(|buffer| (slot, buffer.clone())));
    }

    /// Lets go of the buffers of the oldest launches, which had these slots and have finished.
    pub fn release(&self, slots: &Range<u32>) {
        let mut held = self.0.lock();
        while held.front().is_some_and(|(slot, _)| slots.contains(slot)) {
            held.pop_front();
        }
    }
}
