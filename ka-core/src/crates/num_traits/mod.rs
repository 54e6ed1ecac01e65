//! The traits of `num-traits`. Each has a *mirror* of its own name here, which holds the twins of its functions.
//!
//! A mirror extends its trait, and the mirrors of those that the trait extends. A default is the crate's own formula, for
//! the types of users, whose marked `impl`s leave it out. The macros list the names, in `foreign/table.rs`.
#![allow(missing_docs, non_snake_case)]

mod asking;
mod basics;
mod casts;
mod floats;
pub mod free;
mod integers;
mod native;
mod powers;
mod squaring;

pub use asking::*;
pub use basics::*;
pub use casts::*;
pub use floats::*;
pub use integers::*;
pub use powers::*;
#[cfg(feature = "num-complex")]
pub(super) use {native::Native, squaring::power};

// The signatures of twins name these, and are copied into users' crates.
pub use std::num::FpCategory;

/// The crates' own traits.
pub mod real {
    #[cfg(feature = "num-complex")]
    pub use num_complex::ComplexFloat;
    pub use num_traits::float::{FloatCore, TotalOrder};
    pub use num_traits::ops::overflowing::*;
    pub use num_traits::real::Real;
    pub use num_traits::*;
}
