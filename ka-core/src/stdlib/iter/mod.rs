//! Iterators.
//!
//! A loop over `next()` would hide its trip count from the backends. So an iterator that knows its
//! length is *counted*: it can give the item at any position, and a `for` over it is the IR's counted
//! loop. Any other may still run a loop's body in a way of its own, as `filter` does with an `if`.

mod counted;
mod sources;
mod stepwise;
mod totals;
mod uncounted;

pub use sources::{ChunksExactMutTwins, ChunksExactTwins, IterTwins};
pub use totals::{DeviceProduct, DeviceSum};
pub use uncounted::PeekableTwins;

use super::Try;
use super::cmp::DeviceOrd;
use super::primitives::{HeldAs, refuse};
use ka_macros::twins;
use std::cmp::Ordering;
// Under this name the macros add no mirror to a bound.
use std::iter as real;
use std::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse, Inspect, Map, MapWhile,
    Peekable, Rev, Scan, Skip, SkipWhile, StepBy, Take, TakeWhile, Zip,
};

#[twins]
fn unknown_length<T>() -> T {
    refuse("a kernel can't tell this iterator's length, so it can't measure or reverse it")
}

/// What a `for` loop calls.
#[twins]
pub fn for_loop<I: IntoIterator>(iterable: I, body: fn(I::Item)) {
    iterable.into_iter().ka_drive(body);
}

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel can't loop over `{Self}`",
    note = "add `#[ka::device]` to the `impl Iterator` or `impl IntoIterator`"
)]
pub trait DeviceIntoIterator: real::IntoIterator<IntoIter: DeviceIterator> + Sized {
    fn into_iter(self) -> <Self as real::IntoIterator>::IntoIter;
}

#[twins]
#[diagnostic::do_not_recommend]
impl<I: DeviceIterator> DeviceIntoIterator for I {
    fn into_iter(self) -> I {
        self
    }
}

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel can't use `{Self}` as an iterator",
    note = "add `#[ka::device]` to the `impl Iterator`"
)]
pub trait DeviceIterator: real::Iterator + Sized {
    /// Whether it has `ka_remaining`, `ka_item` and `ka_advance`.
    const KA_COUNTED: bool = false;
    /// Whether it is counted, and passing over an item is the same as taking and dropping it.
    const KA_PURE: bool = false;

    fn ka_remaining(&self) -> usize {
        unknown_length()
    }

    /// The item at a position among those that remain. It is asked for each at most once.
    fn ka_item(&mut self, position: usize) -> Self::Item {
        unknown_length()
    }

    /// Passes over items at each end, of which there are enough.
    fn ka_advance(&mut self, front: usize, back: usize) {}

    /// Calls `body` with each item. It may jump out of the loop.
    fn ka_drive<F: FnMut(Self::Item)>(mut self, mut body: F) {
        if Self::KA_COUNTED {
            for position in 0..self.ka_remaining() {
                body(self.ka_item(position));
            }
        } else {
            while let Some(item) = self.next() {
                body(item);
            }
        }
    }

    fn next(&mut self) -> Option<Self::Item> {
        if self.ka_remaining() == 0 {
            return None;
        }
        let item = self.ka_item(0);
        self.ka_advance(1, 0);
        Some(item)
    }

    fn len(&self) -> usize
    where
        Self: real::ExactSizeIterator,
    {
        self.ka_remaining()
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }

