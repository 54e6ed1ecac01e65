//! A kernel without the checks that its launches can prove, for a backend that compiles one function at a time.

use super::Launch;
use crate::Result;
use ka_ir::Kernel;
use ka_ir::passes::{Proof, ProofScratch, prove_checks_at_launch};
use std::sync::OnceLock;

/// The programs `P` of one kernel.
pub struct Proved<P> {
    /// For the launches of which the proof holds.
    pub usual: P,
    /// For the others, which are rare, the whole kernel is compiled when the first comes.
    checked: Option<(Proof, Kernel, OnceLock<Result<P>>)>,
}

impl<P> Proved<P> {
    /// Compiles the usual one.
    pub fn new(kernel: &Kernel, compile: impl FnOnce(&Kernel) -> Result<P>) -> Result<Self> {
        let mut usual = kernel.clone();
        let checked = prove_checks_at_launch(&mut usual).map(|proof| (proof, kernel.clone(), OnceLock::new()));
        Ok(Self { usual: compile(&usual)?, checked })
    }

    /// For a kernel whose one program has every check.
    pub fn with_every_check(usual: P) -> Self {
        Self { usual, checked: None }
    }

    /// The one that a launch should run.
    #[inline]
    pub fn for_launch(
        &self,
        launch: &Launch<'_>,
        scratch: &mut ProofScratch,
        compile: impl FnOnce(&Kernel) -> Result<P>,
    ) -> Result<&P> {
        match &self.checked {
            Some((proof, kernel, program)) if !proof.holds(launch.shape, launch.scalars, scratch) => {
                program.get_or_init(|| compile(kernel)).as_ref().map_err(Clone::clone)
            }
            _ => Ok(&self.usual),
        }
    }
}
