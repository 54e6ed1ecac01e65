//! A CPU's product. A core copies a *panel* of `b`, a few vectors wide, into one piece. It then takes a few rows of `a`
//! at a time along that, with their sums in registers.

use super::plain::{matrix, multiply_add};
use crate::lanes;
use crate::temporary::temporary;
use ka_core::{Closure, Device, DeviceKind, Element, Number, Result, View, ViewMut};
use ka_core::{global_index, group_index, kernel, shared, subgroup};
use std::array::from_fn;

/// The scalars of a panel, and of the sums that wait for the next one. Both stay in the second level of the cache.
const PANEL: usize = 1 << 16;
const WAITING: usize = 3 << 14;

/// The most bytes of a panel that are used.
const PANEL_BYTES: usize = 256 << 10;

/// A product of fewer multiply-adds is not worth sharing between cores.
const SHARED_WORK: usize = 1 << 19;

/// The pieces of work for each core, so that they end together.
const PIECES: usize = 4;

/// If the rows of `a` run across memory, and it has this many elements and is read for this many panels, it is copied.
const COPIED_LEN: usize = 1 << 18;
const COPIED_PANELS: usize = 8;

pub fn suit<S>(device: &Device) -> bool {
    let info = device.info();
    info.kind == DeviceKind::Cpu
        && (4..=16).contains(&info.subgroup_size)
        && info.max_loop_trips.is_none()
        && info.max_shared_memory >= (PANEL + WAITING) * size_of::<S>()
}

pub fn multiply<T: Number, S: Number, U: Element>(
    device: &Device,
    out: ViewMut<U, 3>,
    a: View<T, 3>,
    b: View<T, 3>,
    finish: &Closure<impl Fn([usize; 3], S) -> U>,
) -> Result<()> {
    let (lanes, [_, rows, columns]) = (device.info().subgroup_size, out.shape());
    // Columns are lanes, so a few are better taken as rows.
    let is_turned = 2 * columns < lanes && columns < rows;
    let (out, a, b) = if is_turned { (out.permute(TURN)?, b.permute(TURN)?, a.permute(TURN)?) } else { (out, a, b) };
    // A panel's row fills this many registers at most. A narrower one is a little slower, but may have less padding.
    let registers = if lanes == 16 || cfg!(target_arch = "aarch64") { 4 } else { 2 };
    let widest = (registers / size_of::<S>().div_ceil(4)).max(1);
    let cost = |&vectors: &usize| out.shape()[2].next_multiple_of(vectors * lanes) * (12 + widest / vectors);
    let vectors = [4, 2, 1].into_iter().filter(|&it| it <= widest).min_by_key(cost).unwrap_or(1);

    let is_across = a.strides()[2] > a.strides()[1];
    let mut copy = None;
    if is_across && a.len() >= COPIED_LEN && out.shape()[2] >= COPIED_PANELS * vectors * lanes {
        let copy = copy.insert(temporary(device, a.len())?);
        device.launch(a.shape(), copy_matrices(copy.view_mut(a.shape())?, a))?;
    }
    let product = Product { a: copy.as_ref().map_or(Ok(a), |copy| copy.view(a.shape()))?, out, b, is_turned };
    match (vectors, vectors < widest) {
        (4, _) => product.launch::<_, 6, 4>(device, finish),
        (2, false) => product.launch::<_, 6, 2>(device, finish),
        (2, true) => product.launch::<_, 8, 2>(device, finish),
        (_, false) => product.launch::<_, 6, 1>(device, finish),
        (_, true) => product.launch::<_, 8, 1>(device, finish),
    }
}

const TURN: [usize; 3] = [0, 2, 1];

#[kernel]
fn copy_matrices<T: Element>(mut to: ViewMut<T, 3>, from: View<T, 3>) {
    let index = global_index();
    to[index] = from[index];
}

struct Product<'a, T, U> {
    out: ViewMut<'a, U, 3>,
    a: View<'a, T, 3>,
    b: View<'a, T, 3>,
    /// Whether these are the transposes of the caller's.
    is_turned: bool,
}

