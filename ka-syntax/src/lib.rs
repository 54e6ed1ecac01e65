//! The syntax tree that the macros of kernel-abstractions hand to its lowering.
