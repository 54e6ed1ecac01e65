//! Iterators over slices, arrays and single values.

use super::stepwise::stepwise;
use super::{DeviceDoubleEndedIterator, DeviceIntoIterator, DeviceIterator};
use crate::stdlib::clone::cloned;
use crate::stdlib::primitives::{HeldAs, element, held_as, subslice};
use ka_macros::twins;
use std::iter::{Empty, FromFn, Once, Repeat, RepeatN, RepeatWith, Successors};
use std::ops::Range;
use std::slice::{
    ChunkBy, Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks, RChunksMut, Split, Windows,
};

/// A counted iterator whose second part is the range of positions that remain.
macro_rules! by_position {
    ($(impl[$($generic:tt)*] $ty:ty as $parts:ty, |$held:pat_param, $position:ident| $item:expr;)*) => {$(
        impl<$($generic)*> HeldAs for $ty {
            type Parts = $parts;
        }

        #[twins]
        impl<$($generic)*> DeviceIterator for $ty {
            const KA_COUNTED: bool = true;
            const KA_PURE: bool = true;

            fn ka_remaining(&self) -> usize {
                self.parts().1.end - self.parts().1.start
            }

            fn ka_item(&mut self, offset: usize) -> Self::Item {
                let ($held, $position) = (self.parts(), self.parts().1.start + offset);
                $item
            }

            fn ka_advance(&mut self, front: usize, back: usize) {
                self.parts().1.ka_advance(front, back);
            }

            // With the range's own test, the optimiser can count a loop that calls this.
            fn next(&mut self) -> Option<Self::Item> {
                let ($held, $position) = (self.parts(), self.parts().1.next()?);
                let item: Self::Item = $item;
                Some(item)
            }
        }

        impl<$($generic)*> DeviceDoubleEndedIterator for $ty {}
    )*};
}

/// A slice, the positions that remain, and the size of a chunk or window.
type Runs<'a, T> = (&'a [T], Range<usize>, usize);

