//! The traits of std and of `num-traits` that `Complex` has, besides the operators.

use super::methods::ComplexTwins;
use crate::crates::num_traits::*;
use crate::stdlib::mirror;
use crate::stdlib::number::Int;
use ka_macros::twins;
use num_complex::Complex;
use std::ops::Neg;

#[twins]
impl<T: PartialEq> mirror::PartialEq for Complex<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.re == other.re) & (self.im == other.im)
    }
}

#[twins]
impl<T: Default> mirror::Default for Complex<T> {
    fn default() -> Self {
        Complex::new(T::default(), T::default())
    }
}

#[twins(real)]
impl<T: Clone + Num> Zero for Complex<T> {
    fn zero() -> Self {
        Complex::new(T::zero(), T::zero())
    }

    fn is_zero(&self) -> bool {
        T::is_zero(&self.re) & T::is_zero(&self.im)
    }
}

#[twins(real)]
impl<T: Clone + Num> One for Complex<T> {
    fn one() -> Self {
        Complex::new(T::one(), T::zero())
    }

    fn is_one(&self) -> bool {
        T::is_one(&self.re) & T::is_zero(&self.im)
    }
}

/// What takes its operands by value, or else by reference.
macro_rules! either_way {
    ($([$($life:lifetime $deref:tt)?])*) => {$(
        #[twins]
        impl<$($life,)? T: Clone + Num> mirror::From<$(&$life)? T> for Complex<T> {
            fn from(re: $(&$life)? T) -> Self {
                Complex::new($($deref)? re, T::zero())
            }
        }

        #[twins]
        impl<$($life,)? T: Clone + Num> mirror::Sum<$(&$life)? Complex<T>> for Complex<T> {
            fn sum<I: Iterator<Item = $(&$life)? Complex<T>>>(items: I) -> Self {
                items.fold(Self::zero(), |sum, item| sum + item)
            }
        }

        #[twins]
        impl<$($life,)? T: Clone + Num> mirror::Product<$(&$life)? Complex<T>> for Complex<T> {
            fn product<I: Iterator<Item = $(&$life)? Complex<T>>>(items: I) -> Self {
                items.fold(Self::one(), |product, item| product * item)
            }
        }

        #[twins(real)]
        impl<$($life,)? T: Clone + Num + Neg<Output = T>> Inv for $(&$life)? Complex<T> {
            fn inv(self) -> Complex<T> {
                ComplexTwins::inv(&$($deref)? self)
            }
        }

        #[twins(real)]
        impl<$($life,)? T: Clone + Num + MulAdd + real::MulAdd<Output = T>> MulAdd for $(&$life)? Complex<T> {
            fn mul_add(self, factor: Self, term: Self) -> Complex<T> {
                let re = T::mul_add(self.re, factor.re, term.re) - self.im * factor.im;
                Complex::new(re, T::mul_add(self.re, factor.im, T::mul_add(self.im, factor.re, term.im)))
            }
        }

        #[twins(real)]
        impl<$($life,)? T: Clone + NumAssign + MulAddAssign> MulAddAssign<$(&$life)? Complex<T>, $(&$life)? Complex<T>> for Complex<T> {
            fn mul_add_assign(&mut self, factor: $(&$life)? Complex<T>, term: $(&$life)? Complex<T>) {
                let mut inner = self.re;
                T::mul_add_assign(&mut inner, factor.im, term.im);
                T::mul_add_assign(&mut self.re, factor.re, term.re);
                self.re -= self.im * factor.im;
                T::mul_add_assign(&mut self.im, factor.re, inner);
            }
        }

        #[twins(real)]
        impl<$($life,)? T: Clone + Num, A: Exponent<T>> Pow<A> for $(&$life)? Complex<T>
        where
            Self: real::Pow<A, Output = Complex<T>>,
        {
            fn pow(self, exponent: A) -> Complex<T> {
                A::raise($($deref)? self, exponent)
            }
        }
    )*};
}
either_way!([] ['a *]);

/// What a `Complex<T>` can be raised to.
#[twins]
pub trait Exponent<T>: Sized {
    fn raise(base: Complex<T>, exponent: Self) -> Complex<T>;
}

macro_rules! exponents {
    ($(impl[$($generic:tt)*] $($ty:ty),*: |$base:ident, $exponent:ident| $power:expr;)*) => {$(
        exponents!(@each [$($generic)*] $($ty),*: |$base, $exponent| $power);
    )*};
    (@each $generics:tt $($ty:ty),*: |$base:ident, $exponent:ident| $power:expr) => {$(
        exponents!(@one $generics $ty: |$base, $exponent| $power);
    )*};
    (@one [$($generic:tt)*] $ty:ty: |$base:ident, $exponent:ident| $power:expr) => {
        #[twins]
        impl<$($generic)*> Exponent<T> for $ty {
            fn raise($base: Complex<T>, $exponent: Self) -> Complex<T> {
                $power
            }
        }
    };
}
exponents! {
    impl[T: Clone + Num] u8, u16, u32, u64, u128, usize: |z, n| whole_power(z, n);
    impl[T: Clone + Num + Neg<Output = T>] i8, i16, i32, i64, i128, isize: |z, n| {
        whole_power(if n < 0 { ComplexTwins::inv(&z) } else { z }, n.unsigned_abs())
    };
    impl[T: Float] Complex<T>: |z, w| z.powc(w);
    impl[T, A: Exponent<T>] &A: |z, exponent| A::raise(z, *exponent);
}

macro_rules! real_exponents {
    ($($ty:ty)*) => {$(
        #[twins]
        impl<T: Float> Exponent<T> for $ty
        where
            Self: Into<T>,
        {
            fn raise(base: Complex<T>, exponent: Self) -> Complex<T> {
                base.powf(exponent.into())
            }
        }
    )*};
}
real_exponents!(f32 f64);

#[twins]
fn whole_power<T: Clone + Num, E: Int>(base: Complex<T>, exponent: E) -> Complex<T> {
    power(base, exponent, |a, b| Some(a * b)).unwrap_or(base)
}

macro_rules! conversions {
    ($($ty:ty: $to:ident $from:ident),*) => {
        #[twins(real)]
        impl<T: ToPrimitive + Num> ToPrimitive for Complex<T> {
            $(fn $to(&self) -> Option<$ty> {
                if T::is_zero(&self.im) { T::$to(&self.re) } else { None }
            })*
        }

        #[twins(real)]
        impl<T: FromPrimitive + Num> FromPrimitive for Complex<T> {
            $(fn $from(n: $ty) -> Option<Self> {
                Some(Complex::new(T::$from(n)?, T::zero()))
            })*
        }
    };
}
conversions! {
    i8: to_i8 from_i8, i16: to_i16 from_i16, i32: to_i32 from_i32, i64: to_i64 from_i64, i128: to_i128 from_i128,
    u8: to_u8 from_u8, u16: to_u16 from_u16, u32: to_u32 from_u32, u64: to_u64 from_u64, u128: to_u128 from_u128,
    isize: to_isize from_isize, usize: to_usize from_usize, f32: to_f32 from_f32, f64: to_f64 from_f64
}

#[twins(real)]
impl<T: NumCast + Num> NumCast for Complex<T> {
    fn from<N: ToPrimitive>(n: N) -> Option<Self> {
        Some(Complex::new(<T as NumCast>::from(n)?, T::zero()))
    }
}

#[twins(real)]
impl<T: AsPrimitive<A>, A: Copy + 'static> AsPrimitive<A> for Complex<T> {
    fn as_(self) -> A {
        T::as_(self.re)
    }
}
