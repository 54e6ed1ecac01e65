//! `Float`, its subsets `FloatCore` and `Real`, and `FloatConst`.

use super::asking::*;
use super::basics::Num;
use super::casts::NumCast;
use super::native::Native;
use super::{free, real};
use crate::stdlib::primitives::cast;
use crate::stdlib::{FloatTwins, mirror, number};
use ka_macros::twins;
use std::cmp::Ordering;
use std::f64::consts;
use std::num::FpCategory;

/// A mirror, and its `impl` for the floats. It has functions that give a constant, methods that are std's own, and more.
macro_rules! floats {
    (
        $name:ident { $($constant:ident = $value:expr,)* }
        required { $($required:ident($($arg:ident: $ty:ty),*) -> $result:ty,)* }
        provided { $(fn $provided:ident($this:ident $(, $param:ident: $param_ty:ty)*) -> $gives:ty $default:block)* }
        declared { $($declared:tt)* }
        defined { $($defined:tt)* }
    ) => {
        #[twins(real)]
        pub trait $name: real::$name + Num + NumCast + mirror::PartialOrd + mirror::Neg {
            $(fn $constant() -> Self;)*
            $(fn $required(self, $($arg: $ty),*) -> $result;)*
            $(fn $provided($this, $($param: $param_ty),*) -> $gives $default)*
            fn integer_decode(self) -> (u64, i16, i8);
            $($declared)*
        }

        #[twins(real)]
        impl<T: number::Float + Native + real::$name + NumCast> $name for T {
            $(fn $constant() -> T {
                $value
            })*

            $(fn $required(self, $($arg: $ty),*) -> $result {
                FloatTwins::$required(self, $($arg),*)
            })*

            $(fn $provided(self, $($param: $param_ty),*) -> $gives {
                FloatTwins::$provided(self, $($param),*)
            })*

            fn epsilon() -> T {
                T::EPSILON
            }

            fn integer_decode(self) -> (u64, i16, i8) {
                decoded(cast::<T::WorkingFloat>(self))
            }

            $($defined)*
        }
    };
    ($name:ident required $($rest:tt)*) => {
        floats!($name {
            nan = T::NAN,
            infinity = T::INFINITY,
            neg_infinity = T::NEG_INFINITY,
            neg_zero = -T::ZERO,
            min_value = T::MIN,
            max_value = T::MAX,
            min_positive_value = T::MIN_POSITIVE,
        } required $($rest)*);
    };
}

/// The mantissa, the exponent of its last place, and the sign.
#[twins]
fn decoded<T: number::Float>(x: T) -> (u64, i16, i8) {
    let (bits, leading) = (cast::<u64>(x.abs().to_bits()), cast::<u64>(T::MIN_POSITIVE.to_bits()));
    let (fraction, places) = (bits & (leading - 1), leading.trailing_zeros());
    let (exponent, bias) = (bits >> places, cast::<u64>(T::ONE.to_bits()) >> places);
    let mantissa = if exponent == 0 { fraction << 1 } else { fraction | leading };
    (mantissa, (exponent - bias) as i16 - places as i16, if x.is_sign_negative() { -1 } else { 1 })
}

floats! {
    Float
    required {
        is_nan() -> bool, is_infinite() -> bool, is_finite() -> bool, is_normal() -> bool, classify() -> FpCategory,
        is_sign_positive() -> bool, is_sign_negative() -> bool, floor() -> Self, ceil() -> Self, round() -> Self,
        trunc() -> Self, fract() -> Self, abs() -> Self, signum() -> Self, recip() -> Self, sqrt() -> Self, cbrt() -> Self,
        exp() -> Self, exp2() -> Self, exp_m1() -> Self, ln() -> Self, ln_1p() -> Self, log2() -> Self, log10() -> Self,
        sin() -> Self, cos() -> Self, tan() -> Self, asin() -> Self, acos() -> Self, atan() -> Self, sinh() -> Self,
        cosh() -> Self, tanh() -> Self, asinh() -> Self, acosh() -> Self, atanh() -> Self, sin_cos() -> (Self, Self),
        min(other: Self) -> Self, max(other: Self) -> Self, hypot(other: Self) -> Self, atan2(other: Self) -> Self,
        log(base: Self) -> Self, powi(exponent: i32) -> Self, powf(exponent: Self) -> Self,
        mul_add(factor: Self, term: Self) -> Self,
    }
    provided {
        fn is_subnormal(self) -> bool {
            matches!(Self::classify(self), FpCategory::Subnormal)
        }

        fn to_degrees(self) -> Self {
            self * <Self as NumCast>::from(90u8).unwrap() / Self::acos(Self::zero())
        }

        fn to_radians(self) -> Self {
            self * Self::acos(Self::zero()) / <Self as NumCast>::from(90u8).unwrap()
        }

        fn copysign(self, sign: Self) -> Self {
            if Self::is_sign_negative(self) == Self::is_sign_negative(sign) { self } else { -self }
        }

        fn clamp(self, least: Self, most: Self) -> Self {
            free::clamp(self, least, most)
        }
    }
    declared {
        fn abs_sub(self, other: Self) -> Self;

        fn epsilon() -> Self {
            <Self as NumCast>::from(f32::EPSILON).unwrap()
        }
    }
    defined {
        fn abs_sub(self, other: T) -> T {
            // `half` gives 0 for a NaN.
            let is_zero = if size_of::<T>() == 2 { !(self > other) } else { self <= other };
            if is_zero { T::ZERO } else { self - other }
        }
    }
}

