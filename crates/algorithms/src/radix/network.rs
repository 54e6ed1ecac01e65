//! A CPU's sort of few numbers: one launch, which runs a bitonic network on whole vectors.
//!
//! What it sorts are *entries*. Each is the rank of a key, and below that its position if equal keys can be told apart.

use crate::key::{key_of, rank};
use crate::lanes::{self, position};
use crate::survey::Order;
use ka_core::{Device, DeviceSlice, Element, Int, Number, Result, Shared, barrier, device, kernel, subgroup};

/// The most vectors of entries, for each byte of a key. Past that, a pass for each byte is faster.
const ROWS_PER_BYTE: usize = 512;

/// The most vectors of entries that are wider than a lane can be.
const WIDE_ROWS: usize = 256;

/// Room for entries of `R`, each with `more` bytes beside it, if there is enough for these keys.
fn capacity<K, R>(device: &Device, keys: &DeviceSlice<K>, more: usize) -> Option<usize> {
    let info = device.info();
    let rows = if size_of::<R>() > size_of::<u64>() { WIDE_ROWS } else { ROWS_PER_BYTE * size_of::<K>() };
    let most = (rows * info.subgroup_size).min(info.max_shared_memory / (size_of::<R>() + more));
    let capacity = 1 << most.checked_ilog2()?;
    (keys.len().max(info.subgroup_size) <= capacity).then_some(capacity)
}

/// Sorts the keys, unless there are too many. So do the next two.
pub fn sort<K: Number>(device: &Device, keys: &mut DeviceSlice<K>) -> Option<Result<()>> {
    fn by<K: Number, R: Int>(device: &Device, keys: &mut DeviceSlice<K>) -> Option<Result<()>> {
        let entries = Shared::<R>::new(capacity::<K, R>(device, keys, 0)?);
        Some(device.launch(lanes::range(device, [1]), sort_few(keys, entries)))
    }
    match size_of::<K>() {
        ..=4 => by::<K, u32>(device, keys),
        8 => by::<K, u64>(device, keys),
        _ => by::<K, u128>(device, keys),
    }
}

pub fn sort_pairs<K: Number, V: Element>(
    device: &Device,
    keys: &mut DeviceSlice<K>,
    values: &mut DeviceSlice<V>,
) -> Option<Result<()>> {
    fn by<K: Number, V: Element, R: Int>(
        device: &Device,
        keys: &mut DeviceSlice<K>,
        values: &mut DeviceSlice<V>,
    ) -> Option<Result<()>> {
        let capacity = capacity::<K, R>(device, keys, size_of::<V>())?;
        let (entries, held) = (Shared::<R>::new(capacity), Shared::new(capacity));
        Some(device.launch(lanes::range(device, [1]), sort_few_pairs(keys, values, entries, held)))
    }
    match size_of::<K>() {
        ..=4 => by::<K, V, u64>(device, keys, values),
        8 => by::<K, V, u128>(device, keys, values),
        _ => None,
    }
}

pub fn argsort<K: Number, I: Int>(
    device: &Device,
    order: &mut DeviceSlice<I>,
    keys: &DeviceSlice<K>,
) -> Option<Result<()>> {
    fn by<K: Number, I: Int, R: Int>(
        device: &Device,
        order: &mut DeviceSlice<I>,
        keys: &DeviceSlice<K>,
    ) -> Option<Result<()>> {
        let entries = Shared::<R>::new(capacity::<K, R>(device, keys, 0)?);
        Some(device.launch(lanes::range(device, [1]), argsort_few(order, keys, entries)))
    }
    match size_of::<K>() {
        ..=4 => by::<K, I, u64>(device, order, keys),
        8 => by::<K, I, u128>(device, order, keys),
        _ => None,
    }
}

#[kernel]
fn sort_few<K: Number, R: Int>(keys: &mut [K], mut entries: Shared<R>) {
    sort_entries(&mut entries, keys.len(), |at| rank(keys[at]));
    lanes::each(0..keys.len(), |at| keys[at] = key_of(entries[at]));
}

