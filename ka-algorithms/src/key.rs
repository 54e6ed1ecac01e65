//! The order of numbers, in which floats stand as by `total_cmp`.
//!
//! Each branch here is on a constant of the type, so a kernel keeps only one arm.

use ka_core::{Number, device};

/// The bits of one digit, and the values that it has.
pub const DIGIT_BITS: u32 = 8;
pub const DIGITS: usize = 1 << DIGIT_BITS;

/// The bits of a key that decide its order. A float of under 32 bits is widened.
pub fn bits<K: Number>() -> u32 {
    8 * size_of::<K>().max(if is_float::<K>() { 4 } else { 1 }) as u32
}

#[device]
fn is_float<K: Number>() -> bool {
    K::ONE / (K::ONE + K::ONE) != K::ZERO
}

/// An unsigned integer whose low [`bits`] are in the order of the keys, for those of up to 32 bits.
#[device]
fn rank32<K: Number>(key: K) -> u32 {
    if is_float::<K>() {
        let bits = key.cast::<f32>().to_bits();
        bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
    } else {
        key.cast::<u32>() ^ K::MIN.cast::<u32>()
    }
}

/// As [`rank32`], for keys of 64 bits.
#[device]
fn rank64<K: Number>(key: K) -> u64 {
    if is_float::<K>() {
        let bits = key.cast::<f64>().to_bits();
        bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
    } else {
        key.cast::<u64>() ^ K::MIN.cast::<u64>()
    }
}

/// The digit of the key's rank that starts at bit `shift`.
#[device]
pub fn digit<K: Number>(key: K, shift: u32) -> usize {
    let shifted = if size_of::<K>() <= 4 {
        rank32(key) >> shift
    } else if size_of::<K>() == 8 {
        (rank64(key) >> shift) as u32
    } else {
        ((key.cast::<u128>() ^ K::MIN.cast::<u128>()) >> shift) as u32
    };
    shifted as usize % DIGITS
}

/// Whether `a` comes before `b`.
#[device]
pub fn precedes<K: Number>(a: K, b: K) -> bool {
    if !is_float::<K>() {
        a < b
    } else if size_of::<K>() <= 4 {
        rank32(a) < rank32(b)
    } else {
        rank64(a) < rank64(b)
    }
}
