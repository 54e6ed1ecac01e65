//! A GPU's piece of an array, in shared memory.
//!
//! Items move a tile in *stripes*, neighbour beside neighbour, so that their accesses coalesce. They work on
//! it in *blocks*, each item on consecutive elements, so that these combine in order.

use crate::piece::piece;
use ka_core::{Closure, Device, Element, barrier, device, local_id};
use std::ops::Range;

/// The items in the group of a tile.
pub const GROUP: usize = 256;

/// The most elements in a block.
pub const MAX_PER_ITEM: usize = 15;

/// The shared memory that a kernel's collectives and counters take, for each item, beside its elements.
const OTHER_BYTES: usize = 16;

/// The bytes of an element of which a whole stripe fits in registers.
const IN_REGISTERS: usize = 16;

/// How many elements of `T` a block of about `bytes` has. It is odd, so that blocks start in different banks.
#[device]
pub fn block_len<T>(bytes: usize) -> usize {
    ((bytes / size_of::<T>().max(4)).clamp(1, MAX_PER_ITEM) - 1) | 1
}

/// The elements in a block, for a kernel that keeps one tile.
#[device]
pub fn per_item<T>() -> usize {
    block_len::<T>(60)
}

/// The elements in such a tile.
#[device]
pub fn len<T>() -> usize {
    GROUP * per_item::<T>()
}

/// Whether the device has room for a group that keeps `slots` elements of `T` for each item.
pub fn fits<T>(device: &Device, slots: usize) -> bool {
    let (size, align) = (size_of::<T>(), align_of::<T>());
    // WebGPU gives each scalar a word at least, and all but the widest of `T`'s may be bytes.
    let is_webgpu = matches!(device.backend(), "metal" | "vulkan");
    let size = if is_webgpu { align.max(4) + 4 * size.saturating_sub(align) } else { size };
    // `Shared` rounds its room up, and a collective exchanges elements too.
    let bytes = GROUP * ((slots.next_multiple_of(2) + 2) * size + OTHER_BYTES);
    device.info().max_group_size >= GROUP && bytes <= device.info().max_shared_memory
}

/// This item's block, in a tile of `count` elements.
#[device]
pub fn own_block(per_item: usize, count: usize) -> Range<usize> {
    piece(local_id(), per_item, bounded(per_item, count))
}

/// `count`, in a form from which the compiler sees that 32 bits are enough for positions.
#[device]
fn bounded(per_item: usize, count: usize) -> usize {
    count.min(per_item * GROUP)
}

/// Calls `visit` for each position of this item's stripe, in a tile of `count` elements.
#[device]
pub fn each_in_stripe(per_item: usize, count: usize, mut visit: impl FnMut(usize)) {
    // All tiles but the last are whole, and need no test for each element.
    if count >= per_item * GROUP {
        return (0..per_item).for_each(|row| visit(position(row)));
    }
    for row in 0..count.div_ceil(GROUP) {
        if position(row) < count {
            visit(position(row));
        }
    }
}

#[device]
fn position(row: usize) -> usize {
    row * GROUP + local_id()
}

/// As [`each_in_stripe`], with each position's `element`.
///
/// In a whole tile it asks for all its small elements before it uses any, so that their loads are in flight together.
#[device]
pub fn read_stripe<T: Element>(
    per_item: usize,
    count: usize,
    element: impl Fn(usize) -> T,
    mut visit: impl FnMut(usize, T),
) {
    if size_of::<T>() > IN_REGISTERS || count < per_item * GROUP {
        return each_in_stripe(per_item, count, |at| visit(at, element(at)));
    }
    let mut held = [element(position(0)); MAX_PER_ITEM];
    for (row, slot) in held.iter_mut().enumerate().take(per_item).skip(1) {
        *slot = element(position(row));
    }
    for (row, &value) in held.iter().enumerate().take(per_item) {
        visit(position(row), value);
    }
}

/// Fills the first `count` positions of `tile` with their `element`, and waits for the group.
#[device]
pub fn load<T: Element>(tile: &mut [T], per_item: usize, count: usize, element: impl Fn(usize) -> T) {
    read_stripe(per_item, count, element, |at, value| tile[at] = value);
    barrier();
}

/// Waits for the group, and fills `to` from the start of `tile`.
#[device]
pub fn store<T: Element>(to: &mut [T], tile: &[T], per_item: usize) {
    barrier();
    each_in_stripe(per_item, to.len(), |at| to[at] = tile[at]);
}

/// The total of this item's block of a tile of `count` elements, unless it is empty.
#[device]
pub fn fold_block<T: Element>(tile: &[T], count: usize, op: &Closure<impl Fn(T, T) -> T>) -> Option<T> {
    let Range { start: first, end } = own_block(per_item::<T>(), count);
    (first < end).then(|| {
        let mut total = tile[first];
        for step in 1..per_item::<T>() {
            if first + step < end {
                total = op(total, tile[first + step]);
            }
        }
        total
    })
}
