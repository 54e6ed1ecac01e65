//! Other crates' types and functions for kernels, each behind the feature of its name.
//!
//! As in [`stdlib`](crate::stdlib), each function here is only a twin, written in the kernel language.

#[cfg(feature = "glam")]
pub mod glam;
#[cfg(feature = "libm")]
pub mod libm;
#[cfg(feature = "num-complex")]
pub mod num_complex;
#[cfg(feature = "num-traits")]
pub mod num_traits;

/// What a twin's body has in scope: the twins of these crates' methods, beside those of std's.
pub mod twins {
    #[cfg(feature = "glam")]
    pub use super::glam::twins::*;
    #[cfg(feature = "libm")]
    pub use super::libm::LibmTwins as _;
    #[cfg(feature = "num-complex")]
    pub use super::num_complex::ComplexTwins as _;
    pub use crate::stdlib::std_twins::*;
}
