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

use ka_core::backend::Registration;
use ka_core::{Kernel, Result};
use ka_simt::Runtime;

/// The bytes of shared memory that a block may have on every architecture.
const SHARED_BYTES: usize = 64 << 10;

/// The backend `"rocm"`.
#[doc(hidden)]
pub static BACKEND: Runtime = Runtime(&driver::Rocm);

inventory::submit!(Registration(&BACKEND));
ka_core::backend_prelude!("rocm");

/// Compiles a kernel to a code object for an architecture such as `"gfx90a"`. It needs hiprtc, but no GPU.
///
/// The kernel's arguments may be buffers of any device. They choose the variant that a launch with them
/// would run. An architecture that hiprtc doesn't know is an error that lists those that it does.
pub fn compile(kernel: &impl Kernel, architecture: &str) -> Result<Compiled> {
    // Architectures from gfx1010 on have four digits, and wavefronts of 32.
    let is_rdna = architecture.split(':').next().is_some_and(|name| name.len() >= "gfx1010".len());
    Compiled::offline(
        kernel,
        "rocm",
        architecture,
        SHARED_BYTES,
        if is_rdna { 32 } else { 64 },
        compiler(architecture)?,
    )
}
