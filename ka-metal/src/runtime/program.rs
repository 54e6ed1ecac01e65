//! A compiled kernel.

use super::gpu::Gpu;
use super::pipeline::Compiled;
use ka_core::Result;
use ka_core::backend::{Launch, Listing, Program, Proved};
use ka_ir::Kernel;
use ka_ir::passes::ProofScratch;
use std::any::Any;

pub struct WgpuProgram(Proved<Compiled>);

impl WgpuProgram {
    pub fn new(gpu: &Gpu, kernel: &Kernel, listing: &mut Listing) -> Result<Self> {
        Proved::new(kernel, |kernel| Compiled::new(gpu, kernel, listing)).map(Self)
    }

    pub fn of(program: &dyn Program) -> &Self {
        (program as &dyn Any).downcast_ref().expect("a driver is given its own programs")
    }

    pub fn finish_like(&self, gpu: &Gpu, model: &Self) -> Result<()> {
        self.0.finish_like(&model.0, |kernel| Compiled::new(gpu, kernel, &mut Listing::default()));
        let all_writable = model.0.compiled().any(Compiled::has_been_all_writable);
        self.0.compiled().try_for_each(|compiled| compiled.pipeline(gpu, all_writable).map(drop))
    }

    pub fn for_launch(&self, gpu: &Gpu, launch: &Launch<'_>, scratch: &mut ProofScratch) -> Result<&Compiled> {
        self.0.for_launch(launch, scratch, |kernel| Compiled::new(gpu, kernel, &mut Listing::default()))
    }
}

/// wgpu shows nothing of what a driver makes of a shader.
impl Program for WgpuProgram {}
