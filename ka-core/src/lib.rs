//! The launch API, kernel language and backend traits of `ka`. Programs use them through the
//! `kernel-abstractions` crate.

// The macros' output names this crate as any other would.
extern crate self as ka_core;

mod deep;
mod driver;
mod error;
mod host;
mod kernel;
mod lang;
mod lower;
mod nd_buffer;
mod output;
mod stdlib;
mod twin;
mod value;

pub use driver::{DeviceInfo, DeviceKind, Feature};
pub use error::{Error, ErrorKind, Result};
pub use host::launch::{kernel::Kernel, prepare::code_typed};
pub use host::memory::copy::{CopySource, CopyTarget};
pub use host::memory::slice::{DeviceSlice, Slice, SliceMut};
pub use host::memory::{buffer::Buffer, pinned::Pinned};
pub use host::range::{Extents, NdRange};
pub use host::{context::Stats, device::Device, event::Event, profile::Profile, queue::recorder::Span, reflect};
pub use ka_macros::{Value, closure, device, device_function, device_override, kernel};
pub use lang::*;
pub use nd_buffer::NdBuffer;
pub use twin::Closure;
pub use value::{Element, Value};
pub use {bytemuck, half};

#[cfg(feature = "ndarray")]
pub use ndarray;

/// What our backends use. `ka::backend` is the part that other crates may rely on, and says what they may assume. The
/// rest, like the [`ir`](backend::ir), may change in any release.
pub mod backend {
    pub use crate::driver::*;
    pub use crate::host::interop;
    pub use crate::host::launch::prepare::{Prepared, prepare};
    pub use crate::lang::escape::intrinsics;
    pub use crate::stdlib::{backend_facts::*, halves};
    pub use ka_ir as ir;
}

/// What the macros' output and our other crates use. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::backend::register;
    pub use crate::deep::{on_large_stack, on_stack_of};
    pub use crate::error::notice;
    pub use crate::host::forks;
    pub use crate::host::memory::buffer::is_mirrored;
    pub use crate::host::registry::{cpu_threads, open_share};
    pub use crate::host::staging::{Destination, Staging};
    pub use crate::host::{launch::arguments::Arguments, memory::buffer::temporary, queue::exit::report_at_exit};
    pub use crate::stdlib::{
        CastTwins, FloatTwins, FromResidual, HalfTwins, IntTwins, Try, free as std_functions, mirror, std_twins,
    };
    pub use crate::twin::*;
    pub use crate::value::{
        Adt, AdtDef, Cloning, Layout, Printable, PrintableField, Shape, Words, bind_tag, item_type,
    };
    pub use crate::{Atomic, DeviceSlice, Element, Kernel, Value};
    pub use inventory::submit;
    pub use ka_macros::{device, device_function, device_override, inherent_methods, kernel, resume};
}
