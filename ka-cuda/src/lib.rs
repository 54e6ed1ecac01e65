//! The CUDA backend of `ka`: the device `"cuda"`, and [`compile`] for machines with no GPU.
//!
//! It opens NVIDIA's driver and NVRTC at run time, so a program builds and starts without them.

mod driver;
#[cfg(all(test, target_os = "linux"))]
mod headers;
#[cfg(feature = "cust")]
pub mod interop;
mod nvrtc;
mod sass;

pub use ka_simt::Compiled;
#[doc(hidden)]
pub use nvrtc::compiler;

use ka_core::{Kernel, Result};
use ka_simt::Runtime;

/// The bytes of static shared memory in a block, on every architecture.
const SHARED_BYTES: usize = 48 << 10;

/// The threads in a warp, on every architecture.
const WARP_SIZE: u32 = 32;

/// The backend `"cuda"`.
#[doc(hidden)]
pub static BACKEND: Runtime = Runtime(&driver::Cuda);

ka_core::backend::register!(BACKEND);
ka_core::backend_prelude!("cuda");

/// Compiles a kernel to a cubin for an architecture such as `"sm_90"`. It needs NVRTC, but no GPU.
///
/// The kernel's arguments may be buffers of any device. They choose the variant that a launch with them
/// would run. An architecture that NVRTC doesn't know is an error that lists those that it does.
pub fn compile(kernel: &impl Kernel, architecture: &str) -> Result<Compiled> {
    Compiled::offline(kernel, "cuda", architecture, SHARED_BYTES, WARP_SIZE, compiler(architecture)?)
}
