//! The OpenCL backend of kernel-abstractions.
