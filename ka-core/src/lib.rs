//! The launch API, kernel language and backend traits of `ka`. Programs use them through the
//! `kernel-abstractions` crate.

// The macros' output names this crate as any other would.
extern crate self as ka_core;

pub mod backend;
mod deep;
mod error;
mod host;
mod kernel;
mod lang;
mod lower;
mod output;
pub mod reflect;
mod roster;
mod stdlib;
mod twin;
mod value;

pub use backend::{DeviceInfo, DeviceKind, Feature};
pub use error::{Error, ErrorKind, Result};
pub use host::{Buffer, Device, DeviceSlice, Extents, NdBuffer, NdRange, Slice, SliceMut, Stats};
pub use host::{CopySource, CopyTarget, Event, Pinned, Profile, Span};
pub use ka_macros::{Value, closure, device, device_function, device_override, kernel};
pub use kernel::Kernel;
pub use lang::*;
pub use reflect::code_typed;
pub use twin::Closure;
pub use value::{Element, Value};
pub use {bytemuck, half};

#[cfg(feature = "ndarray")]
pub use ndarray;

/// What the macros' output and our other crates use. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::__enrol as enrol;
    pub use crate::backend::register;
    pub use crate::host::{
        Arguments, Destination, Staging, cpu_threads, notice, open_share, report_at_exit, temporary,
    };
    pub use crate::roster::Roster;
    pub use crate::stdlib::{
        CastTwins, FloatTwins, FromResidual, HalfTwins, IntTwins, Try, free as std_functions, mirror, std_twins,
    };
    pub use crate::twin::*;
    pub use crate::value::{
        Adt, AdtDef, Cloning, Layout, Printable, PrintableField, Shape, Words, bind_tag, item_type,
    };
    pub use crate::{Atomic, DeviceSlice, Element, Kernel, Value};
    pub use ka_macros::{device, device_function, device_override, inherent_methods, kernel, resume};
}
