//! The constants and conversions of each type of number.

use super::methods::NumberMethods;
use super::{Float, Int, Number};
use half::{bf16, f16};

/// `min`, `max` and `clamp` are those of `$order`. A cast goes by way of the widest type of the number's own sort, which
/// loses nothing.
macro_rules! number {
    ($ty:ident in $working:ident by $order:ident: $zero:expr, $one:expr, $empty_sum:expr;
     |$value:ident| $from_any:expr, $from_f64:expr, $from_widest:ident($widest:expr)) => {
        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;

            #[inline]
            fn from_f64($value: f64) -> Self {
                $from_f64
            }

            #[inline]
            fn cast<T: Number>(self) -> T {
                let $value = self;
                T::$from_widest($widest)
            }

            number!(@from |$value| $from_any; from_usize: usize);
        }

        impl NumberMethods for $ty {
            type WorkingNumber = $working;
            const EMPTY_SUM: Self = $empty_sum;

            number!(@order $order; min(other) max(other) clamp(least, most));
            number!(@from |$value| $from_any; from_single: f32, from_i128: i128, from_u128: u128);
        }
    };
    (@from |$value:ident| $convert:expr; $($name:ident: $from:ty),*) => {$(
        #[inline]
        fn $name($value: $from) -> Self {
            $convert
        }
    )*};
    (@order $order:ident; $($name:ident($($arg:ident),*))*) => {$(
        #[inline]
        fn $name(self, $($arg: Self),*) -> Self {
            $order::$name(self, $($arg),*)
        }
    )*};
}

macro_rules! primitives {
    ($order:ident, $widest:ident by $from_widest:ident, $empty_sum:literal: $($ty:ident)*) => {$(
        number!($ty in $ty by $order: 0 as Self, 1 as Self, $empty_sum; |x| x as Self, x as Self, $from_widest(x as $widest));
    )*};
}
primitives!(Ord, i128 by from_i128, 0: i8 i16 i32 i64 i128 isize);
primitives!(Ord, u128 by from_u128, 0: u8 u16 u32 u64 u128 usize);
primitives!(f32, f32 by from_single, -0.0: f32);
primitives!(f64, f64 by from_f64, -0.0: f64);

macro_rules! halves {
    ($($ty:ident)*) => {$(
        number!($ty in f32 by $ty: $ty::ZERO, $ty::ONE, $ty::NEG_ZERO; |x| $ty::from_f32(x as f32), $ty::from_f64(x), from_single(x.to_f32()));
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
