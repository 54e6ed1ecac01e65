//! The SIMD CPU backend of kernel-abstractions, on PoCL.
