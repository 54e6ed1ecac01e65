//! A compiled kernel.

use super::gpu::Gpu;
use super::pipeline::Compiled;
use ka_core::Result;
use ka_core::backend::{Launch, Listing, Program, VendorLevel};
use ka_ir::Kernel;
use ka_ir::passes::{self, Proof, ProofScratch};
use std::sync::OnceLock;

pub struct WgpuProgram {
    proof: Option<Proof>,
    /// For launches of which the proof holds. It lacks the checks that this settles.
    usual: Compiled,
    /// For the others, which are rare: it has all of `kernel`'s checks.
    fully_checked: OnceLock<Result<Compiled>>,
    kernel: Kernel,
}

impl WgpuProgram {
    pub fn new(gpu: &Gpu, kernel: &Kernel, listing: &mut Listing) -> Result<Self> {
        let mut usual = kernel.clone();
        let proof = passes::prove_checks_at_launch(&mut usual);
        let usual = Compiled::new(gpu, &usual, listing)?;
        Ok(Self { proof, usual, fully_checked: OnceLock::new(), kernel: kernel.clone() })
    }

    pub fn for_launch(&self, gpu: &Gpu, launch: &Launch<'_>, scratch: &mut ProofScratch) -> Result<&Compiled> {
        if self.proof.as_ref().is_none_or(|proof| proof.holds(launch.shape, launch.scalars, scratch)) {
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
