//! `RangeBounds`.

use ka_macros::twins;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel has no `RangeBounds<{T}>` for `{Self}`",
    note = "add `#[ka::device]` to that `impl`"
)]
pub trait DeviceRangeBounds<T: ?Sized> {
    fn start_bound(&self) -> Bound<&T>;

    fn end_bound(&self) -> Bound<&T>;

    fn contains<U: PartialOrd<T> + ?Sized>(&self, item: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        let is_after_start = match self.start_bound() {
            Included(start) => *start <= *item,
            Excluded(start) => *start < *item,
            Unbounded => true,
        };
        is_after_start
            && match self.end_bound() {
                Included(end) => *item <= *end,
                Excluded(end) => *item < *end,
                Unbounded => true,
            }
    }
}

macro_rules! ranges {
    ($($ty:ty: |$range:pat_param| $start:expr, $end:expr;)*) => {$(
        #[twins]
        impl<T> DeviceRangeBounds<T> for $ty {
            fn start_bound(&self) -> Bound<&T> {
                let $range = self;
                $start
            }

            fn end_bound(&self) -> Bound<&T> {
                let $range = self;
                $end
            }
        }
    )*};
}
ranges! {
    RangeFull: |_| Unbounded, Unbounded;
    Range<T>: |range| Included(&range.start), Excluded(&range.end);
    RangeFrom<T>: |range| Included(&range.start), Unbounded;
    RangeTo<T>: |range| Unbounded, Excluded(&range.end);
    RangeToInclusive<T>: |range| Unbounded, Included(&range.end);
    RangeInclusive<T>: |range| Included(&*super::range::inclusive_parts(range).0), {
        let (_, end, is_exhausted) = super::range::inclusive_parts(range);
        if *is_exhausted { Excluded(&*end) } else { Included(&*end) }
    };
    (Bound<T>, Bound<T>): |(start, end)| start.as_ref(), end.as_ref();
}

#[twins(BoundTwins)]
impl<T> Bound<T> {
    fn as_ref(&self) -> Bound<&T> {
        match self {
            Included(value) => Included(value),
            Excluded(value) => Excluded(value),
            Unbounded => Unbounded,
        }
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Bound<U> {
        match self {
            Included(value) => Included(f(value)),
            Excluded(value) => Excluded(f(value)),
            Unbounded => Unbounded,
        }
    }
}
