//! Scans, in place: fold each piece, scan those totals, and then scan each piece from the total before it.

use crate::combine::{after, join};
use crate::cut::{Cut, SHORT_RUN, Source, piece, run_id};
use crate::lanes;
use crate::reduce::Pass;
use crate::temporary::temporary;
use crate::tile;
use ka_core::{Buffer, Closure, Device, DeviceSlice, Element, Result, Shared};
use ka_core::{closure, device, group, group_id, kernel, local_id, subgroup};

/// Replaces each element with those up to and including it, combined in order by `op`.
pub fn inclusive_scan<T: Element>(
    device: &Device,
    x: &mut DeviceSlice<T>,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    scan_whole(device, x, None, &op)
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
    scan_whole(device, x, Some(start), &op)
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

fn piece_len<T>(cut: Cut, len: usize) -> usize {
    cut.piece_len::<T>(len, Source::stored::<T>())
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
fn scan_whole<T: Element>(
    device: &Device,
    x: &mut DeviceSlice<T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    if total_count::<T>(Cut::for_folds::<T>(device), x.len()) == 0 {
        let (no_totals, mut x) = x.split_at_mut(0)?;
        return scan_pieces(device, &mut x, &no_totals, start, op);
    }
    scan(device, x, &mut room_for_totals(device, x.len())?, start, op)
}

fn scan<T: Element>(
    device: &Device,
    x: &mut DeviceSlice<T>,
    room: &mut DeviceSlice<T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let cut = Cut::for_folds::<T>(device);
    let (piece_len, count) = (piece_len::<T>(cut, x.len()), total_count::<T>(cut, x.len()));
    let (mut totals, mut room) = room.split_at_mut(count)?;
    if count > 0 {
        let pass = Pass { cut, shape: [count * piece_len], axis: 0, piece_len };
        pass.launch_on_slice(device, totals.as_view_mut(), x, op)?;
        scan(device, &mut totals, &mut room, None, op)?;
    }
    scan_pieces(device, x, &totals, start, op)
}

/// The last launch. `totals` has those up to the end of each piece but the last.
fn scan_pieces<T: Element>(
    device: &Device,
    x: &mut DeviceSlice<T>,
    totals: &DeviceSlice<T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let cut = Cut::for_folds::<T>(device);
    let piece_len = piece_len::<T>(cut, x.len());
    let pieces = x.len().div_ceil(piece_len);
    match cut {
        Cut::Tiles => device.launch(cut.range(pieces), scan_tiles(x, totals, start, op, Shared::new(piece_len))),
        Cut::LongRuns => device.launch(lanes::range(device, [pieces]), scan_long_runs(x, piece_len, totals, start, op)),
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
    match before {
        // Nearly every block is like this. Its loop has a constant length, and no test.
        Some(before) if x.len() == tile::len::<T>() => {
            scan_serially(&mut tile[local_id() * per_item..][..per_item], Some(before), start.is_some(), op)
        }
        _ => scan_serially(&mut tile[tile::own_block(per_item, x.len())], before, start.is_some(), op),
    };
    tile::store(x, &tile, per_item);
}

#[kernel]
fn scan_short_runs<T: Element>(x: &mut [T], totals: &[T], start: Option<T>, op: &Closure<impl Fn(T, T) -> T>) {
    let own = piece(run_id(), SHORT_RUN, x.len());
    scan_serially(&mut x[own], carry(run_id(), totals, start, op), start.is_some(), op);
}

/// Each vector is scanned by itself, so only one operation for each waits for the vector before.
#[kernel]
fn scan_long_runs<T: Element>(
    x: &mut [T],
    run_len: usize,
    totals: &[T],
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) {
    lanes::begin();
    let own = piece(group_id(), run_len, x.len());
    let (x, mut before) = (&mut x[own], carry(group_id(), totals, start, op));
    let vectors = x.len() / subgroup::size();
    if vectors > 0 {
        // The first is apart, and each kind of scan has a loop of its own, so that no loop has a test.
        let mut total = scan_vector(x, 0, before, start.is_some(), op);
        let mut scan_rest = |is_exclusive: bool| {
            for vector in 1..vectors {
                total = scan_vector(x, vector, Some(total), is_exclusive, op);
            }
        };
        if start.is_some() {
            scan_rest(true)
        } else {
            scan_rest(false)
        }
        before = Some(total);
    }
    if subgroup::lane() == 0 {
        scan_serially(&mut x[vectors * subgroup::size()..], before, start.is_some(), op);
    }
}

/// As [`scan_serially`], for one vector of `x`.
#[device]
#[allow(clippy::redundant_closure, reason = "a `Closure` only derefs to an `Fn`")]
fn scan_vector<T: Element>(
    x: &mut [T],
    vector: usize,
    before: Option<T>,
    is_exclusive: bool,
    op: &Closure<impl Fn(T, T) -> T>,
) -> T {
    let element = &mut x[lanes::position(vector)];
    let within = subgroup::inclusive_scan(*element, |a, b| op(a, b));
    let total = after(before, within, op);
    *element = match before {
        Some(before) if is_exclusive => subgroup::shuffle_up(total, 1).unwrap_or(before),
        _ => total,
    };
    after(before, subgroup::broadcast(within, subgroup::size() - 1), op)
}
