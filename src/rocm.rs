//! The device `"rocm"`, and [`compile`] for machines with no GPU.
//!
//! It opens HIP and hiprtc at run time, so a program builds and starts without them.

#[cfg(feature = "hip-sys")]
pub use ka_rocm::interop;
pub use ka_rocm::prelude;
pub use ka_rocm::{Compiled, compile};
#[doc(no_inline)]
pub use prelude::*;
