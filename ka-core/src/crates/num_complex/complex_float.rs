//! `ComplexFloat`, for code that is generic over real and complex numbers.

use super::methods::ComplexTwins;
use crate::crates::num_traits::*;
use crate::stdlib::mirror;
use ka_macros::twins;

// The signatures of twins name it, and are copied into users' crates.
pub use num_complex::Complex;

macro_rules! complex_floats {
    (
        shared { $($shared:ident($($arg:ident: $ty:ty),*)),* }
        tests { $($test:ident: |$re:ident, $im:ident| $holds:expr;)* }
        others { $($other:ident($($param:ident: $param_ty:ty),*) -> $result:ty = |$this:ident| $of_real:expr, $of_complex:expr;)* }
    ) => {
        #[twins(real)]
        pub trait ComplexFloat: real::ComplexFloat<Real: Float + FloatConst> + Num + NumCast + mirror::Neg {
            $(fn $shared(self, $($arg: $ty),*) -> Self;)*
            $(fn $test(self) -> bool;)*
            $(fn $other(self, $($param: $param_ty),*) -> $result;)*
            fn l1_norm(&self) -> Self::Real;
        }

        #[twins(real)]
        impl<T: Float + FloatConst> ComplexFloat for T {
            $(fn $shared(self, $($arg: $ty),*) -> Self {
                <T as Float>::$shared(self, $($arg),*)
            })*

            $(fn $test(self) -> bool {
                <T as Float>::$test(self)
            })*

            $(fn $other(self, $($param: $param_ty),*) -> $result {
                let $this = self;
                $of_real
            })*

            fn l1_norm(&self) -> T {
                <T as Float>::abs(*self)
            }
        }

        #[twins(real)]
        impl<T: Float + FloatConst> ComplexFloat for Complex<T> {
            $(fn $shared(self, $($arg: $ty),*) -> Self {
                ComplexTwins::$shared(self, $($arg),*)
            })*

            $(fn $test(self) -> bool {
                let Complex { re: $re, im: $im } = self;
                $holds
            })*

            $(fn $other(self, $($param: $param_ty),*) -> $result {
                let $this = self;
                $of_complex
            })*

            fn l1_norm(&self) -> T {
                T::abs(self.re) + T::abs(self.im)
            }
        }
    };
}
complex_floats! {
    shared {
        sqrt(), cbrt(), exp(), exp2(), ln(), log2(), log10(), log(base: Self::Real), powf(exponent: Self::Real), sin(),
        cos(), tan(), asin(), acos(), atan(), sinh(), cosh(), tanh(), asinh(), acosh(), atanh()
    }
    tests {
        is_nan: |re, im| re.is_nan() || im.is_nan();
        is_infinite: |re, im| !re.is_nan() && !im.is_nan() && (re.is_infinite() || im.is_infinite());
        is_finite: |re, im| re.is_finite() && im.is_finite();
        is_normal: |re, im| re.is_normal() && im.is_normal();
    }
    others {
        re() -> Self::Real = |z| z, z.re;
        im() -> Self::Real = |z| T::zero(), z.im;
        abs() -> Self::Real = |z| z.abs(), z.norm();
        arg() -> Self::Real = |z| if z.is_nan() { z } else if z.is_sign_negative() { T::PI() } else { T::zero() },
            ComplexTwins::arg(z);
        conj() -> Self = |z| z, ComplexTwins::conj(&z);
        recip() -> Self = |z| z.recip(), z.finv();
        powi(exponent: i32) -> Self = |z| z.powi(exponent), ComplexTwins::powi(&z, exponent);
        expf(base: Self::Real) -> Self = |z| base.powf(z), ComplexTwins::expf(z, base);
        powc(exponent: Complex<Self::Real>) -> Complex<Self::Real> =
            |z| ComplexTwins::powc(Complex::new(z, T::zero()), exponent), ComplexTwins::powc(z, exponent);
    }
}
