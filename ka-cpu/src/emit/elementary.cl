// Elementary functions on $V, to within 4 ulp and with or without fused multiply-adds. Each brings
// its argument into a short interval, and sums a Taylor series there.
#define S $SCALAR
#define I $INTS
#if $IS_DOUBLE
#define FRACTION_BITS 52
#define BIAS 1023
#define EXP_TERMS 13
#define EXP_LIMIT 750
#define LOG_TERMS 10
#define SIN_TERMS 10
#define SIN_LIMIT 1.0e6
#define LN_2 {0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43}
#define HALF_PI {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104}
#else
#define FRACTION_BITS 23
#define BIAS 127
#define EXP_TERMS 7
#define EXP_LIMIT 110
#define LOG_TERMS 4
#define SIN_TERMS 6
#define SIN_LIMIT 6000
#define LN_2 {0x1.62e4p-1, 0x1.7f7d1cp-20}
#define HALF_PI {0x1.922p+0, -0x1.2aep-18, -0x1.deap-31, 0x1.184698p-44}
#endif
// LN_2 and HALF_PI are sums, whose first parts have so few bits that their multiples are exact.
// Adding ROUNDER rounds to an integer, and leaves it in the low bits.
#define ROUNDER ((S)(3UL << (FRACTION_BITS - 1)))
#define POWER_OF_2(n) AS(((n) + BIAS) << FRACTION_BITS, $V)
#define SIGN AS(($V)(-(S)0), I)
#define AS_WRITTEN _Pragma("clang fp contract(on) reassociate(off)")

// Finds n and the result, so that e^x is 2^n * (1 + result).
INLINE $V exp_parts_$V($V x, I *n) {
    AS_WRITTEN
    const S ln_2[] = LN_2;
    x = x > EXP_LIMIT ? ($V)EXP_LIMIT : x;
    x = x < -EXP_LIMIT ? ($V)-EXP_LIMIT : x;
    const $V rounded = x * (S)M_LOG2E + ROUNDER, whole = rounded - ROUNDER;
    const $V r = x - whole * ln_2[0] - whole * ln_2[1];
    *n = AS(rounded, I) - AS(($V)ROUNDER, I);
    $V sum = (S)INVERSE_FACTORIALS[EXP_TERMS];
    EACH(k, EXP_TERMS - 2) sum = sum * r + (S)INVERSE_FACTORIALS[EXP_TERMS - 1 - k];
    return sum * (r * r) + r;
}

INLINE $V exp_$V($V x) {
    AS_WRITTEN
    I n;
    const $V near_one = exp_parts_$V(x, &n) + 1;
    // In two steps, so that subnormal and infinite results come out right.
    return near_one * POWER_OF_2(n >> 1) * POWER_OF_2(n - (n >> 1));
}

INLINE $V tanh_$V($V x) {
    AS_WRITTEN
    I n;
    const $V size = __builtin_elementwise_abs(x), part = exp_parts_$V(size > 20 ? ($V)-40 : -2 * size, &n);
    const $V less_one = part * POWER_OF_2(n) + (POWER_OF_2(n) - 1);
    return AS(AS(less_one / (less_one + 2), I) & ~SIGN | AS(x, I) & SIGN, $V);
}

INLINE $V log_$V($V x) {
    AS_WRITTEN
    const S ln_2[] = LN_2;
    // x is 2^n * (1 + f), where 1 + f is within a factor of the root of 2 from 1.
    const I is_tiny = x < POWER_OF_2((I)(1 - BIAS)), least = AS(($V)((S)M_SQRT1_2), I);
    const I bits = AS(is_tiny ? x * POWER_OF_2((I)FRACTION_BITS) : x, I);
    const I exponent = (bits - least) >> FRACTION_BITS;
    const $V f = AS(bits - (exponent << FRACTION_BITS), $V) - 1;
    const $V n = AS(exponent - (is_tiny & FRACTION_BITS) + AS(($V)ROUNDER, I), $V) - ROUNDER;
    const $V s = f / (f + 2), square = s * s;
    $V sum = (S)2 / (2 * LOG_TERMS + 1);
    EACH(k, LOG_TERMS - 1) sum = sum * square + (S)2 / (2 * (LOG_TERMS - k) - 1);
    const $V result = n * ln_2[0] + (f - (s * (f - sum * square) - n * ln_2[1]));
    return x > 0 ? (x == INFINITY ? x : result) : x == 0 ? ($V)-INFINITY : ($V)NAN;
}

// The sine of x plus `quarters` quarter turns, which is 0 or 1.
INLINE $V shifted_sin_$V($V x, int quarters) {
    AS_WRITTEN
    const S half_pi[] = HALF_PI;
    const $V rounded = (x * (S)M_1_PI + quarters * (S)0.5) + ROUNDER, steps = 2 * (rounded - ROUNDER) - (S)quarters;
    $V r = x;
    EACH(k, 4) r = r - steps * half_pi[k];
    const $V square = r * r;
    $V sum = (S)INVERSE_FACTORIALS[2 * SIN_TERMS + 1];
    EACH(k, SIN_TERMS - 1) sum = (S)INVERSE_FACTORIALS[2 * (SIN_TERMS - k) - 1] - sum * square;
    $V result = AS(AS(r - sum * square * r, I) ^ AS(rounded, I) << (8 * sizeof(S) - 1), $V);
    if (!quarters) result = x == 0 ? x : result;
    const $MASK is_far = CONVERT(__builtin_elementwise_abs(x) > (S)SIN_LIMIT, $MASK);
    if (UNLIKELY($ANY(is_far))) EACH_BIT(k, $BITS(is_far)) result[k] = quarters ? cos(x[k]) : sin(x[k]);
    return result;
}

INLINE $V sin_$V($V x) { return shifted_sin_$V(x, 0); }
INLINE $V cos_$V($V x) { return shifted_sin_$V(x, 1); }
