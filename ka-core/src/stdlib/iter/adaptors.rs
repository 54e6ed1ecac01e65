//! Iterators that are made from others.

use super::{DeviceDoubleEndedIterator, DeviceIterator};
use crate::stdlib::clone::cloned;
use crate::stdlib::primitives::HeldAs;
use ka_macros::twins;
use std::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse, Inspect, Map, MapWhile,
    Peekable, Rev, Scan, Skip, SkipWhile, StepBy, Take, TakeWhile, Zip,
};

macro_rules! held_as {
    ($(impl[$($generic:tt)*] $ty:ty = $parts:ty;)*) => {$(
        impl<$($generic)*> HeldAs for $ty {
            type Parts = $parts;
        }
    )*};
}
held_as! {
    impl[I, F] Map<I, F> = (I, F);
    impl[I, F] Inspect<I, F> = (I, F);
    impl[I] Copied<I> = (I,);
    impl[I] Cloned<I> = (I,);
    impl[I] Rev<I> = (I,);
    impl[I] Enumerate<I> = (I, usize);
    impl[A, B] Zip<A, B> = (A, B);
    impl[I] Take<I> = (I, usize);
    // The number that is still to be skipped, unless `I` is pure and has been advanced already.
    impl[I] Skip<I> = (I, usize);
    // The step, and the number to pass over before the next item if `I` is not pure.
    impl[I] StepBy<I> = (I, usize, usize);
    impl[I, P] Filter<I, P> = (I, P);
    impl[I, F] FilterMap<I, F> = (I, F);
    impl[I, F] MapWhile<I, F> = (I, F);
    impl[I, S, F] Scan<I, S, F> = (I, S, F);
    // The flag is set once the first part is done with.
    impl[A, B] Chain<A, B> = (A, B, bool);
    impl[I] Fuse<I> = (I, bool);
    impl[I, P] TakeWhile<I, P> = (I, P, bool);
    impl[I, P] SkipWhile<I, P> = (I, P, bool);
    impl[I: Iterator] Peekable<I> = (I, Option<Option<I::Item>>);
    impl[I] Cycle<I> = (I, I);
    impl[I, U: IntoIterator, F] FlatMap<I, U, F> = (Map<I, F>, Option<U::IntoIter>);
    impl[I: Iterator<Item: IntoIterator>] Flatten<I> = (I, Option<<I::Item as IntoIterator>::IntoIter>);
}

/// An adaptor that changes each item of `I`, and nothing else.
macro_rules! item_by_item {
    ($(impl[$($generic:tt)*] $ty:ty, pure: $pure:literal, |$parts:ident, $item:ident| $changed:expr;)*) => {$(
        #[twins]
        impl<$($generic)*> DeviceIterator for $ty {
            const KA_COUNTED: bool = I::KA_COUNTED;
            const KA_PURE: bool = $pure && I::KA_PURE;

            fn ka_remaining(&self) -> usize {
                self.parts().0.ka_remaining()
            }

            fn ka_item(&mut self, position: usize) -> Self::Item {
                let ($parts, $item) = (self.parts(), self.parts().0.ka_item(position));
                $changed
            }

            fn ka_advance(&mut self, front: usize, back: usize) {
                self.parts().0.ka_advance(front, back);
            }

            fn next(&mut self) -> Option<Self::Item> {
                let ($parts, $item) = (self.parts(), self.parts().0.next()?);
                Some($changed)
            }

            fn ka_drive<Body: FnMut(Self::Item)>(mut self, mut body: Body) {
                let $parts = self.parts();
                for $item in $parts.0 {
                    body($changed);
                }
            }
        }

        #[twins]
        impl<$($generic)*> DeviceDoubleEndedIterator for $ty
        where
            I: DeviceDoubleEndedIterator,
        {
            fn next_back(&mut self) -> Option<Self::Item> {
                let ($parts, $item) = (self.parts(), self.parts().0.next_back()?);
                Some($changed)
            }
        }
    )*};
}
item_by_item! {
    impl[I: Iterator, B, F: FnMut(I::Item) -> B] Map<I, F>, pure: false, |parts, item| (parts.1)(item);
    impl['a, T: Copy + 'a, I: Iterator<Item = &'a T>] Copied<I>, pure: true, |parts, item| *item;
    impl['a, T: Clone + 'a, I: Iterator<Item = &'a T>] Cloned<I>, pure: true, |parts, item| cloned(item);
    impl[I: Iterator, F: FnMut(&I::Item)] Inspect<I, F>, pure: false, |parts, item| ((parts.1)(&item), item).1;
}

#[twins]
impl<I: DoubleEndedIterator> DeviceIterator for Rev<I> {
    const KA_COUNTED: bool = I::KA_COUNTED;
    const KA_PURE: bool = I::KA_PURE;

    fn ka_remaining(&self) -> usize {
        let remaining = self.parts().0.ka_remaining();
        assert!(remaining != usize::MAX, "a kernel can't reverse a range of 2^64 - 1 values or more");
        remaining
    }

    fn ka_item(&mut self, position: usize) -> I::Item {
        let inner = &mut self.parts().0;
        I::ka_item(inner, I::ka_remaining(inner) - 1 - position)
    }

    fn ka_advance(&mut self, front: usize, back: usize) {
        self.parts().0.ka_advance(back, front);
    }

    fn next(&mut self) -> Option<I::Item> {
        self.parts().0.next_back()
    }
}

#[twins]
impl<I: DoubleEndedIterator> DeviceDoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.parts().0.next()
    }
}

