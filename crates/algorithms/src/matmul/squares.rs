//! A GPU's product. A group brings strips of both matrices into shared memory, for a square of the result.

use super::plain::{matrix, multiply_add};
use ka_core::{Closure, Device, Element, NdRange, Number, Result, View, ViewMut};
use ka_core::{barrier, group_index, kernel, local_index, shared};
use std::array::from_fn;

/// The items along each side of a group, and the length of a strip.
const ITEMS: usize = 16;

/// The results along each side of an item, and of a group.
const EACH: usize = 4;
const SIDE: usize = ITEMS * EACH;

/// With a row one longer than a square's, the items that fill a column write to different banks.
type Strip<S> = [[S; SIDE + 1]; ITEMS];

/// A thinner result would leave most of a square empty.
pub fn suit<S>(device: &Device, [rows, columns]: [usize; 2]) -> bool {
    let info = device.info();
    rows.min(columns) > EACH
        && info.max_group_size >= ITEMS * ITEMS
        && info.max_shared_memory > 2 * size_of::<Strip<S>>()
}

pub fn multiply<T: Number, S: Number, U: Element>(
    device: &Device,
    out: ViewMut<U, 3>,
    a: View<T, 3>,
    b: View<T, 3>,
    finish: &Closure<impl Fn([usize; 3], S) -> U>,
) -> Result<()> {
    let [batch, rows, columns] = out.shape();
    let range = NdRange::groups([batch, rows.div_ceil(SIDE), columns.div_ceil(SIDE)]).group([1, ITEMS, ITEMS]);
    let by_rows = [a, b].map(|it| it.strides()[2] <= it.strides()[1]);
    device.launch(range, multiply_squares(out, a, b, by_rows, finish))
}

/// `by_rows` tells of each matrix whether its rows run along memory, so that neighbouring items load neighbours.
#[kernel]
fn multiply_squares<T: Number, S: Number, U: Element>(
    mut out: ViewMut<U, 3>,
    a: View<T, 3>,
    b: View<T, 3>,
    by_rows: [bool; 2],
    finish: &Closure<impl Fn([usize; 3], S) -> U>,
) {
    let (left, right) = (shared::<Strip<S>>(), shared::<Strip<S>>());
    let ([batch, down, across], [_, y, x], [_, rows, columns]) = (group_index(), local_index(), out.shape());
    let (a, b, top, first) = (matrix(a, batch), matrix(b, batch), down * SIDE, across * SIDE);
    let (depth, mut sums) = (a.shape()[1], [[S::ZERO; EACH]; EACH]);
    let ((a_row, a_step), (b_step, b_column)) =
        (if by_rows[0] { (y, x) } else { (x, y) }, if by_rows[1] { (y, x) } else { (x, y) });
    for strip in 0..depth.div_ceil(ITEMS) {
        for part in 0..EACH {
            let (row, k) = (part * ITEMS + a_row, strip * ITEMS + a_step);
            left[a_step][row] = if top + row < rows && k < depth { a[[top + row, k]].cast() } else { S::ZERO };
            let (column, k) = (part * ITEMS + b_column, strip * ITEMS + b_step);
            right[b_step][column] =
                if first + column < columns && k < depth { b[[k, first + column]].cast() } else { S::ZERO };
        }
        barrier();
        for k in 0..ITEMS {
            let of_a: [S; EACH] = from_fn(|row: usize| left[k][row * ITEMS + y]);
            let of_b: [S; EACH] = from_fn(|column: usize| right[k][column * ITEMS + x]);
            sums =
                from_fn(|row: usize| from_fn(|column: usize| multiply_add(of_a[row], of_b[column], sums[row][column])));
        }
        barrier();
    }
    for (down, sums) in sums.into_iter().enumerate() {
        for (across, sum) in sums.into_iter().enumerate() {
            let index = [batch, top + down * ITEMS + y, first + across * ITEMS + x];
            if index[1] < rows && index[2] < columns {
                out[index] = finish(index, sum);
            }
        }
    }
}
