//! An open device.

use super::Found;
use super::memory::Heap;
use super::program::Module;
use super::queue::GpuQueue;
use super::stream::Stream;
use crate::codegen;
use ka_core::Result;
use ka_core::backend::{Allocation, CompileJob, DeviceInfo, Driver, Listing, Program, Queue};
use std::sync::Arc;

pub(super) struct Gpu {
    found: Found,
    pub heap: Arc<Heap>,
}

impl Gpu {
    pub fn new(found: Found, stream: Stream) -> Self {
        Self { heap: Arc::new(Heap::new(Arc::new(stream), found.info.memory)), found }
    }
}

impl Driver for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.found.info
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(self.heap.allocate(bytes)?))
    }

    fn compile(&self, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Box<dyn Program>> {
        let generated = codegen::generate(job, listing)?;
        Ok(Box::new(Module::load(self.heap.stream.clone(), &self.found, job.optimised, generated)?))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(GpuQueue::new(&self.heap)?))
    }
}
