//! More ways to divide, fill and compare slices. Each is written with those of `slice.rs`.

use super::primitives::{HeldAs, Is, element, opaque, retype, subslice};
use super::slice::{chunk_count, runs};
use crate::lower::Val;
use ka_macros::twins;
use std::cmp::Ordering;
use std::slice::{ChunkBy, GetDisjointMutError, RChunks, RChunksMut, Split};

/// As many arrays as fit at the start of a slice. `N` is not 0.
#[twins]
fn arrays<T, const N: usize>(slice: &[T]) -> &[[T; N]] {
    builtin!(|cx, [slice]| cx.chunks(&cx.referent(slice)?, N as u64).map(Val::Ref))
}

#[twins(SlicePartTwins)]
impl<T> [T] {
    fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        retype(self.first_chunk::<N>())
    }

    fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        Some(self.split_last_chunk()?.1)
    }

    fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        retype(self.last_chunk::<N>())
    }

    fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        retype(self.split_at_checked(N))
    }

    fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> {
        retype(self.split_at_checked(N))
    }

    fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        let start = self.len().checked_sub(N)?;
        Some((&*subslice(self, 0, start), retype(subslice(self, start, N))))
    }

    fn split_at_mut_checked(&mut self, mid: usize) -> Option<(&mut [T], &mut [T])> {
        retype(self.split_at_checked(mid))
    }

    fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        let whole = chunk_count(self.len(), N, false) * N;
        (arrays(self), subslice(self, whole, self.len() - whole))
    }

    fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        retype(self.as_chunks::<N>())
    }

    fn as_rchunks<const N: usize>(&self) -> (&[T], &[[T; N]]) {
        let (rest, whole) = self.split_at(self.len() - chunk_count(self.len(), N, false) * N);
        (rest, arrays(whole))
    }

    fn get_disjoint_mut<const N: usize>(&mut self, indices: [usize; N]) -> Result<[&mut T; N], GetDisjointMutError> {
        let is_own = |(position, index): (usize, &usize)| *index < self.len() && !indices[..position].contains(index);
        indices.iter().enumerate().all(is_own).then_some(indices.map(|index| element(self, index))).ok_or(opaque())
    }

    fn as_flattened<U, const N: usize>(&self) -> &[U]
    where
        T: Is<[U; N]>,
    {
        // Only as a slice are the rows sure to lie end to end.
        let first_row = retype::<&[U]>(element(subslice(self, 0, self.len()), 0));
        subslice(first_row, 0, self.len() * N)
    }

    fn as_flattened_mut<U, const N: usize>(&mut self) -> &mut [U]
    where
        T: Is<[U; N]>,
    {
        retype(self.as_flattened::<U, N>())
    }

    fn rchunks(&self, size: usize) -> RChunks<'_, T> {
        runs(self, chunk_count(self.len(), size, true), size)
    }

    fn rchunks_mut(&mut self, size: usize) -> RChunksMut<'_, T> {
        runs(self, chunk_count(self.len(), size, true), size)
    }

    fn split<F: FnMut(&T) -> bool>(&self, is_separator: F) -> Split<'_, T, F> {
        HeldAs::from_parts((self, is_separator, false))
    }

    fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, belong_together: F) -> ChunkBy<'_, T, F> {
        HeldAs::from_parts((self, belong_together))
    }

    fn strip_prefix<P: AsRef<[T]> + ?Sized>(&self, prefix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let prefix = P::as_ref(prefix);
        self.starts_with(prefix).then(|| &self[prefix.len()..])
    }

    fn strip_suffix<P: AsRef<[T]> + ?Sized>(&self, suffix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let suffix = P::as_ref(suffix);
        self.ends_with(suffix).then(|| &self[..self.len() - suffix.len()])
    }

    fn fill_with<F: FnMut() -> T>(&mut self, mut value: F) {
        for item in self {
            *item = value();
        }
    }

    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        for index in 0..self.len() {
            std::mem::swap(element(self, index), element(other, index));
        }
    }

    fn is_sorted_by<'a, F: FnMut(&'a T, &'a T) -> bool>(&'a self, mut are_in_order: F) -> bool
    where
        T: 'a,
    {
        (1..self.len()).all(|index| are_in_order(element(self, index - 1), element(self, index)))
    }

    fn is_sorted_by_key<'a, F: FnMut(&'a T) -> K, K: PartialOrd>(&'a self, key: F) -> bool
    where
        T: 'a,
    {
        self.iter().map(key).is_sorted()
    }

    fn select_nth_unstable_by<F: FnMut(&T, &T) -> Ordering>(
        &mut self,
        index: usize,
        compare: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        assert!(index < self.len(), "partition_at_index index {} greater than length of slice {}", index, self.len());
        self.sort_by(compare);
        (subslice(self, 0, index), element(self, index), subslice(self, index + 1, self.len() - index - 1))
    }

    fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        self.select_nth_unstable_by(index, |a, b| T::cmp(a, b))
    }
}
