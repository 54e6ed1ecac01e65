//! The ROCm backend of `ka`: the device `"rocm"`, and [`compile`] for machines with no GPU.
//!
//! It opens HIP and hiprtc at run time, so a program builds and starts without them.

mod comgr;
mod driver;
#[cfg(all(test, target_os = "linux"))]
mod headers;
mod hiprtc;
#[cfg(feature = "hip-sys")]
pub mod interop;

#[doc(hidden)]
pub use hiprtc::compiler;
pub use ka_simt::Compiled;

use ka_core::{Kernel, Result};
use ka_simt::Runtime;

/// The bytes of shared memory that a block may have on every architecture.
const SHARED_BYTES: usize = 64 << 10;

/// The backend `"rocm"`.
#[doc(hidden)]
pub static BACKEND: Runtime = Runtime(&driver::Rocm);

ka_core::backend::register!(BACKEND);
ka_core::backend_prelude!("rocm");

/// Compiles a kernel to a code object for an architecture such as `"gfx90a"`. It needs hiprtc, but no GPU.
///
/// The kernel's arguments may be buffers of any device. They choose the variant that a launch with them
/// would run. An architecture that hiprtc doesn't know is an error that lists those that it does.
pub fn compile(kernel: &impl Kernel, architecture: &str) -> Result<Compiled> {
    // From gfx10 on, HIP's wavefronts have 32 lanes.
    let warp_size = if architecture.starts_with("gfx9") { 64 } else { 32 };
    Compiled::offline(kernel, "rocm", architecture, SHARED_BYTES, warp_size, compiler(architecture)?)
}
