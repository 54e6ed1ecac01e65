// Sines and cosines of any angle. A GPU's own have a small absolute error up to pi, and none that is promised past that.

// Near 0, a GPU's own may have no right digit.
fn fast_sin_f32(x: f32) -> f32 {
    return select(sin(x), x * sin_series_f32(x * x), abs(x) < PI / 4.0);
}

// The sine of x plus this many quarter turns.
fn turned_sin_f32(x: f32, quarters: i32) -> f32 {
    let whole = round(x * (2.0 / PI));
    // A quarter turn in parts of 14 bits, so that the products are exact for x below 2^10.
    var rest = hidden_f32(x - whole * 1.5706787109375);
    rest = hidden_f32(rest - whole * 1.1761486530303955e-4);
    rest = hidden_f32(rest - whole * 9.920313459588215e-10) - whole * 6.223371969669989e-14;
    var quadrant = i32(whole);
    if magnitude_f32(x) >= (127u + 10u) << 23u {
        // As `quarter_far`, with 96 bits. It has no loop, of whose trips lavapipe allows few.
        var two_over_pi = array<u32, 8>(
            0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
        );
        let significand = u64((magnitude_f32(x) & 0x7fffffu) | (1u << 23u));
        let first_bit = clamp(magnitude_f32(x) >> 23u, 137u, 255u) - 120u;
        let word = first_bit / 32u;
        let low = significand * word_at(two_over_pi[word + 2u], two_over_pi[word + 3u], first_bit);
        let middle = significand * word_at(two_over_pi[word + 1u], two_over_pi[word + 2u], first_bit);
        let high = significand * word_at(two_over_pi[word], two_over_pi[word + 1u], first_bit);
        // A quarter turn is 2^62.
        let turn = (high << 32u) + middle + (low >> 32u);
        let nearest = i32((turn + (1lu << 61u)) >> 62u);
        let offset = f32(bitcast<i64>(turn << 2u)) * (PI / 2.0 / 18446744073709551616.0);
        quadrant = select(nearest, -nearest, is_negative_f32(x));
        rest = select(offset, -offset, is_negative_f32(x));
    }
    return sin_in_quadrant_f32(x, quadrant + quarters, rest);
}

// The 32 bits that start at a bit of the first of two words.
fn word_at(first: u32, second: u32, bit: u32) -> u64 {
    return (((u64(first) << 32u) | u64(second)) << (bit % 32u)) >> 32u;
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
    var rest = hidden_f64(x - whole * 1.570796251296997);
    rest = hidden_f64(rest - whole * 7.549789415861596e-8);
    rest = hidden_f64(rest - whole * 5.390302529957765e-15);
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
        let factor = word_at(two_over_pi[word - 1u], two_over_pi[word], first_bit);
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

fn turned_sin_f64(x: f64, quarters: i32) -> f64 {
    var angle = quarter_near(x);
    if magnitude_f64(x) >= (1023lu + 24lu) << 52u {
        angle = quarter_far(x);
    }
    return sin_in_quadrant_f64(x, angle.quarters + quarters, angle.rest);
}
