//! Shows the code that kernels became.
//!
//! A launch tells each `hook` of the `job` that it looked up. The `macros` `capture` those jobs with a hook, and then
//! print them or write them to `files`.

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
#[doc(hidden)]
pub use warntype::OwnSource;
