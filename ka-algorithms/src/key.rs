//! The order of numbers, in which floats stand as by `total_cmp`.
//!
//! Each branch here is on a constant of the type, so a kernel keeps only one arm.

use ka_core::half::{bf16, f16};
use ka_core::{Number, device};

/// The bits of one digit, and the values that it has.
pub const DIGIT_BITS: u32 = 8;
pub const DIGITS: usize = 1 << DIGIT_BITS;

#[device]
fn is_float<K: Number>() -> bool {
    K::ONE / (K::ONE + K::ONE) != K::ZERO
}

/// An unsigned integer whose low bits, as many as a key has, are in the order of the keys. They have up to 32.
#[device]
fn rank32<K: Number>(key: K) -> u32 {
    if is_float::<K>() && size_of::<K>() == 2 {
        // Only a cast to its own type keeps the bits of a NaN.
        let is_bf16 = K::MAX.cast::<f32>() > f16::MAX.to_f32();
        let bits = if is_bf16 { key.cast::<bf16>().to_bits() } else { key.cast::<f16>().to_bits() };
        u32::from(bits ^ ((bits as i16 >> 15) as u16 | 1 << 15))
    } else if is_float::<K>() {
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
