//! Adaptors whose length is known only by running them.

use super::stepwise::stepwise;
use super::{DeviceDoubleEndedIterator, DeviceIterator};
use crate::stdlib::primitives::{HeldAs, held_as};
use ka_macros::twins;
use std::iter::{
    Chain, Cycle, Filter, FilterMap, FlatMap, Flatten, Fuse, Map, MapWhile, Peekable, Scan, SkipWhile, TakeWhile,
};

held_as! {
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
    impl[I, U: IntoIterator, F] FlatMap<I, U, F> = Nested<Map<I, F>, U::IntoIter>;
    impl[I: Iterator<Item: IntoIterator>] Flatten<I> = Nested<I, <I::Item as IntoIterator>::IntoIter>;
}

/// An iterator of iterables, and those that it is partway through at its front and at its back.
type Nested<Outer, Inner> = (Outer, Option<Inner>, Option<Inner>);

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
        // Set only on the way out of a loop, it is known to be false in each trip.
        if !test(&item) {
            *is_done = true;
            return None;
        }
        Some(item)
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

/// An adaptor that is held as [`Nested`].
macro_rules! nested {
    ($(impl[$($generic:tt)*] $ty:ty, $inner:ty;)*) => {$(
        #[twins]
        impl<$($generic)*> DeviceIterator for $ty {
            fn next(&mut self) -> Option<Self::Item> {
                loop {
                    if let Some(inner) = &mut self.parts().1
                        && let Some(item) = DeviceIterator::next(inner)
                    {
                        return Some(item);
                    }
                    let Some(items) = self.parts().0.next() else {
                        return DeviceIterator::next(self.parts().2.as_mut()?);
                    };
                    self.parts().1 = Some(items.into_iter());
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
                if let Some(begun) = self.parts().2 {
                    for item in begun {
                        body(item);
                    }
                }
            }
        }

        #[twins]
        impl<$($generic)*> DeviceDoubleEndedIterator for $ty
        where
            I: DeviceDoubleEndedIterator,
            $inner: DeviceDoubleEndedIterator,
        {
            fn next_back(&mut self) -> Option<Self::Item> {
                loop {
                    if let Some(inner) = &mut self.parts().2
                        && let Some(item) = DeviceDoubleEndedIterator::next_back(inner)
                    {
                        return Some(item);
                    }
                    let Some(items) = self.parts().0.next_back() else {
                        return DeviceDoubleEndedIterator::next_back(self.parts().1.as_mut()?);
                    };
                    self.parts().2 = Some(items.into_iter());
                }
            }
        }
    )*};
}
nested! {
    impl[I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U] FlatMap<I, U, F>, U::IntoIter;
    impl[I: Iterator<Item: IntoIterator>] Flatten<I>, <I::Item as IntoIterator>::IntoIter;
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