impl<T: Number, U: Element> Product<'_, T, U> {
    fn launch<S: Number, const ROWS: usize, const VECTORS: usize>(
        self,
        device: &Device,
        finish: &Closure<impl Fn([usize; 3], S) -> U>,
    ) -> Result<()> {
        let (Self { out, a, b, is_turned }, info) = (self, device.info());
        let ([batch, rows, columns], width) = (out.shape(), VECTORS * info.subgroup_size);
        let (panels, work) = (columns.div_ceil(width), out.len().saturating_mul(a.shape()[2]));
        let pieces = (work / SHARED_WORK).clamp(1, PIECES * info.compute_units as usize);
        let bands = pieces.div_ceil(batch * panels).max(rows.div_ceil(WAITING / width / ROWS * ROWS));
        let band = rows.div_ceil(bands).next_multiple_of(ROWS);
        let range = lanes::range(device, [batch, rows.div_ceil(band), panels]);
        if b.strides()[2] <= b.strides()[1] {
            device.launch(range, multiply_panels::<_, _, _, ROWS, VECTORS, false>(out, a, b, band, is_turned, finish))
        } else {
            let b = b.permute(TURN)?;
            device.launch(range, multiply_panels::<_, _, _, ROWS, VECTORS, true>(out, a, b, band, is_turned, finish))
        }
    }
}

/// A group has `band` rows of one panel's columns. Each lane uses only its own part of the shared memory.
#[kernel]
fn multiply_panels<
    T: Number,
    S: Number,
    U: Element,
    const ROWS: usize,
    const VECTORS: usize,
    const B_IS_TURNED: bool,
>(
    mut out: ViewMut<U, 3>,
    a: View<T, 3>,
    b: View<T, 3>,
    band: usize,
    is_turned: bool,
    finish: &Closure<impl Fn([usize; 3], S) -> U>,
) {
    lanes::begin();
    let (panel, waiting) = (shared::<[S; PANEL]>(), shared::<[S; WAITING]>());
    let ([batch, down, across], [_, rows, columns]) = (group_index(), out.shape());
    let (a, b, width) = (matrix(a, batch), matrix(b, batch), VECTORS * subgroup::size());
    let (top, first, depth) = (down * band, across * width, a.shape()[1]);
    let (is_whole, steps) = (first + width <= columns, PANEL_BYTES / size_of::<S>().max(4) / width);
    for slab in 0..depth.div_ceil(steps) {
        let (start, len) = (slab * steps, steps.min(depth - slab * steps));
        // SAFETY: `k` is below the depth, and each caller has seen that the column is inside.
        let of_b = |k: usize, column: usize| unsafe {
            *b.get_unchecked(if B_IS_TURNED { [first + column, start + k] } else { [start + k, first + column] })
        };
        if is_whole {
            for k in 0..len {
                for vector in 0..VECTORS {
                    panel[k * width + lanes::position(vector)] = of_b(k, lanes::position(vector)).cast();
                }
            }
        } else {
            for vector in 0..VECTORS {
                let column = lanes::position(vector);
                (0..len).for_each(|k| panel[k * width + column] = S::ZERO);
                if first + column < columns {
                    (0..len).for_each(|k| panel[k * width + column] = of_b(k, column).cast());
                }
            }
        }

        for block in 0..band.min(rows - top).div_ceil(ROWS) {
            let place = |row: usize, vector: usize| (block * ROWS + row) * width + lanes::position(vector);
            let mut sums = [[S::ZERO; VECTORS]; ROWS];
            if slab > 0 {
                sums = from_fn(|row: usize| from_fn(|vector: usize| waiting[place(row, vector)]));
            }
            let own: [usize; ROWS] = from_fn(|row: usize| (top + block * ROWS + row).min(rows - 1));
            for k in 0..len {
                let of_b: [S; VECTORS] = from_fn(|vector: usize| panel[k * width + lanes::position(vector)]);
                sums = from_fn(|row: usize| {
                    // SAFETY: the row is at most the last, and `k` is below the depth.
                    let of_a = unsafe { a.get_unchecked([own[row], start + k]) }.cast();
                    from_fn(|vector: usize| multiply_add(of_a, of_b[vector], sums[row][vector]))
                });
            }
            for (row, sums) in sums.into_iter().enumerate() {
                for (vector, sum) in sums.into_iter().enumerate() {
                    waiting[place(row, vector)] = sum;
                }
            }
            // A loop, so that the user's closure is compiled only once for each vector.
            let done = if start + len == depth { ROWS.min(rows - top - block * ROWS) } else { 0 };
            for row in 0..done {
                for vector in 0..VECTORS {
                    let (down, across) = (top + block * ROWS + row, first + lanes::position(vector));
                    if across < columns {
                        let index = if is_turned { [batch, across, down] } else { [batch, down, across] };
                        out[[batch, down, across]] = finish(index, waiting[place(row, vector)]);
                    }
                }
            }
        }
    }
}
