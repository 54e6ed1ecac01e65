//! The launch API, kernel language and backend traits of `ka`. Programs use them through the
//! `kernel-abstractions` crate.

pub mod backend;
mod error;
mod host;
mod kernel;
pub mod reflect;

pub use backend::{DeviceInfo, DeviceKind, Feature};
pub use error::{Error, ErrorKind, Result};
pub use host::{Buffer, Device, DeviceSlice, Extents, NdRange, Slice, SliceMut, Stats};
pub use kernel::Kernel;
pub use reflect::code_typed;
