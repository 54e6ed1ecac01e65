//! The functions of `ka` that CUDA and ROCm have natively. `codegen/numerics.cu` defines the names.

use ka_core::backend::halves;
use ka_core::{Float, device_override, math, native};

macro_rules! natives {
    ($($module:ident::$name:ident $(<$float:ident in $types:tt>)? ($from:ident) -> $to:ident = $native:tt;)*) => {
        natives!(@backend cuda "cuda" $($module $name [$($float $types)?] $from $to $native)*);
        natives!(@backend rocm "rocm" $($module $name [$($float $types)?] $from $to $native)*);
    };
    (@backend $own:ident $backend:tt $($module:ident $name:ident [$($float:ident $types:tt)?] $from:ident $to:ident $native:tt)*) => {
        mod $own {
            use super::*;
            $(
                #[device_override($module::$name, backend = $backend $(, for = $types)?)]
                fn $name $(<$float: Float>)? (x: $from) -> $to {
                    // SAFETY: the generated code defines this function for these types, and it touches no memory.
                    unsafe { native($native, (x,)) }
                }
            )*
        }
    };
}
natives! {
    halves::f16_to_f32(u16) -> f32 = "ka_pure_f16_to_f32";
    halves::f32_to_f16(f32) -> u16 = "ka_pure_f32_to_f16";
    halves::f32_to_bf16(f32) -> u16 = "ka_pure_f32_to_bf16";
    math::erf<T in [f32, f64]>(T) -> T = "ka_pure_erf";
    math::erfc<T in [f32, f64]>(T) -> T = "ka_pure_erfc";
    math::gamma<T in [f32, f64]>(T) -> T = "ka_pure_tgamma";
    math::lgamma<T in [f32, f64]>(T) -> T = "ka_pure_lgamma";
}
