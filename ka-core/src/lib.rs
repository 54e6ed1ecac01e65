//! The launch API, kernel language and backend traits of `ka`. Programs use them through the
//! `kernel-abstractions` crate.

pub mod backend;
mod error;
mod host;
mod kernel;

pub use error::{Error, ErrorKind, Result};
pub use kernel::Kernel;
