//! What a run has overwritten in buffers, so that the launch can be run again.

use crate::heap::{Heap, resize};
use ka_core::Result;
use ka_core::backend::Bytes;
use rustc_hash::FxHashSet;

const PAGE: usize = 256;

#[derive(Default)]
pub struct Undo {
    /// The slot of each saved page's buffer, and its offset there.
    pages: Vec<(usize, usize)>,
    is_saved: FxHashSet<(usize, usize)>,
    contents: Vec<[u8; PAGE]>,
}

impl Undo {
    /// Call it before the scalar at `offset` changes.
    #[inline(never)]
    pub fn save(&mut self, slot: usize, buffer: &[u8], offset: usize) -> Result<()> {
        let start = offset - offset % PAGE;
        if self.is_saved.insert((slot, start)) {
            let (page, position) = (&buffer[start..buffer.len().min(start + PAGE)], self.pages.len());
            resize(&mut self.contents, position + 1, [0; PAGE])?;
            self.contents[position][..page.len()].copy_from_slice(page);
            self.pages.push((slot, start));
        }
        Ok(())
    }

    /// Puts back what was saved, and keeps what was there, so that a second call brings that back in turn.
    pub fn exchange(&mut self, buffers: &[Bytes<'_>], heap: &mut Heap) {
        // Pages overlap where two parameters are views of the same atomics, so the order matters.
        self.pages.reverse();
        self.contents.reverse();
        for (&(slot, start), saved) in self.pages.iter().zip(&mut self.contents) {
            heap.bytes(buffers[slot])[start..].iter_mut().zip(saved).for_each(|(a, b)| std::mem::swap(a, b));
        }
    }
}
