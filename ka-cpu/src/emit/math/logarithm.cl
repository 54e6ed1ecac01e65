// Logarithms and inverse hyperbolic functions.

// The lanes that are not positive, normal and finite.
INLINE $I $is_irregular($V x) {
    const $U least = AS($two_to(1 - $BIAS), $U);
    return AS(x, $U) - least >= AS(($V)INFINITY, $U) - least;
}

// The bits of a float whose exponent is the n of `split`.
INLINE $U $centred($V x) {
    return AS(x, $U) + (AS(($V)1, $U) - AS(($V)(($S)M_SQRT1_2), $U));
}

// Finds n and f, so that a regular `x` is 2^n * (1 + f), and 1 + f is within a factor of the root of 2 from 1.
INLINE $V $split($V x, $V *n) {
    const $U bits = $centred(x), fraction = bits & (AS($two_to(1 - $BIAS), $U) - 1);
#if $IS_DOUBLE
    // Few processors convert vectors of 64-bit integers.
    *n = AS(bits >> $FRACTION_BITS | AS(($V)$ROUNDER, $U), $V) - ($ROUNDER + $BIAS);
#else
    *n = CONVERT(AS(bits - AS(($V)1, $U), $I) >> $FRACTION_BITS, $V);
#endif
    return AS(fraction + AS(($V)(($S)M_SQRT1_2), $U), $V) - 1;
}

// As `split`, for an `x` that may be subnormal.
INLINE $V $split_tiny($V x, $V *n) {
    const $I is_tiny = x < $two_to(1 - $BIAS);
    const $V f = $split(is_tiny ? x * $two_to($FRACTION_BITS) : x, n);
    *n -= is_tiny ? ($V)$FRACTION_BITS : 0;
    return f;
}

// The logarithm of `x` if that is not finite, and else `ordinary`.
INLINE $V $log_limit($V x, $V ordinary) {
    return x > 0 ? (x == INFINITY ? x : ordinary) : x == 0 ? ($V)-INFINITY : ($V)NAN;
}

// As `split`, for any `x`. Where the logarithm is not finite, it is n.
INLINE $V $split_any($V x, $V *n) {
    if (UNLIKELY($ANY($is_irregular(x)))) {
        const $V f = $split_tiny(x, n);
        *n = $log_limit(x, *n);
        return f;
    }
    return $split(x, n);
}

// ln(1 + f), for the f of `split`.
INLINE $V $log_near_one($V f) {
#if $IS_DOUBLE
    // This is ln((1 + s) / (1 - s)). The division saves a dozen terms.
    const $V s = f / (f + 2), square = s * s;
    return f - s * (f - $ratio_series(square) * square);
#else
    return $log1p_series(f) * (f * f) + f;
#endif
}

INLINE $V $log($V x) {
    $V n;
    const $V part = $log_near_one($split_any(x, &n));
    return n * ($S)M_LN2 + part;
}

INLINE $V $log2($V x) {
    $V n;
    const $V part = $log_near_one($split_any(x, &n));
    return part * ($S)M_LOG2E + n;
}

INLINE $V $log10($V x) {
    const $S log10_2[] = $LOG10_2;
    $V n;
    const $V part = $log_near_one($split_any(x, &n));
    return n * log10_2[0] + (part * ($S)M_LOG10E + n * log10_2[1]);
}

// `ln(1 + x) + doublings * ln 2`. Of -0, it is 0.
INLINE $V $shifted_log1p($V x, $V doublings) {
    $V n;
    const $V sum = x + 1, f = $split(sum, &n), lost = x - (sum - 1);
    // This is 2^(1 - n), or 0 for the greatest n.
    const $V scale = AS(~$centred(sum) & AS(($V)INFINITY, $U), $V);
    const $V result = (n + doublings) * ($S)M_LN2 + $log_near_one(lost * (0.5f * scale) + f);
    return UNLIKELY($ANY($is_irregular(sum))) ? $log_limit(sum, result) : result;
}

INLINE $V $log1p($V x) {
    return AS(AS($shifted_log1p(x, -0.0f), $U) | $sign_bit(x), $V);
}

// From this size on, asinh and acosh are ln(2x), and adding 1 changes nothing.
INLINE $I $is_huge($V x) {
    return x > $two_to(60);
}

INLINE $V $asinh($V x) {
    const $V size = ABS(x), less_one = size + size * size / (1 + $SQRT(size * size + 1));
    return $times_sign($shifted_log1p($is_huge(size) ? size : less_one, $is_huge(size) ? ($V)1 : 0), x);
}

INLINE $V $acosh($V x) {
    const $V above = x < 1 ? ($V)NAN : x - 1, less_one = above + $SQRT(above * above + 2 * above);
    return $shifted_log1p($is_huge(x) ? x : less_one, $is_huge(x) ? ($V)1 : 0);
}

INLINE $V $atanh($V x) {
    const $V size = ABS(x);
    return $times_sign(0.5f * $shifted_log1p(2 * size / (1 - size), -0.0f), x);
}
