//! `PrimInt`, and the traits for the ways in which integers meet overflow.

use super::asking::*;
use super::basics::{Bounded, Num};
use super::casts::NumCast;
use super::native::{Native, Sort};
use super::real;
use crate::stdlib::number::Int;
use crate::stdlib::primitives::cast;
use crate::stdlib::{IntTwins, OverflowTwins, mirror};
use ka_macros::twins;

/// Traits that have one method, which is std's own but for its references.
macro_rules! by_reference {
    ($($name:ident$(: $base:path)? { $method:ident($($other:ident: &Self)? $(; $amount:ident: u32)?) -> $result:ty })*) => {$(
        #[twins(real)]
        pub trait $name: real::$name $(+ $base)? {
            fn $method(&self, $($other: &Self)? $($amount: u32)?) -> $result;
        }

        #[twins(real)]
        impl<T: Int + real::$name> $name for T {
            fn $method(&self, $($other: &Self)? $($amount: u32)?) -> $result {
                IntTwins::$method(*self, $(*$other)? $($amount)?)
            }
        }
    )*};
}
by_reference! {
    CheckedAdd: mirror::Add { checked_add(other: &Self) -> Option<Self> }
    CheckedSub: mirror::Sub { checked_sub(other: &Self) -> Option<Self> }
    CheckedMul: mirror::Mul { checked_mul(other: &Self) -> Option<Self> }
    CheckedDiv: mirror::Div { checked_div(other: &Self) -> Option<Self> }
    CheckedRem: mirror::Rem { checked_rem(other: &Self) -> Option<Self> }
    CheckedNeg { checked_neg() -> Option<Self> }
    CheckedShl: mirror::Shl<u32> { checked_shl(; amount: u32) -> Option<Self> }
    CheckedShr: mirror::Shr<u32> { checked_shr(; amount: u32) -> Option<Self> }
    WrappingAdd: mirror::Add { wrapping_add(other: &Self) -> Self }
    WrappingSub: mirror::Sub { wrapping_sub(other: &Self) -> Self }
    WrappingMul: mirror::Mul { wrapping_mul(other: &Self) -> Self }
    WrappingNeg { wrapping_neg() -> Self }
    WrappingShl: mirror::Shl<usize> { wrapping_shl(; amount: u32) -> Self }
    WrappingShr: mirror::Shr<usize> { wrapping_shr(; amount: u32) -> Self }
    SaturatingAdd: mirror::Add { saturating_add(other: &Self) -> Self }
    SaturatingSub: mirror::Sub { saturating_sub(other: &Self) -> Self }
    SaturatingMul: mirror::Mul { saturating_mul(other: &Self) -> Self }
    OverflowingAdd: mirror::Add { overflowing_add(other: &Self) -> (Self, bool) }
    OverflowingSub: mirror::Sub { overflowing_sub(other: &Self) -> (Self, bool) }
    OverflowingMul: mirror::Mul { overflowing_mul(other: &Self) -> (Self, bool) }
}

#[twins(real)]
pub trait Saturating: real::Saturating + Sized {
    fn saturating_add(self, other: Self) -> Self;
    fn saturating_sub(self, other: Self) -> Self;
}

#[twins(real)]
impl<T: Int + real::Saturating> Saturating for T {
    fn saturating_add(self, other: T) -> T {
        IntTwins::saturating_add(self, other)
    }

    fn saturating_sub(self, other: T) -> T {
        IntTwins::saturating_sub(self, other)
    }
}

#[twins(real)]
pub trait Euclid: real::Euclid + mirror::Div + mirror::Rem {
    fn div_euclid(&self, divisor: &Self) -> Self;
    fn rem_euclid(&self, divisor: &Self) -> Self;

    fn div_rem_euclid(&self, divisor: &Self) -> (Self, Self) {
        (Self::div_euclid(self, divisor), Self::rem_euclid(self, divisor))
    }
}

#[twins(real)]
impl<T: Native + real::Euclid> Euclid for T {
    fn div_euclid(&self, divisor: &T) -> T {
        <T::Sort>::div_euclid(*self, *divisor)
    }

    fn rem_euclid(&self, divisor: &T) -> T {
        <T::Sort>::rem_euclid(*self, *divisor)
    }
}

#[twins(real)]
pub trait CheckedEuclid: real::CheckedEuclid + Euclid {
    fn checked_div_euclid(&self, divisor: &Self) -> Option<Self>;
    fn checked_rem_euclid(&self, divisor: &Self) -> Option<Self>;

    fn checked_div_rem_euclid(&self, divisor: &Self) -> Option<(Self, Self)> {
        Some((Self::checked_div_euclid(self, divisor)?, Self::checked_rem_euclid(self, divisor)?))
    }
}

#[twins(real)]
impl<T: Int + Native + real::CheckedEuclid> CheckedEuclid for T {
    fn checked_div_euclid(&self, divisor: &T) -> Option<T> {
        OverflowTwins::checked_div_euclid(*self, *divisor)
    }

    fn checked_rem_euclid(&self, divisor: &T) -> Option<T> {
        OverflowTwins::checked_rem_euclid(*self, *divisor)
    }
}

macro_rules! primitive_integers {
    (
        std { $($name:ident($($arg:ident)?) -> $result:ty,)* }
        from { $($from:ident)* }
        shifts { $($shift:ident: $as:ident $op:tt,)* }
    ) => {
        #[twins(real)]
        pub trait PrimInt:
            real::PrimInt + Num + NumCast + Bounded + mirror::Ord + mirror::Not + mirror::BitAnd + mirror::BitOr
            + mirror::BitXor + mirror::Shl<usize> + mirror::Shr<usize> + CheckedAdd + CheckedSub + CheckedMul + CheckedDiv
            + Saturating
        {
            $(fn $name(self, $($arg: u32)?) -> $result;)*
            $(fn $from(value: Self) -> Self;)*
            $(fn $shift(self, amount: u32) -> Self;)*

            fn leading_ones(self) -> u32 {
                Self::leading_zeros(!self)
            }

            fn trailing_ones(self) -> u32 {
                Self::trailing_zeros(!self)
            }

            fn reverse_bits(self) -> Self {
                let width = Self::count_zeros(Self::zero()) as usize;
                (0..width).fold(Self::zero(), |reversed, bit| reversed << 1usize | self >> bit & Self::one())
            }
        }

        #[twins(real)]
        impl<T: Int + Native + real::PrimInt + NumCast + mirror::Ord> PrimInt for T {
            $(fn $name(self, $($arg: u32)?) -> $result {
                IntTwins::$name(self, $($arg)?)
            })*

            $(fn $from(value: T) -> T {
                IntTwins::$from(value)
            })*

            $(fn $shift(self, amount: u32) -> T {
                cast(cast::<T::$as>(self) $op amount)
            })*

            fn reverse_bits(self) -> T {
                IntTwins::reverse_bits(self)
            }
        }
    };
}
primitive_integers! {
    std {
        count_ones() -> u32, count_zeros() -> u32, leading_zeros() -> u32, trailing_zeros() -> u32, swap_bytes() -> Self,
        to_be() -> Self, to_le() -> Self, rotate_left(amount) -> Self, rotate_right(amount) -> Self, pow(exponent) -> Self,
    }
    from { from_be from_le }
    shifts { signed_shl: Signed <<, signed_shr: Signed >>, unsigned_shl: Unsigned <<, unsigned_shr: Unsigned >>, }
}
