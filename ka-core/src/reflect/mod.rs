//! Shows the code that kernels became, at each level from our IR down to assembly.
//!
//! The macros, such as [`device_code_llvm!`](crate::device_code_llvm), are the usual way in. They are
//! built on [`with_hook`], which hears of each [`Job`] that a launch looks up.

mod capture;
mod files;
mod hook;
mod job;
mod macros;
mod warntype;

#[doc(hidden)]
pub use capture::{Capture, Options};
pub(crate) use files::dump;
pub use hook::with_hook;
pub(crate) use hook::{has_hooks, notify};
pub use job::{Job, Level};

use crate::{Kernel, Result};

/// A kernel's optimised IR, with the portable body of each function. It launches nothing and compiles
/// for no device.
pub fn code_typed(kernel: &impl Kernel) -> Result<String> {
    let source = kernel.source();
    Ok(format!("; kernel {}{}\n{}", source.name, (source.generics)(), crate::host::portable_ir(kernel)?))
}
