//! The methods of the integers and `bool`.
//!
//! One body serves signed and unsigned types alike. rustc has checked that the user's type has the method.

use super::number::{Int, Number};
use super::primitives::cast;
use crate::lower::Val;
use crate::value::Scalar;
use ka_ir::{BinaryOp, UnaryOp};
use ka_macros::twins;

#[twins]
fn is_signed<T: Int>() -> bool {
    T::MIN < T::ZERO
}

/// By squaring, from the lowest bit up, as std does. A constant exponent leaves no loop.
#[twins]
pub(super) fn power<T: Number>(base: T, exponent: u32) -> T {
    if is_constant(exponent) && exponent < 16 {
        let factor = |bit: u32, power: T, result: T| match (exponent & bit != 0, exponent & (bit - 1) != 0) {
            (false, _) => result,
            (true, false) => power,
            (true, true) => result * power,
        };
        let (square, fourth) = (base * base, (base * base) * (base * base));
        return factor(8, fourth * fourth, factor(4, fourth, factor(2, square, factor(1, base, T::ONE))));
    }
    let (mut base, mut exponent, mut result) = (base, exponent, T::ONE);
    while exponent != 0 {
        if exponent & 1 != 0 {
            result *= base;
        }
        (base, exponent) = (base * base, exponent >> 1);
    }
    result
}

#[twins]
pub fn is_constant(value: u32) -> bool {
    builtin!(|cx, [value]| {
        let value = cx.scalar(value)?;
        Ok(cx.constant(cx.known(value).is_some()).into())
    })
}

#[twins]
pub(super) fn high_product<T: Int>(a: T, b: T) -> T {
    builtin!(|cx, [a, b]| cx.operator(BinaryOp::MulHigh, a, b))
}

/// Swaps the halves of each run of `2 * width` bits.
#[twins]
fn swap_runs<T: Int>(bits: T, width: u32) -> T {
    if width >= T::BITS {
        return bits;
    }
    let mask = T::MAX / ((T::ONE << width) + T::ONE);
    ((bits & mask) << width) | ((bits >> width) & mask)
}

#[twins(IntTwins)]
impl<T: Int> T {
    fn count_ones(self) -> u32 {
        builtin!(|cx, [x]| cx.unary_operator(UnaryOp::CountOnes, x).and_then(|count| cx.convert(count, u32::TYPE)))
    }

    fn leading_zeros(self) -> u32 {
        builtin!(|cx, [x]| cx.unary_operator(UnaryOp::LeadingZeros, x).and_then(|count| cx.convert(count, u32::TYPE)))
    }

