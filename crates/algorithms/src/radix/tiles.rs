//! A pass of the radix sort, in which a group takes each tile.
//!
//! The group sorts its tile by the digit first, so that its stores are runs of neighbours. What it sorts are
//! *entries*. With no values these are the keys' ranks, where there is room. Otherwise each is a digit and a position in
//! one word, so keys and values of any size need the same room.

use crate::cut::piece;
use crate::key::{DIGITS, digit, key_of, rank};
use crate::tile::{self, GROUP, MAX_PER_ITEM as PER_ITEM};
use ka_core::{Atomic, Element, Int, Number, barrier, device, group, group_count, group_id, kernel, local_id, shared};

/// The keys in a tile.
pub const LEN: usize = GROUP * PER_ITEM;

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

#[kernel]
pub fn count_digits<K: Number>(counts: &mut [usize], keys: &[K], shift: u32) {
    let (keys, own) = (&keys[piece(group_id(), LEN, keys.len())], shared::<[Atomic<u32>; DIGITS]>());
    own[local_id()].store(0);
    barrier();
    tile::read_stripe(PER_ITEM, keys.len(), |at| keys[at], |_, key| _ = own[digit(key, shift)].fetch_add(1));
    barrier();
    counts[local_id() * group_count() + group_id()] = own[local_id()].load() as usize;
}

#[kernel]
pub fn scatter<K: Number, V: Element>(
    to_keys: &mut [K],
    to_values: &mut [V],
    keys: &[K],
    values: &[V],
    starts: &[usize],
    shift: u32,
) {
    let (keys, first) = (&keys[piece(group_id(), LEN, keys.len())], group_id() * LEN);
    let (entries, bases) = (shared::<[u32; LEN]>(), shared());
    let entry = |at: usize, key: K| (digit(key, shift) as u32) << HALF | at as u32;
    sort_tile(entries, bases, keys, starts, HALF, entry);

    let source = |at: usize| (entries[at] & LOW_HALF) as usize;
    let target = |at: usize| bases[digit_of(entries[at], HALF)] + at;
    let count = keys.len();
    tile::read_stripe(PER_ITEM, count, |at| keys[source(at)], |at, key| to_keys[target(at)] = key);
    if !values.is_empty() {
        tile::read_stripe(PER_ITEM, count, |at| values[first + source(at)], |at, value| to_values[target(at)] = value);
    }
}

/// As [`scatter`] with no values. `R` is as for [`rank`].
#[kernel]
pub fn scatter_keys<K: Number, R: Int>(to_keys: &mut [K], keys: &[K], starts: &[usize], shift: u32) {
    let (keys, entries, bases) = (&keys[piece(group_id(), LEN, keys.len())], shared::<[R; LEN]>(), shared());
    sort_tile(entries, bases, keys, starts, shift, |_, key| rank(key));
    let send = |at: usize| to_keys[bases[digit_of(entries[at], shift)] + at] = key_of(entries[at]);
    tile::each_in_stripe(PER_ITEM, keys.len(), send);
}

#[device]
fn digit_of<E: Int>(entry: E, shift: u32) -> usize {
    (entry >> shift).cast::<usize>() % DIGITS
}

/// Fills `entries` with each key's, in the order of their digits, which start at bit `shift`. Each should then go to
/// the base of its digit plus its own position.
#[device]
fn sort_tile<K: Number, E: Int>(
    entries: &mut [E; LEN],
    bases: &mut [usize; DIGITS],
    keys: &[K],
    starts: &[usize],
    shift: u32,
    entry: impl Fn(usize, K) -> E,
) {
    let (count, counters) = (keys.len(), shared());
    bases[local_id()] = starts[local_id() * group_count() + group_id()];
    if count < LEN {
        // What pads the last tile has the greatest digit, so it stays at the end.
        tile::each_in_stripe(PER_ITEM, LEN, |at| entries[at] = E::MAX);
    }
    tile::read_stripe(PER_ITEM, count, |at| keys[at], |at, key| entries[at] = entry(at, key));
    barrier();
    for nibble in 0..2 {
        sort_by_nibble(entries, counters, shift + 4 * nibble);
    }
    tile::each_in_stripe(PER_ITEM, count, |at| {
        let own = digit_of(entries[at], shift);
        if own != digit_of(entries[at.max(1) - 1], shift) {
            bases[own] -= at;
        }
    });
    barrier();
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
