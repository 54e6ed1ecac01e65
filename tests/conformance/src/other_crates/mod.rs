//! Other crates' types and functions in kernels, each behind the feature of its name.

#[macro_use]
mod compare;

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "libm")]
mod libm;
#[cfg(feature = "num-traits")]
mod namesakes;
#[cfg(feature = "num-traits")]
mod number_traits;
#[cfg(feature = "num-traits")]
mod own_numbers;