#[twins]
impl<I: Iterator> DeviceIterator for Enumerate<I> {
    const KA_COUNTED: bool = I::KA_COUNTED;
    const KA_PURE: bool = I::KA_PURE;

    fn ka_remaining(&self) -> usize {
        self.parts().0.ka_remaining()
    }

    fn ka_item(&mut self, position: usize) -> Self::Item {
        (self.parts().1 + position, self.parts().0.ka_item(position))
    }

    fn ka_advance(&mut self, front: usize, back: usize) {
        self.parts().0.ka_advance(front, back);
        self.parts().1 += front;
    }

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.parts().0.next()?;
        self.parts().1 += 1;
        Some((self.parts().1 - 1, item))
    }
}

#[twins]
impl<A: Iterator, B: Iterator> DeviceIterator for Zip<A, B> {
    const KA_COUNTED: bool = A::KA_COUNTED && B::KA_COUNTED;
    const KA_PURE: bool = A::KA_PURE && B::KA_PURE;

    fn ka_remaining(&self) -> usize {
        self.parts().0.ka_remaining().min(self.parts().1.ka_remaining())
    }

    fn ka_item(&mut self, position: usize) -> Self::Item {
        (self.parts().0.ka_item(position), self.parts().1.ka_item(position))
    }

    /// Cutting the back of the shorter is enough, and of the longer is harmless.
    fn ka_advance(&mut self, front: usize, back: usize) {
        let kept = Self::ka_remaining(self) - back;
        let (a, b) = self.parts();
        A::ka_advance(a, front, if back == 0 { 0 } else { A::ka_remaining(a) - kept });
        B::ka_advance(b, front, if back == 0 { 0 } else { B::ka_remaining(b) - kept });
    }

    fn next(&mut self) -> Option<Self::Item> {
        Some((self.parts().0.next()?, self.parts().1.next()?))
    }
}

#[twins]
impl<I: Iterator> DeviceIterator for Take<I> {
    const KA_COUNTED: bool = I::KA_COUNTED;
    const KA_PURE: bool = I::KA_PURE;

    fn ka_remaining(&self) -> usize {
        self.parts().0.ka_remaining().min(self.parts().1)
    }

    fn ka_item(&mut self, position: usize) -> I::Item {
        self.parts().0.ka_item(position)
    }

    fn ka_advance(&mut self, front: usize, back: usize) {
        self.parts().1 = Self::ka_remaining(self) - front - back;
        self.parts().0.ka_advance(front, 0);
    }

