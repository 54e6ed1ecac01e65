//! Other crates' types and functions in kernels, each behind the feature of its name.

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "libm")]
mod libm;
