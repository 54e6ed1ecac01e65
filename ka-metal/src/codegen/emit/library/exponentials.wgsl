// The functions on which the other transcendentals are built. A GPU has them for f32, and never for f64.

enable wgpu_f64;

const PI = 3.14159265358979323846;
const LN_2 = 0.69314718055994530942;
const LOG2_E = 1.44269504088896340736;
const LOG10_2 = 0.30102999566398119521;
const SQRT_2 = 1.41421356237309504880;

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

// Likewise near 0, where a GPU's own may have no right digit.
fn sin_f32(x: f32) -> f32 {
    return select(sin(x), x * sin_series_f32(x * x), abs(x) < PI / 4.0);
}

fn cos_f32(x: f32) -> f32 {
    return cos(x);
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
    let small = (bounded - whole * 6.93147180369123816490e-1) - whole * 1.90821492927058770002e-10;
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

// An angle, as a number of quarter turns and a rest of at most half of one.
struct Quartered {
    quarters: i32,
    rest: f64,
}

// For x below 2^24.
fn quarter_near(x: f64) -> Quartered {
    let whole = round(x * (2.0 / PI));
    // A quarter turn in parts of 24 bits, so that the products are exact.
    var rest = x - whole * 1.570796251296997;
    rest -= whole * 7.549789415861596e-8;
    rest -= whole * 5.390302529957765e-15;
    rest -= whole * 3.2820035428735005e-22;
    return Quartered(i32(whole), rest);
}

// For any larger x, by the method of Payne and Hanek. Earlier bits of 2 / pi add only whole turns, so the
// significand is multiplied by just the 192 that follow them.
fn quarter_far(x: f64) -> Quartered {
    var two_over_pi = array<u32, 38>(
        0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
        0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5,
        0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff,
        0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7,
        0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046,
    );
    let significand = (magnitude_f64(x) & 0xffffffffffffflu) | (1lu << 52u);
    let first_bit = u32(magnitude_f64(x) >> 52u) - 1045u;
    // The upper 128 bits of the product, in which a quarter turn is 2^126.
    var high = 0lu;
    var low = 0lu;
    var carry = 0lu;
    for (var word = first_bit / 32u + 6u; word > first_bit / 32u; word--) {
        let pair = (u64(two_over_pi[word - 1u]) << 32u) | u64(two_over_pi[word]);
        let factor = (pair << (first_bit % 32u)) >> 32u;
        let sum = (significand & 0xfffffffflu) * factor + (carry & 0xfffffffflu);
        carry = (significand >> 32u) * factor + (carry >> 32u) + (sum >> 32u);
        low = (low >> 32u) | (high << 32u);
        high = (high >> 32u) | (sum << 32u);
    }
    let quarters = i32((high + (1lu << 61u)) >> 62u);
    let unit: f64 = 1.0 / 18446744073709551616.0;
    let rest = (f64(bitcast<i64>((high << 2u) | (low >> 62u))) + f64(low << 2u) * unit) * (unit * PI / 2.0);
    return Quartered(select(quarters, -quarters, x < 0.0), select(rest, -rest, x < 0.0));
}

// The sine of x plus this many quarter turns.
fn turned_sin_f64(x: f64, quarters: i32) -> f64 {
    var angle = quarter_near(x);
    if magnitude_f64(x) >= (1023lu + 24lu) << 52u {
        angle = quarter_far(x);
    }
    let quadrant = angle.quarters + quarters;
    let square = angle.rest * angle.rest;
    let value = select(angle.rest * sin_series_f64(square), cos_series_f64(square), (quadrant & 1) != 0);
    return select(select(value, -value, (quadrant & 2) != 0), nan_f64(), is_infinite_f64(x) | is_nan_f64(x));
}

fn sin_f64(x: f64) -> f64 {
    return turned_sin_f64(x, 0);
}

fn cos_f64(x: f64) -> f64 {
    return turned_sin_f64(x, 1);
}
