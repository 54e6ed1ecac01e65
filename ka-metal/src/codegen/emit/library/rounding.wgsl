// Rounding to whole numbers. For f64 it works on bits: lavapipe's own leaves a number above 2^24 as it is.

fn trunc_f32(x: f32) -> f32 {
    return trunc(x);
}

fn trunc_f64(x: f64) -> f64 {
    let exponent = i32(magnitude_f64(x) >> 52u) - 1023;
    let fraction = select(0xffffffffffffflu >> u32(clamp(exponent, 0, 52)), ~(1lu << 63u), exponent < 0);
    return bitcast<f64>(bitcast<u64>(x) & ~fraction);
}

fn floor_f64(x: f64) -> f64 {
    let whole = trunc_f64(x);
    return select(whole, whole - 1.0, whole > x);
}

fn ceil_f64(x: f64) -> f64 {
    let whole = trunc_f64(x);
    return select(whole, whole + 1.0, whole < x);
}

fn round_ties_even_f64(x: f64) -> f64 {
    let whole = trunc_f64(abs(x));
    let rest = abs(x) - whole;
    let is_odd = trunc_f64(whole * 0.5) != whole * 0.5;
    return copysign_f64(select(whole, whole + 1.0, (rest > 0.5) | ((rest == 0.5) & is_odd)), x);
}
