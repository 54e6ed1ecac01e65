//! Each of glam's functions in a kernel, against the crate itself, on the device that `KA_DEVICE` names.
//!
//! One twin serves every type that has a function. So each function is tried on a few types, and each type on a few
//! functions. With `--features glam/scalar-math`, the SIMD types must have all of glam's bits too.

#[macro_use]
mod compare;

mod floats;
mod integers;
mod matrices;
mod namesakes;
mod rotations;
mod types;
