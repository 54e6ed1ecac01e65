//! Two sorted runs that stand side by side, and how their merge is shared out.

use ka_core::{Closure, Element, device};
use std::cmp::Ordering;
use std::ops::Range;

/// The runs `start..middle` and `middle..end`. Their merge goes to `start..end` of another array.
#[device]
#[derive(Clone, Copy)]
pub struct Pair {
    pub start: usize,
    pub middle: usize,
    pub end: usize,
}

/// The parts of the two runs that one piece of the output is made of.
#[device]
pub struct Shares {
    pub first: Range<usize>,
    pub second: Range<usize>,
}

#[device]
impl Shares {
    /// The shares that leave a piece as it is.
    pub fn unmerged(piece: Range<usize>) -> Self {
        Self { second: piece.end..piece.end, first: piece }
    }
}

#[device]
impl Pair {
    /// How far the merge has come in the first run when it has written up to `at`.
    pub fn split<T: Element>(self, x: &[T], at: usize, compare: &Closure<impl Fn(T, T) -> Ordering>) -> usize {
        let (mut low, mut high) = (self.start.max((at + self.middle).saturating_sub(self.end)), at.min(self.middle));
        while low < high {
            let probe = (low + high) / 2;
            if overtakes(x[self.middle + (at - probe) - 1], x[probe], compare) {
                high = probe;
            } else {
                low = probe + 1;
            }
        }
        low
    }

    /// The shares of a piece of the output, from its split and the next piece's, unless those cross.
    pub fn shares(self, piece: Range<usize>, split: usize, next_split: impl Fn() -> usize) -> Option<Shares> {
        let next = if piece.end == self.end { self.middle } else { next_split() };
        let second = self.middle + (piece.start - split)..self.middle + (piece.end - next);
        (split <= next && second.start <= second.end).then_some(Shares { first: split..next, second })
    }
}

/// Whether an element of the second run goes before one of the first. An equal one does not.
#[device]
pub fn overtakes<T>(second: T, first: T, compare: &Closure<impl Fn(T, T) -> Ordering>) -> bool {
    compare(second, first).is_lt()
}

/// Fills `to` with the merge of these shares of `from`, which are as long as it between them.
#[device]
pub fn merge<T: Element>(to: &mut [T], from: &[T], shares: Shares, compare: &Closure<impl Fn(T, T) -> Ordering>) {
    let Shares { mut first, mut second } = shares;
    for out in to {
        let takes_second =
            first.is_empty() || (!second.is_empty() && overtakes(from[second.start], from[first.start], compare));
        *out = from[if takes_second { second.start } else { first.start }];
        first.start += usize::from(!takes_second);
        second.start += usize::from(takes_second);
    }
}
