// Powers and roots.

// `(2^n * (1 + f))^y` for floats, by way of doubles, of which it needs only 35 bits.
INLINE $V $power_in_doubles($V f, $V n, $V y) {
    const $WIDE_V wide = CONVERT(f, $WIDE_V), s = wide / (wide + 2);
    const $WIDE_V logarithm = $WIDE_short_log2_series(s * s) * s + CONVERT(n, $WIDE_V);
    const $WIDE_V doublings = $WIDE_clamp(logarithm * CONVERT(y, $WIDE_V), -$DOUBLINGS, $DOUBLINGS);
    $WIDE_U exponent;
    const $WIDE_V r = doublings - $WIDE_nearest(doublings, 1, 0, &exponent);
    return CONVERT(AS(AS($WIDE_short_exp2_series(r) * r + 1, $WIDE_U) + exponent, $WIDE_V), $V);
}

// `ln(2^n * (1 + f))` to 64 bits, as the sum of the result and `low`.
INLINE $V $long_log($V f, $V n, $V *low) {
    const $S ln_2[] = $LN_2, two_thirds[] = $TWO_THIRDS;
    // ln(1 + f) is 2s + 2s^3 / 3 and so on, and those two terms need more bits than a double has.
    const $V inverse = 1 / (f + 2), s = f * inverse, s_low = $product_less(-s, f, 2 * s - f) * inverse;
    const $V square = s * s, cube = square * s, second = cube * two_thirds[0];
    const $V cube_low = $product_less(s, s, square) * s + $product_less(square, s, cube);
    const $V second_low = cube_low * two_thirds[0] + $product_less(cube, two_thirds[0], second);
    const $V tail = cube * ($ratio_tail_series(square) * square + two_thirds[1]) + second_low;
    *low = s_low * (2 * (square * square + square) + 2) + n * ln_2[1];
    const $V head = $sum_keeping_error($sum_keeping_error(n * ln_2[0], 2 * s, low), second, low);
    return $sum_keeping_error(head, tail, low);
}

// `(2^n * (1 + f))^y` for doubles. It rounds only once by much, so a result that a double can hold is exact.
INLINE $V $power_in_pairs($V f, $V n, $V y) {
    const $S ln_2[] = $LN_2, limit = $DOUBLINGS * M_LN2;
    $V log_low;
    const $V log_high = $long_log(f, n, &log_low), product = log_high * y, high = $clamp(product, -limit, limit);
    const $V product_low = high == product ? log_low * y + $product_less(log_high, y, product) : 0;
    $U exponent;
    const $V doublings = $nearest(high, M_LOG2E, $DOUBLINGS, &exponent), r_high = high - doublings * ln_2[0];
    $V low = product_low - doublings * ln_2[1];
    const $V r = r_high + low, head = $sum_keeping_error(1, r_high, &low);
    return $scale(head + ($expm1_series(r) * (r * r) + low), exponent);
}

// The power, given that of the size of `x`, which need be right only where both operands are finite and not 0.
COLD $V $power_by_rules($V x, $V y, $V ordinary) {
    const $V size = ABS(x), limit = (size > 1) == (y > 0) ? ($V)INFINITY : 0;
    const $I is_whole = $TRUNC(y) == y, is_odd = is_whole & ($TRUNC(0.5f * y) != 0.5f * y);
    const $I is_limit = (size == 0) | (size == INFINITY) | (ABS(y) == INFINITY);
    $V result = size == 1 ? size : is_limit ? limit : ordinary;
    result = is_odd ? $times_sign(result, x) : result;
    result = (x != x) | (y != y) | ((x < 0) & ~is_whole & ~is_limit) ? ($V)NAN : result;
    return (x == 1) | (y == 0) ? ($V)1 : result;
}

INLINE $V $pow($V x, $V y) {
    const bool is_rare = $ANY($is_irregular(x) | ~(ABS(y) < INFINITY));
    $V n;
    const $V f = UNLIKELY(is_rare) ? $split_tiny(ABS(x), &n) : $split(x, &n);
#if $IS_DOUBLE
    const $V result = $power_in_pairs(f, n, y);
#else
    const $V result = $power_in_doubles(f, n, y);
#endif
    return UNLIKELY(is_rare) ? $power_by_rules(x, y, result) : result;
}

INLINE $V $cbrt($V x) {
    // Scaling towards 1 keeps each step clear of overflow and underflow.
    const $I is_small = ABS(x) < 1;
    const $V a = ABS(x) * (is_small ? $two_to(72) : $two_to(-72));
    // A float's bits are nearly its logarithm, so a third of them gives a^(-1/3) to within 4%.
    const int half_width = 4 * sizeof($S);
    const $U third = (AS(a, $U) >> half_width) * ((($U)1 << half_width) / 3);
    $V inverse = AS(($U)(($BIAS * 4 / 3.0 - 0.0662) * (1UL << $FRACTION_BITS)) - third, $V);
    const $V error = 1 - (a * inverse) * (inverse * inverse);
    inverse += (inverse * error) * $cbrt_series(error);
#if $IS_DOUBLE
    inverse += (inverse * (1 / 3.0)) * (1 - (a * inverse) * (inverse * inverse));
#endif
    // The last of Newton's steps is on the root itself, which makes the roots of cubes exact.
    const $V slope = inverse * inverse, near = a * slope;
    const $V root = near + (a - (near * near) * near) * (slope * ($S)(1 / 3.0));
    return a == INFINITY ? x : $times_sign(root * (is_small ? $two_to(-24) : $two_to(24)), x);
}

// Ordinary lanes are scaled by 1, so they get the same bits as without this.
COLD $V $scaled_hypot($V x, $V y, $V sum, $I is_rare) {
    const $V scale = is_rare ? (sum < 1 ? $two_to($BIAS * 3 / 4) : $two_to(-$BIAS * 3 / 4)) : 1;
    const $V a = x * scale, b = y * scale;
    return (ABS(x) == INFINITY) | (ABS(y) == INFINITY) ? ($V)INFINITY : $SQRT(a * a + b * b) / scale;
}

INLINE $V $hypot($V x, $V y) {
    const $V sum = x * x + y * y;
    const $I is_rare = $is_irregular(sum);
    return UNLIKELY($ANY(is_rare)) ? $scaled_hypot(x, y, sum, is_rare) : $SQRT(sum);
}
