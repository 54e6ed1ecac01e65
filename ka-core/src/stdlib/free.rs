//! std's free functions. The macros list their names.

use super::primitives::HeldAs;
use ka_macros::twins;
use std::cmp::Ordering;
use std::iter::{Empty, FromFn, Once, Repeat, RepeatN, RepeatWith, Successors, Zip};

pub use super::array::from_fn;
pub use super::memory::free::*;

#[twins(std::cmp::min)]
pub fn min<T: Ord>(a: T, b: T) -> T {
    a.min(b)
}

#[twins(std::cmp::max)]
pub fn max<T: Ord>(a: T, b: T) -> T {
    a.max(b)
}

#[twins(std::mem::swap)]
pub fn swap<T>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[twins(std::mem::replace)]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[twins(std::mem::take)]
pub fn take<T: Default>(place: &mut T) -> T {
    std::mem::replace(place, T::default())
}

#[twins(std::mem::drop)]
pub fn drop<T>(_: T) {}

#[twins(std::convert::identity)]
pub fn identity<T>(value: T) -> T {
    value
}

#[twins(std::mem::size_of)]
pub fn size_of<T>() -> usize {
    const { std::mem::size_of::<T>() }
}

#[twins(std::iter::zip)]
pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    a.into_iter().zip(b)
}

#[twins(std::iter::once)]
pub fn once<T>(value: T) -> Once<T> {
    HeldAs::from_parts((Some(value),))
}

#[twins(std::iter::repeat)]
pub fn repeat<T: Clone>(value: T) -> Repeat<T> {
    HeldAs::from_parts((value,))
}

#[twins(std::iter::repeat_n)]
pub fn repeat_n<T: Clone>(value: T, count: usize) -> RepeatN<T> {
    HeldAs::from_parts((value, 0..count))
}

#[twins(std::iter::successors)]
pub fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, next: F) -> Successors<T, F> {
    HeldAs::from_parts((first, next))
}

#[twins(std::cmp::min_by)]
pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_le() { a } else { b }
}

#[twins(std::cmp::max_by)]
pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_gt() { a } else { b }
}

#[twins(std::cmp::min_by_key)]
pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { b } else { a }
}

#[twins(std::cmp::max_by_key)]
pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { a } else { b }
}

#[twins(std::mem::align_of)]
pub fn align_of<T>() -> usize {
    const { std::mem::align_of::<T>() }
}

#[twins(std::hint::black_box)]
pub fn black_box<T>(value: T) -> T {
    value
}

#[twins(std::hint::select_unpredictable)]
pub fn select_unpredictable<T>(condition: bool, if_true: T, if_false: T) -> T {
    if condition { if_true } else { if_false }
}

#[twins(std::iter::empty)]
pub fn empty<T>() -> Empty<T> {
    HeldAs::from_parts((None,))
}

#[twins(std::iter::repeat_with)]
pub fn repeat_with<T, F: FnMut() -> T>(next: F) -> RepeatWith<F> {
    HeldAs::from_parts((next,))
}

/// `iter::from_fn`.
#[twins(std::iter::from_fn)]
pub fn iter_from_fn<T, F: FnMut() -> Option<T>>(next: F) -> FromFn<F> {
    HeldAs::from_parts((next,))
}

#[twins(std::hint::spin_loop)]
pub fn spin_loop() {}

#[twins(std::hint::assert_unchecked)]
pub unsafe fn assert_unchecked(_: bool) {}

/// It is checked all the same.
#[twins(std::hint::unreachable_unchecked)]
pub unsafe fn unreachable_unchecked() -> ! {
    panic!("`unreachable_unchecked` was reached")
}
