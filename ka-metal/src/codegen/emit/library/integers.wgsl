// Drivers count bits in 32-bit words only.

fn count_ones_u64(x: u64) -> u32 {
    return countOneBits(u32(x)) + countOneBits(u32(x >> 32u));
}

fn leading_zeros_u64(x: u64) -> u32 {
    let high = u32(x >> 32u);
    return select(countLeadingZeros(high), 32u + countLeadingZeros(u32(x)), high == 0u);
}

fn trailing_zeros_u64(x: u64) -> u32 {
    let low = u32(x);
    return select(countTrailingZeros(low), 32u + countTrailingZeros(u32(x >> 32u)), low == 0u);
}

fn mul_high_u32(a: u32, b: u32) -> u32 {
    return u32((u64(a) * u64(b)) >> 32u);
}

fn mul_high_i32(a: i32, b: i32) -> i32 {
    return i32((i64(a) * i64(b)) >> 32u);
}

fn mul_high_u64(a: u64, b: u64) -> u64 {
    let low = 0xfffffffflu;
    let first = (a >> 32u) * (b & low) + (((a & low) * (b & low)) >> 32u);
    let second = (a & low) * (b >> 32u) + (first & low);
    return (a >> 32u) * (b >> 32u) + (first >> 32u) + (second >> 32u);
}

fn mul_high_i64(a: i64, b: i64) -> i64 {
    return i64(mul_high_u64(u64(a), u64(b))) - ((a >> 63u) & b) - ((b >> 63u) & a);
}
