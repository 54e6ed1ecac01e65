//! Facts about a valid kernel, kept in side tables. They hold until the kernel changes.

mod uniformity;
mod usage;

pub use uniformity::{Uniformity, divergent_barrier};
pub use usage::Usage;
