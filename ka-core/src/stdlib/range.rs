//! Ranges: their methods, and as iterators.

use super::iter::{DeviceDoubleEndedIterator, DeviceIterator};
use super::number::Int;
use super::primitives::cast;
use crate::lower::Val;
use ka_macros::twins;
// Under this name the macros add no mirrors to a bound.
use std::iter as real;
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo};

/// Its fields are private, but a kernel builds it as it does a struct.
#[twins]
pub(super) fn inclusive_parts<'a, T>(range: &RangeInclusive<T>) -> (&'a mut T, &'a mut T, &'a mut bool) {
    builtin!(|cx, [range]| {
        let range = cx.referent(range)?;
        (0..3).map(|position| cx.field(&range, position).map(Val::Ref)).collect::<Result<Vec<_>, _>>().map(Val::tuple)
    })
}

#[twins(RangeTwins)]
impl<T: PartialOrd> Range<T> {
    fn contains(&self, value: &T) -> bool {
        self.start <= *value && *value < self.end
    }

    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[twins(RangeToTwins)]
impl<T: PartialOrd> RangeTo<T> {
    fn contains(&self, value: &T) -> bool {
        *value < self.end
    }
}

#[twins(RangeFromTwins)]
impl<T: PartialOrd> RangeFrom<T> {
    fn contains(&self, value: &T) -> bool {
        self.start <= *value
    }
}

#[twins(RangeInclusiveTwins)]
impl<T: PartialOrd> RangeInclusive<T> {
    fn new(start: T, end: T) -> Self {
        start..=end
    }

    fn into_inner(self) -> (T, T) {
        (*self.start(), *self.end())
    }

    fn start(&self) -> &T {
        inclusive_parts(self).0
    }

    fn end(&self) -> &T {
        inclusive_parts(self).1
    }

    fn contains(&self, value: &T) -> bool {
        !*inclusive_parts(self).2 && *self.start() <= *value && *value <= *self.end()
    }

    fn is_empty(&self) -> bool {
        *inclusive_parts(self).2 || !(*self.start() <= *self.end())
    }
}

/// The IR's counted loop.
#[twins]
fn count<T, F: FnMut(T)>(start: T, end: T, body: F) {
    builtin!(|cx, [start, end, body]| {
        let (start, end, body) = (cx.scalar(start)?, cx.scalar(end)?, cx.variable("", &body)?);
        cx.count(start, end, |cx, index| cx.call_value(body.clone(), vec![index.into()]).map(drop))?;
        Ok(Val::unit())
    })
}

#[twins]
impl<T: Int> DeviceIterator for Range<T>
where
    Self: real::Iterator<Item = T>,
{
    const KA_COUNTED: bool = T::BITS <= 64;
    const KA_PURE: bool = Self::KA_COUNTED;

    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.start += T::ONE;
        Some(self.start - T::ONE)
    }

    fn ka_remaining(&self) -> usize {
        cast(cast::<T::Unsigned>(self.end.max(self.start) - self.start))
    }

    fn ka_item(&mut self, position: usize) -> T {
        self.start + cast::<T>(position)
    }

    fn ka_advance(&mut self, front: usize, back: usize) {
        (self.start, self.end) = (self.start + cast::<T>(front), self.end - cast::<T>(back));
    }

    fn ka_drive<F: FnMut(T)>(self, mut body: F) {
        if Self::KA_COUNTED {
            return count(self.start, self.end, body);
        }
        let mut rest = self;
        while let Some(item) = rest.next() {
            body(item);
        }
    }
}

#[twins]
impl<T: Int> DeviceDoubleEndedIterator for Range<T>
where
    Self: real::Iterator<Item = T>,
{
    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end -= T::ONE;
        Some(self.end)
    }
}

#[twins]
impl<T: Int> DeviceIterator for RangeInclusive<T>
where
    Self: real::Iterator<Item = T>,
{
    const KA_COUNTED: bool = T::BITS <= 64;
    const KA_PURE: bool = Self::KA_COUNTED;

    fn next(&mut self) -> Option<T> {
        let first = (!self.is_empty()).then_some(*self.start())?;
        self.ka_advance(1, 0);
        Some(first)
    }

    /// All 2^64 values count as one fewer, which only a walk from the back could notice.
    fn ka_remaining(&self) -> usize {
        let gap = cast::<usize>(cast::<T::Unsigned>(*self.end() - *self.start()));
        if self.is_empty() { 0 } else { gap.min(usize::MAX - 1) + 1 }
    }

    fn ka_item(&mut self, position: usize) -> T {
        *self.start() + cast::<T>(position)
    }

    fn ka_advance(&mut self, front: usize, back: usize) {
        let (start, end, is_exhausted) = inclusive_parts(self);
        let gap = cast::<T::Unsigned>(*end - *start);
        if front + back > 0 && cast::<T::Unsigned>(front + back - 1) >= gap {
            *is_exhausted = true;
        } else {
            (*start, *end) = (*start + cast::<T>(front), *end - cast::<T>(back));
        }
    }
}

#[twins]
impl<T: Int> DeviceDoubleEndedIterator for RangeInclusive<T>
where
    Self: real::Iterator<Item = T>,
{
    fn next_back(&mut self) -> Option<T> {
        let last = (!self.is_empty()).then_some(*self.end())?;
        self.ka_advance(0, 1);
        Some(last)
    }
}

#[twins]
impl<T: Int> DeviceIterator for RangeFrom<T>
where
    Self: real::Iterator<Item = T>,
{
    const KA_COUNTED: bool = true;
    const KA_PURE: bool = true;

    fn ka_remaining(&self) -> usize {
        usize::MAX
    }

    fn ka_item(&mut self, position: usize) -> T {
        self.start + cast::<T>(position)
    }

    fn ka_advance(&mut self, front: usize, _: usize) {
        self.start += cast::<T>(front);
    }
}