    fn trailing_zeros(self) -> u32 {
        builtin!(|cx, [x]| cx.unary_operator(UnaryOp::TrailingZeros, x).and_then(|count| cx.convert(count, u32::TYPE)))
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn rotate_left(self, amount: u32) -> Self {
        let bits = cast::<T::Unsigned>(self);
        cast((bits << amount) | (bits >> amount.wrapping_neg()))
    }

    fn rotate_right(self, amount: u32) -> Self {
        let bits = cast::<T::Unsigned>(self);
        cast((bits >> amount) | (bits << amount.wrapping_neg()))
    }

    fn swap_bytes(self) -> Self {
        cast(swap_runs(swap_runs(swap_runs(swap_runs(cast::<T::Unsigned>(self), 8), 16), 32), 64))
    }

    fn reverse_bits(self) -> Self {
        cast(swap_runs(swap_runs(swap_runs(cast::<T::Unsigned>(self), 1), 2), 4).swap_bytes())
    }

    fn to_be(self) -> Self {
        self.swap_bytes()
    }

    fn from_be(value: Self) -> Self {
        value.swap_bytes()
    }

    fn to_le(self) -> Self {
        self
    }

    fn from_le(value: Self) -> Self {
        value
    }

    fn to_le_bytes(self) -> T::Bytes {
        builtin!(|cx, [x]| {
            let byte = |position: u32| {
                let amount = cx.constant(position * 8).into();
                cx.operator(BinaryOp::Shr, x.clone(), amount).and_then(|shifted| cx.convert(shifted, u8::TYPE))
            };
            (0..T::BITS / 8).map(byte).collect::<Result<Vec<_>, _>>().map(Val::array)
        })
    }

    fn from_le_bytes(bytes: T::Bytes) -> Self {
        builtin!(|cx, [bytes]| {
            let (bytes, zero) = (cx.fixed(bytes), cx.number(ka_syntax::Number::Int(0), T::TYPE));
            (0..u64::from(T::BITS / 8)).try_fold(zero, |sum, position| {
                let (index, amount) = (cx.constant(position), cx.constant(position * 8));
                let byte = cx
                    .element(&bytes, index)
                    .and_then(|byte| cx.load(&byte))
                    .and_then(|byte| cx.convert(byte, T::TYPE))?;
                cx.operator(BinaryOp::Shl, byte, amount.into()).and_then(|part| cx.operator(BinaryOp::Or, sum, part))
            })
        })
    }

    fn to_be_bytes(self) -> T::Bytes {
        self.swap_bytes().to_le_bytes()
    }

    fn from_be_bytes(bytes: T::Bytes) -> Self {
        T::from_le_bytes(bytes).swap_bytes()
    }

    fn to_ne_bytes(self) -> T::Bytes {
        self.to_le_bytes()
    }

    fn from_ne_bytes(bytes: T::Bytes) -> Self {
        T::from_le_bytes(bytes)
    }

    fn cast_signed(self) -> T::Signed {
        cast(self)
    }

    fn cast_unsigned(self) -> T::Unsigned {
        cast(self)
    }

    fn abs(self) -> Self {
        self.max(self.wrapping_neg())
    }

    fn unsigned_abs(self) -> T::Unsigned {
        cast(self.abs())
    }

    fn abs_diff(self, other: Self) -> T::Unsigned {
        cast(self.max(other) - self.min(other))
    }

    fn signum(self) -> Self {
        cast::<T>(self > T::ZERO) - cast::<T>(self < T::ZERO)
    }

    fn is_positive(self) -> bool {
        self > T::ZERO
    }

    fn is_negative(self) -> bool {
        self < T::ZERO
    }

    fn pow(self, exponent: u32) -> Self {
        power(self, exponent)
    }

    fn div_euclid(self, other: Self) -> Self {
        let quotient = self / other;
        if self % other < T::ZERO { quotient - other.signum() } else { quotient }
    }

    fn rem_euclid(self, other: Self) -> Self {
        let remainder = self % other;
        if remainder < T::ZERO { remainder + other.abs() } else { remainder }
    }

    fn div_ceil(self, other: Self) -> Self {
        self / other + cast::<T>(self % other != T::ZERO)
    }

    fn next_multiple_of(self, other: Self) -> Self {
        let remainder = self % other;
        if remainder == T::ZERO { self } else { self + (other - remainder) }
    }

    fn is_multiple_of(self, other: Self) -> bool {
        if other == T::ZERO { self == T::ZERO } else { self % other == T::ZERO }
    }

    fn midpoint(self, other: Self) -> Self {
        let floor = ((self ^ other) >> 1) + (self & other);
        floor + (cast::<T>(floor < T::ZERO) & (self ^ other))
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    fn next_power_of_two(self) -> Self {
        if self <= T::ONE { T::ONE } else { (T::MAX >> (self - T::ONE).leading_zeros()) + T::ONE }
    }

    fn ilog2(self) -> u32 {
        assert!(self > T::ZERO, "argument of integer logarithm must be positive");
        T::BITS - 1 - self.leading_zeros()
    }

    fn ilog(self, base: Self) -> u32 {
        assert!(base > T::ONE, "base of integer logarithm must be at least 2");
        assert!(self > T::ZERO, "argument of integer logarithm must be positive");
        let (mut rest, mut log) = (self, 0);
        while rest >= base {
            (rest, log) = (rest / base, log + 1);
        }
        log
    }

    fn ilog10(self) -> u32 {
        self.ilog(cast(10))
    }

    fn isqrt(self) -> Self {
        assert!(self >= T::ZERO, "argument of integer square root cannot be negative");
        let mut root = T::Unsigned::ZERO;
        for bit in (0..T::BITS / 2).rev() {
            let tried = root | (T::Unsigned::ONE << bit);
            if tried * tried <= cast::<T::Unsigned>(self) {
                root = tried;
            }
        }
        cast(root)
    }

    fn wrapping_add(self, other: Self) -> Self {
        self + other
    }

    fn wrapping_sub(self, other: Self) -> Self {
        self - other
    }

    fn wrapping_mul(self, other: Self) -> Self {
        self * other
    }

    fn wrapping_div(self, other: Self) -> Self {
        if is_signed::<T>() && other == !T::ZERO { self.wrapping_neg() } else { self / other }
    }

    fn wrapping_rem(self, other: Self) -> Self {
        if is_signed::<T>() && other == !T::ZERO { T::ZERO } else { self % other }
    }

    fn wrapping_neg(self) -> Self {
        T::ZERO - self
    }

    fn wrapping_abs(self) -> Self {
        self.abs()
    }

    fn wrapping_shl(self, amount: u32) -> Self {
        self << amount
    }

    fn wrapping_shr(self, amount: u32) -> Self {
        self >> amount
    }

    fn wrapping_pow(self, exponent: u32) -> Self {
        power(self, exponent)
    }

    fn wrapping_add_signed(self, other: T::Signed) -> Self {
        self + cast::<T>(other)
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        let sum = self + other;
        (sum, (sum < self) != (other < T::ZERO))
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        let difference = self - other;
        (difference, (difference > self) != (other < T::ZERO))
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let product = self * other;
        if T::BITS > 64 {
            let is_undone =
                || product.wrapping_div(self) == other && !(is_signed::<T>() && self == !T::ZERO && other == T::MIN);
            return (product, self != T::ZERO && !is_undone());
        }
        let sign = if is_signed::<T>() { product >> (T::BITS - 1) } else { T::ZERO };
        (product, high_product(self, other) != sign)
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        let (sum, overflows) = self.overflowing_add(other);
        (!overflows).then_some(sum)
    }

    fn checked_add_signed(self, other: T::Signed) -> Option<Self> {
        let sum = self.wrapping_add_signed(other);
        ((sum < self) == (other < T::Signed::ZERO)).then_some(sum)
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        let (difference, overflows) = self.overflowing_sub(other);
        (!overflows).then_some(difference)
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        let (product, overflows) = self.overflowing_mul(other);
        (!overflows).then_some(product)
    }

    fn checked_div(self, other: Self) -> Option<Self> {
        (other != T::ZERO && !(is_signed::<T>() && self == T::MIN && other == !T::ZERO)).then(|| self / other)
    }

    fn checked_rem(self, other: Self) -> Option<Self> {
        self.checked_div(other).map(|_| self % other)
    }

    fn checked_neg(self) -> Option<Self> {
        T::ZERO.checked_sub(self)
    }

    fn checked_abs(self) -> Option<Self> {
        (self != T::MIN).then_some(self.abs())
    }

    fn checked_shl(self, amount: u32) -> Option<Self> {
        (amount < T::BITS).then_some(self << amount)
    }

    fn checked_shr(self, amount: u32) -> Option<Self> {
        (amount < T::BITS).then_some(self >> amount)
    }

    fn checked_pow(self, exponent: u32) -> Option<Self> {
        let (mut base, mut exponent, mut result) = (self, exponent, T::ONE);
        loop {
            if exponent & 1 != 0 {
                result = result.checked_mul(base)?;
            }
            exponent >>= 1;
            if exponent == 0 {
                return Some(result);
            }
            base = base.checked_mul(base)?;
        }
    }

    fn saturating_add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or(if other < T::ZERO { T::MIN } else { T::MAX })
    }

    fn saturating_add_signed(self, other: T::Signed) -> Self {
        self.checked_add_signed(other).unwrap_or(if other < T::Signed::ZERO { T::MIN } else { T::MAX })
    }

    fn saturating_sub(self, other: Self) -> Self {
        if !is_signed::<T>() {
            return self.max(other) - other;
        }
        self.checked_sub(other).unwrap_or(if other < T::ZERO { T::MAX } else { T::MIN })
    }

    fn saturating_mul(self, other: Self) -> Self {
        self.checked_mul(other).unwrap_or(if (self < T::ZERO) != (other < T::ZERO) { T::MIN } else { T::MAX })
    }

    fn saturating_neg(self) -> Self {
        T::ZERO.saturating_sub(self)
    }

    fn saturating_abs(self) -> Self {
        self.max(self.saturating_neg())
    }

    fn saturating_pow(self, exponent: u32) -> Self {
        self.checked_pow(exponent).unwrap_or(if self < T::ZERO && exponent & 1 != 0 { T::MIN } else { T::MAX })
    }
}

#[twins(BoolTwins)]
impl bool {
    fn then<T, F: FnOnce() -> T>(self, value: F) -> Option<T> {
        if self { Some(value()) } else { None }
    }

    fn then_some<T>(self, value: T) -> Option<T> {
        builtin!(|cx, [flag, value]| cx.option(flag, value, <Option<T> as crate::value::Adt>::definition()))
    }
}
