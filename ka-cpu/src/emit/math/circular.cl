// Circular functions and their inverses. The sine and the cosine of one angle differ only in their last steps,
// so the C compiler shares the rest.

// The lanes that `less_quarters` can't reduce.
INLINE $I $is_far($V x) {
    return ABS(x) > $two_to(HAS_FMA ? ($IS_DOUBLE ? 32 : 18) : ($IS_DOUBLE ? 20 : 12));
}

// The nearest whole number of quarter turns, which is also in the low bits of `quarters`.
INLINE $V $count_quarters($V x, $U *quarters) {
    const $V rounded = x * ($S)M_2_PI + $ROUNDER;
    *quarters = AS(rounded, $U);
    return rounded - $ROUNDER;
}

// `x` less `n` quarter turns. The result is too great by `excess`, a part of its last digit.
INLINE $V $less_quarters_closely($V x, $V n, $V *excess) {
#if HAS_FMA
    const $S parts[] = $HALF_PI;
    const $V exact = x - n * parts[0], step = n * parts[1], near = exact - step;
    const $V over = near - exact + step + $product_less(n, parts[1], step) + n * parts[2];
#else
    const $S parts[] = $SHORT_HALF_PI;
    $V near = x, over = 0;
    EACH(k, LENGTH(parts)) {
        const $V next = near - n * parts[k];
        over += next - near + n * parts[k];
        near = next;
    }
#endif
    const $V r = near - over;
    *excess = r - near + over;
    return r;
}

INLINE $V $less_quarters($V x, $V n) {
#if HAS_FMA
    const $S parts[] = $HALF_PI;
    return x - n * parts[0] - n * parts[1] - n * parts[2];
#else
    $V excess;
    return $less_quarters_closely(x, n, &excess);
#endif
}

// The sine of `x` plus `ahead` quarter turns.
INLINE $V $sin_ahead($V x, int ahead) {
    $U quarters;
    const $V r = $less_quarters(x, $count_quarters(x, &quarters)), square = r * r;
    // Adding 0 to the cube keeps the sign of a zero.
    const $V sine = $sin_series(square) * (square * r + 0) + r, cosine = $cos_series(square) * square + 1;
    const int top = 8 * sizeof($S) - 1;
    const $V size = AS(quarters << top, $I) < 0 ? (ahead ? sine : cosine) : (ahead ? cosine : sine);
    return $times_sign(size, AS((quarters + ahead) << (top - 1), $V));
}

COLD $V $far_sin($V x, $V result) {
    EACH_ON(k, $is_far(x)) result[k] = sin(KA_OPERAND(x[k]));
    return result;
}

INLINE $V $sin($V x) {
    const $V result = $sin_ahead(x, 0);
    return UNLIKELY($ANY($is_far(x))) ? $far_sin(x, result) : result;
}

COLD $V $far_cos($V x, $V result) {
    EACH_ON(k, $is_far(x)) result[k] = cos(KA_OPERAND(x[k]));
    return result;
}

INLINE $V $cos($V x) {
    const $V result = $sin_ahead(x, 1);
    return UNLIKELY($ANY($is_far(x))) ? $far_cos(x, result) : result;
}

COLD $V $far_tan($V x, $V result) {
    EACH_ON(k, $is_far(x)) result[k] = tan(KA_OPERAND(x[k]));
    return result;
}

// A quotient has the errors of both its parts, so these are closer than those of `sin_ahead`.
INLINE $V $tan($V x) {
    $U quarters;
    $V excess;
    const $V r = $less_quarters_closely(x, $count_quarters(x, &quarters), &excess), square = r * r;
    const $V sine = r - (excess - $sin_series(square) * (square * r));
    const $V cosine = $close_cos_series(square) * square + 1;
    const $I is_odd = AS(quarters << (8 * sizeof($S) - 1), $I) < 0;
    const $V result = (is_odd ? -cosine : sine) / (is_odd ? sine : cosine);
    return UNLIKELY($ANY($is_far(x))) ? $far_tan(x, result) : result;
}

// asin(size) up to a half, and acos(size) / 2 above it.
INLINE $V $short_arc($V size) {
    const $V square = $at_most(size * size, 0.5f - 0.5f * size), sine = size > 0.5f ? $SQRT(square) : size;
    return $asin_series(square) * (square * sine) + sine;
}

INLINE $V $asin($V x) {
    const $V arc = $short_arc(ABS(x));
    return $times_sign(ABS(x) > 0.5f ? ($S)M_PI_2 - 2 * arc : arc, x);
}

INLINE $V $acos($V x) {
    const $V arc = $times_sign($short_arc(ABS(x)), x);
    return ABS(x) > 0.5f ? 2 * arc + (x < 0 ? ($V)(($S)M_PI) : 0) : ($S)M_PI_2 - arc;
}

// The angle of a point in the first quadrant. Both coordinates may be infinite, but not 0.
INLINE $V $first_quadrant($V y, $V x) {
    const $I is_steep = y > x;
    const $V slope = (is_steep ? x : y) / (is_steep ? y : x), square = slope * slope;
    const $V angle = $atan_series(square) * (square * slope) + slope;
    return x == y ? ($V)(($S)M_PI_4) : is_steep ? ($S)M_PI_2 - angle : angle;
}

INLINE $V $atan($V x) {
    return $times_sign($first_quadrant(ABS(x), 1), x);
}

INLINE $V $atan2($V y, $V x) {
    const $V angle = ABS(x) + ABS(y) == 0 ? 0 : $first_quadrant(ABS(y), ABS(x));
    return $times_sign(AS(x, $I) < 0 ? ($S)M_PI - angle : angle, y);
}
