//! Reductions. Each pass folds the pieces of an axis, in order, and the next folds their totals.

mod kernels;
mod long_runs;

use crate::check;
use crate::cut::{Cut, SHORT_RUN, Source};
use crate::lanes;
use crate::temporary::temporary;
use crate::tile::{self, GROUP};
use ka_core::global_id;
use ka_core::{Closure, Device, DeviceSlice, Element, NdRange, Result, Shared, View, ViewMut, closure};
use kernels::{fold_short_runs, fold_tiles, moved_to};
use long_runs::{BAND, STRIP, fold_columns, fold_long_runs};
use std::array::from_fn;

/// A group is wasted on a row that is shorter than this.
const SHORTEST_ROW: usize = 512;

/// As that, for a CPU's vector.
const SHORTEST_CPU_ROW: usize = 64;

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
    fold_axis(device, out.as_view_mut(), x.as_view(), 0, start, &op)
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
    fold_mapped(device, out.as_view_mut(), len, Source::Computed, f, start, op)
}

/// As [`map_reduce`], but it waits, and returns the result.
pub fn answer<T: Element>(
    device: &Device,
    len: usize,
    source: Source,
    f: Closure<impl Fn(usize) -> T>,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<T> {
    if Cut::for_folds::<T>(device) == Cut::LongRuns {
        let mut out = [start];
        fold_mapped(device, ViewMut::new(&mut out, [1])?, len, source, f, start, op)?;
        return Ok(out[0]);
    }
    // A GPU would upload the host's element first.
    let mut out = temporary(device, 1)?;
    fold_mapped(device, out.as_view_mut(), len, source, f, start, op)?;
    out.read_at(0)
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
    fold_axis(device, out.as_view_mut(), x, axis, start, &op)
}

fn fold_mapped<T: Element>(
    device: &Device,
    out: ViewMut<T, 1>,
    len: usize,
    source: Source,
    f: Closure<impl Fn(usize) -> T>,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let f = &f;
    let element = closure!(|index: [usize; 1]| (f)(index[0]));
    let pass = Pass::new::<T>(Cut::for_folds::<T>(device), [len], source);
    pass.finish(device, out, start, &op, |totals, start| pass.launch(device, totals, element, start, &op))
}

fn fold_axis<T: Element, const N: usize>(
    device: &Device,
    out: ViewMut<T, 1>,
    x: View<T, N>,
    axis: usize,
    start: T,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let cut = Cut::for_folds::<T>(device);
    let has_long_rows = x.shape()[N - 1] >= if cut == Cut::LongRuns { SHORTEST_CPU_ROW } else { SHORTEST_ROW };
    let to_front = from_fn(|at| if at == 0 { axis } else { at - usize::from(at <= axis) });
    let (x, pass) = if N == 1 || (axis == N - 1 && has_long_rows && cut != Cut::ShortRuns) {
        (x, Pass::new::<T>(cut, x.shape(), Source::stored::<T>()))
    } else {
        let x = x.permute(to_front)?;
        let is_banded = cut == Cut::LongRuns && has_long_rows && x.shape()[0] > SHORT_RUN;
        let (cut, piece_len) = if is_banded { (cut, BAND) } else { (Cut::ShortRuns, SHORT_RUN) };
        (x, Pass { cut, shape: x.shape(), axis: 0, piece_len })
    };
    pass.finish(device, out, start, op, |totals, start| pass.launch(device, totals, elements(x), start, op))
}

/// Every pass over a view gets this one type of closure, so they share a kernel.
fn elements<T: Element, const N: usize>(x: View<'_, T, N>) -> Closure<impl Fn([usize; N]) -> T> {
    // SAFETY: a pass asks only for indices within its shape, which is within that of `x`.
    closure!(|index: [usize; N]| *unsafe { x.get_unchecked(index) })
}

/// One launch, which folds each piece of each line of an array.
///
/// The lines of short runs go along the first axis, so that neighbouring items read neighbouring elements.
/// Those of tiles go along the last, and those of long runs along either.
pub struct Pass<const N: usize> {
    pub cut: Cut,
    pub shape: [usize; N],
    pub axis: usize,
    pub piece_len: usize,
}

impl<const N: usize> Pass<N> {
    /// Along the last axis.
    pub fn new<T>(cut: Cut, shape: [usize; N], source: Source) -> Self {
        let len = shape.into_iter().fold(1, usize::saturating_mul);
        Self { cut, shape, axis: N - 1, piece_len: cut.piece_len::<T>(len, source) }
    }

    fn totals_shape(&self) -> [usize; N] {
        let mut shape = self.shape;
        shape[self.axis] = shape[self.axis].div_ceil(self.piece_len);
        shape
    }

    /// Runs this pass by `launch`, and then others until each line has one total.
    fn finish<T: Element>(
        &self,
        device: &Device,
        out: ViewMut<T, 1>,
        start: T,
        op: &Closure<impl Fn(T, T) -> T>,
        launch: impl FnOnce(ViewMut<T, 1>, Option<T>) -> Result<()>,
    ) -> Result<()> {
        let shape = self.totals_shape();
        if shape.contains(&0) {
            // Unlike `fill`, a launch is work of this stream, and refuses a buffer of another device.
            let mut out = out;
            return device.launch(out.len(), closure!(|| out[global_id()] = start));
        }
        if shape[self.axis] == 1 {
            return launch(out, Some(start));
        }
        let mut totals = temporary(device, shape.iter().product())?;
        launch(totals.as_view_mut(), None)?;
        fold_axis(device, out, totals.view(shape)?, self.axis, start, op)
    }

    /// Sets each of `totals` to `start`, if there is one, and the elements of a piece.
    pub fn launch<T: Element>(
        &self,
        device: &Device,
        totals: ViewMut<T, 1>,
        element: Closure<impl Fn([usize; N]) -> T>,
        start: Option<T>,
        op: &Closure<impl Fn(T, T) -> T>,
    ) -> Result<()> {
        let (shape, len) = (self.totals_shape(), self.shape[self.axis]);
        match self.cut {
            Cut::Tiles => {
                let group = from_fn::<_, N, _>(|at| if at == N - 1 { GROUP } else { 1 });
                let (range, tile) = (NdRange::groups(shape).group(group), Shared::new(tile::len::<T>()));
                device.launch(range, fold_tiles(totals, len, element, start, op, tile))
            }
            Cut::LongRuns if self.axis == N - 1 => {
                let range = lanes::range(device, shape);
                device.launch(range, fold_long_runs(totals, len, self.piece_len, element, start, op))
            }
            Cut::LongRuns => {
                let range = lanes::range(device, moved_to(shape, N - 1, shape[N - 1].div_ceil(STRIP)));
                device.launch(range, fold_columns(totals, self.shape, self.piece_len, element, start, op))
            }
            Cut::ShortRuns => device.launch(shape, fold_short_runs(totals, len, element, start, op)),
        }
    }
}

impl Pass<1> {
    /// As [`launch`](Self::launch) with no start, for the first elements of `x`.
    pub fn launch_on_slice<T: Element>(
        &self,
        device: &Device,
        totals: ViewMut<T, 1>,
        x: &DeviceSlice<T>,
        op: &Closure<impl Fn(T, T) -> T>,
    ) -> Result<()> {
        self.launch(device, totals, elements(x.slice(..self.shape[0])?.as_view()), None, op)
    }
}
