//! The device `"metal"`, on Apple targets, and [`compile`] for any system.

pub use ka_metal::compile;
#[cfg(target_vendor = "apple")]
pub use ka_metal::prelude;
#[cfg(target_vendor = "apple")]
#[doc(no_inline)]
pub use prelude::*;

/// Shares a device and buffers with a program's own use of wgpu.
#[cfg(target_vendor = "apple")]
pub mod interop {
    #[doc(no_inline)]
    pub use ka_metal::wgpu;
    pub use ka_metal::{as_wgpu_buffer, device_descriptor, from_wgpu, from_wgpu_buffer, wgpu_device};
}
