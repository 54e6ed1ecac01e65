//! An open device.

use super::bindings::Owned;
use super::event::{Clock, WgpuEvent};
use super::gpu::Gpu;
use super::program::WgpuProgram;
use super::queue::WgpuQueue;
use super::tally::Tally;
use super::{adapters, memory};
use ka_core::backend::{Allocation, CompileJob, Driver, Event, EventKind, Listing, Program, Queue};
use ka_core::{DeviceInfo, DeviceKind, Result};
use std::sync::Arc;

pub struct WgpuDriver {
    pub gpu: Arc<Gpu>,
    info: DeviceInfo,
    clock: Option<Arc<Clock>>,
}

impl WgpuDriver {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let limits = device.limits();
        let (info, target) =
            adapters::describe(&device.adapter_info(), device.features(), &limits, memory::of_device(&device));
        adapters::check(&device, &target)?;
        let mut gpu = Gpu { device, queue, limits, target, bind_groups: Arc::default(), tally: None };
        // Vulkan reports work that it has killed. A debug build checks there too, so that Metal's path runs without a Mac.
        if gpu.target.is_metal || cfg!(debug_assertions) {
            gpu.tally = Some(gpu.call("set up a device", || Tally::new(&gpu.device))?);
        }
        let gpu = Arc::new(gpu);
        Ok(Self { clock: Clock::new(&gpu)?.map(Arc::new), gpu, info })
    }
}

impl Driver for WgpuDriver {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(Owned(self.gpu.storage(bytes)?)))
    }

    fn compile(&self, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Box<dyn Program>> {
        Ok(Box::new(WgpuProgram::new(&self.gpu, job.optimised, listing)?))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(WgpuQueue::new(self.gpu.clone())?))
    }

    fn is_tunable(&self) -> bool {
        self.info.kind == DeviceKind::Gpu
    }

    fn event(&self, kind: EventKind) -> Result<Option<Box<dyn Event>>> {
        let clock = match kind {
            EventKind::Ordering => None,
            EventKind::Timing if self.clock.is_none() => return Ok(None),
            EventKind::Timing => self.clock.clone(),
        };
        Ok(Some(Box::new(WgpuEvent::new(self.gpu.clone(), clock)?)))
    }
}