floats! {
    FloatCore
    required { classify() -> FpCategory, to_degrees() -> Self, to_radians() -> Self, }
    provided {
        fn is_nan(self) -> bool {
            self != self
        }

        fn is_infinite(self) -> bool {
            self == Self::infinity() || self == Self::neg_infinity()
        }

        fn is_finite(self) -> bool {
            !Self::is_nan(self) && !Self::is_infinite(self)
        }

        fn is_normal(self) -> bool {
            matches!(Self::classify(self), FpCategory::Normal)
        }

        fn is_subnormal(self) -> bool {
            matches!(Self::classify(self), FpCategory::Subnormal)
        }

        fn is_sign_negative(self) -> bool {
            Self::integer_decode(self).2 < 0
        }

        fn is_sign_positive(self) -> bool {
            !Self::is_sign_negative(self)
        }

        fn fract(self) -> Self {
            if Self::is_zero(&self) { Self::zero() } else { self % Self::one() }
        }

        fn trunc(self) -> Self {
            let fraction = Self::fract(self);
            if Self::is_nan(fraction) { self } else { self - fraction }
        }

        fn floor(self) -> Self {
            rounded(self, |_| self < Self::zero())
        }

        fn ceil(self) -> Self {
            rounded(self, |_| self > Self::zero())
        }

        fn round(self) -> Self {
            let half = <Self as NumCast>::from(0.5).unwrap();
            rounded(self, |fraction| !(if self > Self::zero() { fraction } else { -fraction } < half))
        }

        fn abs(self) -> Self {
            match () {
                _ if Self::is_sign_positive(self) => self,
                _ if Self::is_sign_negative(self) => -self,
                _ => Self::nan(),
            }
        }

        fn signum(self) -> Self {
            match () {
                _ if Self::is_nan(self) => Self::nan(),
                _ if Self::is_sign_negative(self) => -Self::one(),
                _ => Self::one(),
            }
        }

        fn min(self, other: Self) -> Self {
            if !Self::is_nan(self) && (Self::is_nan(other) || self < other) { self } else { other }
        }

        fn max(self, other: Self) -> Self {
            if !Self::is_nan(self) && (Self::is_nan(other) || self > other) { self } else { other }
        }

        fn clamp(self, least: Self, most: Self) -> Self {
            free::clamp(self, least, most)
        }

        fn recip(self) -> Self {
            Self::one() / self
        }

        fn powi(self, exponent: i32) -> Self {
            free::pow(if exponent < 0 { Self::recip(self) } else { self }, exponent.unsigned_abs() as usize)
        }
    }
    declared { fn epsilon() -> Self; }
    defined {}
}

/// The whole number next to `x` that is nearer to zero, or the other if `goes_away` says so of the fraction.
#[twins]
fn rounded<T: FloatCore>(x: T, goes_away: impl FnOnce(T) -> bool) -> T {
    let fraction = T::fract(x);
    match () {
        _ if T::is_nan(fraction) || T::is_zero(&fraction) => x,
        _ if !goes_away(fraction) => x - fraction,
        _ if x > T::zero() => x - fraction + T::one(),
        _ => x - fraction - T::one(),
    }
}

macro_rules! reals {
    ($($constant:ident)*; $($unary:ident)*; $($name:ident($($arg:ident: $ty:ty),*) -> $result:ty,)*) => {
        #[twins(real)]
        pub trait Real: real::Real + Num + NumCast + mirror::PartialOrd + mirror::Neg {
            $(fn $constant() -> Self;)*
            $(fn $unary(self) -> Self;)*
            $(fn $name(self, $($arg: $ty),*) -> $result;)*
        }

        #[twins(real)]
        impl<T: Float> Real for T {
            $(fn $constant() -> T {
                <T as Float>::$constant()
            })*

            $(fn $unary(self) -> T {
                <T as Float>::$unary(self)
            })*

            $(fn $name(self, $($arg: $ty),*) -> $result {
                <T as Float>::$name(self, $($arg),*)
            })*
        }
    };
}
reals! {
    min_value max_value min_positive_value epsilon;
    floor ceil round trunc fract abs signum recip sqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10 to_degrees to_radians
    sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh;
    is_sign_positive() -> bool, is_sign_negative() -> bool, sin_cos() -> (Self, Self), min(other: Self) -> Self,
    max(other: Self) -> Self, abs_sub(other: Self) -> Self, hypot(other: Self) -> Self, atan2(other: Self) -> Self,
    log(base: Self) -> Self, powi(exponent: i32) -> Self, powf(exponent: Self) -> Self,
    mul_add(factor: Self, term: Self) -> Self,
}

macro_rules! constants {
    ($($name:ident)*; $($derived:ident by $operator:ident = $left:ident $op:tt $right:ident;)*) => {
        #[twins(real)]
        pub trait FloatConst: real::FloatConst + Sized {
            $(fn $name() -> Self;)*

            $(fn $derived() -> Self
            where
                Self: std::ops::$operator<Output = Self>,
            {
                Self::$left() $op Self::$right()
            })*
        }

        #[twins(real)]
        impl<T: number::Float + real::FloatConst> FloatConst for T {
            $(fn $name() -> T {
                cast(consts::$name)
            })*

            $(fn $derived() -> T {
                cast(consts::$derived)
            })*
        }
    };
}
constants! {
    E FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_PI FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8 LN_10 LN_2
    LOG10_E LOG2_E PI SQRT_2;
    TAU by Add = PI + PI;
    LOG10_2 by Div = LN_2 / LN_10;
    LOG2_10 by Div = LN_10 / LN_2;
}

#[twins(real)]
pub trait TotalOrder: real::TotalOrder + Sized {
    fn total_cmp(&self, other: &Self) -> std::cmp::Ordering;
}

#[twins(real)]
impl<T: number::Float + real::TotalOrder> TotalOrder for T {
    fn total_cmp(&self, other: &T) -> Ordering {
        FloatTwins::total_cmp(self, other)
    }
}
