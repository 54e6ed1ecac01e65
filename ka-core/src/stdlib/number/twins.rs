//! The methods of [`Number`].

use super::Number;
use crate::stdlib::cmp::DevicePartialOrd;
use crate::value::Scalar;
use ka_ir::BinaryOp;
use ka_macros::twins;

/// Generic code finds these through its bound. They are not in scope, where they would clash with `Ord`'s.
#[twins]
pub trait NumberTwins: Scalar + PartialOrd + DevicePartialOrd {
    fn min(self, other: Self) -> Self {
        builtin!(|cx, [a, b]| cx.operator(BinaryOp::Min, a, b))
    }

    fn max(self, other: Self) -> Self {
        builtin!(|cx, [a, b]| cx.operator(BinaryOp::Max, a, b))
    }

    fn clamp(self, least: Self, most: Self) -> Self {
        assert!(least <= most, "min > max, or either was NaN. min = {least:?}, max = {most:?}");
        let raised = if self < least { least } else { self };
        if raised > most { most } else { raised }
    }
}

impl<T: Scalar + PartialOrd + DevicePartialOrd> NumberTwins for T {}

#[twins(CastTwins)]
impl<T: Number> T {
    fn from_f64(value: f64) -> Self {
        builtin!(|cx, [value]| cx.convert(value, T::TYPE))
    }

    fn from_usize(value: usize) -> Self {
        builtin!(|cx, [value]| cx.convert(value, T::TYPE))
    }
}

/// [`Number`] forwards to this, so that it is in scope just when that is.
#[twins(AsTwins)]
impl<T: Number> T {
    fn cast<To: Number>(self) -> To {
        builtin!(|cx, [value]| cx.convert(value, To::TYPE))
    }
}
