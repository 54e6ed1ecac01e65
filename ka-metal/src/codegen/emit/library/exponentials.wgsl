// The functions on which the other transcendentals are built. A GPU has them for f32, and never for f64.

enable wgpu_f64;

const PI = 3.14159265358979323846;
const LN_2 = 0.69314718055994530942;
const LOG2_E = 1.44269504088896340736;
const LOG10_2 = 0.30102999566398119521;
const SQRT_2 = 1.41421356237309504880;

// It is 0, but the compiler can't tell. So it can't assume that what has been through it is finite, or rearrange it.
var<private> unknown_zero: u32;

fn exp_f32(x: f32) -> f32 {
    return exp(x);
}

fn exp2_f32(x: f32) -> f32 {
    return exp2(x);
}

// The GPU's own has a small absolute error, which near 1 is a large relative one.
fn log2_f32(x: f32) -> f32 {
    return select(log2(x), ln_near_1_f32(x - 1.0) * LOG2_E, abs(x - 1.0) < 0.25);
}

fn ln_f32(x: f32) -> f32 {
    return select(log(x), ln_near_1_f32(x - 1.0), abs(x - 1.0) < 0.25);
}

// e to a small power, times 2 to a whole one. It scales twice, so that it overflows and underflows as it should.
fn scaled_exp_f64(small: f64, whole: f64) -> f64 {
    let half = i32(whole) >> 1u;
    let first = bitcast<f64>(u64(half + 1023) << 52u);
    let second = bitcast<f64>(u64(i32(whole) - half + 1023) << 52u);
    return (1.0 + small * exp_m1_series_f64(small)) * first * second;
}

fn exp_f64(x: f64) -> f64 {
    let bounded = min(max(x, -800.0), 800.0);
    let whole = round(bounded * LOG2_E);
    // ln 2 in two parts, of which the first has few enough bits for an exact product.
    let small = hidden_f64(bounded - whole * 6.93147180369123816490e-1) - whole * 1.90821492927058770002e-10;
    return select(scaled_exp_f64(small, whole), x, is_nan_f64(x));
}

fn exp2_f64(x: f64) -> f64 {
    let bounded = min(max(x, -1200.0), 1200.0);
    let whole = round(bounded);
    return select(scaled_exp_f64((bounded - whole) * LN_2, whole), x, is_nan_f64(x));
}

// The logarithm in the base in which that of 2 is `of_2`, and that of e is `of_e`.
fn logarithm_f64(x: f64, of_2: f64, of_e: f64) -> f64 {
    let is_tiny = magnitude_f64(x) < (1lu << 52u);
    let bits = magnitude_f64(select(x, x * 18014398509481984.0, is_tiny));
    let significand = bitcast<f64>((bits & 0xffffffffffffflu) | (1023lu << 52u));
    let is_high = significand > SQRT_2;
    let exponent = i32(bits >> 52u) - select(1023, 1023 + 54, is_tiny) + i32(is_high);
    var result = f64(exponent) * of_2 + ln_near_1_f64(select(significand, significand * 0.5, is_high) - 1.0) * of_e;
    result = select(result, x, is_infinite_f64(x) | is_nan_f64(x));
    result = select(result, nan_f64(), is_negative_f64(x));
    return select(result, -infinity_f64(), bits == 0lu);
}

fn log2_f64(x: f64) -> f64 {
    return logarithm_f64(x, 1.0, LOG2_E);
}

fn ln_f64(x: f64) -> f64 {
    return logarithm_f64(x, LN_2, 1.0);
}
