//! Other crates' types and functions for kernels, each behind the feature of its name.
//!
//! As in [`stdlib`](crate::stdlib), each function here is only a twin, written in the kernel language.

/// What a twin's body has in scope: the twins of these crates' methods, beside those of std's.
pub mod twins {
    pub use crate::stdlib::std_twins::*;
}
