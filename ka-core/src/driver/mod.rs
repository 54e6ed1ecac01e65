//! What a backend implements. It knows the IR, and nothing of the kernel language or of the launch API.

mod allocation;
mod backend;
mod c_source;
mod compile;
mod info;
mod overlap;
mod proved;
mod queue;

pub use allocation::{Allocation, HostMemory, element_alignment};
pub use backend::{Backend, Driver, Registered, registered};
pub(crate) use backend::{KNOWN, is_backend_name};
pub use c_source::CSource;
pub use compile::{CompileJob, Listing, Program, VendorLevel, Warning, validate};
pub use info::{DeviceInfo, DeviceKind, Feature};
pub use overlap::{Event, EventKind, PinnedMemory};
pub use proved::Proved;
pub use queue::{Bytes, Cause, Fault, Launch, MAILBOX_SLOTS, Queue, fill_by_copies, period_of};
