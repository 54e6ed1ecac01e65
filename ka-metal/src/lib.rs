//! The Metal and Vulkan backend of `ka`. It builds a `naga::Module` from a kernel's IR, and runs it with wgpu.
//!
//! Its device is `"metal"` on Apple targets, and with the feature `vulkan` it is `"vulkan"` on others.
//! `compile`, with the feature `msl`, needs no device. `docs/metal-and-vulkan.md` is the manual.

#![cfg(any(feature = "msl", target_vendor = "apple"))]

// The macros name the library `ka`, since the tests depend on it.
extern crate ka_core as ka;

// With no runtime, nothing reads what a shader says of how to launch it.
#[cfg_attr(not(any(feature = "vulkan", target_vendor = "apple")), allow(dead_code))]
mod codegen;
mod msl;
#[cfg(any(feature = "vulkan", target_vendor = "apple"))]
mod runtime;

pub use msl::{compile, compile_job};
#[cfg(any(feature = "vulkan", target_vendor = "apple"))]
pub use {
    runtime::{BACKEND, as_wgpu_buffer, device_descriptor, from_wgpu, from_wgpu_buffer, wgpu_device},
    wgpu,
};

/// Neither Metal nor Vulkan says which items of a workgroup make a subgroup.
mod lane_order {
    use ka_core::backend::promises_lane_order;
    use ka_core::device_override;

    #[device_override(promises_lane_order, backend = "metal")]
    fn on_metal() -> bool {
        false
    }

    #[device_override(promises_lane_order, backend = "vulkan")]
    fn on_vulkan() -> bool {
        false
    }
}

#[cfg(target_vendor = "apple")]
ka_core::backend_prelude!("metal");
#[cfg(all(feature = "vulkan", not(target_vendor = "apple")))]
ka_core::backend_prelude!("vulkan");
