//! What a backend implements. `ka-core` never names one: each registers itself.
//!
//! ```text
//! inventory::submit!(ka_core::backend::Registration(&MyBackend));
//! ```
//!
//! `ka-core` checks users' input before it calls any of this: ranges lie inside their allocations,
//! sizes are not 0, launches are within [`DeviceInfo`]'s limits and features, and each [`Allocation`]
//! and [`Program`] came from the same [`Driver`], so a backend may downcast them.
//!
//! A backend that leaves every method with a default alone passes the conformance suite. Those methods make
//! work overlap, and have the device time it.

mod fill;
pub mod halves;
mod info;
mod overlap;

pub use crate::host::{Prepared, interop, prepare};
pub use fill::{fill_by_copies, period_of};
pub use info::{DeviceInfo, DeviceKind, Feature};
pub use ka_ir as ir;
pub use overlap::{Event, EventKind, PinnedMemory};

use crate::Result;
use std::any::Any;
use std::ops::Range;

/// Makes a backend known, through `inventory::submit!`.
pub struct Registration(pub &'static dyn Backend);
inventory::collect!(Registration);

/// A family of devices.
pub trait Backend: Send + Sync {
    /// The name that `Device::open` and overrides use, such as `"cpu"`.
    fn name(&self) -> &'static str;

    /// Its devices, in a fixed order. With none, it must return an `Unavailable` error that says
    /// what to install. Many threads may call this at once.
    fn devices(&self) -> Result<Vec<DeviceInfo>>;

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

    /// Makes a further queue, whose work may run beside that of the others. `ka-core` orders them with
    /// [events](Self::event), and a driver that has one must have [`Queue::start_write`] and
    /// [`Queue::start_read`] of its own. With `None`, all the device's streams share the first.
    fn side_queue(&self) -> Result<Option<Box<dyn Queue>>> {
        Ok(None)
    }

    /// Makes an event. With `None`, which must then be the answer for every event of that kind, `ka-core` waits
    /// for the queue instead, and reads the host's clock.
    fn event(&self, _kind: EventKind) -> Result<Option<Box<dyn Event>>> {
        Ok(None)
    }

    /// Allocates pinned memory. With `None`, `ka-core` uses the host's ordinary memory in its place.
    fn pin(&self, _bytes: usize) -> Result<Option<Box<dyn PinnedMemory>>> {
        Ok(None)
    }

    /// Whether [`Queue::copy`] can read the allocations of `peer`, which may be of any backend. If not,
    /// `ka-core` copies through the host.
    fn reaches(&self, _peer: &dyn Driver) -> Result<bool> {
        Ok(false)
    }
}

/// Device memory. It may be dropped while work in the [first queue](Driver::queue) uses it, and that work must
/// not notice. Whatever is queued anywhere after the drop runs after that work.
pub trait Allocation: Any + Send + Sync {}

/// A compiled kernel. It may be dropped while a launch of it is queued.
pub trait Program: Any + Send + Sync {
    /// The code that the vendor's compiler really made, trimmed to the kernel unless `raw`, or `None`
    /// if the backend has no such level. This may be slow: it is called only for reflection.
    fn show(&self, level: VendorLevel, raw: bool) -> Result<Option<String>>;

    /// What only the vendor's compiler knows to be slow, such as spills. It may be slow too.
    fn warnings(&self) -> Result<Vec<Warning>> {
        Ok(Vec::new())
    }
}

/// A level of code below the backend's own source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VendorLevel {
    /// LLVM IR.
    Llvm,
    /// Assembly.
    Native,
}

/// A kernel to compile. Both forms are valid, have the same parameters, buffer slots and sites, and
/// have every barrier and exchange in uniform control flow.
#[non_exhaustive]
pub struct CompileJob<'a> {
    /// As it came from Rust.
    pub lowered: &'a ir::Kernel,
    /// After the passes that suit every device.
    pub optimised: &'a ir::Kernel,
}

impl<'a> CompileJob<'a> {
    /// A job for one kernel in its two forms.
    pub fn new(lowered: &'a ir::Kernel, optimised: &'a ir::Kernel) -> Self {
        Self { lowered, optimised }
    }
}

/// What a backend made of a kernel on the way to its [`Program`].
#[derive(Default)]
#[non_exhaustive]
pub struct Listing {
    /// The IR after the backend's own passes, if it has any.
    pub typed: Option<ir::Kernel>,
    /// What it handed to the vendor's compiler.
    pub source: Option<String>,
    /// What will be slow on this device.
    pub warnings: Vec<Warning>,
}

