//! Equality and order: the traits, and the primitives.

use ka_ir::{BinaryOp, CompareOp};
use ka_macros::twins;
use std::cmp::Ordering::{self, Equal, Greater, Less};

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel can't use `==` on `{Self}`",
    note = "add `#[ka::device]` to the `impl PartialEq`, or above the `derive`"
)]
pub trait DevicePartialEq<Rhs: ?Sized = Self> {
    fn eq(&self, other: &Rhs) -> bool;

    fn ne(&self, other: &Rhs) -> bool {
        !<Self as DevicePartialEq<Rhs>>::eq(self, other)
    }
}

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel can't order `{Self}`",
    note = "add `#[ka::device]` to the `impl PartialOrd`, or above the `derive`"
)]
pub trait DevicePartialOrd<Rhs: ?Sized = Self>: DevicePartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;

    fn lt(&self, other: &Rhs) -> bool {
        matches!(<Self as DevicePartialOrd<Rhs>>::partial_cmp(self, other), Some(Less))
    }

    fn le(&self, other: &Rhs) -> bool {
        matches!(<Self as DevicePartialOrd<Rhs>>::partial_cmp(self, other), Some(Less | Equal))
    }

    fn gt(&self, other: &Rhs) -> bool {
        matches!(<Self as DevicePartialOrd<Rhs>>::partial_cmp(self, other), Some(Greater))
    }

    fn ge(&self, other: &Rhs) -> bool {
        matches!(<Self as DevicePartialOrd<Rhs>>::partial_cmp(self, other), Some(Greater | Equal))
    }
}

#[twins]
#[diagnostic::on_unimplemented(
    message = "a kernel can't use `Ord` on `{Self}`",
    note = "add `#[ka::device]` to the `impl Ord`, or above the `derive`"
)]
pub trait DeviceOrd: DevicePartialOrd {
    fn cmp(&self, other: &Self) -> Ordering;

    fn min(self, other: Self) -> Self
    where
        Self: Sized,
    {
        if other.lt(&self) { other } else { self }
    }

    fn max(self, other: Self) -> Self
    where
        Self: Sized,
    {
        if other.lt(&self) { self } else { other }
    }

    /// A step of an iterator's `min`, which goes by `cmp` where `Ord::min` goes by `<`.
    fn ka_first_least(self, later: Self) -> Self
    where
        Self: Sized,
    {
        if DeviceOrd::cmp(&self, &later).is_gt() { later } else { self }
    }

    fn ka_last_greatest(self, later: Self) -> Self
    where
        Self: Sized,
    {
        if DeviceOrd::cmp(&self, &later).is_gt() { self } else { later }
    }

    fn clamp(self, least: Self, most: Self) -> Self
    where
        Self: Sized,
    {
        assert!(least.le(&most), "min > max. min = {least:?}, max = {most:?}");
        DeviceOrd::max(least, DeviceOrd::min(self, most))
    }
}

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        #[twins]
        impl DevicePartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                builtin!(|cx, [a, b]| cx.comparison(CompareOp::Eq, a, b).map(Into::into))
            }

            fn ne(&self, other: &Self) -> bool {
                builtin!(|cx, [a, b]| cx.comparison(CompareOp::Ne, a, b).map(Into::into))
            }
        }

        #[twins]
        impl DevicePartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                by_operators(*self, *other)
            }

            fn lt(&self, other: &Self) -> bool {
                builtin!(|cx, [a, b]| cx.comparison(CompareOp::Lt, a, b).map(Into::into))
            }

            fn le(&self, other: &Self) -> bool {
                builtin!(|cx, [a, b]| cx.comparison(CompareOp::Le, a, b).map(Into::into))
            }

            fn gt(&self, other: &Self) -> bool {
                builtin!(|cx, [a, b]| cx.comparison(CompareOp::Lt, b, a).map(Into::into))
            }

            fn ge(&self, other: &Self) -> bool {
                builtin!(|cx, [a, b]| cx.comparison(CompareOp::Le, b, a).map(Into::into))
            }
        }
    )*};
}
primitives!(bool char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 half::f16 half::bf16);

#[twins]
fn by_operators<T: PartialOrd>(a: T, b: T) -> Option<Ordering> {
    if a < b {
        Some(Less)
    } else if a > b {
        Some(Greater)
    } else {
        (a == b).then_some(Equal)
    }
}

#[twins]
pub(super) fn by_total_order<T: PartialOrd>(a: T, b: T) -> Ordering {
    if a < b {
        Less
    } else if a > b {
        Greater
    } else {
        Equal
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        #[twins]
        impl DeviceOrd for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                by_total_order(*self, *other)
            }

            fn min(self, other: Self) -> Self {
                builtin!(|cx, [a, b]| cx.operator(BinaryOp::Min, a, b))
            }

            fn max(self, other: Self) -> Self {
                builtin!(|cx, [a, b]| cx.operator(BinaryOp::Max, a, b))
            }

            fn ka_first_least(self, later: Self) -> Self {
                DeviceOrd::min(self, later)
            }

            fn ka_last_greatest(self, later: Self) -> Self {
                DeviceOrd::max(self, later)
            }
        }
    )*};
}
integers!(char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

#[twins]
impl DeviceOrd for bool {
    fn cmp(&self, other: &Self) -> Ordering {
        by_total_order(*self, *other)
    }
}

#[twins(OrderingTwins)]
impl Ordering {
    fn is_eq(self) -> bool {
        matches!(self, Equal)
    }

    fn is_ne(self) -> bool {
        !self.is_eq()
    }

    fn is_lt(self) -> bool {
        matches!(self, Less)
    }

    fn is_gt(self) -> bool {
        matches!(self, Greater)
    }

    fn is_le(self) -> bool {
        !self.is_gt()
    }

    fn is_ge(self) -> bool {
        !self.is_lt()
    }

    fn reverse(self) -> Ordering {
        match self {
            Less => Greater,
            Equal => Equal,
            Greater => Less,
        }
    }

    fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}
