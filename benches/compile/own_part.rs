//! Lowers, optimises and writes a kernel for `cpu`, whose compiler does the most, and stops before PoCL.

use crate::launches::Action;
use ka::{Kernel, NdRange, Result};
use ka_core::backend::{Backend, Listing, prepare};
use ka_cpu::Cpu;
use std::time::Instant;

/// Prints the milliseconds that it takes.
pub struct OwnPart;

impl Action for OwnPart {
    fn on(self, _range: impl Into<NdRange>, kernel: impl Kernel) -> Result<()> {
        let info = Cpu::NATIVE.devices()?.swap_remove(0);
        let start = Instant::now();
        let prepared = prepare(&kernel, "cpu", &info)?;
        ka_cpu::generate(prepared.job().optimised, info.subgroup_size as u32, u64::MAX, &mut Listing::default())?;
        println!("{}", start.elapsed().as_secs_f64() * 1e3);
        Ok(())
    }
}
