//! The device's memory.

use ka_core::backend::{Allocation, Bytes};
use ka_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

/// The most bytes that one device hands out. The system provides pages only as they are touched.
pub const CAPACITY: u64 = 16 << 30;

/// Every allocation of a device. Whoever works on any holds the lock on all, so nothing can race.
#[derive(Default)]
pub struct Heap {
    blocks: Vec<Vec<u8>>,
    vacant: Vec<usize>,
    used: u64,
}

struct Block {
    heap: Arc<Mutex<Heap>>,
    index: usize,
}

impl Allocation for Block {
    fn is_zeroed(&self) -> bool {
        true
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut heap = self.heap.lock();
        heap.used -= std::mem::take(&mut heap.blocks[self.index]).len() as u64;
        heap.vacant.push(self.index);
    }
}

pub fn allocate(shared: &Arc<Mutex<Heap>>, bytes: usize) -> Result<Box<dyn Allocation>> {
    let mut heap = shared.lock();
    if bytes as u64 > CAPACITY - heap.used {
        return Err(out_of_memory(bytes));
    }
    let block = bytemuck::allocation::try_zeroed_vec(bytes).map_err(|()| out_of_memory(bytes))?;
    heap.used += bytes as u64;
    let index = heap.vacant.pop().unwrap_or(heap.blocks.len());
    if index == heap.blocks.len() {
        heap.blocks.push(Vec::new());
    }
    heap.blocks[index] = block;
    Ok(Box::new(Block { heap: Arc::clone(shared), index }))
}

impl Heap {
    pub fn bytes(&mut self, bytes: Bytes<'_>) -> &mut [u8] {
        let (index, range) = locate(bytes);
        &mut self.blocks[index][range]
    }

    pub fn copy(&mut self, to: Bytes<'_>, from: Bytes<'_>) {
        let ((to, to_range), (from, from_range)) = (locate(to), locate(from));
        match self.blocks.get_disjoint_mut([to, from]) {
            Ok([to, from]) => to[to_range].copy_from_slice(&from[from_range]),
            Err(_) => self.blocks[to].copy_within(from_range, to_range.start),
        }
    }
}

fn locate(bytes: Bytes<'_>) -> (usize, Range<usize>) {
    let block: &Block = (bytes.allocation as &dyn Any).downcast_ref().expect("the allocation is this driver's");
    (block.index, bytes.offset..bytes.offset + bytes.len)
}

/// `Vec::resize`, but a shortage of memory is an error.
pub fn resize<T: Clone>(list: &mut Vec<T>, len: usize, filler: T) -> Result<()> {
    list.try_reserve(len.saturating_sub(list.len())).map_err(|_| out_of_memory(len.saturating_mul(size_of::<T>())))?;
    list.resize(len, filler);
    Ok(())
}

/// Makes `list` hold `len` copies of `filler`, in the memory that it has if that is enough.
pub fn refill<T: Clone>(list: &mut Vec<T>, len: usize, filler: T) -> Result<()> {
    list.clear();
    resize(list, len, filler)
}

fn out_of_memory(bytes: usize) -> Error {
    let message = format!("the interpreter could not allocate {bytes} bytes; drop some buffers, or use less data");
    Error::new(ErrorKind::OutOfMemory, message)
}
