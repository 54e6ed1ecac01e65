//! The numbers, and what differs between the integers and the floats among them.

use crate::stdlib::convert::narrowed;
use crate::stdlib::number::{Float, Int, Number};
use crate::stdlib::primitives::{cast, refuse};
use half::{bf16, f16};
use ka_macros::twins;

/// A number. One `impl` of a mirror serves them all, where one for `Int` and one for `Float` would overlap.
pub trait Native: Number {
    type Sort: Sort<Self>;
}

/// A number, or a reference to one.
pub trait Operand {
    type Number: Native;
}

impl<T: Native> Operand for &T {
    type Number = T;
}

macro_rules! natives {
    ($($sort:ident: $($ty:ty)*;)*) => {$($(
        impl Native for $ty {
            type Sort = $sort;
        }

        impl Operand for $ty {
            type Number = Self;
        }
    )*)*};
}
natives! {
    Integers: i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize;
    Floats: f16 bf16 f32 f64;
}

#[twins]
pub fn value<T: Operand>(operand: T) -> T::Number {
    builtin!(|cx, [operand]| cx.load_through(operand))
}

pub struct Integers;
pub struct Floats;

#[twins]
pub trait Sort<T> {
    /// `x`, without any fraction, if it fits.
    fn to_integer<To: Int>(x: T) -> Option<To>;
    fn from_number<N: Native>(n: N) -> Option<T>;
    fn abs(x: T) -> T;
    fn signum(x: T) -> T;
    fn is_positive(x: T) -> bool;
    fn is_negative(x: T) -> bool;
    fn mul_add(x: T, factor: T, term: T) -> T;
    fn div_euclid(x: T, divisor: T) -> T;
    fn rem_euclid(x: T, divisor: T) -> T;
    /// `base` to the power of `exponent`, by the sort of the exponent.
    fn raise<B: Native>(base: B, exponent: T) -> B;
    fn powi<E: Int>(x: T, exponent: E) -> T;
    fn powf(x: T, exponent: T) -> T;
}

#[twins]
impl<T: Int + Native> Sort<T> for Integers {
    fn to_integer<To: Int>(x: T) -> Option<To> {
        narrowed(x)
    }

    fn from_number<N: Native>(n: N) -> Option<T> {
        <N::Sort>::to_integer(n)
    }

    fn abs(x: T) -> T {
        x.abs()
    }

    fn signum(x: T) -> T {
        x.signum()
    }

    fn is_positive(x: T) -> bool {
        x > T::ZERO
    }

    fn is_negative(x: T) -> bool {
        x < T::ZERO
    }

    fn mul_add(x: T, factor: T, term: T) -> T {
        x * factor + term
    }

    fn div_euclid(x: T, divisor: T) -> T {
        x.div_euclid(divisor)
    }

    fn rem_euclid(x: T, divisor: T) -> T {
        x.rem_euclid(divisor)
    }

    fn raise<B: Native>(base: B, exponent: T) -> B {
        <B::Sort>::powi(base, exponent)
    }

    fn powi<E: Int>(x: T, exponent: E) -> T {
        let low = x.pow(cast(exponent));
        if E::BITS <= 32 { low } else { low * x.pow(1 << 16).pow(1 << 16).pow(cast(exponent >> 32)) }
    }

    fn powf(_: T, _: T) -> T {
        refuse("an integer has no powers of floats")
    }
}

#[twins]
impl<T: Float> Sort<T> for Floats {
    fn to_integer<To: Int>(x: T) -> Option<To> {
        // `half` goes to 128 bits by way of 64.
        let unused = if T::Bits::BITS == 16 && To::BITS == 128 { 64 } else { 0 };
        // Both are powers of two or zero, and so exact, or else infinite.
        let least = cast::<T::WorkingFloat>(To::MIN >> unused);
        let half_of_limit = cast::<T::WorkingFloat>((To::MAX >> (unused + 1)) + To::ONE);
        let whole = cast::<T::WorkingFloat>(x).trunc();
        (whole >= least && whole < half_of_limit + half_of_limit).then_some(cast(whole))
    }

    fn from_number<N: Native>(n: N) -> Option<T> {
        Some(cast(n))
    }

    fn abs(x: T) -> T {
        x.abs()
    }

    fn signum(x: T) -> T {
        x.signum()
    }

    fn is_positive(x: T) -> bool {
        x.is_sign_positive()
    }

    fn is_negative(x: T) -> bool {
        x.is_sign_negative()
    }

    fn mul_add(x: T, factor: T, term: T) -> T {
        x.mul_add(factor, term)
    }

    fn div_euclid(x: T, divisor: T) -> T {
        x.div_euclid(divisor)
    }

    fn rem_euclid(x: T, divisor: T) -> T {
        x.rem_euclid(divisor)
    }

    fn raise<B: Native>(base: B, exponent: T) -> B {
        <B::Sort>::powf(base, cast(exponent))
    }

    fn powi<E: Int>(x: T, exponent: E) -> T {
        x.powi(cast(exponent))
    }

    fn powf(x: T, exponent: T) -> T {
        x.powf(exponent)
    }
}