by_position! {
    impl['a, T] Iter<'a, T> as Runs<'a, T>, |&mut (slice, ..), k| element(slice, k);
    impl['a, T] IterMut<'a, T> as Runs<'a, T>, |&mut (slice, ..), k| element(slice, k);
    impl['a, T] Chunks<'a, T> as Runs<'a, T>, |&mut (slice, _, size), k| subslice(slice, k * size, size.min(slice.len() - k * size));
    impl['a, T] ChunksMut<'a, T> as Runs<'a, T>, |&mut (slice, _, size), k| subslice(slice, k * size, size.min(slice.len() - k * size));
    impl['a, T] ChunksExact<'a, T> as Runs<'a, T>, |&mut (slice, _, size), k| subslice(slice, k * size, size);
    impl['a, T] ChunksExactMut<'a, T> as Runs<'a, T>, |&mut (slice, _, size), k| subslice(slice, k * size, size);
    impl['a, T] RChunks<'a, T> as Runs<'a, T>, |&mut (slice, _, size), k| last_of(subslice(slice, 0, slice.len() - k * size), size);
    impl['a, T] RChunksMut<'a, T> as Runs<'a, T>, |&mut (slice, _, size), k| last_of(subslice(slice, 0, slice.len() - k * size), size);
    impl['a] std::str::Bytes<'a> as Runs<'a, u8>, |&mut (slice, ..), k| *element(slice, k);
    impl['a, T] Windows<'a, T> as Runs<'a, T>, |&mut (slice, _, size), k| subslice(slice, k, size);
    impl[T: Clone] RepeatN<T> as (T, Range<usize>), |(item, _), k| cloned(item);
    impl[T, const N: usize] std::array::IntoIter<T, N> as ([T; N], Range<usize>), |(items, _), k| *element(items, k);
}

/// The last `count` elements, or all if there are fewer.
#[twins]
fn last_of<'a, T>(slice: &[T], count: usize) -> &'a mut [T] {
    subslice(slice, slice.len().saturating_sub(count), count.min(slice.len()))
}

#[twins(IterTwins)]
impl<'a, T: 'a> Iter<'a, T> {
    fn as_slice(&self) -> &'a [T] {
        subslice(self.parts().0, self.parts().1.start, self.ka_remaining())
    }
}

#[twins(ChunksExactMutTwins)]
impl<'a, T: 'a> ChunksExactMut<'a, T> {
    fn into_remainder(self) -> &'a mut [T] {
        let &mut (slice, _, size) = self.parts();
        last_of(slice, slice.len() % size)
    }
}

#[twins(ChunksExactTwins)]
impl<'a, T: 'a> ChunksExact<'a, T> {
    fn remainder(&self) -> &'a [T] {
        let &mut (slice, _, size) = self.parts();
        last_of(slice, slice.len() % size)
    }
}

macro_rules! into_iterators {
    ($(impl[$($generic:tt)*] $ty:ty, |$value:ident| $iterator:expr;)*) => {$(
        #[twins]
        impl<$($generic)*> DeviceIntoIterator for $ty {
            fn into_iter(self) -> Self::IntoIter {
                let $value = self;
                $iterator
            }
        }
    )*};
}
into_iterators! {
    impl['a, T] &'a [T], |slice| slice.iter();
    impl['a, T] &'a mut [T], |slice| slice.iter_mut();
    impl['a, T, const N: usize] &'a [T; N], |array| array.iter();
    impl['a, T, const N: usize] &'a mut [T; N], |array| array.iter_mut();
    impl[T, const N: usize] [T; N], |array| HeldAs::from_parts((array, 0..N));
    impl[T] Option<T>, |option| HeldAs::from_parts((option,));
    impl[T, E] Result<T, E>, |result| HeldAs::from_parts((result.ok(),));
    impl['a, T] &'a Option<T>, |option| HeldAs::from_parts((option.as_ref(),));
}

macro_rules! at_most_one {
    ($(impl[$($generic:tt)*] $ty:ty: $item:ty;)*) => {$(
        impl<$($generic)*> HeldAs for $ty {
            type Parts = (Option<$item>,);
        }

        #[twins]
        impl<$($generic)*> DeviceIterator for $ty {
            fn next(&mut self) -> Option<$item> {
                self.parts().0.take()
            }

            fn ka_drive<F: FnMut($item)>(self, mut body: F) {
                if let Some(item) = self.parts().0 {
                    body(item);
                }
            }
        }

        #[twins]
        impl<$($generic)*> DeviceDoubleEndedIterator for $ty {
            fn next_back(&mut self) -> Option<$item> {
                self.parts().0.take()
            }
        }
    )*};
}
at_most_one! {
    impl[T] Empty<T>: T;
    impl[T] Once<T>: T;
    impl[T] std::result::IntoIter<T>: T;
    impl[T] std::option::IntoIter<T>: T;
    impl['a, T] std::option::Iter<'a, T>: &'a T;
}

impl<T> HeldAs for Repeat<T> {
    type Parts = (T,);
}

#[twins]
impl<T: Clone> DeviceIterator for Repeat<T> {
    const KA_COUNTED: bool = true;
    const KA_PURE: bool = true;

    fn ka_remaining(&self) -> usize {
        usize::MAX
    }

    fn ka_item(&mut self, _: usize) -> T {
        cloned(&self.parts().0)
    }
}

held_as! {
    impl[F] FromFn<F> = (F,);
    impl[F] RepeatWith<F> = (F,);
    impl[T, F] Successors<T, F> = (Option<T>, F);
    impl['a, T, F: FnMut(&T) -> bool] Split<'a, T, F> = (&'a [T], F, bool);
    impl['a, T, F] ChunkBy<'a, T, F> = (&'a [T], F);
}
stepwise! {
    impl[T, F: FnMut() -> Option<T>] FromFn<F>, |(next,)| next();
    impl[T, F: FnMut() -> T] RepeatWith<F>, |(next,)| Some(next());
    impl[T, F: FnMut(&T) -> Option<T>] Successors<T, F>, |(pending, successor)| {
        let item = (*pending)?;
        *pending = successor(&item);
        Some(item)
    };
    impl['a, T, F: FnMut(&T) -> bool] Split<'a, T, F>, |(rest, is_separator, is_done)| {
        let all = (!*is_done).then_some(*rest)?;
        let end = all.iter().position(|item| is_separator(item)).unwrap_or(all.len());
        (*rest, *is_done) = (&*subslice(all, end + 1, all.len() - end - 1), end == all.len());
        Some(&*subslice(all, 0, end))
    };
    impl['a, T, F: FnMut(&T, &T) -> bool] ChunkBy<'a, T, F>, |(rest, belong_together)| {
        let all = (!rest.is_empty()).then_some(*rest)?;
        let end = (1..all.len()).find(|&k| !belong_together(element(all, k - 1), element(all, k))).unwrap_or(all.len());
        *rest = subslice(all, end, all.len() - end);
        Some(&*subslice(all, 0, end))
    };
}

#[twins]
impl<I: Iterator> DeviceIterator for &mut I {
    fn ka_remaining(&self) -> usize {
        I::ka_remaining(*self)
    }

    fn next(&mut self) -> Option<I::Item> {
        I::next(*self)
    }
}

#[twins]
impl<I: DoubleEndedIterator> DeviceDoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        I::next_back(*self)
    }
}
