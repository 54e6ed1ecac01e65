//! Arithmetic, between two complex numbers or one and a real.

use crate::crates::num_traits::{Native, Num, NumAssign};
use crate::stdlib::mirror;
use ka_macros::twins;
use num_complex::Complex;
// Under this name the macros add no mirrors to a bound.
use std::ops as real;

/// One operator on one pair of types, each by value and by reference. `$function` is for the twin of the formula.
macro_rules! operator {
    ($name:ident::$method:ident, $function:ident[$($bound:tt)*], |$a:ident: $left:ty, $b:ident: $right:ty| $result:expr) => {
        #[twins]
        fn $function<T: $($bound)*>($a: $left, $b: $right) -> Complex<T> {
            $result
        }

        operator!(@form $name::$method, $function[$($bound)*], <> $left, $right);
        operator!(@form $name::$method, $function[$($bound)*], <'b> $left, &'b $right, right *);
        operator!(@form $name::$method, $function[$($bound)*], <'a> &'a $left, $right, left *);
        operator!(@form $name::$method, $function[$($bound)*], <'a, 'b> &'a $left, &'b $right, left *, right *);
    };
    (
        @form $name:ident::$method:ident, $function:ident[$($bound:tt)*],
        <$($life:lifetime),*> $left:ty, $right:ty $(, left $own:tt)? $(, right $other:tt)?
    ) => {
        #[twins]
        impl<$($life,)* T: $($bound)*> mirror::$name<$right> for $left
        where
            Self: real::$name<$right, Output = Complex<T>>,
        {
            fn $method(self, other: $right) -> Complex<T> {
                $function::<T>($($own)? self, $($other)? other)
            }
        }
    };
}

macro_rules! operators {
    ($($name:ident::$method:ident, $assign:ident::$assign_method:ident, $op:tt:
        |$z:ident, $w:ident, $x:ident| $of_two:expr, $real_last:expr, $real_first:expr;)*) => {$(
        mod $method {
            use super::*;

            operator!($name::$method, of_two[Clone + Num], |$z: Complex<T>, $w: Complex<T>| $of_two);
            operator!($name::$method, real_last[Clone + Num], |$z: Complex<T>, $x: T| $real_last);
            operator!($name::$method, real_first[Native + Num], |$x: T, $w: Complex<T>| $real_first);
        }
        operators!(@assign $assign::$assign_method, $op, Complex<T>);
        operators!(@assign $assign::$assign_method, $op, &Complex<T>, *);
        operators!(@assign $assign::$assign_method, $op, T);
        operators!(@assign $assign::$assign_method, $op, &T, *);
    )*};
    (@assign $name:ident::$method:ident, $op:tt, $right:ty $(, $deref:tt)?) => {
        #[twins]
        impl<T: Clone + NumAssign> mirror::$name<$right> for Complex<T> {
            fn $method(&mut self, other: $right) {
                *self = *self $op $($deref)? other;
            }
        }
    };
}
operators! {
    Add::add, AddAssign::add_assign, +: |z, w, x|
        Complex { re: z.re + w.re, im: z.im + w.im },
        Complex { re: z.re + x, im: z.im },
        Complex { re: x + w.re, im: w.im };
    Sub::sub, SubAssign::sub_assign, -: |z, w, x|
        Complex { re: z.re - w.re, im: z.im - w.im },
        Complex { re: z.re - x, im: z.im },
        Complex { re: x - w.re, im: T::ZERO - w.im };
    Mul::mul, MulAssign::mul_assign, *: |z, w, x|
        Complex { re: z.re * w.re - z.im * w.im, im: z.re * w.im + z.im * w.re },
        z.scale(x),
        w.scale(x);
    Div::div, DivAssign::div_assign, /: |z, w, x|
        Complex { re: z.re * w.re + z.im * w.im, im: z.im * w.re - z.re * w.im }.unscale(w.norm_sqr()),
        z.unscale(x),
        Complex { re: x * w.re / w.norm_sqr(), im: T::ZERO - x * w.im / w.norm_sqr() };
    Rem::rem, RemAssign::rem_assign, %: |z, w, x|
        remainder(z, w),
        Complex { re: z.re % x, im: z.im % x },
        remainder(Complex { re: x, im: T::ZERO }, w);
}

/// What is left after a quotient whose parts are rounded towards zero.
#[twins]
fn remainder<T: Clone + Num>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    let quotient = z / w;
    z - w * (quotient - quotient % T::one())
}

macro_rules! negations {
    ($($ty:ty),*) => {$(
        #[twins]
        impl<T: Clone + Num + real::Neg<Output = T> + mirror::Neg> mirror::Neg for $ty {
            fn neg(self) -> Complex<T> {
                Complex { re: -self.re, im: -self.im }
            }
        }
    )*};
}
negations!(Complex<T>, &Complex<T>);
