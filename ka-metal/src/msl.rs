//! A kernel's Metal Shading Language, with no device.

use crate::codegen::target::APPLE_SUBGROUP_SIZE;
use crate::codegen::{self, Target};
use ka_core::backend::{CompileJob, Listing, prepare};
use ka_core::{DeviceInfo, DeviceKind, Kernel, Result};
use naga::valid::Capabilities;

/// What every GPU of Metal 3 has.
const METAL_3: Target = Target {
    is_metal: true,
    is_lavapipe: false,
    capabilities: Capabilities::IMMEDIATES
        .union(Capabilities::SHADER_INT64)
        .union(Capabilities::SHADER_FLOAT32_ATOMIC)
        .union(Capabilities::SUBGROUP),
    immediate_words: 1024,
    // Of Metal's 31, wgpu keeps two for the immediates and the buffers' sizes.
    max_bindings: 29,
    max_group_size: 1024,
    subgroup_size: APPLE_SUBGROUP_SIZE,
    shared_bytes: 32 << 10,
};

/// The MSL of a kernel, for a GPU of Metal 3. It works on any system, and the kernel's buffers may be on
/// any device. What Metal can't run, such as `f64`, is an error that names its line.
///
/// ```
/// #[ka::kernel]
/// fn double(x: &mut [f32]) {
///     x[ka::global_id()] *= 2.0;
/// }
///
/// # #[cfg(any())] // This crate's tests have `ka` without the feature.
/// use ka::metal;
/// # use ka_metal as metal;
/// let mut x = ka::Device::open("interpreter")?.zeros(4)?;
/// assert!(metal::compile(&double(&mut x))?.contains("kernel void ka_double"));
/// # Ok::<(), ka::Error>(())
/// ```
pub fn compile(kernel: &impl Kernel) -> Result<String> {
    let mut info = DeviceInfo::new("Metal", DeviceKind::Gpu);
    METAL_3.describe(&mut info);
    compile_job(&prepare(kernel, "metal", &info)?.job())
}

/// As [`compile`], for a kernel that has been through the checks for a device with no `f64`.
#[doc(hidden)]
pub fn compile_job(job: &CompileJob<'_>) -> Result<String> {
    let mut listing = Listing::default();
    codegen::generate(job.optimised, &METAL_3, &mut listing)?;
    Ok(listing.source.expect("a shader's source is listed"))
}
