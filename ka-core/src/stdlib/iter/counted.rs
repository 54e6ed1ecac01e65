//! Adaptors that are counted if what they adapt is.

use super::{DeviceDoubleEndedIterator, DeviceIterator};
use crate::stdlib::clone::cloned;
use crate::stdlib::primitives::{HeldAs, held_as};
use ka_macros::twins;
use std::iter::{Cloned, Copied, Enumerate, Inspect, Map, Rev, Skip, StepBy, Take, Zip};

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