#[kernel]
fn sort_few_pairs<K: Number, V: Element, R: Int>(
    keys: &mut [K],
    values: &mut [V],
    mut entries: Shared<R>,
    mut held: Shared<V>,
) {
    lanes::each(0..keys.len(), |at| held[at] = values[at]);
    sort_entries(&mut entries, keys.len(), |at| placed(keys, at));
    lanes::each(0..keys.len(), |at| {
        (keys[at], values[at]) = (key_of(entries[at] >> (R::BITS / 2)), held[entries[at].cast::<u32>() as usize]);
    });
}

#[kernel]
fn argsort_few<K: Number, I: Int, R: Int>(order: &mut [I], keys: &[K], mut entries: Shared<R>) {
    sort_entries(&mut entries, keys.len(), |at| placed(keys, at));
    lanes::each(0..keys.len(), |at| order[at] = entries[at].cast::<u32>().cast());
}

/// The entry whose halves are a key's rank and its position.
#[device]
fn placed<K: Number, R: Int>(keys: &[K], at: usize) -> R {
    rank::<K, R>(keys[at]) << (R::BITS / 2) | R::from_usize(at)
}

/// Fills the start of `entries` with the first `len` of `entry`, sorted, and waits for the group.
#[device]
fn sort_entries<R: Int>(entries: &mut [R], len: usize, entry: impl Fn(usize) -> R) {
    let (rises, falls) = (|at| entry(at) <= entry(at + 1), |at| entry(at) >= entry(at + 1));
    let order = Order::of(0..len.saturating_sub(1), rises, falls);
    if order.is_reversed {
        lanes::each(0..len, |at| entries[at] = entry(len - 1 - at));
    } else {
        // What pads the last row stays at its end.
        let rows = len.div_ceil(subgroup::size());
        entries[position(rows - 1)] = R::MAX;
        lanes::each(0..len, |at| entries[at] = entry(at));
        if !order.is_sorted {
            sort_rows(entries, rows);
        }
    }
    barrier();
}

/// Sorts each vector, and then merges ever longer blocks of them. A lane touches only its own place in each row.
///
/// Every comparison puts the lesser entry first, so those with rows past the end can be left out.
#[device]
fn sort_rows<R: Int>(entries: &mut [R], rows: usize) {
    let levels = subgroup::size().trailing_zeros();
    for row in 0..rows {
        let mut entry = entries[position(row)];
        for level in 0..levels {
            entry = exchange(entry, (2 << level) - 1, 1 << level);
            entry = settle(entry, level);
        }
        entries[position(row)] = entry;
    }
    let mut half = 1;
    while half < rows {
        // The second half of each block is compared with the first backwards.
        compare_rows(entries, rows, half, 2 * half - 1, |entry| {
            subgroup::shuffle(entry, subgroup::size() - 1 - subgroup::lane())
        });
        let mut distance = half / 2;
        while distance > 0 {
            compare_rows(entries, rows, distance, distance, |entry| entry);
            distance /= 2;
        }
        for row in 0..rows {
            entries[position(row)] = settle(entries[position(row)], levels);
        }
        half *= 2;
    }
}

/// Compares each row whose number has `bit` with the one that differs by `mask`, after a `turn` of its lanes.
#[device]
fn compare_rows<R: Int>(entries: &mut [R], rows: usize, bit: usize, mask: usize, turn: impl Fn(R) -> R) {
    let mut row = bit;
    while row < rows {
        let (low, high) = (position(row ^ mask), position(row));
        let (a, b) = (entries[low], turn(entries[high]));
        (entries[low], entries[high]) = (a.min(b), turn(a.max(b)));
        row = (row + 1) | bit;
    }
}

/// Sorts each block of lanes of 2 to the power `levels`, in which entries rise and then fall.
#[device]
fn settle<R: Int>(mut entry: R, levels: u32) -> R {
    let most = subgroup::size().trailing_zeros();
    for step in 0..most {
        let level = most - 1 - step;
        if level < levels {
            entry = exchange(entry, 1 << level, 1 << level);
        }
    }
    entry
}

/// Compares lanes that differ by `mask`. The one whose number has `bit` keeps the greater entry.
#[device]
fn exchange<R: Int>(entry: R, mask: usize, bit: usize) -> R {
    let other = subgroup::shuffle(entry, subgroup::lane() ^ mask);
    if subgroup::lane() & bit == 0 { entry.min(other) } else { entry.max(other) }
}
