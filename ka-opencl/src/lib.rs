//! The OpenCL backend of `ka`, and the [`runtime`] that it shares with `ka-cpu`.

pub mod runtime;
