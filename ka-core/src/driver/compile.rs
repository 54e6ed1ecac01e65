//! What goes into a compile, and what comes out.

use crate::Result;
use crate::error::bug;
use ka_ir as ir;
use std::any::Any;

/// A compiled kernel. It may be dropped while a launch of it is queued.
pub trait Program: Any + Send + Sync {
    /// The code that the vendor's compiler really made, trimmed to the kernel unless it is wanted raw, or `None`
    /// if the backend has no such level. This may be slow: it is called only for reflection.
    fn show(&self, _level: VendorLevel, _raw: bool) -> Result<Option<String>> {
        Ok(None)
    }

    /// What only the vendor's compiler knows to be slow, such as spills. It may be slow too.
    fn warnings(&self) -> Result<Vec<Warning>> {
        Ok(Vec::new())
    }

    /// Starts to count what its launches do, for its warnings, or stops and forgets.
    #[doc(hidden)]
    fn count_paths(&self, _is_on: bool) {}
}

/// A level of code below the backend's own source. There will be no more of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VendorLevel {
    /// LLVM IR.
    Llvm,
    /// Assembly.
    Native,
}

/// A kernel to compile. [`CSource`](super::CSource) gives its code.
#[non_exhaustive]
pub struct CompileJob<'a> {
    /// As it came from Rust. Both forms are valid, have the same parameters, buffer slots and sites, and have
    /// every barrier and exchange in uniform control flow.
    #[doc(hidden)]
    pub lowered: &'a ir::Kernel,
    /// After the passes that suit every device.
    #[doc(hidden)]
    pub optimised: &'a ir::Kernel,
}

impl<'a> CompileJob<'a> {
    /// A job for one kernel in its two forms.
    #[doc(hidden)]
    pub fn new(lowered: &'a ir::Kernel, optimised: &'a ir::Kernel) -> Self {
        Self { lowered, optimised }
    }

    /// The name of the kernel's Rust function. It need not be an identifier in any other language.
    pub fn name(&self) -> &str {
        &self.optimised.name
    }

    /// Whether the kernel lets its float operations be fused, reordered and approximated.
    pub fn allows_fast_math(&self) -> bool {
        self.optimised.fast_math
    }

    /// A warning about the kernel as a whole, which says what is slow and what would be faster.
    pub fn warning(&self, message: impl Into<String>) -> Warning {
        Warning { at: self.optimised.at, message: message.into(), cost: 0 }
    }
}

/// What a backend made of a kernel on the way to its [`Program`].
#[derive(Default)]
#[non_exhaustive]
pub struct Listing {
    /// The IR after the backend's own passes, if it has any.
    #[doc(hidden)]
    pub typed: Option<ir::Kernel>,
    /// What it handed to the vendor's compiler.
    pub source: Option<String>,
    /// What will be slow on this device.
    pub warnings: Vec<Warning>,
    /// The checks that cost next to nothing, even in a loop.
    #[doc(hidden)]
    pub cheap_checks: rustc_hash::FxHashSet<ir::Site>,
}

/// Something that will be slow, from [`CompileJob::warning`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    /// The user's line.
    #[doc(hidden)]
    pub at: ir::Location,
    /// What is slow there, and what would be faster.
    #[doc(hidden)]
    pub message: String,
    /// In any unit, or 0 if that is not known. The costliest comes first.
    #[doc(hidden)]
    pub cost: u32,
}

/// Checks the work of `step`.
pub fn validate<'k>(kernel: &'k ka_ir::Kernel, step: &str) -> Result<ka_ir::Valid<'k>> {
    ka_ir::validate(kernel).map_err(|error| bug(format!("{step} made invalid IR of kernel `{}`: {error}", kernel.name)))
}
