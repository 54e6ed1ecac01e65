//! Walking the elements of a view, on the host.

use super::frame::Frame;
use super::{Data, NOT_ON_THE_HOST, View, ViewMut};
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;

/// The elements of a view in row-major order, from [`View::iter`].
pub struct ViewIter<'a, T, const N: usize>(Walk<T, N>, PhantomData<&'a [T]>);

/// The same, to write, from [`ViewMut::iter_mut`].
pub struct ViewIterMut<'a, T, const N: usize>(Walk<T, N>, PhantomData<&'a mut [T]>);

struct Walk<T, const N: usize> {
    elements: NonNull<T>,
    frame: Frame<N>,
    /// The row-major positions that remain.
    rest: Range<usize>,
}

// SAFETY: it is only an address, and the `PhantomData` beside it says who may send or share that.
unsafe impl<T, const N: usize> Send for Walk<T, N> {}
// SAFETY: as for `Send`.
unsafe impl<T, const N: usize> Sync for Walk<T, N> {}

impl<T, const N: usize> Clone for ViewIter<'_, T, N> {
    fn clone(&self) -> Self {
        Self(Walk { rest: self.0.rest.clone(), ..self.0 }, PhantomData)
    }
}

macro_rules! iterators {
    ($($view:ident, $iter:ident: $($mutable:ident)?, $reference:ident;)*) => {$(
        impl<'a, T, const N: usize> IntoIterator for $view<'a, T, N> {
            type Item = &'a $($mutable)? T;
            type IntoIter = $iter<'a, T, N>;

            #[track_caller]
            fn into_iter(self) -> Self::IntoIter {
                let (frame, rest) = (self.frame, 0..self.len());
                let Data::Host(elements) = self.data else { panic!("{NOT_ON_THE_HOST}") };
                $iter(Walk { elements: NonNull::from(elements).cast(), frame, rest }, PhantomData)
            }
        }

        impl<'a, T, const N: usize> $iter<'a, T, N> {
            fn taken(&mut self, take: impl FnOnce(&mut Range<usize>) -> Option<usize>) -> Option<&'a $($mutable)? T> {
                let Walk { elements, frame, rest } = &mut self.0;
                // SAFETY: a frame gives each index an element of its own inside the data, and each is taken once.
                take(rest).map(|position| unsafe { elements.add(frame.nth(position)).$reference() })
            }
        }

        impl<'a, T, const N: usize> Iterator for $iter<'a, T, N> {
            type Item = &'a $($mutable)? T;

            fn next(&mut self) -> Option<Self::Item> {
                self.taken(Range::next)
            }

            fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
                self.taken(|rest| rest.nth(skipped))
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.rest.size_hint()
            }
        }

        impl<T, const N: usize> DoubleEndedIterator for $iter<'_, T, N> {
            fn next_back(&mut self) -> Option<Self::Item> {
                self.taken(Range::next_back)
            }
        }

        impl<T, const N: usize> ExactSizeIterator for $iter<'_, T, N> {}
        impl<T, const N: usize> FusedIterator for $iter<'_, T, N> {}

        impl<T, const N: usize> fmt::Debug for $iter<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($iter)).field("len", &self.len()).finish_non_exhaustive()
            }
        }
    )*};
}
iterators! {
    View, ViewIter: , as_ref;
    ViewMut, ViewIterMut: mut, as_mut;
}

macro_rules! references {
    ($($view:ty => $iter:ident<$life:lifetime> by $method:ident;)*) => {$(
        impl<'a, 'b, T, const N: usize> IntoIterator for $view {
            type Item = <Self::IntoIter as Iterator>::Item;
            type IntoIter = $iter<$life, T, N>;

            #[track_caller]
            fn into_iter(self) -> Self::IntoIter {
                self.$method()
            }
        }
    )*};
}
references! {
    &'b View<'a, T, N> => ViewIter<'a> by iter;
    &'b ViewMut<'a, T, N> => ViewIter<'b> by iter;
    &'b mut ViewMut<'a, T, N> => ViewIterMut<'b> by iter_mut;
}
