//! The device `"cuda"`, and [`compile`] for machines with no GPU.
//!
//! It opens NVIDIA's driver and NVRTC at run time, so a program builds and starts without them.

#[cfg(feature = "cust")]
pub use ka_cuda::interop;
pub use ka_cuda::prelude;
pub use ka_cuda::{Compiled, compile};
#[doc(no_inline)]
pub use prelude::*;
