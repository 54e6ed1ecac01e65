//! What a test on each element gives: the elements that pass, and whether any or all do.

mod long_runs;

use crate::cut::{Cut, SHORT_RUN, Source, piece, run_id};
use crate::reduce::{Pass, answer};
use crate::scan::Offsets;
use crate::tile::{self, GROUP, MAX_PER_ITEM};
use ka_core::{Buffer, Closure, Device, DeviceSlice, Element, Result, View};
use ka_core::{barrier, closure, device, group, group_id, kernel, local_id, shared};

const TILE_LEN: usize = GROUP * MAX_PER_ITEM;

/// A new buffer of the elements for which `keep` is true, in their order. It waits for the device.
///
/// `keep` is called more than once for each element.
pub fn filter<T: Element>(device: &Device, x: &DeviceSlice<T>, keep: Closure<impl Fn(T) -> bool>) -> Result<Buffer<T>> {
    let (cut, view, keep) = (Cut::for_folds::<usize>(device), x.as_view(), &keep);
    if cut == Cut::LongRuns {
        return long_runs::filter(device, x, keep);
    }
    let piece_len = if cut == Cut::Tiles { TILE_LEN } else { SHORT_RUN };
    let pieces = x.len().div_ceil(piece_len);

    // One more count than there are pieces becomes the length of the result.
    let mut offsets = Offsets::new(device, pieces + 1)?;
    if cut == Cut::Tiles {
        device.launch(cut.range(pieces), count_in_tiles(&mut offsets.counts, x, keep))?;
    } else {
        let kept = closure!(|index: [usize; 1]| usize::from((keep)(view[index])));
        let (pass, plus) = (Pass::new::<usize>(cut, [x.len()], Source::Computed), closure!(|a: usize, b: usize| a + b));
        pass.launch(device, offsets.counts.as_view_mut(), kept, None, &plus)?;
    }
    offsets.counts.slice_mut(pieces..)?.fill(0)?;
    offsets.accumulate(device)?;

    let (starts, range) = (&offsets.counts, cut.range(pieces));
    // It is no temporary: a `keep` that answers otherwise the second time would leave holes in it.
    let mut out = device.alloc(starts.read_at(pieces)?)?;
    match cut {
        Cut::Tiles => device.launch(range, filter_tiles(&mut out, x, starts, keep)),
        Cut::LongRuns | Cut::ShortRuns => {
            device.launch(range, filter_runs(&mut out, x, piece_len, starts.as_view(), keep))
        }
    }?;
    Ok(out)
}

/// Whether `test` is true of some element. It waits for the device.
pub fn any<T: Element>(device: &Device, x: &DeviceSlice<T>, test: Closure<impl Fn(T) -> bool>) -> Result<bool> {
    ever_gives(device, x, test, true)
}

/// Whether `test` is true of every element. It waits for the device.
pub fn all<T: Element>(device: &Device, x: &DeviceSlice<T>, test: Closure<impl Fn(T) -> bool>) -> Result<bool> {
    ever_gives(device, x, test, false).map(|has_failure| !has_failure)
}

fn ever_gives<T: Element>(
    device: &Device,
    x: &DeviceSlice<T>,
    test: Closure<impl Fn(T) -> bool>,
    outcome: bool,
) -> Result<bool> {
    let (view, test) = (x.as_view(), &test);
    let gives = closure!(|at: usize| u32::from((test)(view[at]) == outcome));
    Ok(answer(device, x.len(), Source::Computed, gives, 0, closure!(|a: u32, b: u32| a | b))? != 0)
}

#[kernel]
fn filter_runs<T: Element>(
    out: &mut [T],
    x: &[T],
    run_len: usize,
    starts: View<usize, 1>,
    keep: &Closure<impl Fn(T) -> bool>,
) {
    let (out, run) = (&mut out[starts[run_id()]..starts[run_id() + 1]], &x[piece(run_id(), run_len, x.len())]);
    copy_kept(out, run, keep);
}

/// Fills `out` with the first elements of `x` that pass.
#[device]
fn copy_kept<T: Element>(out: &mut [T], x: &[T], keep: &Closure<impl Fn(T) -> bool>) {
    let (mut read, mut written) = (0, 0);
    // Every element is stored, and the next overwrites one that is not kept. So no branch depends on the data.
    while written < out.len() {
        out[written] = x[read];
        written += usize::from(keep(x[read]));
        read += 1;
    }
}

#[kernel]
fn count_in_tiles<T: Element>(counts: &mut [usize], x: &[T], keep: &Closure<impl Fn(T) -> bool>) {
    let (x, mut kept) = (&x[piece(group_id(), TILE_LEN, x.len())], 0);
    tile::read_stripe(MAX_PER_ITEM, x.len(), |at| x[at], |_, element| kept += u32::from(keep(element)));
    let kept = group::reduce(kept, |a, b| a + b);
    if local_id() == 0 {
        counts[group_id()] = kept as usize;
    }
}

#[kernel]
fn filter_tiles<T: Element>(out: &mut [T], x: &[T], starts: &[usize], keep: &Closure<impl Fn(T) -> bool>) {
    let (x, first) = (&x[piece(group_id(), TILE_LEN, x.len())], local_id() * MAX_PER_ITEM);
    // First 1 for each element that is kept, and then the positions of those.
    let places = shared::<[u32; TILE_LEN]>();
    tile::read_stripe(MAX_PER_ITEM, x.len(), |at| x[at], |at, element| places[at] = u32::from(keep(element)));
    barrier();
    let is_kept: [bool; MAX_PER_ITEM] = std::array::from_fn(|step| first + step < x.len() && places[first + step] == 1);
    barrier();
    let mut kept = group::exclusive_scan(is_kept.iter().map(|&it| u32::from(it)).sum(), 0u32, |a, b| a + b) as usize;
    for (step, is_kept) in is_kept.into_iter().enumerate() {
        if is_kept {
            places[kept.min(TILE_LEN - 1)] = (first + step) as u32;
            kept += 1;
        }
    }
    let out = &mut out[starts[group_id()]..][..group::broadcast(kept, GROUP - 1)];
    barrier();
    tile::each_in_stripe(MAX_PER_ITEM, out.len(), |at| out[at] = x[places[at] as usize]);
}