/// Something that will be slow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    /// The user's line.
    pub at: ir::Location,
    /// What is slow there, and what would be faster.
    pub message: String,
}

/// Bytes of an allocation.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    /// The allocation.
    pub allocation: &'a dyn Allocation,
    /// Where they start.
    pub offset: usize,
    /// How many there are.
    pub len: usize,
}

/// One launch. Exactly the items of `shape` must run: never the padding of a ragged last group.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// The number of items in each of the kernel's dimensions. None is 0, and their product fits
    /// `u64`. With barriers or shared memory, each is a multiple of the group's extent.
    pub shape: &'a [u64],
    /// The group shape that the user asked for, if the kernel can't observe it. It is only a hint.
    pub group_hint: Option<&'a [u32]>,
    /// The bits of each of the kernel's parameters, extended with zeros.
    pub scalars: &'a [u64],
    /// Each buffer, by slot. Here `len` may be 0, and any offset that suits the element may occur.
    pub buffers: &'a [Bytes<'a>],
    /// Where in the mailbox a fault of this launch goes. It is below [`MAILBOX_SLOTS`], and is empty.
    pub mailbox_slot: u32,
}

/// The number of launches that a queue's mailbox tells apart.
pub const MAILBOX_SLOTS: u32 = 4096;

/// The report of one item that failed a check. If several of a launch did, any one will do.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The launch's [`mailbox_slot`](Launch::mailbox_slot).
    pub slot: u32,
    /// The item's row-major position in the launch's shape.
    pub item: u64,
    /// What happened.
    pub cause: Cause,
}

/// Why an item faulted.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// It failed a check.
    Check {
        /// The check's site.
        site: ir::Site,
        /// The bits of the check's values.
        values: [u64; ir::MAX_FAULT_VALUES],
    },
    /// The backend itself found something wrong, such as a race.
    Found {
        /// What it found.
        message: String,
        /// The user's line.
        at: ir::Location,
    },
}

/// Work that runs in the order of the calls. [`wait`](Self::wait) may be called at any time by any
/// thread; of the other methods, `ka-core` calls one at a time. It waits before it drops a queue.
pub trait Queue: Any + Send + Sync {
    /// Copies from the host. It must be done with `from` when it returns.
    fn write(&self, to: Bytes<'_>, from: &[u8]) -> Result<()>;

    /// Copies to the host, after the work before it, and waits.
    fn read(&self, from: Bytes<'_>, to: &mut [u8]) -> Result<()>;

    /// Queues a copy from [pinned memory](Driver::pin).
    ///
    /// # Safety
    ///
    /// `from` leads to `to.len` bytes, which nothing writes or frees until the copy has finished.
    unsafe fn start_write(&self, to: Bytes<'_>, from: *const u8) -> Result<()> {
        // SAFETY: the caller's promise.
        self.write(to, unsafe { std::slice::from_raw_parts(from, to.len) })
    }

    /// Queues a copy to [pinned memory](Driver::pin).
    ///
    /// # Safety
    ///
    /// `to` leads to `from.len` initialised bytes, which nothing else uses until the copy has finished.
    unsafe fn start_read(&self, from: Bytes<'_>, to: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        self.read(from, unsafe { std::slice::from_raw_parts_mut(to, from.len) })
    }

    /// Queues a copy between bytes of equal length that do not overlap.
    fn copy(&self, to: Bytes<'_>, from: Bytes<'_>) -> Result<()>;

    /// Queues writing `pattern` again and again. Its length, which may be any, divides `to.len` and `to.offset`.
    fn fill(&self, to: Bytes<'_>, pattern: &[u8]) -> Result<()> {
        fill_by_copies(self, to, pattern)
    }

    /// Queues a launch, and must not allocate on the host's Rust heap to do so. The work must start
    /// without a later call.
    ///
    /// # Safety
    ///
    /// The launch's scalars and buffers must be what the program's kernel was lowered for: its checks
    /// rely on the lengths among the scalars, and on [`ir::Kernel::narrow`]. Until it has finished, its
    /// mailbox slot is given neither to another launch nor to [`take_faults`](Self::take_faults).
    unsafe fn launch(&self, program: &dyn Program, launch: &Launch<'_>) -> Result<()>;

    /// Waits for all the work that was queued before the call.
    fn wait(&self) -> Result<()>;

    /// Empties these slots of the mailbox, whose launches have finished, and adds their faults to
    /// `faults`. It follows every wait for the queue or for an [`Event`], so it should cost next to
    /// nothing when there are none, and should not wait for later work.
    fn take_faults(&self, slots: Range<u32>, faults: &mut Vec<Fault>) -> Result<()>;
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
