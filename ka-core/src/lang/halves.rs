//! `f16` and `bf16` as [`Number`]s and [`Float`]s, on the host. Kernels have lowering's version.

use super::number::methods::NumberMethods;
use super::{Float, Number};
use half::{bf16, f16};

/// An argument of a method of a 16-bit float, as the same method of `f32` takes it.
pub(super) trait Widen {
    type Wide;

    fn widen(self) -> Self::Wide;
}

/// The result of a method of `f32`, as the same method of a 16-bit float gives it.
pub(super) trait Narrow<T> {
    fn narrow(self) -> T;
}

impl Widen for i32 {
    type Wide = Self;

    fn widen(self) -> Self {
        self
    }
}

impl Narrow<bool> for bool {
    fn narrow(self) -> Self {
        self
    }
}

impl<T> Narrow<(T, T)> for (f32, f32)
where
    f32: Narrow<T>,
{
    fn narrow(self) -> (T, T) {
        (self.0.narrow(), self.1.narrow())
    }
}

macro_rules! halves {
    ($($ty:ident)*) => {$(
        impl Widen for $ty {
            type Wide = f32;

            #[inline]
            fn widen(self) -> f32 {
                self.to_f32()
            }
        }

        impl Narrow<$ty> for f32 {
            #[inline]
            fn narrow(self) -> $ty {
                $ty::from_f32(self)
            }
        }

        impl Number for $ty {
            const ZERO: Self = $ty::ZERO;
            const ONE: Self = $ty::ONE;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;

            #[inline]
            fn from_f64(value: f64) -> Self {
                $ty::from_f64(value)
            }

            #[inline]
            fn from_usize(value: usize) -> Self {
                $ty::from_f32(value as f32)
            }

            #[inline]
            fn cast<T: Number>(self) -> T {
                T::from_single(self.to_f32())
            }
        }

        impl NumberMethods for $ty {
            type WorkingNumber = f32;
            const EMPTY_SUM: Self = $ty::NEG_ZERO;

            #[inline]
            fn min(self, other: Self) -> Self {
                $ty::min(self, other)
            }

            #[inline]
            fn max(self, other: Self) -> Self {
                $ty::max(self, other)
            }

            #[inline]
            fn clamp(self, least: Self, most: Self) -> Self {
                $ty::clamp(self, least, most)
            }

            #[inline]
            fn from_single(value: f32) -> Self {
                $ty::from_f32(value)
            }

            #[inline]
            fn from_i128(value: i128) -> Self {
                $ty::from_f32(value as f32)
            }

            #[inline]
            fn from_u128(value: u128) -> Self {
                $ty::from_f32(value as f32)
            }
        }

        impl Float for $ty {
            const EPSILON: Self = $ty::EPSILON;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;
            const INFINITY: Self = $ty::INFINITY;
            const NEG_INFINITY: Self = $ty::NEG_INFINITY;
            const NAN: Self = $ty::NAN;
            const PI: Self = $ty::PI;
        }
    )*};
}
halves!(f16 bf16);
