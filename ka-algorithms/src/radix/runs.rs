//! A pass of the radix sort, in which a core takes each run.
//!
//! It sorts the run by the digit in its cache first, and then copies each digit's keys out together. Stores
//! straight to 256 places would take twice as long, and far longer where those compete for lines of the cache.

use crate::cut::{piece, run_id};
use crate::key::{DIGITS, digit};
use ka_core::{Device, Element, Number, Shared, Value, device, global_size, kernel};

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
    len.div_ceil(cores).max(SHORTEST).min(Room::<K>::capacity(device))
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

#[kernel]
pub fn count_digits<K: Number>(counts: &mut [usize], keys: &[K], run_len: usize, shift: u32) {
    // Neighbours count in different tables, so that they do not wait for each other if their digits are equal.
    let mut tables = [[0u32; DIGITS]; STEP];
    each_key(&keys[piece(run_id(), run_len, keys.len())], |within, _, key| tables[within][digit(key, shift)] += 1);
    for digit in 0..DIGITS {
        counts[digit * global_size() + run_id()] = tables.iter().map(|table| table[digit] as usize).sum();
    }
}

#[kernel]
pub fn scatter<K: Number, V: Element>(
    to_keys: &mut [K],
    to_values: &mut [V],
    keys: &[K],
    values: &[V],
    run_len: usize,
    starts: &[usize],
    shift: u32,
    mut room: Room<K>,
) {
    let (run, has_values) = (piece(run_id(), run_len, keys.len()), !values.is_empty());
    let target = |digit: usize| {
        let at = digit * global_size() + run_id();
        starts[at]..starts.get(at + 1).copied().unwrap_or(keys.len())
    };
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
