//! A pass of the radix sort, in which a group takes each tile.
//!
//! The group sorts its tile by the digit first, so that its stores are runs of neighbours. What it sorts are
//! *entries*, each a digit and a position in one word, so keys and values of any size need the same room.

use crate::cut::piece;
use crate::key::{DIGITS, digit};
use crate::tile::{self, GROUP, MAX_PER_ITEM as PER_ITEM};
use ka_core::{Atomic, Element, Number, barrier, device, group, group_count, group_id, kernel, local_id, shared};

/// The keys in a tile.
pub const LEN: usize = GROUP * PER_ITEM;

/// The bits of half a word. An entry has its digit above them, and its position in them.
const HALF: u32 = 16;
const LOW_HALF: u32 = (1 << HALF) - 1;

/// An item counts the 16 values of a nibble in the halves of 8 words. One more word stays 0, so that
/// the rows are odd in number, and the running sum there is the total.
const COUNTED_ROWS: usize = 8;
const ROWS: usize = COUNTED_ROWS + 1;

/// The shared memory of [`scatter`]: entries and counters.
pub const WORDS_PER_ITEM: usize = PER_ITEM + ROWS;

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
    let own = piece(group_id(), LEN, keys.len());
    let (first, count) = (own.start, own.len().min(LEN));
    let (entries, counters, bases) = (shared::<[u32; LEN]>(), shared(), shared::<[usize; DIGITS]>());
    bases[local_id()] = starts[local_id() * group_count() + group_id()];
    // What pads the last tile has the greatest digit, so it stays at the end.
    let entry = |at: usize| {
        let digit = digit(keys[first + at.min(count - 1)], shift) as u32;
        if at < count { digit << HALF | at as u32 } else { u32::MAX }
    };
    tile::load(entries, PER_ITEM, LEN, entry);
    for nibble in 0..2 {
        sort_by_nibble(entries, counters, HALF + 4 * nibble);
    }

    // From here on, an entry goes to the base of its digit plus its own position.
    let digit_at = |at: usize| (entries[at] >> HALF) as usize % DIGITS;
    tile::each_in_stripe(PER_ITEM, count, |at| {
        if at > 0 && digit_at(at) != digit_at(at - 1) {
            bases[digit_at(at)] -= at;
        }
    });
    barrier();
    let (source, target) = (|at: usize| first + (entries[at] & LOW_HALF) as usize, |at| bases[digit_at(at)] + at);
    tile::read_stripe(PER_ITEM, count, |at| keys[source(at)], |at, key| to_keys[target(at)] = key);
    if !values.is_empty() {
        tile::read_stripe(PER_ITEM, count, |at| values[source(at)], |at, value| to_values[target(at)] = value);
    }
}

/// Sorts the entries, stably, by the four bits from `shift` on. The group has met before, and meets after.
#[device]
fn sort_by_nibble(entries: &mut [u32; LEN], counters: &mut [u32; ROWS * GROUP], shift: u32) {
    let item = local_id();
    // The word of this item's counter for an entry's nibble, and the bit where that counter starts.
    let counter = |entry: u32| ((entry >> shift) as usize % COUNTED_ROWS * GROUP + item, (entry >> shift & 8) * 2);
    for row in 0..ROWS {
        counters[row * GROUP + item] = 0;
    }
    let block: [u32; PER_ITEM] = std::array::from_fn(|step| entries[item * PER_ITEM + step]);
    let earlier_in_block = block.map(|entry| {
        let (word, half) = counter(entry);
        let counts = counters[word];
        counters[word] = counts + (1 << half);
        counts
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
    for (entry, earlier) in block.into_iter().zip(earlier_in_block) {
        let (word, half) = counter(entry);
        entries[((all_low + counters[word] + earlier) >> half & LOW_HALF) as usize] = entry;
    }
    barrier();
}
