// Exact functions, for FLOAT with the unsigned BITS of its size. They test bits, since a driver may assume
// that no float is infinite or NaN.

fn from_bits_FLOAT(bits: BITS) -> FLOAT {
    return bitcast<FLOAT>(bits ^ BITS(unknown_zero));
}

// The same number, of which the compiler knows nothing.
fn hidden_FLOAT(x: FLOAT) -> FLOAT {
    return from_bits_FLOAT(bitcast<BITS>(x));
}

fn infinity_FLOAT() -> FLOAT {
    return from_bits_FLOAT(EXPONENT_MASK);
}

fn nan_FLOAT() -> FLOAT {
    return from_bits_FLOAT(EXPONENT_MASK | (BITS(1) << (FRACTION_WIDTH - 1u)));
}

fn magnitude_FLOAT(x: FLOAT) -> BITS {
    return (bitcast<BITS>(x) ^ BITS(unknown_zero)) & ~SIGN_MASK;
}

fn is_nan_FLOAT(x: FLOAT) -> bool {
    return magnitude_FLOAT(x) > EXPONENT_MASK;
}

fn is_infinite_FLOAT(x: FLOAT) -> bool {
    return magnitude_FLOAT(x) == EXPONENT_MASK;
}

fn is_negative_FLOAT(x: FLOAT) -> bool {
    return bitcast<BITS>(x) >= SIGN_MASK;
}

fn copysign_FLOAT(x: FLOAT, signed: FLOAT) -> FLOAT {
    return bitcast<FLOAT>(magnitude_FLOAT(x) | (bitcast<BITS>(signed) & SIGN_MASK));
}

fn min_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT {
    return select(select(min(a, b), a, is_nan_FLOAT(b)), b, is_nan_FLOAT(a));
}

fn max_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT {
    return select(select(max(a, b), a, is_nan_FLOAT(b)), b, is_nan_FLOAT(a));
}

fn round_FLOAT(x: FLOAT) -> FLOAT {
    let whole = trunc_FLOAT(abs(x));
    return copysign_FLOAT(select(whole, whole + 1.0, abs(x) - whole >= 0.5), x);
}

// Long division of the significands, as many bits at a time as a u64 has room for.
fn rem_FLOAT(a: FLOAT, b: FLOAT) -> FLOAT {
    let x = u64(magnitude_FLOAT(a));
    let y = u64(magnitude_FLOAT(b));
    if (magnitude_FLOAT(a) >= EXPONENT_MASK) | is_nan_FLOAT(b) | (y == 0lu) {
        return nan_FLOAT();
    }
    if x < y {
        return a;
    }
    // Each magnitude is its significand, times 2 to its scale, in units of the least subnormal.
    var scale = max(u32(x >> FRACTION_WIDTH), 1u) - 1u;
    let y_scale = max(u32(y >> FRACTION_WIDTH), 1u) - 1u;
    let divisor = max(y - (u64(y_scale) << FRACTION_WIDTH), 1lu);
    var rest = x - (u64(scale) << FRACTION_WIDTH);
    loop {
        let bits = min(scale - y_scale, 63u - FRACTION_WIDTH);
        rest = (rest << bits) % divisor;
        scale -= bits;
        if scale == y_scale {
            break;
        }
    }
    let shift = min(leading_zeros_u64(rest) - (63u - FRACTION_WIDTH), scale);
    let bits = (rest << shift) + (u64(scale - shift) << FRACTION_WIDTH);
    return copysign_FLOAT(bitcast<FLOAT>(BITS(select(bits, 0lu, rest == 0lu))), a);
}
