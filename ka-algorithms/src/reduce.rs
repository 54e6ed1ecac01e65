//! Reductions. Each pass folds the pieces of an axis, in order, and the next folds their totals.

use crate::check;
use crate::cut::{Cut, SHORT_RUN, piece};
use crate::tile::{self, GROUP};
use ka_core::{Closure, Device, DeviceSlice, Element, NdRange, Result, Shared, View};
use ka_core::{barrier, closure, device, global_id, global_index, group, group_id, group_index, kernel, local_id};
use std::array::from_fn;
use std::ops::Range;

/// A group is wasted on a row that is shorter than this.
const SHORTEST_ROW: usize = 512;

/// Sets the one element of `out` to `start` and the elements of `x`, combined in order by `op`.
///
/// `start` is used once, so it need not be an identity.
pub fn reduce<T: Element>(
    device: &Device,
    out: &mut DeviceSlice<T>,
    x: &DeviceSlice<T>,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    check::length("out", out.len(), 1, "`reduce` has one result, so pass a `slice_mut` of one")?;
    fold_axis(device, out, x.as_view(), 0, start, &op)
}

/// As [`reduce`], over `f(0)`, `f(1)` and so on, up to `f(len - 1)`. These are never stored.
pub fn map_reduce<T: Element>(
    device: &Device,
    out: &mut DeviceSlice<T>,
    len: usize,
    f: Closure<impl Fn(usize) -> T>,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    check::length("out", out.len(), 1, "`map_reduce` has one result, so pass a `slice_mut` of one")?;
    let f = &f;
    let element = closure!(|index: [usize; 1]| (f)(index[0]));
    Pass::new::<T>(Cut::for_folds::<T>(device), [len]).finish(device, out, element, start, &op)
}

/// As [`reduce`], for each line of `x` that runs along `axis`.
///
/// `out` has the shape of `x` without that axis, in row-major order.
pub fn reduce_axis<T: Element, const N: usize>(
    device: &Device,
    out: &mut DeviceSlice<T>,
    x: View<T, N>,
    axis: usize,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let mut shape = x.shape();
    let Some(extent) = shape.get_mut(axis) else {
        return Err(check::invalid(format!("a view of shape {shape:?} has no axis {axis}: choose one in 0..{N}")));
    };
    *extent = 1;
    let lines = shape.into_iter().fold(1, usize::saturating_mul);
    let why = format_args!("that many lines run along axis {axis} of shape {:?}", x.shape());
    check::length("out", out.len(), lines, why)?;
    fold_axis(device, out, x, axis, start, &op)
}

fn fold_axis<T: Element, const N: usize>(
    device: &Device,
    out: &mut DeviceSlice<T>,
    x: View<T, N>,
    axis: usize,
    start: T,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let is_long_row = N == 1 || (axis == N - 1 && x.shape()[axis] >= SHORTEST_ROW);
    let cut = if is_long_row { Cut::for_folds::<T>(device) } else { Cut::ShortRuns };
    let to_front = from_fn(|at| if at == 0 { axis } else { at - usize::from(at <= axis) });
    let x = if cut == Cut::ShortRuns { x.permute(to_front)? } else { x };
    Pass::new::<T>(cut, x.shape()).finish(device, out, elements(x), start, op)
}

/// Every pass over a view gets this one type of closure, so they share a kernel.
pub fn elements<T: Element, const N: usize>(x: View<'_, T, N>) -> Closure<impl Fn([usize; N]) -> T> {
    closure!(|index: [usize; N]| x[index])
}

/// One launch, which folds each piece of each line of an array.
///
/// The lines of short runs go along the first axis, so that neighbouring items read neighbouring elements.
/// The others go along the last.
pub struct Pass<const N: usize> {
    pub cut: Cut,
    pub shape: [usize; N],
    pub piece_len: usize,
}

impl<const N: usize> Pass<N> {
    pub fn new<T>(cut: Cut, shape: [usize; N]) -> Self {
        Self { cut, shape, piece_len: cut.piece_len::<T>(shape.into_iter().fold(1, usize::saturating_mul)) }
    }

    fn axis(&self) -> usize {
        if self.cut == Cut::ShortRuns { 0 } else { N - 1 }
    }

    fn totals_shape(&self) -> [usize; N] {
        let mut shape = self.shape;
        shape[self.axis()] = shape[self.axis()].div_ceil(self.piece_len);
        shape
    }

    /// Runs this pass, and then others until each line has one total.
    fn finish<T: Element>(
        &self,
        device: &Device,
        out: &mut DeviceSlice<T>,
        element: Closure<impl Fn([usize; N]) -> T>,
        start: T,
        op: &Closure<impl Fn(T, T) -> T>,
    ) -> Result<()> {
        let shape = self.totals_shape();
        if shape.contains(&0) {
            return out.fill(start);
        }
        if shape[self.axis()] == 1 {
            return self.launch(device, out, element, Some(start), op);
        }
        let mut totals = device.alloc(shape.iter().product())?;
        self.launch(device, &mut totals, element, None, op)?;
        fold_axis(device, out, totals.view(shape)?, self.axis(), start, op)
    }

