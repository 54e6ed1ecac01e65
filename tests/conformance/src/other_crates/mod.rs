//! Other crates' types and functions in kernels, each behind the feature of its name.

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "libm")]
mod libm;
