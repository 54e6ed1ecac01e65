//! An open device.

use super::Found;
use super::memory::Heap;
use super::program::Module;
use super::queue::GpuQueue;
use super::stream::Stream;
use crate::{Compiled, codegen};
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
        let codegen::Generated { source, layout, arguments } = codegen::generate(job, listing)?;
        let compiled = Compiled::new(job.optimised, source, self.found.compiler.clone())?;
        let stream = self.heap.stream.clone();
        Ok(Box::new(Module::load(stream, compiled, layout, arguments, job.optimised.at, self.found.warp_size)?))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(GpuQueue::new(&self.heap)?))
    }
}