    /// Sets each of `totals` to `start`, if there is one, and the elements of a piece.
    pub fn launch<T: Element>(
        &self,
        device: &Device,
        totals: &mut DeviceSlice<T>,
        element: Closure<impl Fn([usize; N]) -> T>,
        start: Option<T>,
        op: &Closure<impl Fn(T, T) -> T>,
    ) -> Result<()> {
        let (shape, len) = (self.totals_shape(), self.shape[self.axis()]);
        let groups = |size| NdRange::groups(shape).group(from_fn::<_, N, _>(|at| if at == N - 1 { size } else { 1 }));
        match self.cut {
            Cut::Tiles => {
                let tile = Shared::new(tile::len::<T>());
                device.launch(groups(GROUP), fold_tiles(totals, len, element, start, op, tile))
            }
            Cut::LongRuns => {
                let square = Shared::new(STREAMS * STREAMS);
                device.launch(groups(STREAMS), fold_long_runs(totals, len, self.piece_len, element, start, op, square))
            }
            Cut::ShortRuns => device.launch(shape, fold_short_runs(totals, len, element, start, op)),
        }
    }
}

/// Those of the two that are there, combined.
#[device]
pub fn join<T>(a: Option<T>, b: Option<T>, op: &Closure<impl Fn(T, T) -> T>) -> Option<T> {
    match (a, b) {
        (Some(a), Some(b)) => Some(op(a, b)),
        (a, None) => a,
        (None, b) => b,
    }
}

/// `value`, after `before` if that is there.
#[device]
pub fn after<T>(before: Option<T>, value: T, op: &Closure<impl Fn(T, T) -> T>) -> T {
    match before {
        Some(before) => op(before, value),
        None => value,
    }
}

/// The elements at some positions, of which there is at least one, combined.
#[device]
fn fold<T>(positions: Range<usize>, element: impl Fn(usize) -> T, op: &Closure<impl Fn(T, T) -> T>) -> T {
    let mut total = element(positions.start);
    for at in positions.start + 1..positions.end {
        total = op(total, element(at));
    }
    total
}

/// The total of this item's block of a tile of `count` elements, unless it is empty.
#[device]
pub fn fold_block<T: Element>(tile: &[T], count: usize, op: &Closure<impl Fn(T, T) -> T>) -> Option<T> {
    let Range { start: first, end } = tile::own_block(tile::per_item::<T>(), count);
    (first < end).then(|| {
        let mut total = tile[first];
        for step in 1..tile::per_item::<T>() {
            if first + step < end {
                total = op(total, tile[first + step]);
            }
        }
        total
    })
}

#[device]
fn moved_to<const N: usize>(mut index: [usize; N], axis: usize, position: usize) -> [usize; N] {
    index[axis] = position;
    index
}

#[kernel]
fn fold_short_runs<T: Element, const N: usize>(
    totals: &mut [T],
    len: usize,
    element: Closure<impl Fn([usize; N]) -> T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) {
    let index: [usize; N] = global_index();
    let total = fold(piece(index[0], SHORT_RUN, len), |at| element(moved_to(index, 0, at)), op);
    totals[global_id()] = after(start, total, op);
}

#[kernel]
fn fold_tiles<T: Element, const N: usize>(
    totals: &mut [T],
    len: usize,
    element: Closure<impl Fn([usize; N]) -> T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
    mut tile: Shared<T>,
) {
    let index: [usize; N] = group_index();
    let own = piece(index[N - 1], tile::len::<T>(), len);
    let count = own.end - own.start;
    tile::load(&mut tile, tile::per_item::<T>(), count, |at| element(moved_to(index, N - 1, own.start + at)));
    let total = group::reduce(fold_block(&tile, count, op), |a, b| join(a, b, op));
    if let (0, Some(total)) = (local_id(), total) {
        totals[group_id()] = after(start, total, op);
    }
}

/// A core reads this many parts of its run at once, which keeps more of memory busy than one would.
const STREAMS: usize = 8;

/// Each item folds one stream. The items are the lanes of a vector, so they compute a row of consecutive
/// elements of each stream together, and then each takes its own row of that square.
#[kernel]
fn fold_long_runs<T: Element, const N: usize>(
    totals: &mut [T],
    len: usize,
    run_len: usize,
    element: Closure<impl Fn([usize; N]) -> T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
    mut square: Shared<T>,
) {
    let (index, lane): ([usize; N], _) = (group_index(), local_id());
    let (run, element) = (piece(index[N - 1], run_len, len), |at| element(moved_to(index, N - 1, at)));
    let rows = run.len() / (STREAMS * STREAMS);
    let (mut own, mut total) = (None, start);
    for row in 0..rows {
        for stream in 0..STREAMS {
            square[stream * STREAMS + lane] = element(run.start + (stream * rows + row) * STREAMS + lane);
        }
        barrier();
        own = Some(after(own, fold_row(&square[lane * STREAMS..][..STREAMS], op), op));
        barrier();
    }
    if let Some(own) = own {
        square[lane] = own;
    }
    barrier();
    if lane == 0 {
        if rows > 0 {
            total = Some(after(total, fold_row(&square[..STREAMS], op), op));
        }
        for at in run.start + rows * STREAMS * STREAMS..run.end {
            total = Some(after(total, element(at), op));
        }
        totals[group_id()] = total.expect("no run is empty");
    }
}

/// As a tree, whose branches a CPU works on at the same time.
#[device]
fn fold_row<T: Element>(row: &[T], op: &Closure<impl Fn(T, T) -> T>) -> T {
    let [a, b, c, d, e, f, g, h]: [T; STREAMS] = from_fn(|at| row[at]);
    op(op(op(a, b), op(c, d)), op(op(e, f), op(g, h)))
}
