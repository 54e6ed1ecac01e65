//! The kernels that fold a CPU's runs. A group's items are the lanes of a vector.
//!
//! Elements must combine in order, so a lane can't take every eighth as in the usual vector sum. It takes a
//! *branch* of eight neighbours, which a CPU sorts into lanes with a few shuffles, and then one lane combines
//! the branches. A run is read as four *streams* at once, which keeps more of memory busy than one would.

use super::kernels::moved_to;
use crate::combine::{after, join};
use crate::cut::piece;
use ka_core::{Closure, Element, ViewMut, barrier, device, group_id, group_index, kernel, local_id, shared};
use std::array::from_fn;
use std::ops::Range;

const STREAMS: usize = 4;
const BRANCH: usize = 8;

/// The items in a group of [`fold_stored`], and of [`fold_computed`].
pub const STORED_LANES: usize = 8;
pub const COMPUTED_LANES: usize = 32;

/// In each step, each lane loads a branch of each stream.
#[kernel]
pub fn fold_stored<T: Element>(
    mut totals: ViewMut<T, 1>,
    x: &[T],
    run_len: usize,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) {
    const ROW: usize = STORED_LANES * BRANCH;
    let (branches, streams) = (shared::<[[T; STORED_LANES]; STREAMS]>(), shared());
    let (run, lane) = (&x[piece(group_id(), run_len, x.len())], local_id());
    let steps = run.len() / (STREAMS * ROW);
    for step in 0..steps {
        for (stream, branches) in branches.iter_mut().enumerate() {
            // The row is cut first, so that its bounds are checked once for all lanes.
            let row = &run[(stream * steps + step) * ROW..][..ROW];
            branches[lane] = fold_eight(&row[lane * BRANCH..][..BRANCH], op);
        }
        barrier();
        if lane == 0 {
            extend(streams, from_fn(|stream| fold_eight(&branches[stream], op)), step, op);
        }
        barrier();
    }
    if lane == 0 {
        totals[group_id()] = finish(start, streams, steps * STREAMS * ROW..run.len(), |at| run[at], op);
    }
}

/// In each step the lanes first compute a row of each stream, side by side, so that `element` runs on whole vectors.
#[kernel]
pub fn fold_computed<T: Element, const N: usize>(
    mut totals: ViewMut<T, 1>,
    len: usize,
    run_len: usize,
    element: Closure<impl Fn([usize; N]) -> T>,
    start: Option<T>,
    op: &Closure<impl Fn(T, T) -> T>,
) {
    const ROW: usize = COMPUTED_LANES;
    let (rows, branches) = (shared::<[T; STREAMS * ROW]>(), shared::<[T; STREAMS * ROW / BRANCH]>());
    let (streams, index, lane) = (shared(), group_index::<N>(), local_id());
    let run = piece(index[N - 1], run_len, len);
    let (steps, element) = (run.len() / (STREAMS * ROW), |at| element(moved_to(index, N - 1, run.start + at)));
    for step in 0..steps {
        for stream in 0..STREAMS {
            rows[stream * ROW + lane] = element((stream * steps + step) * ROW + lane);
        }
        barrier();
        if lane < branches.len() {
            branches[lane] = fold_eight(&rows[lane * BRANCH..][..BRANCH], op);
        }
        barrier();
        if lane == 0 {
            extend(streams, from_fn(|stream| fold_four(&branches[stream * ROW / BRANCH..], op)), step, op);
        }
    }
    if lane == 0 {
        totals[group_id()] = finish(start, streams, steps * STREAMS * ROW..run.len(), element, op);
    }
}

/// Adds the totals of one step's rows to those of their streams.
#[device]
fn extend<T: Element>(streams: &mut [T; STREAMS], rows: [T; STREAMS], step: usize, op: &Closure<impl Fn(T, T) -> T>) {
    *streams = if step == 0 { rows } else { from_fn(|stream| op(streams[stream], rows[stream])) };
}

/// The total of a run: `start`, the streams if they have any elements, and the `rest`.
#[device]
fn finish<T: Element>(
    start: Option<T>,
    streams: &[T; STREAMS],
    rest: Range<usize>,
    element: impl Fn(usize) -> T,
    op: &Closure<impl Fn(T, T) -> T>,
) -> T {
    let so_far = join(start, (rest.start > 0).then(|| fold_four(streams, op)), op);
    rest.fold(so_far, |total, at| Some(after(total, element(at), op))).expect("no run is empty")
}

/// The first four values, as a tree, whose halves a CPU works on at the same time.
#[device]
fn fold_four<T: Element>(values: &[T], op: &Closure<impl Fn(T, T) -> T>) -> T {
    op(op(values[0], values[1]), op(values[2], values[3]))
}

/// The same for eight. Their loads come before any operator, which might fault, so that they can merge.
#[device]
fn fold_eight<T: Element>(values: &[T], op: &Closure<impl Fn(T, T) -> T>) -> T {
    let values: [T; BRANCH] = from_fn(|at| values[at]);
    op(fold_four(&values, op), fold_four(&values[4..], op))
}
