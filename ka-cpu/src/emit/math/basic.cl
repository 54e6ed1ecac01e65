// The bits of floats, and the operations that are exact.

INLINE $V $two_to(int n) {
    return AS(($U)(n + $BIAS) << $FRACTION_BITS, $V);
}

INLINE $U $sign_bit($V x) {
    return AS(x, $U) ^ AS(ABS(x), $U);
}

// `x`, negated where `other` has its sign bit set.
INLINE $V $times_sign($V x, $V other) {
    return AS(AS(x, $U) ^ $sign_bit(other), $V);
}

// A NaN in `x` stays.
INLINE $V $at_most($V x, $V limit) {
    return x > limit ? limit : x;
}

INLINE $V $clamp($V x, $S low, $S high) {
    return $at_most(x < low ? ($V)low : x, high);
}

// The first half of the digits of `x`.
INLINE $V $upper_half($V x) {
    return AS(AS(x, $U) >> ($FRACTION_BITS / 2 + 1) << ($FRACTION_BITS / 2 + 1), $V);
}

// `a * b - c`, where `c` is so near the product that the product's rounding would spoil the difference.
INLINE $V $product_less($V a, $V b, $V c) {
#if HAS_FMA
    return a * b - c;
#else
    const $V a_high = $upper_half(a), a_low = a - a_high, b_high = $upper_half(b), b_low = b - b_high;
    return a_high * b_high - c + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

// `a + b`, which adds its rounding error to `low`. `a` is 0, or no smaller than `b`.
INLINE $V $sum_keeping_error($V a, $V b, $V *low) {
    const $V sum = a + b;
    *low += a - sum + b;
    return sum;
}

INLINE $V $round($V x) {
    // With a whole half, the float just below a half would be rounded up.
    return $TRUNC(x + $times_sign(0.5f - $two_to(-$FRACTION_BITS - 2), x));
}

COLD $V $fmod_by_lane($V x, $V y, $I is_wanted, $V result) {
    EACH_ON(k, is_wanted) result[k] = fmod(KA_OPERAND(x[k]), KA_OPERAND(y[k]));
    return result;
}

INLINE $V $fmod($V x, $V y) {
    // The quotient may have been rounded up to the next integer, but never down past one.
    const $V a = ABS(x), b = ABS(y), quotient = $TRUNC(a / b);
#if HAS_FMA
    const $V rest = a - quotient * b, limit = $two_to($FRACTION_BITS);
#else
    const $V rest = a - quotient * $upper_half(b) - quotient * (b - $upper_half(b));
    const $V limit = $two_to($FRACTION_BITS / 2);
#endif
    const $V result = $times_sign(rest + (rest < 0 ? b : 0), x);
    // The second test finds an infinite divisor, and a division that was turned into a product.
    const $I is_rare = (quotient >= limit) | ~(rest < b);
    return UNLIKELY($ANY(is_rare)) ? $fmod_by_lane(x, y, is_rare, result) : result;
}
