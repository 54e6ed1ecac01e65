//! `[]` on slices and arrays.

use super::mirror;
use super::primitives::{element, subslice};
use super::range::inclusive_parts;
use ka_macros::twins;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use std::slice::SliceIndex;

/// What a slice can be indexed with.
#[twins]
#[diagnostic::on_unimplemented(message = "a kernel can't index a slice with `{Self}`")]
pub trait DeviceSliceIndex<T>: SliceIndex<[T]> + Sized {
    fn fits(&self, len: usize) -> bool;

    /// Panics as std does, unless it fits.
    fn check(&self, len: usize);

    fn first_position(&self) -> usize;

    fn pick<'a>(self, slice: &[T]) -> &'a mut Self::Output;
}

#[twins]
impl<T> DeviceSliceIndex<T> for usize {
    fn fits(&self, len: usize) -> bool {
        *self < len
    }

    fn check(&self, len: usize) {
        assert!(*self < len, "index out of bounds: the len is {len} but the index is {}", *self);
    }

    fn first_position(&self) -> usize {
        *self
    }

    fn pick<'a>(self, slice: &[T]) -> &'a mut T {
        element(slice, self)
    }
}

macro_rules! ranges {
    ($($ty:ty: |$range:ident, $len:ident| $start:expr, $end:expr, $past:literal;)*) => {$(
        #[twins]
        impl<T> DeviceSliceIndex<T> for $ty {
            fn fits(&self, $len: usize) -> bool {
                let $range = self;
                (if $past == 0 { $end <= $len } else { $end < $len }) && $start <= $end + $past
            }

            fn check(&self, $len: usize) {
                let $range = self;
                let (start, end) = ($start, $end);
                assert!(start <= $len, "range start index {} out of range for slice of length {}", start, $len);
                let ends_inside = if $past == 0 { end <= $len } else { end < $len };
                assert!(ends_inside, "range end index {} out of range for slice of length {}", end, $len);
                assert!(start <= end + $past, "slice index starts at {} but ends at {}", start, end + $past);
            }

            fn first_position(&self) -> usize {
                let $range = self;
                $start
            }

            fn pick<'a>(self, slice: &[T]) -> &'a mut [T] {
                let ($range, $len) = (&self, slice.len());
                subslice(slice, $start, $end + $past - $start)
            }
        }
    )*};
}
ranges! {
    Range<usize>: |range, len| range.start, range.end, 0;
    RangeFrom<usize>: |range, len| range.start, len, 0;
    RangeTo<usize>: |range, len| 0, range.end, 0;
    RangeFull: |range, len| 0, len, 0;
    RangeInclusive<usize>: |range, len| *inclusive_parts(range).0, *inclusive_parts(range).1, 1;
    RangeToInclusive<usize>: |range, len| 0, range.end, 1;
}

macro_rules! indexing {
    ($(impl[$($generic:tt)*] $ty:ty;)*) => {$(
        #[twins]
        impl<T, I: DeviceSliceIndex<T>, $($generic)*> mirror::Index<I> for $ty {
            fn index(&self, index: I) -> &I::Output {
                index.check(self.len());
                index.pick(self)
            }
        }

        #[twins]
        impl<T, I: DeviceSliceIndex<T>, $($generic)*> mirror::IndexMut<I> for $ty {
            fn index_mut(&mut self, index: I) -> &mut I::Output {
                index.check(self.len());
                index.pick(self)
            }
        }
    )*};
}
indexing! {
    impl[] [T];
    impl[const N: usize] [T; N];
}
