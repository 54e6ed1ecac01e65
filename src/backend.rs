//! What a backend in another crate implements. The manual's "Writing a backend" is the guide to it.
//!
//! A [`Backend`] lists devices and opens a [`Driver`] for each. That makes [`Allocation`]s, compiles a
//! [`CSource`] to a [`Program`], and gives the [`Queue`] that runs copies and launches.
//!
//! `ka` checks users' input before it calls any of this: ranges lie inside their allocations, sizes are not 0,
//! launches are within the limits and features of the [`DeviceInfo`](crate::DeviceInfo), and each allocation and
//! program came from the same driver, so a backend may downcast them.
//!
//! Each method that has a default may be left alone, and so may any that a later release adds.

pub use ka_core::backend::{
    Allocation, Backend, Bytes, CSource, CompileJob, Driver, Event, EventKind, Fault, Launch, Listing, MAILBOX_SLOTS,
    PinnedMemory, Program, Queue, VendorLevel, Warning,
};

/// Makes a [`Backend`] known to [`Device::open`](crate::Device::open), in each program that links the crate.
///
/// It stands where an item may, and takes a constant: `ka::backend::register!(MyBackend);`.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_backend {
    ($backend:expr) => {
        $crate::__private::register!($backend);
    };
}
#[doc(inline)]
pub use __register_backend as register;
