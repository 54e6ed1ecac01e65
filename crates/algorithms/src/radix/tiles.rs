//! A pass of the radix sort, in which a group takes each *strip* of a few tiles.
//!
//! The group sorts each tile by the digit first, so that its stores are runs of neighbours. What it sorts are
//! *entries*. With no values these are the keys' ranks, where there is room. Otherwise each is a digit and a position in
//! one word, so keys and values of any size need the same room.

use crate::cut::piece;
use crate::key::{DIGITS, digit, key_of, rank};
use crate::tile::{self, GROUP, MAX_PER_ITEM as PER_ITEM};
use ka_core::{Atomic, Device, DeviceKind, Element, Int, Number};
use ka_core::{barrier, device, group, group_count, group_id, kernel, local_id, shared};
use std::ops::Range;

/// The keys in a tile.
const LEN: usize = GROUP * PER_ITEM;

/// A strip has a count of each digit, which is costly to write. So it grows, up to this many tiles, for as long as that
/// leaves enough strips to fill the device.
const MOST_TILES: usize = 4;
const STRIPS_ON_A_GPU: usize = 4096;
const STRIPS_IN_SOFTWARE: usize = 2;

/// The bits of half a word. An entry with a position has that in them, and its digit above them.
const HALF: u32 = 16;
const LOW_HALF: u32 = (1 << HALF) - 1;

/// An item counts the 16 values of a nibble in the halves of 8 words. One more word stays 0, so that
/// the rows are odd in number, and the running sum there is the total.
const COUNTED_ROWS: usize = 8;
const ROWS: usize = COUNTED_ROWS + 1;

/// The shared memory of [`scatter`]: entries and counters.
pub const WORDS_PER_ITEM: usize = PER_ITEM + ROWS;

/// The same with entries of 64 bits.
pub const WORDS_PER_LONG_ITEM: usize = WORDS_PER_ITEM + PER_ITEM;

const _: () = assert!(DIGITS == GROUP && LEN <= LOW_HALF as usize, "an item has one digit, and a count half a word");

/// What the kernels of a pass are told.
#[derive(Clone, Copy, ka_core::Value)]
pub struct Pass {
    /// The bit at which its digit starts.
    pub shift: u32,
    /// The tiles in a strip.
    pub tiles: u32,
}

impl Pass {
    /// The tiles in a strip, and the number of strips, for this many keys.
    pub fn strips(device: &Device, len: usize) -> (u32, usize) {
        let enough = if device.info().kind == DeviceKind::Gpu { STRIPS_ON_A_GPU } else { STRIPS_IN_SOFTWARE };
        let tiles = (len / (LEN * enough)).clamp(1, MOST_TILES);
        (tiles as u32, len.div_ceil(tiles * LEN))
    }
}

#[device]
impl Pass {
    /// The positions in a tile of this group's strip. Those past the last are empty.
    fn tile(self, tile: u32, len: usize) -> Range<usize> {
        piece(group_id() * self.tiles as usize + tile as usize, LEN, len)
    }
}

/// Where this group's count of this item's digit is.
#[device]
fn own_count() -> usize {
    local_id() * group_count() + group_id()
}

#[kernel]
pub fn count_digits<K: Number>(counts: &mut [usize], keys: &[K], pass: Pass) {
    let own = shared::<[Atomic<u32>; DIGITS]>();
    own[local_id()].store(0);
    barrier();
    for tile in 0..pass.tiles {
        let keys = &keys[pass.tile(tile, keys.len())];
        tile::read_stripe(PER_ITEM, keys.len(), |at| keys[at], |_, key| _ = own[digit(key, pass.shift)].fetch_add(1));
    }
    barrier();
    counts[own_count()] = own[local_id()].load() as usize;
}

#[kernel]
pub fn scatter<K: Number, V: Element>(
    to_keys: &mut [K],
    to_values: &mut [V],
    keys: &[K],
    values: &[V],
    starts: &[usize],
    pass: Pass,
) {
    let (entries, bases, mut start) = (shared::<[u32; LEN]>(), shared(), starts[own_count()]);
    for tile in 0..pass.tiles {
        let own = pass.tile(tile, keys.len());
        let (first, keys) = (own.start, &keys[own]);
        sort_tile(entries, bases, &mut start, keys, HALF, |at, key| {
            (digit(key, pass.shift) as u32) << HALF | at as u32
        });

        let source = |at: usize| (entries[at] & LOW_HALF) as usize;
        let target = |at: usize| bases[digit_of(entries[at], HALF)].wrapping_add(at);
        tile::read_stripe(PER_ITEM, keys.len(), |at| keys[source(at)], |at, key| to_keys[target(at)] = key);
        if !values.is_empty() {
            let value = |at: usize| values[first + source(at)];
            tile::read_stripe(PER_ITEM, keys.len(), value, |at, value| to_values[target(at)] = value);
        }
    }
}

