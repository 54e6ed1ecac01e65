// Exponentials and hyperbolic functions. Underflow is common in real data, so none has a slow path.

// `x * factor`, rounded to an integer n. `exponent` gets n + bias in the place of a float's exponent.
INLINE $V $nearest($V x, $S factor, int bias, $U *exponent) {
    const $S rounder = $ROUNDER + bias;
    const $V rounded = x * factor + rounder;
    *exponent = AS(rounded, $U) << $FRACTION_BITS;
    return rounded - rounder;
}

// `x` less the nearest multiple n of ln 2, with `exponent` as in `nearest`.
INLINE $V $less_doublings($V x, int bias, $U *exponent) {
    const $S ln_2[] = $LN_2;
    const $V n = $nearest(x, M_LOG2E, bias, exponent);
    return x - n * ln_2[0] - n * ln_2[1];
}

// `x * 2^n`, in two steps so that it can be subnormal or infinite. `exponent` has the bias DOUBLINGS, so the last
// factor is 0 for the least n: a product that underflows is several times slower than one that is exactly 0.
INLINE $V $scale($V x, $U exponent) {
    const $U last = AS(__builtin_elementwise_min(AS(exponent, $WORDS), AS($two_to(64), $WORDS)), $U);
    return x * AS(exponent - last + AS($two_to($BIAS - $DOUBLINGS), $U), $V) * AS(last, $V);
}

INLINE $V $exp($V x) {
    $U exponent;
    const $V r = $less_doublings($clamp(x, -$DOUBLINGS * M_LN2, $DOUBLINGS * M_LN2), $DOUBLINGS, &exponent);
    return $scale($exp_series(r) * r + 1, exponent);
}

INLINE $V $exp2($V x) {
    $U exponent;
    const $V near = $clamp(x, -$DOUBLINGS, $DOUBLINGS), r = near - $nearest(near, 1, $DOUBLINGS, &exponent);
    return $scale($exp2_series(r) * r + 1, exponent);
}

// `(e^x - 1) * 2^shift`, for an `x` whose nearest power of 2 is normal after that shift.
INLINE $V $shifted_expm1($V x, int shift) {
    $U exponent;
    const $V r = $less_doublings(x, $BIAS + shift, &exponent), power = AS(exponent, $V);
    return ($expm1_series(r) * (r * r) + r) * power + (power - $two_to(shift));
}

INLINE $V $expm1($V x) {
    const $V result = 2 * $shifted_expm1($clamp(x, -40, ($BIAS + 1.25) * M_LN2), -1);
    return ABS(x) < $two_to(-60) ? x : result;
}

INLINE $V $tanh($V x) {
    const $V less_one = $shifted_expm1(2 * $at_most(ABS(x), 20), 0);
    return $times_sign(less_one / (less_one + 2), x);
}

// `(e^size + sign * e^-size) / 2`, by the rule for the sum of n ln 2 and the rest, which needs no division.
INLINE $V $hyperbolic($V size, $S sign) {
    $U exponent;
    const $V r = $less_doublings($at_most(size, ($BIAS + 2.25) * M_LN2), $BIAS - 2, &exponent), square = r * r;
    // These are quarters of 2^n and 2^-n, as half of the first may overflow where the result does not.
    const $V up = AS(exponent, $V), down = AS(AS($two_to(-2), $U) * 2 - AS($at_most(up, $two_to(64)), $U), $V);
    const $V same = up + sign * down, other = up - sign * down;
    const $V odd = $sinh_series(square) * (square * r) + r, even = $cosh_series(square) * square;
    return 2 * (same + (other * odd + same * even));
}

INLINE $V $sinh($V x) {
    return ABS(x) < $two_to(-60) ? x : $times_sign($hyperbolic(ABS(x), -1), x);
}

INLINE $V $cosh($V x) {
    return $hyperbolic(ABS(x), 1);
}
