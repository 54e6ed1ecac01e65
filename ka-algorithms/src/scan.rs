//! Scans, in place: fold each piece, scan those totals, and then scan each piece from the total before it.

use crate::cut::{Cut, piece, run_id};
use crate::reduce::{Pass, after, elements, fold_block, join};
use crate::tile;
use ka_core::{Buffer, Closure, Device, DeviceSlice, Element, Result, Shared};
use ka_core::{closure, device, group, group_id, kernel, local_id};

/// Replaces each element with those up to and including it, combined in order by `op`.
pub fn inclusive_scan<T: Element>(
    device: &Device,
    x: &mut DeviceSlice<T>,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    scan(device, x, &mut room_for_totals(device, x.len())?, None, &op)
}

/// Replaces each element with `start` and those before it, combined in order by `op`.
///
/// `start` is used once in each result, so it need not be an identity.
pub fn exclusive_scan<T: Element>(
    device: &Device,
    x: &mut DeviceSlice<T>,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    scan(device, x, &mut room_for_totals(device, x.len())?, Some(start), &op)
}

/// The counts of some pieces, which become the place where each one's output starts.
pub struct Offsets {
    pub counts: Buffer<usize>,
    totals: Buffer<usize>,
}

impl Offsets {
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { counts: device.alloc(len)?, totals: room_for_totals(device, len)? })
    }

    /// Replaces each count with the sum of those before it. It allocates nothing.
    pub fn accumulate(&mut self, device: &Device) -> Result<()> {
        scan(device, &mut self.counts, &mut self.totals, Some(0), &closure!(|a: usize, b: usize| a + b))
    }
}

/// The totals that a scan of `len` elements needs: those of every piece but the last.
fn total_count<T>(cut: Cut, len: usize) -> usize {
    len.saturating_sub(1) / cut.piece_len::<T>()
}

/// One buffer for the totals of every level.
fn room_for_totals<T: Element>(device: &Device, len: usize) -> Result<Buffer<T>> {
    let cut = Cut::for_folds::<T>(device);
    let levels = std::iter::successors(Some(len), |&len| (len > 0).then(|| total_count::<T>(cut, len)));
    device.alloc(levels.skip(1).sum())
}

/// With a `start` it is exclusive, and with none inclusive.
fn scan<T: Element>(
    device: &Device,
    x: &mut DeviceSlice<T>,
    room: &mut DeviceSlice<T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let cut = Cut::for_folds::<T>(device);
    let piece_len = cut.piece_len::<T>();
    let (mut totals, mut room) = room.split_at_mut(total_count::<T>(cut, x.len()))?;
    if !totals.is_empty() {
        let pass = Pass { cut, shape: [totals.len() * piece_len] };
        pass.launch(device, &mut totals, elements(x.as_view()), None, op)?;
        scan(device, &mut totals, &mut room, None, op)?;
    }
    let range = cut.range(x.len().div_ceil(piece_len));
    match cut {
        Cut::Tiles => device.launch(range, scan_tiles(x, &totals, start, op, Shared::new(piece_len))),
        Cut::LongRuns | Cut::ShortRuns => device.launch(range, scan_runs(x, piece_len, &totals, start, op)),
    }
}

/// All that comes before piece number `index`.
#[device]
fn carry<T: Element>(index: usize, totals: &[T], start: Option<T>, op: &Closure<impl Fn(T, T) -> T>) -> Option<T> {
    join(start, (index > 0).then(|| totals[index - 1]), op)
}

/// Scans `x`, one element after another, from what is `before` it.
#[device]
fn scan_serially<T: Element>(x: &mut [T], mut before: Option<T>, is_exclusive: bool, op: &Closure<impl Fn(T, T) -> T>) {
    for element in x {
        let total = after(before, *element, op);
        *element = if is_exclusive { before.unwrap_or(total) } else { total };
        before = Some(total);
    }
}

#[kernel]
fn scan_tiles<T: Element>(
    x: &mut [T],
    totals: &[T],
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
    mut tile: Shared<T>,
) {
    let (per_item, own) = (tile::per_item::<T>(), piece(group_id(), tile::len::<T>(), x.len()));
    let (x, carry) = (&mut x[own], carry(group_id(), totals, start, op));
    tile::load(&mut tile, per_item, x.len(), |at| x[at]);
    let before = group::exclusive_scan(fold_block(&tile, x.len(), op), carry, |a, b| join(a, b, op));
    scan_serially(&mut tile[piece(local_id(), per_item, x.len())], before, start.is_some(), op);
    tile::store(x, &tile, per_item);
}

/// The elements of a run that are scanned among themselves first. Then only one operation in this many
/// waits for the total before.
const STRIDE: usize = 4;

#[kernel]
fn scan_runs<T: Element>(
    x: &mut [T],
    run_len: usize,
    totals: &[T],
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) {
    let own = piece(run_id(), run_len, x.len());
    let run = &mut x[own];
    let (mut total, run) = match carry(run_id(), totals, start, op) {
        Some(carry) => (carry, run),
        None => (run[0], &mut run[1..]),
    };
    let (whole, rest) = run.split_at_mut(run.len() / STRIDE * STRIDE);
    for stride in whole.chunks_exact_mut(STRIDE) {
        let two = op(stride[0], stride[1]);
        let three = op(two, stride[2]);
        let [a, b, c, d] = [stride[0], two, three, op(three, stride[3])].map(|upto| op(total, upto));
        [stride[0], stride[1], stride[2], stride[3]] = if start.is_some() { [total, a, b, c] } else { [a, b, c, d] };
        total = d;
    }
    scan_serially(rest, Some(total), start.is_some(), op);
}
