//! The kernels that fold a CPU's runs.
//!
//! Elements must combine in order, so a lane can't take every sixteenth as in the usual vector sum. Instead each lane
//! holds the total of a stretch of neighbours, and two such vectors [`merge`] into one.

use super::kernels::moved_to;
use crate::combine::{after, join};
use crate::cut::piece;
use crate::lanes;
use ka_core::__private::is_order_free;
use ka_core::{Closure, Element, ViewMut, device, group_id, group_index, kernel, subgroup};
use std::array::from_fn;

/// The vectors that one trip of a loop takes.
const STEP: usize = 8;

/// An input of one run and at least this many bytes lies in the second cache. From there, a Zen 5 loads vectors that
/// start 16 bytes into a line, as a plain loop over a `Vec` does, a fifth faster than aligned ones.
const SKEWED_BYTES: usize = 64 << 10;

/// The rows and the columns that a group of [`fold_columns`] takes.
pub const BAND: usize = 128;
pub const STRIP: usize = 2048;

#[kernel]
pub fn fold_long_runs<T: Element, const N: usize>(
    mut totals: ViewMut<T, 1>,
    len: usize,
    run_len: usize,
    element: Closure<impl Fn([usize; N]) -> T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) {
    lanes::begin();
    let index = group_index::<N>();
    let run = piece(index[N - 1], run_len, len);
    let element = |at: usize| element(moved_to(index, N - 1, run.start + at));
    let vectors = run.len() / subgroup::size();
    let is_skewed = N == 1 && len <= run_len && len * size_of::<T>() >= SKEWED_BYTES;
    let most = fold_vectors(vectors, is_skewed, element, op);
    if subgroup::lane() == 0 {
        let mut total = join(start, most, op);
        for at in vectors * subgroup::size()..run.len() {
            total = Some(after(total, element(at), op));
        }
        totals[group_id()] = total.expect("no run is empty");
    }
}

/// The total of all the lanes of this many vectors.
#[device]
fn fold_vectors<T: Element>(
    count: usize,
    is_skewed: bool,
    element: impl Fn(usize) -> T,
    op: &Closure<impl Fn(T, T) -> T>,
) -> Option<T> {
    if count == 0 {
        return None;
    }
    let vector = |vector: usize| element(lanes::position(vector));
    let mut total = vector(0);
    if count > 1 {
        let [even, odd] = neighbours(total, vector(1));
        let pair = op(even, odd);
        total = pair;
        let is_free = is_order_free(pair, even, odd);
        let steps = (count - 2).saturating_sub(is_free.into()) / STEP;
        let mut done = 2 + steps * STEP;
        if !is_free {
            let two = |first: usize| merge(vector(first), vector(first + 1), op);
            let four = |first: usize| merge(two(first), two(first + 2), op);
            for step in 0..steps {
                total = merge(total, merge(four(2 + step * STEP), four(6 + step * STEP), op), op);
            }
        } else if steps > 0 {
            // Where no order can show, as in a sum of integers, the shuffles are left out.
            let fold = |skew: usize| {
                let skewed = |vector: usize| element(lanes::position(vector) + skew);
                let mut totals: [T; STEP] = from_fn(|next| skewed(2 + next));
                for step in 1..steps {
                    totals = from_fn(|next| op(totals[next], skewed(2 + step * STEP + next)));
                }
                // The next vector's first lanes have been taken, so they take those that the skew passed over.
                let mut all = if subgroup::lane() < skew { vector(2) } else { vector(done) };
                for next in totals {
                    all = op(all, next);
                }
                all
            };
            // With a skew that is not constant, LLVM works out each address by itself.
            total = op(total, if is_skewed { fold(16 / size_of::<T>() % subgroup::size()) } else { fold(0) });
            done += 1;
        }
        for rest in done..count {
            total = if is_free { op(total, vector(rest)) } else { merge(total, vector(rest), op) };
        }
    }
    for _ in 0..subgroup::size().trailing_zeros() {
        total = merge(total, total, op);
    }
    Some(subgroup::broadcast(total, 0))
}

/// Lays two vectors end to end, and combines each pair of neighbours. That takes two shuffles.
#[device]
fn merge<T: Element>(first: T, second: T, op: &Closure<impl Fn(T, T) -> T>) -> T {
    let [even, odd] = neighbours(first, second);
    op(even, odd)
}

#[device]
fn neighbours<T: Element>(first: T, second: T) -> [T; 2] {
    let pick = |at: usize| {
        let (a, b) = subgroup::shuffle((first, second), at % subgroup::size());
        if at < subgroup::size() { a } else { b }
    };
    [pick(2 * subgroup::lane()), pick(2 * subgroup::lane() + 1)]
}

/// Folds runs of the first axis. A group adds a few rows at a time to a strip of totals, which stays in its cache.
#[kernel]
pub fn fold_columns<T: Element, const N: usize>(
    mut totals: ViewMut<T, 1>,
    shape: [usize; N],
    run_len: usize,
    element: Closure<impl Fn([usize; N]) -> T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) {
    lanes::begin();
    let (index, width) = (group_index::<N>(), shape[N - 1]);
    let (rows, columns) = (piece(index[0], run_len, shape[0]), piece(index[N - 1], STRIP, width));
    let first = group_id() / width.div_ceil(STRIP) * width;
    let element = |row: usize, column: usize| element(moved_to(moved_to(index, 0, row), N - 1, column));
    lanes::each(columns.clone(), |at| totals[first + at] = after(start, element(rows.start, at), op));
    let steps = (rows.len() - 1) / 4;
    for step in 0..steps {
        let two = |row: usize, at: usize| op(element(row, at), element(row + 1, at));
        let row = rows.start + 1 + 4 * step;
        lanes::each(columns.clone(), |at| {
            totals[first + at] = op(totals[first + at], op(two(row, at), two(row + 2, at)))
        });
    }
    for row in rows.start + 1 + 4 * steps..rows.end {
        lanes::each(columns.clone(), |at| totals[first + at] = op(totals[first + at], element(row, at)));
    }
}
