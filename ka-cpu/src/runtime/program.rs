//! A compiled kernel, and one thread's call of it.

use super::pace::Pace;
use super::stack;
use crate::convention::{Call, Convention, Part, Report};
use crate::tiling::Tiling;
use ka_core::Result;
use ka_core::backend::{Cause, Fault, Program, VendorLevel};
use ka_ir::Location;
use ka_pocl::{Code, Function};
use std::sync::Arc;

/// Queued launches share it, and it is unloaded after the last.
pub struct CpuProgram(pub Arc<Compiled>);

/// It shares no cache line with its reference count, which changes while other threads read it.
#[repr(align(128))]
pub struct Compiled {
    pub function: Function,
    pub convention: Convention,
    pub tiling: Tiling,
    pub pace: Pace,
    pub array_bytes: usize,
    pub at: Location,
    pub code: Code,
}

impl Compiled {
    /// Runs boxes of `parts`, from the part `own` on, until none is left.
    ///
    /// # Safety
    ///
    /// The convention packed `words` for a launch that is sound, and that has the boxes of `parts`.
    #[inline]
    pub unsafe fn call(&self, words: &[u64], parts: &[Part], own: usize, report: &Report) {
        let call = Call::new(words, parts, own, report);
        // SAFETY: the caller's promise. The source keeps the kernel's checks, and a lane that is off neither writes to
        // a buffer nor reads outside it.
        let run = || unsafe { self.function.call((&raw const call).cast()) };
        if stack::with_room(self.array_bytes, run).is_err() {
            report.post_shortage();
        }
    }

    /// Empties the report of a launch that has faulted.
    #[cold]
    pub fn fault(&self, report: &mut Report, slot: u32) -> Fault {
        report.take(slot, || {
            let message = format!("the host has no memory for a stack with its {} bytes of arrays", self.array_bytes);
            Cause::Found { message, at: self.at }
        })
    }
}

impl Program for CpuProgram {
    fn show(&self, level: VendorLevel, raw: bool) -> Result<Option<String>> {
        match level {
            VendorLevel::Llvm => self.0.code.llvm_ir(raw),
            VendorLevel::Native => {
                Ok(self.0.code.assembly(raw)?.map(|code| format!("# PoCL's build for this processor\n{code}")))
            }
        }
    }
}
