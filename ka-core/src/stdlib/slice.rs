//! The methods of slices.

use super::backend_facts::checks_unsafe_code;
use super::clone::cloned;
use super::index::DeviceSliceIndex;
use super::primitives::{HeldAs, element, retype, subslice};
use ka_macros::twins;
use std::cmp::Ordering;
use std::ops::Range;
use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, Windows};

/// Stable, and in place. A kernel's slices to sort are short.
#[twins]
fn insertion_sort<T>(slice: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    for sorted in 1..slice.len() {
        let (item, mut hole) = (*element(slice, sorted), sorted);
        while hole > 0 && is_less(&item, element(slice, hole - 1)) {
            *element(slice, hole) = *element(slice, hole - 1);
            hole -= 1;
        }
        *element(slice, hole) = item;
    }
}

/// The parts of any iterator over `count` runs of `size` elements.
#[twins]
pub(super) fn runs<'a, T, I: HeldAs<Parts = (&'a [T], Range<usize>, usize)>>(
    slice: &'a [T],
    count: usize,
    size: usize,
) -> I {
    I::from_parts((slice, 0..count, size))
}

#[twins]
pub(super) fn chunk_count(len: usize, size: usize, with_remainder: bool) -> usize {
    assert!(size != 0, "chunk size must be non-zero");
    if with_remainder { len.div_ceil(size) } else { len / size }
}

#[twins(SliceTwins)]
impl<T> [T] {
    fn len(&self) -> usize {
        builtin!(|cx, [slice]| cx.len(&cx.referent(slice)?).map(Into::into))
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn get<I: DeviceSliceIndex<T>>(&self, index: I) -> Option<&I::Output> {
        index.fits(self.len()).then_some(&*index.pick(self))
    }

    fn get_mut<I: DeviceSliceIndex<T>>(&mut self, index: I) -> Option<&mut I::Output> {
        index.fits(self.len()).then_some(index.pick(self))
    }

    fn get_unchecked<I: DeviceSliceIndex<T>>(&self, index: I) -> &I::Output {
        if checks_unsafe_code() {
            index.check(self.len());
        }
        index.pick(self)
    }

    fn get_unchecked_mut<I: DeviceSliceIndex<T>>(&mut self, index: I) -> &mut I::Output {
        retype(self.get_unchecked(index))
    }

    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }

    fn last(&self) -> Option<&T> {
        self.get(self.len() - 1)
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len() - 1)
    }

    fn split_at(&self, mid: usize) -> (&[T], &[T]) {
        assert!(mid <= self.len(), "mid > len");
        (subslice(self, 0, mid), subslice(self, mid, self.len() - mid))
    }

    fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        retype(self.split_at(mid))
    }

    fn split_at_checked(&self, mid: usize) -> Option<(&[T], &[T])> {
        (mid <= self.len()).then_some((&*subslice(self, 0, mid), &*subslice(self, mid, self.len() - mid)))
    }

    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        (N <= self.len()).then_some(retype(subslice(self, 0, N)))
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        if let [first, rest @ ..] = self { Some((first, rest)) } else { None }
    }

    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        retype(self.split_first())
    }

    fn split_last(&self) -> Option<(&T, &[T])> {
        if let [rest @ .., last] = self { Some((last, rest)) } else { None }
    }

    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        retype(self.split_last())
    }

    fn iter(&self) -> Iter<'_, T> {
        runs(self, self.len(), 1)
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        runs(self, self.len(), 1)
    }

    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        runs(self, chunk_count(self.len(), size, true), size)
    }

    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        runs(self, chunk_count(self.len(), size, true), size)
    }

    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        runs(self, chunk_count(self.len(), size, false), size)
    }

    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        runs(self, chunk_count(self.len(), size, false), size)
    }

    fn windows(&self, size: usize) -> Windows<'_, T> {
        assert!(size != 0, "window size must be non-zero");
        runs(self, self.len().saturating_sub(size - 1), size)
    }

    fn swap(&mut self, a: usize, b: usize) {
        (self[a], self[b]) = (self[b], self[a]);
    }

    fn reverse(&mut self) {
        for front in 0..self.len() / 2 {
            std::mem::swap(element(self, front), element(self, self.len() - 1 - front));
        }
    }

    fn rotate_left(&mut self, mid: usize) {
        assert!(mid <= self.len(), "assertion failed: mid <= self.len()");
        subslice(self, 0, mid).reverse();
        subslice(self, mid, self.len() - mid).reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len(), "assertion failed: k <= self.len()");
        self.rotate_left(self.len() - count);
    }

    fn fill(&mut self, value: T) {
        for index in 0..self.len() {
            *element(self, index) = cloned(&value);
        }
    }

    fn copy_from_slice(&mut self, from: &[T]) {
        let (given, wanted) = (from.len(), self.len());
        assert!(
            given == wanted,
            "copy_from_slice: source slice length ({given}) does not match destination slice length ({wanted})"
        );
        for index in 0..wanted {
            *element(self, index) = *element(from, index);
        }
    }

    fn copy_within(&mut self, from: impl DeviceSliceIndex<T, Output = [T]>, to: usize) {
        let source = &self[from];
        let (count, is_forward) = (source.len(), to <= from.first_position());
        assert!(to <= self.len() - count, "dest is out of bounds");
        for step in 0..count {
            let offset = if is_forward { step } else { count - 1 - step };
            *element(self, to + offset) = *element(source, offset);
        }
    }

    fn clone_from_slice(&mut self, from: &[T]) {
        assert!(self.len() == from.len(), "destination and source slices have different lengths");
        for index in 0..self.len() {
            *element(self, index) = cloned(element(from, index));
        }
    }

    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| *item == *wanted)
    }

    fn starts_with(&self, start: &[T]) -> bool
    where
        T: PartialEq,
    {
        start.len() <= self.len() && *subslice(self, 0, start.len()) == *start
    }

    fn ends_with(&self, end: &[T]) -> bool
    where
        T: PartialEq,
    {
        end.len() <= self.len() && *subslice(self, self.len() - end.len(), end.len()) == *end
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        (1..self.len()).all(|index| *element(self, index - 1) <= *element(self, index))
    }

    /// It probes as std does, so that among equal elements it finds the same one.
    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(&'a self, mut compare: F) -> Result<usize, usize>
    where
        T: 'a,
    {
        if self.is_empty() {
            return Err(0);
        }
        let (mut low, mut size) = (0, self.len());
        while size > 1 {
            let half = size / 2;
            low = if compare(element(self, low + half)).is_gt() { low } else { low + half };
            size -= half;
        }
        let order = compare(element(self, low));
        if order.is_eq() { Ok(low) } else { Err(low + order.is_lt() as usize) }
    }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| T::cmp(item, wanted))
    }

    fn binary_search_by_key<'a, K: Ord, F: FnMut(&'a T) -> K>(&'a self, wanted: &K, mut key: F) -> Result<usize, usize>
    where
        T: 'a,
    {
        self.binary_search_by(|item| K::cmp(&key(item), wanted))
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        let order = |item| if is_before(item) { Ordering::Less } else { Ordering::Greater };
        self.binary_search_by(order).unwrap_or_else(|index| index)
    }

    fn sort(&mut self)
    where
        T: Ord,
    {
        insertion_sort(self, |a, b| *a < *b);
    }

    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        insertion_sort(self, |a, b| compare(a, b).is_lt());
    }

    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        insertion_sort(self, |a, b| key(a) < key(b));
    }

    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort();
    }

    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, compare: F) {
        self.sort_by(compare);
    }

    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) {
        self.sort_by_key(key);
    }
}