    fn next(&mut self) -> Option<I::Item> {
        self.parts().1 = self.parts().1.checked_sub(1)?;
        self.parts().0.next()
    }
}

#[twins]
impl<I: Iterator> DeviceIterator for Skip<I> {
    const KA_COUNTED: bool = I::KA_PURE;
    const KA_PURE: bool = I::KA_PURE;

    fn ka_remaining(&self) -> usize {
        if I::KA_PURE { self.parts().0.ka_remaining() } else { super::unknown_length() }
    }

    fn ka_item(&mut self, position: usize) -> I::Item {
        self.parts().0.ka_item(position)
    }

    fn ka_advance(&mut self, front: usize, back: usize) {
        self.parts().0.ka_advance(front, back);
    }

    fn next(&mut self) -> Option<I::Item> {
        let (inner, skipped) = self.parts();
        if I::KA_PURE { I::next(inner) } else { I::nth(inner, std::mem::take(skipped)) }
    }
}

#[twins]
impl<I: Iterator> DeviceIterator for StepBy<I> {
    const KA_COUNTED: bool = I::KA_PURE;
    const KA_PURE: bool = I::KA_PURE;

    fn ka_remaining(&self) -> usize {
        if I::KA_PURE { self.parts().0.ka_remaining().div_ceil(self.parts().1) } else { super::unknown_length() }
    }

    fn ka_item(&mut self, position: usize) -> I::Item {
        self.parts().0.ka_item(position * self.parts().1)
    }

    fn ka_advance(&mut self, front: usize, back: usize) {
        let (all, step) = (self.parts().0.ka_remaining(), self.parts().1);
        let kept = if back == 0 { all } else { (Self::ka_remaining(self) - back) * step };
        self.parts().0.ka_advance(front.saturating_mul(step).min(kept), all - kept);
    }

    fn next(&mut self) -> Option<I::Item> {
        let &mut (ref mut inner, step, ref mut skipped) = self.parts();
        if !I::KA_PURE {
            return I::nth(inner, std::mem::replace(skipped, step - 1));
        }
        let item = I::next(inner)?;
        I::ka_advance(inner, (step - 1).min(I::ka_remaining(inner)), 0);
        Some(item)
    }
}

impl<I: DeviceDoubleEndedIterator> DeviceDoubleEndedIterator for Enumerate<I> {}
impl<A: DeviceDoubleEndedIterator, B: DeviceDoubleEndedIterator> DeviceDoubleEndedIterator for Zip<A, B> {}
impl<I: DeviceDoubleEndedIterator> DeviceDoubleEndedIterator for Take<I> {}
impl<I: DeviceDoubleEndedIterator> DeviceDoubleEndedIterator for Skip<I> {}
impl<I: DeviceDoubleEndedIterator> DeviceDoubleEndedIterator for StepBy<I> {}

/// An adaptor that keeps some items of `I`: `$kept` is an `Option`.
macro_rules! selecting {
    ($(impl[$($generic:tt)*] $ty:ty, |$f:ident, $item:ident| $kept:expr;)*) => {$(
        #[twins]
        impl<$($generic)*> DeviceIterator for $ty {
            fn next(&mut self) -> Option<Self::Item> {
                let (inner, $f) = self.parts();
                I::find_map(inner, |$item| $kept)
            }

            fn ka_drive<Body: FnMut(Self::Item)>(mut self, mut body: Body) {
                let (inner, $f) = self.parts();
                for $item in *inner {
                    if let Some(kept) = $kept {
                        body(kept);
                    }
                }
            }
        }

        #[twins]
        impl<$($generic)*> DeviceDoubleEndedIterator for $ty
        where
            I: DeviceDoubleEndedIterator,
        {
            fn next_back(&mut self) -> Option<Self::Item> {
                let (inner, $f) = self.parts();
                loop {
                    let $item = I::next_back(inner)?;
                    if let Some(kept) = $kept {
                        return Some(kept);
                    }
                }
            }
        }
    )*};
}
selecting! {
    impl[I: Iterator, P: FnMut(&I::Item) -> bool] Filter<I, P>, |test, item| test(&item).then_some(item);
    impl[I: Iterator, B, F: FnMut(I::Item) -> Option<B>] FilterMap<I, F>, |f, item| f(item);
}

