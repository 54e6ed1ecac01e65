//! The device `"opencl"`: any device of OpenCL 1.2 or later.

#[cfg(feature = "ocl")]
pub use ka_opencl::interop;
pub use ka_opencl::prelude;
#[doc(no_inline)]
pub use prelude::*;
