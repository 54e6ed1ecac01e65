//! The kernels that fold short runs and tiles. Each sets a total to `start` and a piece's elements.

use crate::combine::{after, join};
use crate::cut::{SHORT_RUN, piece};
use crate::tile;
use ka_core::{Closure, Element, Shared, ViewMut, device, group, kernel};
use ka_core::{global_id, global_index, group_id, group_index, local_id};
use std::ops::Range;

/// The elements at some positions, of which there is at least one, combined.
#[device]
fn fold<T>(positions: Range<usize>, element: impl Fn(usize) -> T, op: &Closure<impl Fn(T, T) -> T>) -> T {
    let mut total = element(positions.start);
    for at in positions.start + 1..positions.end {
        total = op(total, element(at));
    }
    total
}

/// `index`, at another position along `axis`.
#[device]
pub fn moved_to<const N: usize>(mut index: [usize; N], axis: usize, position: usize) -> [usize; N] {
    index[axis] = position;
    index
}

#[kernel]
pub fn fold_short_runs<T: Element, const N: usize>(
    mut totals: ViewMut<T, 1>,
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
pub fn fold_tiles<T: Element, const N: usize>(
    mut totals: ViewMut<T, 1>,
    len: usize,
    element: Closure<impl Fn([usize; N]) -> T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
    mut tile: Shared<T>,
) {
    let index: [usize; N] = group_index();
    let own = piece(index[N - 1], tile::len::<T>(), len);
    let count = own.end - own.start;
    // The last tile is padded with the last element. A launch can then prove that a user's closure stays in bounds.
    let padded = |at: usize| element(moved_to(index, N - 1, (index[N - 1] * tile::len::<T>() + at).min(len - 1)));
    tile::load(&mut tile, tile::per_item::<T>(), tile::len::<T>(), padded);
    let total = group::reduce(tile::fold_block(&tile, count, op), |a, b| join(a, b, op));
    if let (0, Some(total)) = (local_id(), total) {
        totals[group_id()] = after(start, total, op);
    }
}
