//! Each function of `num-traits`, `num-complex` and `libm` in kernels, against the real crate on the host.
//!
//! The tests of 32-bit numbers run on the device that `KA_DEVICE` names. The rest only try the same twins on other types, so
//! they run on the interpreter, which compiles soonest.
#![allow(
    clippy::clone_on_copy,
    clippy::legacy_numeric_constants,
    clippy::needless_borrow,
    clippy::op_ref,
    clippy::precedence,
    reason = "each way to write a thing is tested"
)]

#[macro_use]
mod compare;

mod complex;
mod libm;
mod namesakes;
mod number_traits;
mod own_numbers;
