//! A pass of the radix sort, in which a core takes each run.
//!
//! It sorts the run by the digit in its cache first, and then copies each digit's keys out together. Stores
//! straight to 256 places would take twice as long, and far longer where those compete for lines of the cache.

use crate::cut::{piece, run_id};
use crate::key::{DIGIT_BITS, DIGITS, digit, precedes};
use crate::lanes;
use crate::survey::{self, Order};
use ka_core::{Atomic, Device, Element, Number, Shared, Value, device, global_id, global_size, kernel, subgroup};

/// A run has a count for every digit, so it should be much longer than there are digits.
const SHORTEST: usize = 16 * DIGITS;

/// A longer run would gain little, and its positions would not fit 16 bits.
const LONGEST: usize = 1 << 15;

/// What a core's own cache holds.
const CACHE_BYTES: usize = 512 << 10;

/// The keys that one trip of a loop takes.
const STEP: usize = 4;

/// Where a run is sorted.
#[derive(Value)]
pub struct Room<K> {
    keys: Shared<K>,
    /// The position in the run that each of those came from.
    origins: Shared<u16>,
}

impl<K> Room<K> {
    pub fn new(device: &Device) -> Self {
        Self { keys: Shared::new(Self::capacity(device)), origins: Shared::new(Self::capacity(device)) }
    }

    fn capacity(device: &Device) -> usize {
        let bytes = device.info().max_shared_memory.min(CACHE_BYTES);
        LONGEST.min(1 << (bytes / (size_of::<K>() + size_of::<u16>())).max(1).ilog2())
    }
}

/// The keys in a run, for a sort of `len`.
pub fn len<K>(device: &Device, len: usize) -> usize {
    let cores = device.info().compute_units.max(1) as usize;
    let capacity = Room::<K>::capacity(device);
    // Each core gets as many runs as the next.
    len.div_ceil(len.div_ceil(capacity).max(1).next_multiple_of(cores)).max(SHORTEST).min(capacity)
}

/// The keys after which a survey looks whether it has anything left to find.
const STRETCH: usize = 512;

/// Finds how the keys stand, and in which digits some neighbours differ.
#[kernel]
pub fn survey_keys<K: Number>(findings: &[Atomic<u32>], keys: &[K], run_len: usize, has_values: bool) {
    lanes::begin();
    let (pairs, passes) = (survey::own_pairs(run_len, keys.len()), size_of::<K>() as u32);
    let mut differing = 0;
    for stretch in 0..pairs.len().div_ceil(STRETCH) {
        let (within, mut own) = (piece(stretch, STRETCH, pairs.len()), 0);
        lanes::each(pairs.start + within.start..pairs.start + within.end, |at| {
            for pass in 0..passes {
                own |= u32::from(digit(keys[at], pass * DIGIT_BITS) != digit(keys[at + 1], pass * DIGIT_BITS)) << pass;
            }
        });
        differing |= subgroup::reduce(own, |a, b| a | b);
        if differing.count_ones() == passes {
            break;
        }
    }
    // Turning equal keys round would turn their values round.
    let falls =
        |at: usize| if has_values { precedes(keys[at + 1], keys[at]) } else { !precedes(keys[at], keys[at + 1]) };
    Order::of(pairs, |at| !precedes(keys[at + 1], keys[at]), falls).report(differing, findings);
}

#[derive(Clone, Copy, Value)]
pub struct Pass {
    pub number: u32,
    pub run_len: usize,
}

#[device]
impl Pass {
    /// The first bit of its digit, unless the passes before it have done all that is needed.
    fn shift(self, findings: &[u32]) -> Option<u32> {
        let left = (0..self.number).fold(survey::passes(findings[0]), |left, _| left & left.wrapping_sub(1));
        (left != 0).then(|| left.trailing_zeros() * DIGIT_BITS)
    }
}

