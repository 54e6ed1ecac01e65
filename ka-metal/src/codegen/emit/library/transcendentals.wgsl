// The transcendentals that WebGPU lacks, or may give to only a few digits, or leaves undefined for some
// arguments. Each is for FLOAT.

// ln(1 + x), for x from -0.29 to 0.42.
fn ln_near_1_FLOAT(x: FLOAT) -> FLOAT {
    let ratio = x / (2.0 + x);
    return 2.0 * ratio * atanh_series_FLOAT(ratio * ratio);
}

fn ln_1p_FLOAT(x: FLOAT) -> FLOAT {
    return select(ln_FLOAT(1.0 + x), ln_near_1_FLOAT(x), (x > -0.29) & (x < 0.41));
}

fn log10_FLOAT(x: FLOAT) -> FLOAT {
    return log2_FLOAT(x) * LOG10_2;
}

fn exp_m1_FLOAT(x: FLOAT) -> FLOAT {
    return select(exp_FLOAT(x) - 1.0, x * exp_m1_series_FLOAT(x), abs(x) < 0.7);
}

fn powf_FLOAT(x: FLOAT, y: FLOAT) -> FLOAT {
    let is_whole = trunc_FLOAT(y) == y;
    let is_odd = is_whole & (trunc_FLOAT(y * 0.5) != y * 0.5);
    var power = select(exp2_FLOAT(y * log2_FLOAT(abs(x))), 1.0, abs(x) == 1.0);
    power = select(power, copysign_FLOAT(power, x), is_odd);
    let is_complex = (x < 0.0) & !is_whole & !is_infinite_FLOAT(x);
    power = select(power, nan_FLOAT(), is_complex | is_nan_FLOAT(x) | is_nan_FLOAT(y));
    return select(power, 1.0, (magnitude_FLOAT(y) == BITS(0)) | (x == 1.0));
}

fn cbrt_FLOAT(x: FLOAT) -> FLOAT {
    let guess = exp2_FLOAT(log2_FLOAT(abs(x)) / 3.0);
    let root = guess + (abs(x) / guess / guess - guess) / 3.0;
    return select(copysign_FLOAT(root, x), x, (x == 0.0) | (magnitude_FLOAT(x) >= EXPONENT_MASK));
}

fn hypot_FLOAT(x: FLOAT, y: FLOAT) -> FLOAT {
    let large = bitcast<FLOAT>(max(magnitude_FLOAT(x), magnitude_FLOAT(y)));
    let ratio = bitcast<FLOAT>(min(magnitude_FLOAT(x), magnitude_FLOAT(y))) / large;
    let diagonal = select(large * sqrt(1.0 + ratio * ratio), large, large == 0.0);
    return select(diagonal, infinity_FLOAT(), is_infinite_FLOAT(x) | is_infinite_FLOAT(y));
}

// The sine of so many quarter turns and a rest, which were made of x.
fn sin_in_quadrant_FLOAT(x: FLOAT, quadrant: i32, rest: FLOAT) -> FLOAT {
    let value = select(rest * sin_series_FLOAT(rest * rest), cos_series_FLOAT(rest * rest), (quadrant & 1) != 0);
    return select(select(value, -value, (quadrant & 2) != 0), nan_FLOAT(), magnitude_FLOAT(x) >= EXPONENT_MASK);
}

fn sin_FLOAT(x: FLOAT) -> FLOAT {
    return turned_sin_FLOAT(x, 0);
}

fn cos_FLOAT(x: FLOAT) -> FLOAT {
    return turned_sin_FLOAT(x, 1);
}

fn tan_FLOAT(x: FLOAT) -> FLOAT {
    return sin_FLOAT(x) / cos_FLOAT(x);
}

fn atan_FLOAT(x: FLOAT) -> FLOAT {
    let a = abs(x);
    let is_steep = a > SQRT_2 + 1.0;
    let is_flat = a < SQRT_2 - 1.0;
    let rest = select(select((a - 1.0) / (a + 1.0), a, is_flat), -1.0 / a, is_steep);
    let start = select(select(FLOAT(PI / 4.0), 0.0, is_flat), PI / 2.0, is_steep);
    return copysign_FLOAT(start + rest * atan_series_FLOAT(rest * rest), x);
}

fn atan2_FLOAT(y: FLOAT, x: FLOAT) -> FLOAT {
    var slope = select(abs(y) / abs(x), 1.0, is_infinite_FLOAT(x) & is_infinite_FLOAT(y));
    slope = select(slope, 0.0, magnitude_FLOAT(y) == BITS(0));
    let angle = atan_FLOAT(slope);
    let turned = copysign_FLOAT(select(angle, PI - angle, is_negative_FLOAT(x)), y);
    return select(turned, nan_FLOAT(), is_nan_FLOAT(x) | is_nan_FLOAT(y));
}

fn asin_FLOAT(x: FLOAT) -> FLOAT {
    return atan2_FLOAT(x, sqrt((1.0 - x) * (1.0 + x)));
}

fn acos_FLOAT(x: FLOAT) -> FLOAT {
    return atan2_FLOAT(sqrt((1.0 - x) * (1.0 + x)), x);
}

// Half of e to the power of |x|, which is finite for longer than the whole is.
fn half_exp_FLOAT(x: FLOAT) -> FLOAT {
    return exp_FLOAT(abs(x) - 1.0) * 1.35914091422952261768;
}

fn sinh_FLOAT(x: FLOAT) -> FLOAT {
    let rise = exp_m1_FLOAT(abs(x));
    return copysign_FLOAT(select(0.5 * (rise + rise / (rise + 1.0)), half_exp_FLOAT(x), abs(x) > 20.0), x);
}

fn cosh_FLOAT(x: FLOAT) -> FLOAT {
    let power = exp_FLOAT(abs(x));
    return select(0.5 * (power + 1.0 / power), half_exp_FLOAT(x), abs(x) > 20.0);
}

fn tanh_FLOAT(x: FLOAT) -> FLOAT {
    let rise = exp_m1_FLOAT(2.0 * abs(x));
    return copysign_FLOAT(select(rise / (rise + 2.0), 1.0, (abs(x) > 20.0) & !is_nan_FLOAT(x)), x);
}

fn asinh_FLOAT(x: FLOAT) -> FLOAT {
    let a = abs(x);
    let moderate = ln_1p_FLOAT(a + a * a / (1.0 + sqrt(1.0 + a * a)));
    return copysign_FLOAT(select(moderate, ln_FLOAT(a) + LN_2, a > 1e9), x);
}

fn acosh_FLOAT(x: FLOAT) -> FLOAT {
    let excess = x - 1.0;
    let moderate = ln_1p_FLOAT(excess + sqrt(excess * (x + 1.0)));
    return select(select(moderate, ln_FLOAT(x) + LN_2, x > 1e9), nan_FLOAT(), x < 1.0);
}

fn atanh_FLOAT(x: FLOAT) -> FLOAT {
    return copysign_FLOAT(0.5 * ln_1p_FLOAT(2.0 * abs(x) / (1.0 - abs(x))), x);
}
