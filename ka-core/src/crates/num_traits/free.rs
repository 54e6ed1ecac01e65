//! The crate's free functions.

use super::basics::{One, Signed, Zero};
use super::casts::NumCast;
use super::integers::CheckedMul;
use super::squaring::power;
use ka_macros::twins;

#[twins(num_traits::zero)]
pub fn zero<T: Zero>() -> T {
    T::zero()
}

#[twins(num_traits::one)]
pub fn one<T: One>() -> T {
    T::one()
}

#[twins(num_traits::abs)]
pub fn abs<T: Signed>(x: T) -> T {
    T::abs(&x)
}

#[twins(num_traits::abs_sub)]
pub fn abs_sub<T: Signed>(x: T, y: T) -> T {
    T::abs_sub(&x, &y)
}

#[twins(num_traits::signum)]
pub fn signum<T: Signed>(x: T) -> T {
    T::signum(&x)
}

#[twins(num_traits::cast)]
pub fn cast<T: NumCast, U: NumCast>(x: T) -> Option<U> {
    <U as NumCast>::from(x)
}

#[twins(num_traits::clamp)]
pub fn clamp<T: PartialOrd>(x: T, least: T, most: T) -> T {
    if x < least { least } else { clamp_max(x, most) }
}

#[twins(num_traits::clamp_min)]
pub fn clamp_min<T: PartialOrd>(x: T, least: T) -> T {
    if x < least { least } else { x }
}

#[twins(num_traits::clamp_max)]
pub fn clamp_max<T: PartialOrd>(x: T, most: T) -> T {
    if x > most { most } else { x }
}

#[twins(num_traits::pow)]
pub fn pow<T: Clone + One>(base: T, exponent: usize) -> T {
    power(base, exponent, |a, b| Some(a * b)).unwrap_or(base)
}

#[twins(num_traits::checked_pow)]
pub fn checked_pow<T: Clone + One + CheckedMul>(base: T, exponent: usize) -> Option<T> {
    power(base, exponent, |a, b| T::checked_mul(&a, &b))
}