/// As [`scatter`] with no values. `R` is as for [`rank`].
#[kernel]
pub fn scatter_keys<K: Number, R: Int>(to_keys: &mut [K], keys: &[K], starts: &[usize], pass: Pass) {
    let (entries, bases, mut start) = (shared::<[R; LEN]>(), shared(), starts[own_count()]);
    for tile in 0..pass.tiles {
        let keys = &keys[pass.tile(tile, keys.len())];
        sort_tile(entries, bases, &mut start, keys, pass.shift, |_, key| rank(key));
        let target = |at: usize| bases[digit_of(entries[at], pass.shift)].wrapping_add(at);
        tile::each_in_stripe(PER_ITEM, keys.len(), |at| to_keys[target(at)] = key_of(entries[at]));
    }
}

#[device]
fn digit_of<E: Int>(entry: E, shift: u32) -> usize {
    (entry >> shift).cast::<usize>() % DIGITS
}

/// Fills `entries` with each key's, in the order of their digits, which start at bit `shift`. Each should then go to
/// the base of its digit plus its own position. `start` is where the next key that has this item's digit goes.
///
/// An item first writes only its own stripe of `entries`, so it may have been reading that, and `bases`.
#[device]
fn sort_tile<K: Number, E: Int>(
    entries: &mut [E; LEN],
    bases: &mut [usize; DIGITS],
    start: &mut usize,
    keys: &[K],
    shift: u32,
    entry: impl Fn(usize, K) -> E,
) {
    let (count, counters, firsts) = (keys.len(), shared(), shared::<[u32; DIGITS]>());
    if count < LEN {
        // What pads the last tile has the greatest digit, so it stays at the end.
        tile::each_in_stripe(PER_ITEM, LEN, |at| entries[at] = E::MAX);
    }
    tile::read_stripe(PER_ITEM, count, |at| keys[at], |at, key| entries[at] = entry(at, key));
    barrier();
    for nibble in 0..2 {
        sort_by_nibble(entries, counters, shift + 4 * nibble);
    }

    // A binary search for the first entry with this item's digit or a greater one.
    let mut first = 0;
    for bit in (0..=LEN.ilog2()).rev() {
        let further = first + (1 << bit);
        first = if further <= LEN && digit_of(entries[further - 1], shift) < local_id() { further } else { first };
    }
    (firsts[local_id()], bases[local_id()]) = (first as u32, start.wrapping_sub(first));
    barrier();
    // The last digit's keys are counted with any padding, after which no tile comes.
    *start += if local_id() + 1 < DIGITS { firsts[local_id() + 1] as usize } else { LEN } - first;
}

/// Sorts the entries, stably, by the four bits from `shift` on. The group has met before, and meets after.
#[device]
fn sort_by_nibble<E: Int>(entries: &mut [E; LEN], counters: &mut [u32; ROWS * GROUP], shift: u32) {
    let item = local_id();
    // The word of this item's counter for an entry's nibble, and the bit where that counter starts.
    let counter = |entry: E| {
        let nibble = (entry >> shift).cast::<u32>();
        (nibble as usize % COUNTED_ROWS * GROUP + item, (nibble & 8) * 2)
    };
    for row in 0..ROWS {
        counters[row * GROUP + item] = 0;
    }
    let block: [E; PER_ITEM] = std::array::from_fn(|step| entries[item * PER_ITEM + step]);
    // Each entry's counter, and how many before it in the block have its nibble, share a register.
    let tickets = block.map(|entry| {
        let (word, half) = counter(entry);
        let counts = counters[word];
        counters[word] = counts + (1 << half);
        (word as u32) << HALF | (counts >> half & 15) << 8 | half
    });
    barrier();

    // The counters are in the order of nibbles and then of items, which is the order that is wanted.
    let counts: [u32; ROWS] = std::array::from_fn(|step| counters[item * ROWS + step]);
    let mut sum = group::exclusive_scan(counts.iter().sum(), 0u32, |a, b| a + b);
    for (step, count) in counts.into_iter().enumerate() {
        counters[item * ROWS + step] = sum;
        sum += count;
    }
    barrier();

    // Every nibble that is counted in a low half comes before those in the high halves.
    let all_low = counters[COUNTED_ROWS * GROUP] << HALF;
    for (entry, ticket) in block.into_iter().zip(tickets) {
        let first =
            (all_low + counters[(ticket >> HALF) as usize % (COUNTED_ROWS * GROUP)]) >> (ticket & 31) & LOW_HALF;
        // A limit costs less than a check.
        entries[((first + (ticket >> 8 & 15)) as usize).min(LEN - 1)] = entry;
    }
    barrier();
}
