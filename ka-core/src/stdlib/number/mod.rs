//! The traits that generic kernels are written with.

mod coefficients;
mod impls;
mod methods;
mod twins;
mod widening;

pub(crate) use methods::Coefficients;
#[cfg(feature = "glam")]
pub(crate) use methods::IntMethods;
pub use twins::CastTwins;

use crate::twin::{Call, Describe, Described};
use crate::value::Element;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::iter::{Product, Sum};
use std::ops::*;

/// Any primitive integer or float, `f16` or `bf16`. No other type can implement it.
///
/// Code with this bound also has std's `min`, `max` and `clamp`.
pub trait Number:
    Element
    + Debug
    + Display
    + Default
    + Send
    + Sync
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + for<'a> Product<&'a Self>
    + methods::NumberMethods
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// `value as Self`.
    fn from_f64(value: f64) -> Self;
    /// `value as Self`.
    fn from_usize(value: usize) -> Self;
    /// `self as T`.
    fn cast<T: Number>(self) -> T;

    #[doc(hidden)]
    fn cast_marked_ka_device<T: Number>(self) -> Call<T, Described<impl Describe, Self, Self>> {
        twins::AsTwins::cast_marked_ka_device(self)
    }
}

/// Any primitive integer.
///
/// Code with this bound also has these of std's methods:
///
/// - `pow`, `div_euclid`, `rem_euclid`;
/// - `count_ones`, `count_zeros`, `leading_zeros`, `trailing_zeros`, `rotate_left`, `rotate_right`, `swap_bytes`,
///   `reverse_bits`;
/// - the `wrapping_`, `saturating_` and `checked_` forms of `add`, `sub` and `mul`; `wrapping_neg`, `checked_div`.
pub trait Int:
    Number
    + Eq
    + Hash
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
    + methods::IntMethods
{
    /// Its width.
    const BITS: u32;
}

/// `f32`, `f64`, `f16` or `bf16`.
///
/// Code with this bound also has these of std's methods. The 16-bit types compute each in `f32`, and round the result.
///
/// - `abs`, `signum`, `copysign`, `recip`, `mul_add`, `div_euclid`, `rem_euclid`;
/// - `floor`, `ceil`, `round`, `round_ties_even`, `trunc`, `fract`;
/// - `sqrt`, `cbrt`, `hypot`, `powi`, `powf`, `exp`, `exp2`, `exp_m1`, `ln`, `ln_1p`, `log`, `log2`, `log10`;
/// - `sin`, `cos` and `tan`, with their inverse and hyperbolic forms; `sin_cos`, `atan2`, `to_degrees`, `to_radians`;
/// - `is_nan`, `is_finite`, `is_infinite`, `is_sign_negative`, `is_sign_positive`.
pub trait Float: Number + Neg<Output = Self> + methods::FloatMethods {
    /// The gap from 1 to the next value.
    const EPSILON: Self;
    /// The least positive normal value.
    const MIN_POSITIVE: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// π.
    const PI: Self;
}
