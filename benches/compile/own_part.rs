//! Lowers, optimises and writes a kernel for `cpu`, whose compiler does the most, and stops before PoCL.

use crate::launches::Action;
use ka::{DeviceInfo, Kernel, NdRange, Result};
use ka_core::backend::{Backend, CompileJob, Listing, prepare};
use ka_cpu::Compiler;
use ka_opencl::runtime::{Facts, Generated, Generator, Runtime};
use std::sync::OnceLock;
use std::time::Instant;

static COMPILER: Compiler = Compiler::NATIVE;
static FACTS: OnceLock<Facts> = OnceLock::new();

/// Prints the milliseconds that it takes.
pub struct OwnPart;

impl Action for OwnPart {
    fn on(self, _range: impl Into<NdRange>, kernel: impl Kernel) -> Result<()> {
        let info = Runtime(&Listener).devices()?.swap_remove(0);
        let facts = FACTS.get().expect("a device was accepted");
        let start = Instant::now();
        COMPILER.generate(facts, &prepare(&kernel, "cpu", &info)?.job(), &mut Listing::default())?;
        println!("{}", start.elapsed().as_secs_f64() * 1e3);
        Ok(())
    }
}

/// Notes what the runtime tells the compiler of its device.
struct Listener;

// SAFETY: its code is the compiler's.
unsafe impl Generator for Listener {
    fn name(&self) -> &'static str {
        COMPILER.name()
    }

    fn accepts(&self, facts: &Facts) -> bool {
        COMPILER.accepts(facts)
    }

    fn adjust(&self, facts: &Facts, info: &mut DeviceInfo) {
        FACTS.get_or_init(|| facts.clone());
        COMPILER.adjust(facts, info);
    }

    fn generate(&self, facts: &Facts, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Generated> {
        COMPILER.generate(facts, job, listing)
    }
}
