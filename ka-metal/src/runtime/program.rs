//! A compiled kernel.

use super::gpu::Gpu;
use super::pipeline::Compiled;
use super::preconditions::{self, Precondition};
use ka_core::Result;
use ka_core::backend::{Launch, Listing, Program, VendorLevel};
use ka_ir::Kernel;
use std::sync::OnceLock;

pub struct WgpuProgram {
    preconditions: Vec<Precondition>,
    /// For launches that meet the preconditions.
    usual: Compiled,
    /// For the others, which are going to fault, it has all of `kernel`'s checks.
    fully_checked: OnceLock<Result<Compiled>>,
    kernel: Kernel,
}

impl WgpuProgram {
    pub fn new(gpu: &Gpu, kernel: &Kernel, listing: &mut Listing) -> Result<Self> {
        let mut usual = kernel.clone();
        let preconditions = preconditions::take(&mut usual);
        let usual = Compiled::new(gpu, &usual, listing)?;
        Ok(Self { preconditions, usual, fully_checked: OnceLock::new(), kernel: kernel.clone() })
    }

    pub fn for_launch(&self, gpu: &Gpu, launch: &Launch<'_>) -> Result<&Compiled> {
        if self.preconditions.iter().all(|precondition| precondition.holds(launch.shape, launch.scalars)) {
            return Ok(&self.usual);
        }
        let compiled = self.fully_checked.get_or_init(|| Compiled::new(gpu, &self.kernel, &mut Listing::default()));
        compiled.as_ref().map_err(Clone::clone)
    }
}

/// wgpu shows nothing of what a driver makes of a shader.
impl Program for WgpuProgram {
    fn show(&self, _level: VendorLevel, _raw: bool) -> Result<Option<String>> {
        Ok(None)
    }
}
