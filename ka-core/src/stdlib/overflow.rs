//! The rarer ways in which integers meet overflow. Each is written with those of `int.rs`.

use super::number::Int;
use super::primitives::cast;
use ka_macros::twins;

#[twins]
fn unsigned_high_product<T: Int>(a: T, b: T) -> T {
    if T::BITS <= 64 {
        return super::int::high_product(a, b);
    }
    let (half, mask) = (T::BITS / 2, T::MAX >> (T::BITS / 2));
    let first = (a >> half) * (b & mask) + (((a & mask) * (b & mask)) >> half);
    let second = (a & mask) * (b >> half) + (first & mask);
    (a >> half) * (b >> half) + (first >> half) + (second >> half)
}

#[twins(OverflowTwins)]
impl<T: Int> T {
    fn min_value() -> Self {
        T::MIN
    }

    fn max_value() -> Self {
        T::MAX
    }

    fn overflowing_neg(self) -> (Self, bool) {
        T::ZERO.overflowing_sub(self)
    }

    fn overflowing_abs(self) -> (Self, bool) {
        (self.abs(), self == T::MIN)
    }

    fn overflowing_div(self, other: Self) -> (Self, bool) {
        (self.wrapping_div(other), self.checked_div(other).is_none())
    }

    fn overflowing_rem(self, other: Self) -> (Self, bool) {
        (self.wrapping_rem(other), self.checked_div(other).is_none())
    }

    fn overflowing_shl(self, amount: u32) -> (Self, bool) {
        (self << amount, amount >= T::BITS)
    }

    fn overflowing_shr(self, amount: u32) -> (Self, bool) {
        (self >> amount, amount >= T::BITS)
    }

    fn overflowing_pow(self, exponent: u32) -> (Self, bool) {
        (self.wrapping_pow(exponent), self.checked_pow(exponent).is_none())
    }

    fn overflowing_add_signed(self, other: T::Signed) -> (Self, bool) {
        (self.wrapping_add_signed(other), self.checked_add_signed(other).is_none())
    }

    fn unbounded_shl(self, amount: u32) -> Self {
        self.checked_shl(amount).unwrap_or(T::ZERO)
    }

    fn unbounded_shr(self, amount: u32) -> Self {
        self.checked_shr(amount).unwrap_or(self >> (T::BITS - 1) >> 1)
    }

    fn carrying_add(self, other: Self, carry: bool) -> (Self, bool) {
        let (part, first) = self.overflowing_add(other);
        let (sum, second) = part.overflowing_add(cast(carry));
        (sum, first != second)
    }

    fn borrowing_sub(self, other: Self, borrow: bool) -> (Self, bool) {
        let (part, first) = self.overflowing_sub(other);
        let (difference, second) = part.overflowing_sub(cast(borrow));
        (difference, first != second)
    }

    fn carrying_mul(self, other: Self, carry: Self) -> (Self, Self) {
        self.carrying_mul_add(other, carry, T::ZERO)
    }

    fn carrying_mul_add(self, other: Self, carry: Self, term: Self) -> (Self, Self) {
        let (part, first) = (self * other).overflowing_add(carry);
        let (low, second) = part.overflowing_add(term);
        (low, unsigned_high_product(self, other) + cast::<T>(first) + cast::<T>(second))
    }

    unsafe fn unchecked_add(self, other: Self) -> Self {
        self + other
    }

    unsafe fn unchecked_sub(self, other: Self) -> Self {
        self - other
    }

    unsafe fn unchecked_mul(self, other: Self) -> Self {
        self * other
    }

    fn strict_add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or_else(|| panic!("attempt to add with overflow"))
    }

    fn strict_sub(self, other: Self) -> Self {
        self.checked_sub(other).unwrap_or_else(|| panic!("attempt to subtract with overflow"))
    }

    fn strict_mul(self, other: Self) -> Self {
        self.checked_mul(other).unwrap_or_else(|| panic!("attempt to multiply with overflow"))
    }

    fn wrapping_add_unsigned(self, other: T::Unsigned) -> Self {
        self + cast::<T>(other)
    }

    fn wrapping_sub_unsigned(self, other: T::Unsigned) -> Self {
        self - cast::<T>(other)
    }

    fn wrapping_sub_signed(self, other: T::Signed) -> Self {
        self - cast::<T>(other)
    }

    fn checked_add_unsigned(self, other: T::Unsigned) -> Option<Self> {
        Some(self.wrapping_add_unsigned(other)).filter(|&sum| sum >= self)
    }

    fn checked_sub_unsigned(self, other: T::Unsigned) -> Option<Self> {
        Some(self.wrapping_sub_unsigned(other)).filter(|&difference| difference <= self)
    }

    fn checked_div_euclid(self, other: Self) -> Option<Self> {
        self.checked_div(other).map(|_| self.div_euclid(other))
    }

    fn checked_rem_euclid(self, other: Self) -> Option<Self> {
        self.checked_div(other).map(|_| self.rem_euclid(other))
    }

    fn checked_ilog(self, base: Self) -> Option<u32> {
        (self > T::ZERO && base > T::ONE).then(|| self.ilog(base))
    }

    fn checked_ilog2(self) -> Option<u32> {
        (self > T::ZERO).then(|| self.ilog2())
    }

    fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(cast(10))
    }

    fn checked_isqrt(self) -> Option<Self> {
        (self >= T::ZERO).then(|| self.isqrt())
    }

    fn checked_next_power_of_two(self) -> Option<Self> {
        Some(self.next_power_of_two()).filter(|&power| power != T::ZERO)
    }

    fn checked_next_multiple_of(self, other: Self) -> Option<Self> {
        let remainder = self.checked_rem(other)?;
        if remainder == T::ZERO { Some(self) } else { self.checked_add(other - remainder) }
    }

    fn saturating_add_unsigned(self, other: T::Unsigned) -> Self {
        self.checked_add_unsigned(other).unwrap_or(T::MAX)
    }

    fn saturating_sub_unsigned(self, other: T::Unsigned) -> Self {
        self.checked_sub_unsigned(other).unwrap_or(T::MIN)
    }

    fn saturating_div(self, other: Self) -> Self {
        let (quotient, overflows) = self.overflowing_div(other);
        if overflows { T::MAX } else { quotient }
    }
}
