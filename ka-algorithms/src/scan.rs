//! Scans, in place: fold each piece, scan those totals, and then scan each piece from the total before it.

use crate::combine::{after, join};
use crate::cut::{Cut, SHORT_RUN, piece, run_id};
use crate::reduce::Pass;
use crate::temporary::temporary;
use crate::tile;
use ka_core::{Buffer, Closure, Device, DeviceSlice, Element, Result, Shared};
use ka_core::{closure, device, group, group_id, kernel};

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
        Ok(Self { counts: temporary(device, len)?, totals: room_for_totals(device, len)? })
    }

    /// Replaces each count with the sum of those before it. It allocates nothing.
    pub fn accumulate(&mut self, device: &Device) -> Result<()> {
        scan(device, &mut self.counts, &mut self.totals, Some(0), &closure!(|a: usize, b: usize| a + b))
    }
}

/// A core takes several long runs at once. They are that much shorter, so that the work is shared out as evenly.
fn piece_len<T>(cut: Cut, len: usize) -> usize {
    cut.piece_len::<T>(len / STREAMS)
}

/// The totals that a scan of `len` elements needs: those of every piece but the last.
fn total_count<T>(cut: Cut, len: usize) -> usize {
    len.saturating_sub(1) / piece_len::<T>(cut, len)
}

/// One buffer for the totals of every level.
fn room_for_totals<T: Element>(device: &Device, len: usize) -> Result<Buffer<T>> {
    let cut = Cut::for_folds::<T>(device);
    let levels = std::iter::successors(Some(len), |&len| (len > 0).then(|| total_count::<T>(cut, len)));
    temporary(device, levels.skip(1).sum())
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
    let piece_len = piece_len::<T>(cut, x.len());
    let (mut totals, mut room) = room.split_at_mut(total_count::<T>(cut, x.len()))?;
    if !totals.is_empty() {
        let pass = Pass { cut, shape: [totals.len() * piece_len], piece_len };
        pass.launch_on_slice(device, totals.as_view_mut(), x, None, op)?;
        scan(device, &mut totals, &mut room, None, op)?;
    }
    let (pieces, totals) = (x.len().div_ceil(piece_len), &*totals);
    match cut {
        Cut::Tiles => device.launch(cut.range(pieces), scan_tiles(x, totals, start, op, Shared::new(piece_len))),
        Cut::LongRuns => {
            device.launch(cut.range(pieces.div_ceil(STREAMS)), scan_long_runs(x, piece_len, totals, start, op))
        }
        Cut::ShortRuns => device.launch(cut.range(pieces), scan_short_runs(x, totals, start, op)),
    }
}

/// All that comes before piece number `index`.
#[device]
fn carry<T: Element>(index: usize, totals: &[T], start: Option<T>, op: &Closure<impl Fn(T, T) -> T>) -> Option<T> {
    join(start, (index > 0).then(|| totals[index - 1]), op)
}

/// Scans `x`, one element after another, from what is `before` it. It returns the total of all that.
#[device]
fn scan_serially<T: Element>(
    x: &mut [T],
    mut before: Option<T>,
    is_exclusive: bool,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Option<T> {
    for element in x {
        let total = after(before, *element, op);
        *element = if is_exclusive { before.unwrap_or(total) } else { total };
        before = Some(total);
    }
    before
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
    let before = group::exclusive_scan(tile::fold_block(&tile, x.len(), op), carry, |a, b| join(a, b, op));
    scan_serially(&mut tile[tile::own_block(per_item, x.len())], before, start.is_some(), op);
    tile::store(x, &tile, per_item);
}

#[kernel]
fn scan_short_runs<T: Element>(x: &mut [T], totals: &[T], start: Option<T>, op: &Closure<impl Fn(T, T) -> T>) {
    let own = piece(run_id(), SHORT_RUN, x.len());
    scan_serially(&mut x[own], carry(run_id(), totals, start, op), start.is_some(), op);
}

/// A core scans this many runs at once. Each step of a scan waits for the one before, and the others fill that time.
const STREAMS: usize = 4;

/// The elements that it takes from each in turn. The length of a long run is a multiple of this.
const STEP: usize = 16;

#[kernel]
fn scan_long_runs<T: Element>(
    x: &mut [T],
    run_len: usize,
    totals: &[T],
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) {
    let (first, own) = (run_id() * STREAMS, piece(run_id(), STREAMS * run_len, x.len()));
    let (x, is_exclusive) = (&mut x[own], start.is_some());
    if x.len() < STREAMS * run_len {
        scan_serially(x, carry(first, totals, start, op), is_exclusive, op);
        return;
    }
    // The first step is apart, since the first run may have nothing before it.
    let mut running: [T; STREAMS] = std::array::from_fn(|stream| {
        let head = &mut x[stream * run_len..][..STEP];
        scan_serially(head, carry(first + stream, totals, start, op), is_exclusive, op).expect("a step is not empty")
    });
    let mut scan_rest = |is_exclusive: bool| {
        for step in 1..run_len / STEP {
            for (stream, total) in running.iter_mut().enumerate() {
                for element in &mut x[stream * run_len + step * STEP..][..STEP] {
                    let before = std::mem::replace(total, op(*total, *element));
                    *element = if is_exclusive { before } else { *total };
                }
            }
        }
    };
    // Each kind gets a loop of its own, with no test in it.
    if is_exclusive { scan_rest(true) } else { scan_rest(false) }
}
