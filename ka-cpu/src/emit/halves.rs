//! Conversions between `f16` and `f32`, a vector at a time.

use super::library::Library;
use super::value::scalar_type;
use ka_core::backend::{halves, intrinsics};
use ka_core::device_override;
use ka_ir::{Intrinsic, Type};

/// The lanes of the functions in `halves.cl`.
const LANES: u32 = 8;

#[device_override(halves::f16_to_f32, backend = "cpu")]
fn f16_to_f32(bits: u16) -> f32 {
    intrinsics::f16_to_f32(bits)
}

#[device_override(halves::f32_to_f16, backend = "cpu")]
fn f32_to_f16(x: f32) -> u16 {
    intrinsics::f32_to_f16(x)
}

impl Library {
    /// The function of one of those intrinsics for a vector of any width, or for a scalar if `lanes` is 1.
    pub fn half_conversion(&mut self, intrinsic: Intrinsic, [from, to]: [Type; 2], lanes: u32) -> String {
        let function = intrinsic.name();
        if lanes == LANES {
            self.define("halves".into(), |_, _| include_str!("halves.cl").into());
            return format!("{function}x{LANES}");
        }
        self.define(format!("{function}x{lanes}"), |this, name| {
            let [given, result] =
                [from, to].map(|ty| if lanes == 1 { scalar_type(ty).into() } else { this.vector_type(ty, lanes) });
            let inner_lanes = if lanes < LANES { LANES } else { lanes / 2 };
            let inner = this.half_conversion(intrinsic, [from, to], inner_lanes);
            let expression = match lanes {
                1 => format!("{inner}(({})(x))[0]", this.vector_type(from, LANES)),
                4 => format!("{inner}(({})(x, x)).lo", this.vector_type(from, LANES)),
                _ => format!("({result})({inner}(x.lo), {inner}(x.hi))"),
            };
            format!("INLINE {result} {name}({given} x) {{ return {expression}; }}")
        })
    }
}
