//! A compiled kernel.

use super::gpu::Gpu;
use super::pipeline::Compiled;
use ka_core::Result;
use ka_core::backend::{Launch, Listing, Program, Proved};
use ka_ir::Kernel;
use ka_ir::passes::ProofScratch;

pub struct WgpuProgram(Proved<Compiled>);

impl WgpuProgram {
    pub fn new(gpu: &Gpu, kernel: &Kernel, listing: &mut Listing) -> Result<Self> {
        Proved::new(kernel, |kernel| Compiled::new(gpu, kernel, listing)).map(Self)
    }

    pub fn for_launch(&self, gpu: &Gpu, launch: &Launch<'_>, scratch: &mut ProofScratch) -> Result<&Compiled> {
        self.0.for_launch(launch, scratch, |kernel| Compiled::new(gpu, kernel, &mut Listing::default()))
    }
}

/// wgpu shows nothing of what a driver makes of a shader.
impl Program for WgpuProgram {}
