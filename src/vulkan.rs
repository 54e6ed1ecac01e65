//! The device `"vulkan"`, on targets other than Apple's.

pub use ka_metal::prelude;
#[doc(no_inline)]
pub use prelude::*;

/// Shares a device and buffers with a program's own use of wgpu.
pub mod interop {
    #[doc(no_inline)]
    pub use ka_metal::wgpu;
    pub use ka_metal::{as_wgpu_buffer, device_descriptor, from_wgpu, from_wgpu_buffer, wgpu_device};
}
