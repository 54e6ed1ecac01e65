//! `Complex`, of any type that has the mirrors which the crate's bounds call for.
//!
//! Each formula has the crate's order of operations, so that the results have its bits.
#![allow(missing_docs)]

pub mod complex_float;
mod methods;
mod operators;
mod traits;
mod value;

pub use methods::ComplexTwins;

/// The crate's free functions.
pub mod free {
    use ka_macros::twins;
    use num_complex::Complex;

    #[twins(num_complex::c32)]
    pub fn c32<T: Into<f32>>(re: T, im: T) -> Complex<f32> {
        Complex { re: re.into(), im: im.into() }
    }

    #[twins(num_complex::c64)]
    pub fn c64<T: Into<f64>>(re: T, im: T) -> Complex<f64> {
        Complex { re: re.into(), im: im.into() }
    }
}
