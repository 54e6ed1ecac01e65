//! Reductions. Each pass folds the pieces of an axis, in order, and the next folds their totals.

mod kernels;
mod long_runs;

use crate::check;
use crate::cut::Cut;
use crate::temporary::temporary;
use crate::tile::{self, GROUP};
use ka_core::global_id;
use ka_core::{Closure, Device, DeviceSlice, Element, NdRange, Result, Shared, View, ViewMut, closure};
use kernels::{fold_short_runs, fold_tiles};
use long_runs::{COMPUTED_LANES, STORED_LANES, fold_computed, fold_stored};
use std::array::from_fn;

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
    fold_slice(device, out.as_view_mut(), x, start, &op)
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
    fold_mapped(device, out.as_view_mut(), len, f, start, op)
}

/// As [`map_reduce`], but it waits, and returns the result.
pub fn answer<T: Element>(
    device: &Device,
    len: usize,
    f: Closure<impl Fn(usize) -> T>,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<T> {
    if Cut::for_folds::<T>(device) == Cut::LongRuns {
        let mut out = [start];
        fold_mapped(device, ViewMut::new(&mut out, [1])?, len, f, start, op)?;
        return Ok(out[0]);
    }
    // A GPU would upload the host's element first.
    let mut out = temporary(device, 1)?;
    fold_mapped(device, out.as_view_mut(), len, f, start, op)?;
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
    f: Closure<impl Fn(usize) -> T>,
    start: T,
    op: Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let f = &f;
    let element = closure!(|index: [usize; 1]| (f)(index[0]));
    let pass = Pass::new::<T>(Cut::for_folds::<T>(device), [len]);
    pass.finish(device, out, start, &op, |totals, start| pass.launch(device, totals, element, start, &op))
}

fn fold_slice<T: Element>(
    device: &Device,
    out: ViewMut<T, 1>,
    x: &DeviceSlice<T>,
    start: T,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let pass = Pass::new::<T>(Cut::for_folds::<T>(device), [x.len()]);
    pass.finish(device, out, start, op, |totals, start| pass.launch_on_slice(device, totals, x, start, op))
}

fn fold_axis<T: Element, const N: usize>(
    device: &Device,
    out: ViewMut<T, 1>,
    x: View<T, N>,
    axis: usize,
    start: T,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Result<()> {
    let is_long_row = N == 1 || (axis == N - 1 && x.shape()[axis] >= SHORTEST_ROW);
    let cut = if is_long_row { Cut::for_folds::<T>(device) } else { Cut::ShortRuns };
    let to_front = from_fn(|at| if at == 0 { axis } else { at - usize::from(at <= axis) });
    let x = if cut == Cut::ShortRuns { x.permute(to_front)? } else { x };
    let pass = Pass::new::<T>(cut, x.shape());
    pass.finish(device, out, start, op, |totals, start| pass.launch(device, totals, elements(x), start, op))
}

/// Every pass over a view gets this one type of closure, so they share a kernel.
fn elements<T: Element, const N: usize>(x: View<'_, T, N>) -> Closure<impl Fn([usize; N]) -> T> {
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
        if shape[self.axis()] == 1 {
            return launch(out, Some(start));
        }
        let mut totals = temporary(device, shape.iter().product())?;
        launch(totals.as_view_mut(), None)?;
        if N == 1 {
            return fold_slice(device, out, &totals, start, op);
        }
        fold_axis(device, out, totals.view(shape)?, self.axis(), start, op)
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
        let (shape, len) = (self.totals_shape(), self.shape[self.axis()]);
        let groups = |size| NdRange::groups(shape).group(from_fn::<_, N, _>(|at| if at == N - 1 { size } else { 1 }));
        match self.cut {
            Cut::Tiles => {
                let tile = Shared::new(tile::len::<T>());
                device.launch(groups(GROUP), fold_tiles(totals, len, element, start, op, tile))
            }
            Cut::LongRuns => {
                device.launch(groups(COMPUTED_LANES), fold_computed(totals, len, self.piece_len, element, start, op))
            }
            Cut::ShortRuns => device.launch(shape, fold_short_runs(totals, len, element, start, op)),
        }
    }
}

impl Pass<1> {
    /// As [`launch`](Self::launch), for the first elements of `x`.
    pub fn launch_on_slice<T: Element>(
        &self,
        device: &Device,
        totals: ViewMut<T, 1>,
        x: &DeviceSlice<T>,
        start: Option<T>,
        op: &Closure<impl Fn(T, T) -> T>,
    ) -> Result<()> {
        if self.cut != Cut::LongRuns {
            return self.launch(device, totals, elements(x.as_view()), start, op);
        }
        let (range, x) = (NdRange::groups(self.totals_shape()).group(STORED_LANES), x.slice(..self.shape[0])?);
        device.launch(range, fold_stored(totals, &x, self.piece_len, start, op))
    }
}
