//! Finds devices, and says what each can do.

use super::driver::WgpuDriver;
use super::event::Clock;
use super::{API, IS_APPLE, NAME, memory};
use crate::codegen::Target;
use crate::codegen::grid::OPEN_GROUP_SIZE;
use crate::codegen::target::APPLE_SUBGROUP_SIZE;
use ka_core::backend::{Backend, Driver};
use ka_core::{DeviceInfo, DeviceKind, Error, ErrorKind, Result};
use naga::valid::Capabilities;
use std::sync::LazyLock;
use wgpu::{DeviceType, Features};

/// Each feature that shaders use, with naga's name for it.
const FEATURES: [(Features, Capabilities); 6] = [
    (Features::IMMEDIATES, Capabilities::IMMEDIATES),
    (Features::SHADER_INT64, Capabilities::SHADER_INT64),
    (Features::SHADER_F64, Capabilities::FLOAT64),
    (Features::SHADER_FLOAT32_ATOMIC, Capabilities::SHADER_FLOAT32_ATOMIC),
    (Features::SHADER_INT64_ATOMIC_ALL_OPS, Capabilities::SHADER_INT64_ATOMIC_ALL_OPS),
    (Features::SUBGROUP, Capabilities::SUBGROUP),
];

/// Those that no shader can do without.
const REQUIRED: Features = Features::IMMEDIATES.union(Features::SHADER_INT64);

/// Discrete GPUs come first, and software ones last.
static ADAPTERS: LazyLock<Vec<wgpu::Adapter>> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = API.into();
    descriptor.flags = wgpu::InstanceFlags::empty().with_env();
    let mut adapters = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(API.into()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu | DeviceType::VirtualGpu | DeviceType::Other => 1,
        DeviceType::Cpu => 2,
    });
    adapters
});

pub struct Adapters;

impl Backend for Adapters {
    fn name(&self) -> &'static str {
        NAME
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        if ADAPTERS.is_empty() {
            let way_out = match IS_APPLE {
                true => "a virtual machine may have none",
                false => "install your GPU's Vulkan driver, or a software one (`sudo apt install mesa-vulkan-drivers`)",
            };
            return Err(Error::new(ErrorKind::Unavailable, format!("found no `{NAME}` device; {way_out}")));
        }
        Ok(ADAPTERS
            .iter()
            .map(|it| describe(&it.get_info(), it.features(), &it.limits(), memory::of_adapter(it)).0)
            .collect())
    }

    fn open(&self, index: usize) -> Result<Box<dyn Driver>> {
        let adapter = &ADAPTERS[index];
        let (device, queue) =
            pollster::block_on(adapter.request_device(&device_descriptor(adapter))).map_err(|error| {
                Error::new(ErrorKind::Driver, format!("can't open {}: {error}", adapter.get_info().name))
            })?;
        Ok(Box::new(WgpuDriver::new(device, queue)?))
    }
}

/// Asks for the adapter's own limits, and for each of its features that `ka` can use. Add what your
/// program needs, request a device with it, and give that to [`from_wgpu`](super::from_wgpu).
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    let useful = FEATURES.iter().fold(REQUIRED | Clock::FEATURES, |all, &(feature, _)| all | feature);
    wgpu::DeviceDescriptor {
        required_features: adapter.features() & useful,
        required_limits: adapter.limits(),
        ..Default::default()
    }
}

pub fn describe(
    adapter: &wgpu::AdapterInfo,
    features: Features,
    limits: &wgpu::Limits,
    memory: u64,
) -> (DeviceInfo, Target) {
    let target = Target {
        is_metal: adapter.backend == wgpu::Backend::Metal,
        is_lavapipe: adapter.driver == "llvmpipe" || adapter.name.starts_with("llvmpipe"),
        capabilities: FEATURES.iter().filter(|(feature, _)| features.contains(*feature)).map(|it| it.1).collect(),
        immediate_words: limits.max_immediate_size as usize / 4,
        max_bindings: limits.max_storage_buffers_per_shader_stage.min(limits.max_bindings_per_bind_group) as usize,
        max_group_size: limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x) as usize,
        subgroup_size: if features.contains(Features::SUBGROUP) { subgroup_size(adapter) } else { 1 },
        shared_bytes: limits.max_compute_workgroup_storage_size.into(),
    };
    let kind = if adapter.device_type == DeviceType::Cpu { DeviceKind::Cpu } else { DeviceKind::Gpu };
    let mut info = DeviceInfo::new(&adapter.name, kind);
    target.describe(&mut info);
    info.max_buffer_size = limits.max_buffer_size & !15;
    info.memory = memory;
    (info, target)
}

/// On Metal, wgpu gives only the bounds that hold for every maker.
fn subgroup_size(adapter: &wgpu::AdapterInfo) -> usize {
    if adapter.backend == wgpu::Backend::Metal && adapter.name.starts_with("Apple") {
        return APPLE_SUBGROUP_SIZE;
    }
    1 << adapter.subgroup_min_size.clamp(1, ka_ir::MAX_SUBGROUP_SIZE).ilog2()
}

/// Refuses a device that could run no kernel.
pub fn check(device: &wgpu::Device, target: &Target) -> Result<()> {
    let (adapter, missing) = (device.adapter_info(), REQUIRED - device.features());
    let lack = if adapter.backend != API {
        format!("is of wgpu's backend {}, and not of {API}", adapter.backend)
    } else if !missing.is_empty() {
        format!("lacks wgpu's {missing}")
    } else if target.max_group_size < OPEN_GROUP_SIZE as usize {
        format!("has no workgroups of {OPEN_GROUP_SIZE} items")
    } else {
        return Ok(());
    };
    let way_out = format!("if you make the device yourself, request it with `ka::{NAME}::interop::device_descriptor`");
    Err(Error::new(ErrorKind::Unsupported, format!("this device on {} {lack}; {way_out}", adapter.name)))
}
