//! A family of devices, and one of them that is open. Each backend registers itself.

use super::{Allocation, CompileJob, DeviceInfo, Event, EventKind, Listing, PinnedMemory, Program, Queue};
use crate::Result;
use std::any::Any;

/// What `register!` submits.
#[doc(hidden)]
pub struct Registered(pub &'static dyn Backend);

inventory::collect!(Registered);

/// The backends that the program links, in no particular order.
pub fn registered() -> impl Iterator<Item = &'static dyn Backend> {
    inventory::iter::<Registered>().map(|entry| entry.0)
}

/// The names that users may ask for, built in or not. Of two that drive one GPU, the earlier is preferred.
pub(crate) const KNOWN: [&str; 7] = ["cpu", "cuda", "rocm", "metal", "vulkan", "opencl", "interpreter"];

/// Whether a backend of this name exists, linked into this program or not.
pub(crate) fn is_backend_name(name: &str) -> bool {
    KNOWN.contains(&name) || registered().any(|backend| backend.name() == name)
}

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

    /// Whether `ka` may compile its kernels again in the background, and time their launches with [events](Self::event).
    #[doc(hidden)]
    fn is_tunable(&self) -> bool {
        false
    }

    /// The [styles](ka_ir::Kernel::style) that would change how it runs an optimised kernel, for the tuner to try.
    #[doc(hidden)]
    fn styles(&self, _kernel: &ka_ir::Kernel) -> Vec<&'static str> {
        Vec::new()
    }

    /// Does for `program` whatever parts of a compile were left to launches of `model`, so that none waits for them.
    #[doc(hidden)]
    fn finish_like(&self, _program: &dyn Program, _model: &dyn Program) -> Result<()> {
        Ok(())
    }

    /// Whether its queues take [`HostMemory`](super::HostMemory) as they do its own allocations. If not, `ka` copies in and out.
    #[doc(hidden)]
    fn takes_host_memory(&self) -> bool {
        false
    }
}