/// Calls `visit` with each key's position in its step and in the run, and the key.
#[device]
fn each_key<K: Number>(keys: &[K], mut visit: impl FnMut(usize, usize, K)) {
    let whole = keys.len() / STEP;
    for step in 0..whole {
        let together = &keys[step * STEP..][..STEP];
        let together: [K; STEP] = std::array::from_fn(|within| together[within]);
        for (within, key) in together.into_iter().enumerate() {
            visit(within, step * STEP + within, key);
        }
    }
    for (at, &key) in keys.iter().enumerate().skip(whole * STEP) {
        visit(0, at, key);
    }
}

/// Each run has a row of `counts`.
#[kernel]
pub fn count_digits<K: Number>(counts: &mut [usize], keys: &[K], pass: Pass, findings: &[u32]) {
    let Some(shift) = pass.shift(findings) else { return };
    // Neighbours count in different tables, so that they do not wait for each other if their digits are equal.
    let mut tables = [[0u32; DIGITS]; STEP];
    each_key(&keys[piece(run_id(), pass.run_len, keys.len())], |within, _, key| tables[within][digit(key, shift)] += 1);
    for digit in 0..DIGITS {
        counts[run_id() * DIGITS + digit] = tables.iter().map(|table| table[digit]).sum::<u32>() as usize;
    }
}

/// Adds to each run's count of a digit those of the runs before.
#[kernel]
pub fn accumulate(counts: &mut [usize], pass: Pass, findings: &[u32]) {
    if pass.shift(findings).is_some() {
        let mut total = 0;
        for run in 0..counts.len() / DIGITS {
            total += counts[run * DIGITS + global_id()];
            counts[run * DIGITS + global_id()] = total;
        }
    }
}

#[kernel]
pub fn scatter<K: Number, V: Element>(
    to_keys: &mut [K],
    to_values: &mut [V],
    keys: &[K],
    values: &[V],
    counts: &[usize],
    pass: Pass,
    findings: &[u32],
    mut room: Room<K>,
) {
    let Some(shift) = pass.shift(findings) else { return };
    let (run, has_values) = (piece(run_id(), pass.run_len, keys.len()), !values.is_empty());
    let (mut starts, mut ends, mut lesser) = ([0; DIGITS], [0; DIGITS], 0);
    for digit in 0..DIGITS {
        starts[digit] = lesser + if run_id() > 0 { counts[(run_id() - 1) * DIGITS + digit] } else { 0 };
        ends[digit] = lesser + counts[run_id() * DIGITS + digit];
        lesser += counts[(global_size() - 1) * DIGITS + digit];
    }
    let target = |digit: usize| starts[digit]..ends[digit];
    let only = target(digit(keys[run.start], shift));
    if only.len() == run.len() {
        to_keys[only.clone()].copy_from_slice(&keys[run.clone()]);
        if has_values {
            to_values[only].copy_from_slice(&values[run]);
        }
        return;
    }

    let (mut next, mut before) = ([0u32; DIGITS], 0);
    for (digit, next) in next.iter_mut().enumerate() {
        *next = before;
        before += target(digit).len() as u32;
    }
    let mut place = |key: K| {
        let slot = next[digit(key, shift)];
        next[digit(key, shift)] = slot + 1;
        room.keys[slot as usize] = key;
        slot as usize
    };
    if has_values {
        each_key(&keys[run.clone()], |_, at, key| room.origins[place(key)] = at as u16);
    } else {
        each_key(&keys[run.clone()], |_, _, key| _ = place(key));
    }

    for (digit, &end) in next.iter().enumerate() {
        let target = target(digit);
        let slots = end as usize - target.len()..end as usize;
        to_keys[target.clone()].copy_from_slice(&room.keys[slots.clone()]);
        if has_values {
            for (value, &origin) in to_values[target].iter_mut().zip(&room.origins[slots]) {
                *value = values[run.start + usize::from(origin)];
            }
        }
    }
}
