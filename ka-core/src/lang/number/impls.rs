//! The constants and conversions of each type of number.

use super::methods::NumberMethods;
use super::{Float, Int, Number};
use half::{bf16, f16};

/// Forwards `min`, `max` and `clamp` to a type or a trait that has them.
macro_rules! ordered_by {
    ($order:ident) => {
        #[inline]
        fn min(self, other: Self) -> Self {
            $order::min(self, other)
        }

        #[inline]
        fn max(self, other: Self) -> Self {
            $order::max(self, other)
        }

        #[inline]
        fn clamp(self, least: Self, most: Self) -> Self {
            $order::clamp(self, least, most)
        }
    };
}

macro_rules! numbers {
    ($order:ident, $widest:ident by $from_widest:ident, $empty_sum:literal: $($ty:ident)*) => {$(
        impl Number for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline]
            fn from_usize(value: usize) -> Self {
                value as Self
            }

            #[inline]
            fn cast<T: Number>(self) -> T {
                // The widest type of its own sort loses nothing.
                T::$from_widest(self as $widest)
            }
        }

        impl NumberMethods for $ty {
            type WorkingNumber = Self;
            const EMPTY_SUM: Self = $empty_sum;

            ordered_by!($order);

            #[inline]
            fn from_single(value: f32) -> Self {
                value as Self
            }

            #[inline]
            fn from_i128(value: i128) -> Self {
                value as Self
            }

            #[inline]
            fn from_u128(value: u128) -> Self {
                value as Self
            }
        }
    )*};
}
numbers!(Ord, i128 by from_i128, 0: i8 i16 i32 i64 i128 isize);
numbers!(Ord, u128 by from_u128, 0: u8 u16 u32 u64 u128 usize);
numbers!(f32, f32 by from_single, -0.0: f32);
numbers!(f64, f64 by from_f64, -0.0: f64);

macro_rules! halves {
    ($($ty:ident)*) => {$(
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

            ordered_by!($ty);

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
    )*};
}
halves!(f16 bf16);

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Int for $ty {
            const BITS: u32 = $ty::BITS;
        }
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! floats {
    ($($ty:ident: $pi:expr),*) => {$(
        impl Float for $ty {
            const EPSILON: Self = $ty::EPSILON;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;
            const INFINITY: Self = $ty::INFINITY;
            const NEG_INFINITY: Self = $ty::NEG_INFINITY;
            const NAN: Self = $ty::NAN;
            const PI: Self = $pi;
        }
    )*};
}
floats!(f32: std::f32::consts::PI, f64: std::f64::consts::PI, f16: f16::PI, bf16: bf16::PI);
