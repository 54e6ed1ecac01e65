//! What a backend implements. `ka-core` never names one: each registers itself.
//!
//! `ka::backend` is the part of this that other crates may rely on, and says what they may assume. The rest,
//! like the [`ir`], may change in any release.

mod c_source;
mod compile;
mod fill;
pub mod halves;
mod info;
mod overlap;
mod queue;

pub use crate::host::{Prepared, interop, prepare, validate};
pub use crate::lang::escape::intrinsics;
pub use c_source::CSource;
pub use compile::{CompileJob, Listing, Program, VendorLevel, Warning};
pub use fill::{fill_by_copies, period_of};
pub use info::{DeviceInfo, DeviceKind, Feature};
pub use ka_ir as ir;
pub use overlap::{Event, EventKind, PinnedMemory};
pub use queue::{Bytes, Cause, Fault, Launch, MAILBOX_SLOTS, Queue};

use crate::Result;
use crate::roster::Roster;
use std::any::Any;

/// Those that the program has registered.
pub static BACKENDS: Roster<dyn Backend> = Roster::empty();

/// Makes a backend known to `Device::open`, in each program that links the crate.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_backend {
    ($backend:expr) => {
        $crate::__private::enrol!($crate::backend::BACKENDS, dyn $crate::backend::Backend = $backend);
    };
}
pub use __register_backend as register;

/// A family of devices.
pub trait Backend: Send + Sync {
    /// The name that `Device::open` and overrides use, such as `"cpu"`. It must have no `:`, and be no other
    /// backend's.
    fn name(&self) -> &'static str;

    /// Its devices, in a fixed order. With none, it must return an `Unavailable` error that says
    /// what to install. Many threads may call this at once.
    fn devices(&self) -> Result<Vec<DeviceInfo>>;

    /// Whether its driver sees a GPU, even if something else is missing. `Device::best` then shows the error of
    /// [`devices`](Self::devices) before it settles for another device.
    fn sees_a_gpu(&self) -> bool {
        false
    }

    /// Whether `Device::best` should ask for its [`devices`](Self::devices) when it looks for a GPU. A backend whose
    /// driver is costly to start says no if it can.
    fn may_have_gpu(&self) -> bool {
        true
    }

    /// Opens the device that stands at `index` in [`devices`](Self::devices).
    fn open(&self, index: usize) -> Result<Box<dyn Driver>>;
}

/// An open device. Any thread may call it, several at once. It outlives all that it makes.
pub trait Driver: Any + Send + Sync {
    /// What the device is and can do.
    fn info(&self) -> &DeviceInfo;

    /// Allocates memory with unspecified but initialised contents, aligned to 16 bytes or more. If
    /// memory is short it must fail now, with `OutOfMemory`, and not at first use.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>>;

    /// Compiles a kernel. It must fill `listing` as it goes, so that a failure shows how far it got.
    fn compile(&self, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Box<dyn Program>>;

    /// Makes the device's first queue, with a mailbox of its own.
    fn queue(&self) -> Result<Box<dyn Queue>>;

    /// Makes a further queue, whose work may run beside that of the others. `ka` orders them with
    /// [events](Self::event), and a driver that has one must have [`Queue::start_write`] and
    /// [`Queue::start_read`] of its own. With `None`, all the device's streams share the first.
    fn side_queue(&self) -> Result<Option<Box<dyn Queue>>> {
        Ok(None)
    }

    /// Makes an event. With `None`, which must then be the answer for every event of that kind, `ka` waits
    /// for the queue instead, and reads the host's clock.
    fn event(&self, _kind: EventKind) -> Result<Option<Box<dyn Event>>> {
        Ok(None)
    }

    /// Allocates pinned memory. With `None`, `ka` uses the host's ordinary memory in its place.
    fn pin(&self, _bytes: usize) -> Result<Option<Box<dyn PinnedMemory>>> {
        Ok(None)
    }

    /// Whether [`Queue::copy`] can read the allocations of `peer`, which may be of any backend. If not,
    /// `ka` copies through the host.
    fn reaches(&self, _peer: &dyn Driver) -> Result<bool> {
        Ok(false)
    }

    /// Whether its queues take [`HostMemory`] as they do its own allocations. If not, `ka` copies in and out.
    #[doc(hidden)]
    fn takes_host_memory(&self) -> bool {
        false
    }
}

/// Device memory. It may be dropped while work in the [first queue](Driver::queue) uses it, and that work must
/// not notice. Whatever is queued anywhere after the drop runs after that work.
pub trait Allocation: Any + Send + Sync {
    /// Whether it starts as zeros, as fresh pages do. If not, `ka` fills whatever could be seen before it is written.
    fn is_zeroed(&self) -> bool {
        false
    }
}

/// The program's own memory, from some address on. It stays until the work that uses it has been waited for.
#[derive(Clone, Copy)]
pub struct HostMemory(pub(crate) usize);

impl Allocation for HostMemory {}

impl HostMemory {
    /// Its provenance has been exposed.
    #[inline]
    pub fn address(&self) -> usize {
        self.0
    }
}

/// Whether the driver promises to deal consecutive items to a subgroup's lanes. A backend whose driver only
/// tends to overrides this, and kernels then check as they start.
#[ka_macros::device]
pub fn promises_lane_order() -> bool {
    true
}

/// Whether `get_unchecked` checks its index all the same. A backend that is made for checking overrides this.
#[ka_macros::device]
pub fn checks_unsafe_code() -> bool {
    false
}
