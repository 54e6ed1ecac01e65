// The bits that are set in each lane: first in each pair of bits, and then in each four and each byte.
INLINE $U $count_ones($U x) {
    x -= x >> 1 & ($S)0x5555555555555555;
    x = (x & ($S)0x3333333333333333) + (x >> 2 & ($S)0x3333333333333333);
    x = (x + (x >> 4)) & ($S)0x0f0f0f0f0f0f0f0f;
    _Pragma("unroll") for (int by = 8; by < 8 * sizeof($S); by *= 2) x += x >> by;
    return x & ($S)0x7f;
}

INLINE $U $leading_zeros($U x) {
    _Pragma("unroll") for (int by = 1; by < 8 * sizeof($S); by *= 2) x |= x >> by;
    return $count_ones(~x);
}

// Divides `*a` by `b`, and leaves the remainder. `b` is below 2^63 and the quotient below 2^49, so that a float's is
// within 1 of it. Adding 2^52 leaves the nearest integer in the low bits.
INLINE $U $divide_short($U *a, $U b, $WIDE_V inverse) {
    const $U near = AS(CONVERT(*a, $WIDE_V) * inverse + 0x1p52, $U) - as_ulong(0x1p52);
    const $U rest = *a - near * b, is_over = AS(AS(rest, $I) < 0, $U);
    *a = rest + (b & is_over);
    return near + is_over;
}

// The same for any 64-bit operands, in the lanes that are `on`. A long quotient is found half at a time.
INLINE $U $divide_unsigned($U *a, $U b, $WIDE_V inverse, $I on) {
    const $U whole = *a;
    if (!$ANY(on & (AS(whole >> 49, $I) >= AS(b, $I)))) return $divide_short(a, b, inverse);
    *a = whole >> 32;
    const $U high = $divide_short(a, b, inverse);
    *a = *a << 32 | (whole & 0xffffffffUL);
    const $U low = $divide_short(a, b, inverse), once = AS(whole >= b, $U);
    const $I is_huge = AS(b, $I) < 0;
    *a = is_huge ? whole - (b & once) : *a;
    return is_huge ? -once : high << 32 | low;
}

// `inverse` is that of the size of `b`.
INLINE $U $divide_signed($U *a, $U b, $WIDE_V inverse, $I on) {
    const $U a_sign = AS(AS(*a, $I) < 0, $U), b_sign = AS(AS(b, $I) < 0, $U), sign = a_sign ^ b_sign;
    *a = (*a ^ a_sign) - a_sign;
    const $U quotient = $divide_unsigned(a, (b ^ b_sign) - b_sign, inverse, on);
    *a = (*a ^ a_sign) - a_sign;
    return (quotient ^ sign) - sign;
}