    // Adaptors.

    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        HeldAs::from_parts((self, f))
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, test: P) -> Filter<Self, P> {
        HeldAs::from_parts((self, test))
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        HeldAs::from_parts((self, f))
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> FlatMap<Self, U, F> {
        HeldAs::from_parts((self.map(f), None, None))
    }

    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        HeldAs::from_parts((self, None, None))
    }

    fn enumerate(self) -> Enumerate<Self> {
        HeldAs::from_parts((self, 0))
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        HeldAs::from_parts((self, other.into_iter()))
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        HeldAs::from_parts((self, other.into_iter(), false))
    }

    fn rev(self) -> Rev<Self>
    where
        Self: real::DoubleEndedIterator,
    {
        HeldAs::from_parts((self,))
    }

    fn copied<'a, T: 'a>(self) -> Copied<Self>
    where
        Self: real::Iterator<Item = &'a T>,
    {
        HeldAs::from_parts((self,))
    }

    fn cloned<'a, T: 'a>(self) -> Cloned<Self>
    where
        Self: real::Iterator<Item = &'a T>,
    {
        HeldAs::from_parts((self,))
    }

    fn take(self, count: usize) -> Take<Self> {
        HeldAs::from_parts((self, count))
    }

    fn skip(mut self, count: usize) -> Skip<Self> {
        if Self::KA_PURE {
            self.ka_advance(count.min(self.ka_remaining()), 0);
        }
        HeldAs::from_parts((self, count))
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "assertion failed: step != 0");
        HeldAs::from_parts((self, step, 0))
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> TakeWhile<Self, P> {
        HeldAs::from_parts((self, test, false))
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> SkipWhile<Self, P> {
        HeldAs::from_parts((self, test, false))
    }

    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> MapWhile<Self, F> {
        HeldAs::from_parts((self, f))
    }

    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(self, state: S, f: F) -> Scan<Self, S, F> {
        HeldAs::from_parts((self, state, f))
    }

    fn peekable(self) -> Peekable<Self> {
        HeldAs::from_parts((self, None))
    }

    fn cycle(self) -> Cycle<Self> {
        HeldAs::from_parts((super::clone::cloned(&self), self))
    }

    fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> Inspect<Self, F> {
        HeldAs::from_parts((self, f))
    }

    fn fuse(self) -> Fuse<Self> {
        HeldAs::from_parts((self, false))
    }

    // Consumers.

    fn for_each<F: FnMut(Self::Item)>(self, body: F) {
        self.ka_drive(body);
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, mut f: F) -> B {
        let mut result = start;
        for item in self {
            result = f(result, item);
        }
        result
    }

    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B>>(&mut self, start: B, mut f: F) -> R {
        let mut result = start;
        let stopped = Self::find_map(self, |item| {
            let outcome = f(result, item);
            R::branch(outcome).map(|next| result = next).is_err().then_some(outcome)
        });
        stopped.unwrap_or_else(|| R::from_output(result))
    }

    fn try_for_each<F: FnMut(Self::Item) -> R, R: Try<Output = ()>>(&mut self, mut f: F) -> R {
        Self::try_fold(self, (), |(), item| f(item))
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(mut self, f: F) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, f))
    }

    fn sum<S: DeviceSum<Self::Item>>(self) -> S {
        S::sum(self)
    }

    fn product<P: DeviceProduct<Self::Item>>(self) -> P {
        P::product(self)
    }

    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }

    fn last(self) -> Option<Self::Item> {
        self.fold(None, |_, item| Some(item))
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        if !Self::KA_COUNTED {
            loop {
                if let Some(found) = f(self.next()?) {
                    return Some(found);
                }
            }
        }
        let remaining = self.ka_remaining();
        for position in 0..remaining {
            if let Some(found) = f(self.ka_item(position)) {
                self.ka_advance(position + 1, 0);
                return Some(found);
            }
        }
        self.ka_advance(remaining, 0);
        None
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        Self::find_map(self, |item| test(&item).then_some(item))
    }

    fn any<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> bool {
        Self::find_map(self, |item| test(item).then_some(())).is_some()
    }

    fn all<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> bool {
        !Self::any(self, |item| !test(item))
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        let mut seen = 0;
        Self::find_map(self, |item| {
            seen += 1;
            test(item).then_some(seen - 1)
        })
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        if Self::KA_PURE {
            self.ka_advance(skipped.min(self.ka_remaining()), 0);
            return self.next();
        }
        let mut left = skipped;
        Self::find(self, |_| {
            left -= 1;
            left == usize::MAX
        })
    }

    fn eq<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        let mut other = other.into_iter();
        for item in self {
            if !other.next().is_some_and(|theirs| item == theirs) {
                return false;
            }
        }
        other.next().is_none()
    }

    fn ne<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        !DeviceIterator::eq(self, other)
    }

    fn cmp<I: IntoIterator<Item = Self::Item>>(self, other: I) -> Ordering
    where
        Self::Item: Ord,
    {
        let mut other = other.into_iter();
        for item in self {
            match other.next().map_or(Ordering::Greater, |theirs| DeviceOrd::cmp(&item, &theirs)) {
                Ordering::Equal => {}
                order => return order,
            }
        }
        other.next().map_or(Ordering::Equal, |_| Ordering::Less)
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(mut self, mut are_in_order: F) -> bool {
        let Some(mut last) = self.next() else { return true };
        self.all(|item| are_in_order(&std::mem::replace(&mut last, item), &item))
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|best, item| if compare(&best, &item).is_gt() { item } else { best })
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|best, item| if compare(&best, &item).is_gt() { best } else { item })
    }

    fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).min_by(|a, b| K::cmp(&a.0, &b.0))?.1)
    }

    fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).max_by(|a, b| K::cmp(&a.0, &b.0))?.1)
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|best, item| DeviceOrd::ka_first_least(best, item))
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|best, item| DeviceOrd::ka_last_greatest(best, item))
    }
}

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel can't walk `{Self}` from the back",
    note = "add `#[ka::device]` to the `impl DoubleEndedIterator`"
)]
pub trait DeviceDoubleEndedIterator: DeviceIterator {
    fn next_back(&mut self) -> Option<Self::Item> {
        let last = self.ka_remaining().checked_sub(1)?;
        let item = self.ka_item(last);
        self.ka_advance(0, 1);
        Some(item)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next_back()?;
        }
        self.next_back()
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, f: F) -> B
    where
        Self: real::DoubleEndedIterator,
    {
        self.rev().fold(start, f)
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        loop {
            let item = self.next_back()?;
            if test(&item) {
                return Some(item);
            }
        }
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        Self::rfind(self, |item| test(*item)).map(|_| self.ka_remaining())
    }
}
