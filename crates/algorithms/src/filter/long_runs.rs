//! A CPU's filter. Its runs are so few that the host adds their counts up, on its stack.

use super::{copy_kept, filter_runs};
use crate::cut::{Cut, piece};
use crate::lanes::{self, position};
use ka_core::{Buffer, Closure, Device, DeviceSlice, Element, Result, View, ViewMut};
use ka_core::{device, group_id, kernel, subgroup};

const MAX_RUNS: usize = 256;
const SHORTEST_RUN: usize = 4096;

/// The lanes that one entry of [`KEPT`] is for.
const BYTE: usize = 8;

/// For each byte, the positions of its set bits, each in a nibble, from the lowest.
const KEPT: [u32; 1 << BYTE] = {
    let (mut table, mut byte) = ([0; 1 << BYTE], 1usize);
    while byte < table.len() {
        table[byte] = table[byte & (byte - 1)] << 4 | byte.trailing_zeros();
        byte += 1;
    }
    table
};

pub fn filter<T: Element>(
    device: &Device,
    x: &DeviceSlice<T>,
    keep: &Closure<impl Fn(T) -> bool>,
) -> Result<Buffer<T>> {
    let run_len = x.len().div_ceil(MAX_RUNS).next_multiple_of(SHORTEST_RUN).max(SHORTEST_RUN);
    let (runs, mut starts) = (x.len().div_ceil(run_len), [0; MAX_RUNS + 1]);
    let (starts, range) = (&mut starts[..=runs], lanes::range(device, [runs]));
    device.launch(range, count_kept(ViewMut::new(&mut starts[1..], [runs])?, x, run_len, keep))?;
    for run in 0..runs {
        starts[run + 1] += starts[run];
    }

    let (mut out, starts) = (device.alloc(starts[runs])?, View::new(starts, [runs + 1])?);
    let is_scalar = size_of::<T>() == align_of::<T>() && size_of::<T>() <= size_of::<u64>();
    if is_scalar && device.info().subgroup_size > 1 {
        device.launch(range, filter_vectors(&mut out, x, run_len, starts, keep))?;
    } else {
        device.launch(Cut::LongRuns.range(runs), filter_runs(&mut out, x, run_len, starts, keep))?;
    }
    Ok(out)
}

#[kernel]
fn count_kept<T: Element>(mut counts: ViewMut<usize, 1>, x: &[T], run_len: usize, keep: &Closure<impl Fn(T) -> bool>) {
    lanes::begin();
    let mut count = 0;
    lanes::each(piece(group_id(), run_len, x.len()), |at| count += u32::from(keep(x[at])));
    let count = subgroup::reduce(count as usize, |a, b| a + b);
    if subgroup::lane() == 0 {
        counts[group_id()] = count;
    }
}

#[kernel]
fn filter_vectors<T: Element>(
    out: &mut [T],
    x: &[T],
    run_len: usize,
    starts: View<usize, 1>,
    keep: &Closure<impl Fn(T) -> bool>,
) {
    lanes::begin();
    let (out, run) = (&mut out[starts[group_id()]..starts[group_id() + 1]], &x[piece(group_id(), run_len, x.len())]);
    let (vectors, mut written) = (run.len() / subgroup::size(), 0);
    for vector in 0..vectors {
        let element = run[position(vector)];
        let kept = subgroup::ballot(keep(element));
        let packed = subgroup::shuffle(element, source(kept) % subgroup::size());
        if (subgroup::lane() as u32) < kept.count_ones() {
            out[written + subgroup::lane()] = packed;
        }
        written += kept.count_ones() as usize;
    }
    if subgroup::lane() == 0 {
        copy_kept(&mut out[written..], &run[vectors * subgroup::size()..], keep);
    }
}

/// The lane that this one takes its element from, when those of the ballot `kept` move to the front.
#[device]
fn source(kept: u64) -> usize {
    let (lane, mut from, mut before) = (subgroup::lane() as u32, 0, 0);
    for part in 0..subgroup::size().div_ceil(BYTE) {
        let byte = (kept >> (BYTE * part)) as u8;
        let within = KEPT[usize::from(byte)].wrapping_shr(lane.wrapping_sub(before).wrapping_mul(4)) % BYTE as u32;
        from = if lane >= before { within + (BYTE * part) as u32 } else { from };
        before += byte.count_ones();
    }
    from as usize
}
