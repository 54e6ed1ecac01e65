//! std's free functions. The macros list their names.

use super::primitives::HeldAs;
use ka_macros::twins;
use std::iter::{Once, Repeat, RepeatN, Successors, Zip};

pub use super::array::from_fn;

#[twins]
pub fn min<T: Ord>(a: T, b: T) -> T {
    a.min(b)
}

#[twins]
pub fn max<T: Ord>(a: T, b: T) -> T {
    a.max(b)
}

#[twins]
pub fn swap<T>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[twins]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[twins]
pub fn take<T: Default>(place: &mut T) -> T {
    std::mem::replace(place, T::default())
}

#[twins]
pub fn drop<T>(_: T) {}

#[twins]
pub fn identity<T>(value: T) -> T {
    value
}

#[twins]
pub fn size_of<T>() -> usize {
    const { std::mem::size_of::<T>() }
}

#[twins]
pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    a.into_iter().zip(b)
}

#[twins]
pub fn once<T>(value: T) -> Once<T> {
    HeldAs::from_parts((Some(value),))
}

#[twins]
pub fn repeat<T: Clone>(value: T) -> Repeat<T> {
    HeldAs::from_parts((value,))
}

#[twins]
pub fn repeat_n<T: Clone>(value: T, count: usize) -> RepeatN<T> {
    HeldAs::from_parts((value, 0..count))
}

#[twins]
pub fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, next: F) -> Successors<T, F> {
    HeldAs::from_parts((first, next))
}
