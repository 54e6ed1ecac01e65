//! The host's side: devices, buffers, ranges and launches.
//!
//! A launch starts in [`launch`]. That picks a [`variant`] of the kernel, takes it from the [`cache`] or
//! has it [built](build), and hands it to a [`stream`], whose [`journal`] traces [`faults`] back to it.

mod arguments;
mod borrowed;
mod buffer;
mod build;
mod cache;
mod context;
mod copy;
mod device;
mod event;
mod exit;
mod faults;
mod groups;
mod history;
pub mod interop;
mod journal;
mod launch;
mod markers;
mod nd_buffer;
#[cfg(feature = "ndarray")]
mod ndarray;
mod pinned;
mod prepare;
mod printing;
mod profile;
mod range;
mod recent;
mod refusals;
mod registry;
mod share;
mod slice;
mod staging;
mod storage;
mod stream;
mod streams;
#[cfg(test)]
mod tests;
mod thread;
mod unwritten;
mod variant;
mod zeroing;

pub use arguments::Arguments;
pub use buffer::Buffer;
pub(crate) use build::{Build, BuildKey};
pub(crate) use context::Context;
pub use context::Stats;
pub use copy::{CopySource, CopyTarget};
pub use device::Device;
pub use event::Event;
pub use exit::report_at_exit;
pub use nd_buffer::NdBuffer;
pub use pinned::Pinned;
pub(crate) use prepare::portable_ir;
pub use prepare::{Prepared, prepare};
pub use profile::{Profile, Span};
pub use range::{Extents, NdRange};
pub(crate) use registry::is_backend_name;
pub use share::{cpu_threads, open_share};
pub use slice::{DeviceSlice, Slice, SliceMut};
pub use staging::{Destination, Staging};
pub(crate) use storage::Region;
pub use variant::validate;
pub use zeroing::temporary;

use crate::{Error, ErrorKind};
use std::fmt;
use std::io::Write;

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

/// Tells the user something that no caller can be told. Unlike `eprintln!`, it never panics.
pub fn notice(message: impl fmt::Display) {
    _ = writeln!(std::io::stderr(), "ka: {message}");
}
