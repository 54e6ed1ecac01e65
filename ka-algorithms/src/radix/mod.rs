//! Sorts of numbers, a digit at a time from the lowest.
//!
//! Each pass counts the digits of each piece. Those counts are laid out digit by digit, so their running sum
//! says where a piece's keys of one digit go. Then each piece sends its keys there, in order.

mod runs;
mod tiles;

use crate::check;
use crate::cut::Cut;
use crate::key::{DIGIT_BITS, DIGITS};
use crate::scan::Offsets;
use crate::temporary::temporary;
use ka_core::{Buffer, Device, DeviceSlice, Element, Int, Number, Result, global_id, kernel};
use std::mem::swap;

/// Sorts numbers, least first. Floats are ordered as by `total_cmp`.
pub fn sort<K: Number>(device: &Device, keys: &mut DeviceSlice<K>) -> Result<()> {
    sort_records::<K, u32>(device, keys, &mut temporary(device, 0)?)
}

/// Sorts `keys` as [`sort`] does, and moves each of `values` with its key. Equal keys keep their order.
pub fn sort_pairs<K: Number, V: Element>(
    device: &Device,
    keys: &mut DeviceSlice<K>,
    values: &mut DeviceSlice<V>,
) -> Result<()> {
    check::length("values", values.len(), keys.len(), "`sort_pairs` moves one with each of `keys`")?;
    sort_records(device, keys, values)
}

/// Sets `order` to the positions of `keys`, in the order that [`sort`] would put them in. Equal keys keep theirs.
pub fn argsort<K: Number, I: Int>(device: &Device, order: &mut DeviceSlice<I>, keys: &DeviceSlice<K>) -> Result<()> {
    check::length("order", order.len(), keys.len(), "`argsort` writes one for each of `keys`")?;
    check::positions::<I>(keys.len().saturating_sub(1))?;
    let (mut copy, mut sorter) = (temporary(device, keys.len())?, Sorter::new(device, keys.len(), keys.len())?);
    device.launch(keys.len(), number_keys(&mut copy, order, keys))?;
    sorter.sort(device, &mut copy, order)
}

#[kernel]
fn number_keys<K: Number, I: Int>(copy: &mut [K], order: &mut [I], keys: &[K]) {
    let at = global_id();
    (copy[at], order[at]) = (keys[at], I::from_usize(at));
}

/// There is a value for each key, or none at all.
fn sort_records<K: Number, V: Element>(
    device: &Device,
    keys: &mut DeviceSlice<K>,
    values: &mut DeviceSlice<V>,
) -> Result<()> {
    Sorter::new(device, keys.len(), values.len())?.sort(device, keys, values)
}

/// All the memory that a sort needs, so that it can't run out half way.
struct Sorter<K: Number, V: Element> {
    cut: Cut,
    piece_len: usize,
    offsets: Offsets,
    spare_keys: Buffer<K>,
    spare_values: Buffer<V>,
}

impl<K: Number, V: Element> Sorter<K, V> {
    fn new(device: &Device, keys: usize, values: usize) -> Result<Self> {
        let has_tiles = Cut::of::<u32>(device, tiles::WORDS_PER_ITEM) == Cut::Tiles;
        let (cut, piece_len) =
            if has_tiles { (Cut::Tiles, tiles::LEN) } else { (Cut::LongRuns, runs::len::<K>(device, keys)) };
        let offsets = Offsets::new(device, keys.div_ceil(piece_len) * DIGITS)?;
        Ok(Self {
            cut,
            piece_len,
            offsets,
            spare_keys: temporary(device, keys)?,
            spare_values: temporary(device, values)?,
        })
    }

    fn sort(&mut self, device: &Device, keys: &mut DeviceSlice<K>, values: &mut DeviceSlice<V>) -> Result<()> {
        let Self { cut, piece_len, ref mut offsets, .. } = *self;
        let range = cut.range(keys.len().div_ceil(piece_len));
        let (mut from, mut to) = ((keys, values), (&mut *self.spare_keys, &mut *self.spare_values));
        let passes = 8 * size_of::<K>() as u32 / DIGIT_BITS;
        for shift in (0..passes).map(|pass| pass * DIGIT_BITS) {
            if cut == Cut::Tiles {
                device.launch(range, tiles::count_digits(&mut offsets.counts, from.0, shift))?;
                offsets.accumulate(device)?;
                device.launch(range, tiles::scatter(to.0, to.1, from.0, from.1, &offsets.counts, shift))?;
            } else {
                device.launch(range, runs::count_digits(&mut offsets.counts, from.0, piece_len, shift))?;
                offsets.accumulate(device)?;
                let (starts, room) = (&offsets.counts, runs::Room::new(device));
                device.launch(range, runs::scatter(to.0, to.1, from.0, from.1, piece_len, starts, shift, room))?;
            }
            swap(&mut from, &mut to);
        }
        if passes % 2 == 1 {
            device.copy(to.0, from.0)?;
            device.copy(to.1, from.1)?;
        }
        Ok(())
    }
}