/// An adaptor that has only `next`.
macro_rules! stepwise {
    ($(impl[$($generic:tt)*] $ty:ty, |$parts:pat_param| $next:expr;)*) => {$(
        #[twins]
        impl<$($generic)*> DeviceIterator for $ty {
            fn next(&mut self) -> Option<Self::Item> {
                let $parts = self.parts();
                $next
            }
        }
    )*};
}
stepwise! {
    impl[I: Iterator, B, F: FnMut(I::Item) -> Option<B>] MapWhile<I, F>, |(inner, f)| f(I::next(inner)?);
    impl[I: Iterator, S, B, F: FnMut(&mut S, I::Item) -> Option<B>] Scan<I, S, F>, |(inner, state, f)| f(state, I::next(inner)?);
    impl[I: Iterator] Peekable<I>, |(inner, peeked)| peeked.take().unwrap_or_else(|| I::next(inner));
    impl[I: Iterator + Clone] Cycle<I>, |(original, inner)| I::next(inner).or_else(|| {
        *inner = *original;
        I::next(inner)
    });
    impl[I: Iterator, P: FnMut(&I::Item) -> bool] TakeWhile<I, P>, |(inner, test, is_done)| {
        let item = (!*is_done).then(|| I::next(inner))??;
        *is_done = !test(&item);
        (!*is_done).then_some(item)
    };
    impl[I: Iterator, P: FnMut(&I::Item) -> bool] SkipWhile<I, P>, |(inner, test, is_done)| I::find(inner, |item| {
        *is_done = *is_done || !test(item);
        *is_done
    });
    impl[I: Iterator] Fuse<I>, |(inner, is_done)| {
        let item = (!*is_done).then(|| I::next(inner))?;
        *is_done = item.is_none();
        item
    };
    impl[A: Iterator, B: Iterator<Item = A::Item>] Chain<A, B>, |(first, second, is_done)| {
        let item = if *is_done { None } else { A::next(first) };
        *is_done = item.is_none();
        item.or_else(|| B::next(second))
    };
}

#[twins]
impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DeviceDoubleEndedIterator for Chain<A, B> {
    fn next_back(&mut self) -> Option<A::Item> {
        self.parts().1.next_back().or_else(|| self.parts().0.next_back())
    }
}

/// An adaptor over an iterator of iterables, with the one that it is partway through.
macro_rules! nested {
    ($(impl[$($generic:tt)*] $ty:ty;)*) => {$(
        #[twins]
        impl<$($generic)*> DeviceIterator for $ty {
            fn next(&mut self) -> Option<Self::Item> {
                loop {
                    if let Some(inner) = &mut self.parts().1
                        && let Some(item) = DeviceIterator::next(inner)
                    {
                        return Some(item);
                    }
                    self.parts().1 = Some(self.parts().0.next()?.into_iter());
                }
            }

            fn ka_drive<Body: FnMut(Self::Item)>(mut self, mut body: Body) {
                if let Some(begun) = self.parts().1 {
                    for item in begun {
                        body(item);
                    }
                }
                for inner in self.parts().0 {
                    for item in inner {
                        body(item);
                    }
                }
            }
        }
    )*};
}
nested! {
    impl[I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U] FlatMap<I, U, F>;
    impl[I: Iterator<Item: IntoIterator>] Flatten<I>;
}

#[twins(PeekableTwins)]
impl<I: Iterator> Peekable<I> {
    fn peek(&mut self) -> Option<&I::Item> {
        let (inner, peeked) = self.parts();
        peeked.get_or_insert_with(|| I::next(inner)).as_ref()
    }

    fn peek_mut(&mut self) -> Option<&mut I::Item> {
        crate::stdlib::primitives::retype(self.peek())
    }

    fn next_if_eq<T: ?Sized>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| *item == *expected)
    }

    fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if self.peek().is_some_and(test) { Self::next(self) } else { None }
    }
}
