//! The OpenCL backend of `ka`, and the runtime that it shares with `ka-cpu`.
//!
//! The device `"opencl"` is any device of OpenCL 1.2 or later. It runs one work-item for each item.

mod codegen;
// For `ka-cpu`. It may change in any release.
#[doc(hidden)]
pub mod runtime;

#[cfg(feature = "ocl")]
pub use runtime::interop;

use ka_core::backend::Backend;

/// The backend `"opencl"`.
#[doc(hidden)]
pub static BACKEND: &dyn Backend = &runtime::Runtime(&codegen::OpenCl);

ka_core::backend::register!(*BACKEND);
ka_core::backend_prelude!("opencl");
