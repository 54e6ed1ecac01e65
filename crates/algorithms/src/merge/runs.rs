//! The merge sort, where one item takes each piece.

use super::pair::{Shares, merge, overtakes};
use super::{Level, is_needed};
use crate::cut::{piece, run_id};
use ka_core::{Closure, Element, Shared, device, kernel};
use std::cmp::Ordering;

/// Merges of fewer elements than this would spend their time starting and stopping.
const BLOCK: usize = 8;

/// The bytes of an element of which a block fits in registers, or nearly.
const IN_REGISTERS: usize = 8;

/// Sorts each piece of `x`, by way of the same piece of `spare`.
#[kernel]
pub fn sort_each<T: Element>(
    x: &mut [T],
    spare: &mut [T],
    piece_len: usize,
    findings: &[u32],
    compare: &Closure<impl Fn(T, T) -> Ordering>,
) {
    if is_needed(findings) {
        let own = piece(run_id(), piece_len, x.len());
        sort_run(&mut x[own.clone()], &mut spare[own], compare);
    }
}

/// The whole of a sort of one piece.
#[kernel]
pub fn sort_few<T: Element>(x: &mut [T], mut spare: Shared<T>, compare: &Closure<impl Fn(T, T) -> Ordering>) {
    let falls = |at: usize| overtakes(x[at], x[at - 1], compare);
    if (1..x.len()).all(&falls) {
        x.reverse();
    } else if (1..x.len()).any(&falls) {
        sort_run(x, &mut spare[..x.len()], compare);
    }
}

#[device]
fn sort_run<T: Element>(x: &mut [T], spare: &mut [T], compare: &Closure<impl Fn(T, T) -> Ordering>) {
    let mut run_len = 1;
    if size_of::<T>() <= IN_REGISTERS {
        x.chunks_mut(BLOCK).for_each(|block| sort_block(block, compare));
        run_len = BLOCK;
    }
    while run_len < x.len() {
        merge_pairs(spare, x, run_len, compare);
        merge_pairs(x, spare, 2 * run_len, compare);
        run_len *= 4;
    }
}

#[kernel]
pub fn merge_each<T: Element>(
    to: &mut [T],
    from: &[T],
    splits: &[usize],
    overlaps: &[u32],
    level: Level,
    findings: &[u32],
    compare: &Closure<impl Fn(T, T) -> Ordering>,
) {
    if is_needed(findings) {
        let to = &mut to[piece(run_id(), level.piece_len, level.len)];
        merge_from_both_ends(to, from, level.safe_shares(run_id(), splits, overlaps), compare);
    }
}

/// Swaps neighbours, in a fixed pattern with no branch.
#[device]
fn sort_block<T: Element>(block: &mut [T], compare: &Closure<impl Fn(T, T) -> Ordering>) {
    if block.len() < BLOCK {
        return block.sort_by(|&a, &b| compare(a, b));
    }
    let mut held: [T; BLOCK] = std::array::from_fn(|at| block[at]);
    for round in 0..BLOCK {
        for pair in 0..(BLOCK - round % 2) / 2 {
            let at = 2 * pair + round % 2;
            let (a, b) = (held[at], held[at + 1]);
            (held[at], held[at + 1]) = if overtakes(b, a, compare) { (b, a) } else { (a, b) };
        }
    }
    block[..BLOCK].copy_from_slice(&held);
}

#[device]
fn merge_pairs<T: Element>(to: &mut [T], from: &[T], run_len: usize, compare: &Closure<impl Fn(T, T) -> Ordering>) {
    for pair in 0..from.len().div_ceil(2 * run_len) {
        let (first, second) = (piece(2 * pair, run_len, from.len()), piece(2 * pair + 1, run_len, from.len()));
        merge_from_both_ends(&mut to[first.start..second.end], from, Shares { first, second }, compare);
    }
}

/// As [`merge`]. Each step of a merge waits for the one before, so two at once take little longer than one.
#[device]
fn merge_from_both_ends<T: Element>(
    to: &mut [T],
    from: &[T],
    shares: Shares,
    compare: &Closure<impl Fn(T, T) -> Ordering>,
) {
    let (mut first, mut second) = (shares.first.clone(), shares.second.clone());
    // Neither end can use up a run in this many steps.
    let (mut steps, len) = (first.len().min(second.len()), to.len());
    for step in 0..steps {
        let (a, b) = (from[first.start], from[second.start]);
        let takes_second = overtakes(b, a, compare);
        to[step] = if takes_second { b } else { a };
        first.start += usize::from(!takes_second);
        second.start += usize::from(takes_second);

        let (a, b) = (from[first.end - 1], from[second.end - 1]);
        let takes_first = overtakes(b, a, compare);
        to[len - 1 - step] = if takes_first { a } else { b };
        first.end -= usize::from(takes_first);
        second.end -= usize::from(!takes_first);
    }
    // Only an inconsistent comparator has both ends take one element. Then start again, from one end.
    if first.start > first.end || second.start > second.end {
        (first, second, steps) = (shares.first, shares.second, 0);
    }
    merge(&mut to[steps..len - steps], from, Shares { first, second }, compare);
}
