//! Finds devices, and opens them.

use super::adapters::{describe, device_descriptor};
use super::driver::WgpuDriver;
use super::{API, IS_APPLE, NAME, memory};
use ka_core::backend::{Backend, Driver};
use ka_core::{DeviceInfo, Error, ErrorKind, Result};
use std::sync::LazyLock;
use wgpu::DeviceType;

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
