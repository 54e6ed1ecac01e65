//! The conversions that all arithmetic on `f16` and `bf16` goes through. A backend whose devices have
//! instructions for them overrides these.
//!
//! They have no branches, so that they vectorise, and never make or take a subnormal `f32`, which some
//! devices flush. Each gives what the crate `half` gives, a NaN's payload included.

use crate::description::{Callee, Half};
use ka_ir::Type;
use ka_macros::device;

const F32_INFINITY: u32 = 0x7f80_0000;
const F32_QUIET: u32 = 0x0040_0000;
/// The difference between the biases of `f32` and `f16`, in the place of an `f32`'s exponent.
const REBIAS: u32 = (127 - 15) << 23;

/// The `f16` that has these bits.
#[device]
pub fn f16_to_f32(bits: u16) -> f32 {
    let (sign, size) = (u32::from(bits) >> 15 << 31, i32::from(bits) & 0x7fff);
    let (shifted, subnormal) = ((size as u32) << 13, (size as f32 * (1.0 / 16_777_216.0)).to_bits());
    let special = shifted | F32_INFINITY | if size > 0x7c00 { F32_QUIET } else { 0 };
    let finite = if size < 0x0400 { subnormal } else { shifted + REBIAS };
    f32::from_bits(sign | if size < 0x7c00 { finite } else { special })
}

/// The bits of the nearest `f16`.
#[device]
pub fn f32_to_f16(x: f32) -> u16 {
    let (sign, size) = (x.to_bits() >> 31 << 15, x.to_bits() & 0x7fff_ffff);
    let normal = without_low_bits(size.wrapping_sub(REBIAS), 13).min(0x7c00);
    // The last place of 0.5 is worth the least `f16`, so the addition does the rounding.
    let subnormal = (f32::from_bits(size) + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let (number, nan) = (if size < REBIAS + (1 << 23) { subnormal } else { normal }, 0x7e00 | size >> 13 & 0x03ff);
    (sign | if size > F32_INFINITY { nan } else { number }) as u16
}

/// The `bf16` that has these bits.
#[device]
pub fn bf16_to_f32(bits: u16) -> f32 {
    let wide = u32::from(bits) << 16;
    f32::from_bits(wide | if wide & 0x7fff_ffff > F32_INFINITY { F32_QUIET } else { 0 })
}

/// The bits of the nearest `bf16`.
#[device]
pub fn f32_to_bf16(x: f32) -> u16 {
    let (nan, number) = ((x.to_bits() | F32_QUIET) >> 16, without_low_bits(x.to_bits(), 16));
    (if x.is_nan() { nan } else { number }) as u16
}

/// As `f16::from_f64` on this host. ARM rounds once, and x86 goes by way of `f32`.
#[device]
pub fn f64_to_f16(x: f64) -> u16 {
    let (high, low) = ((x.to_bits() >> 32) as u32, x.to_bits() as u32);
    if cfg!(target_arch = "aarch64") { from_high_word(high | u32::from(low != 0), 10) } else { f32_to_f16(x as f32) }
}

/// As `bf16::from_f64`, which looks at the low word only to tell a NaN from infinity.
#[device]
pub fn f64_to_bf16(x: f64) -> u16 {
    from_high_word((x.to_bits() >> 32) as u32 | u32::from(x.is_nan()), 7)
}

/// Rounds the high word of an `f64` to a 16-bit float with this many bits of fraction.
#[device]
fn from_high_word(word: u32, fraction_bits: u32) -> u16 {
    let (sign, size, fraction) = (word >> 31 << 15, word & 0x7fff_ffff, word & 0x000f_ffff);
    let infinity = 0x7fff >> fraction_bits << fraction_bits;
    // Counted from that of the least normal number, below which more bits are lost.
    let exponent = (size >> 20) as i32 - 1025 + (1 << (14 - fraction_bits));
    let lost = (20 - fraction_bits + (-exponent).max(0) as u32).min(22);
    let number = ((exponent.max(0) as u32) << fraction_bits) + without_low_bits(fraction | 1 << 20, lost);
    let nan = infinity | 1 << (fraction_bits - 1) | fraction >> (20 - fraction_bits);
    (sign | if size > 0x7ff0_0000 { nan } else { number.min(infinity) }) as u16
}

/// `bits >> count`, rounded to the nearest, and from halfway to the even one.
#[device]
fn without_low_bits(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

/// The one that takes `from`, where `U16` stands for the 16-bit float itself.
pub(crate) fn conversion(format: Half, from: Type) -> Callee {
    match (format, from) {
        (Half::F16, Type::U16) => Callee::of_twin(f16_to_f32::on_device),
        (Half::F16, Type::F64) => Callee::of_twin(f64_to_f16::on_device),
        (Half::F16, _) => Callee::of_twin(f32_to_f16::on_device),
        (Half::Bf16, Type::U16) => Callee::of_twin(bf16_to_f32::on_device),
        (Half::Bf16, Type::F64) => Callee::of_twin(f64_to_bf16::on_device),
        (Half::Bf16, _) => Callee::of_twin(f32_to_bf16::on_device),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use half::{bf16, f16};

    /// The conformance suite reaches this rounding of an `f16` only on ARM.
    #[test]
    fn the_high_word_of_a_double_rounds_as_in_half() {
        for word in (0..=u32::MAX).step_by(7 << 9) {
            let x = f64::from_bits(u64::from(word) << 32);
            assert_eq!(from_high_word(word, 10), f16::from_f64_const(x).to_bits(), "{x:e}");
            assert_eq!(from_high_word(word, 7), bf16::from_f64_const(x).to_bits(), "{x:e}");
        }
    }
}
