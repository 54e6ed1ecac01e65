//! Copies and launches, and the faults that come back.

use super::{Allocation, Program};
use crate::Result;
use ka_ir as ir;
use std::any::Any;
use std::ops::Range;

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
#[non_exhaustive]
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

impl<'a> Launch<'a> {
    /// One with no hint.
    #[doc(hidden)]
    pub fn new(shape: &'a [u64], scalars: &'a [u64], buffers: &'a [Bytes<'a>], mailbox_slot: u32) -> Self {
        Self { shape, group_hint: None, scalars, buffers, mailbox_slot }
    }
}

/// The number of launches that a queue's mailbox tells apart. A later release may change it.
pub const MAILBOX_SLOTS: u32 = 4096;

/// The report of one item that failed a check. If several of a launch did, any one will do.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The launch's [`mailbox_slot`](Launch::mailbox_slot).
    pub slot: u32,
    /// The item's row-major position in the launch's shape.
    pub item: u64,
    /// What happened.
    #[doc(hidden)]
    pub cause: Cause,
}

impl Fault {
    /// The report of a launch that had this `slot`, from the arguments of [`KA_FAULT`](super::CSource).
    pub fn check(slot: u32, site: u32, item: u64, values: [u64; 4]) -> Self {
        Self { slot, item, cause: Cause::Check { site: ir::Site::new(site as usize), values } }
    }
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

/// Work that runs in the order of the calls, during them or later. [`wait`](Self::wait) may be called at any time by any
/// thread; of the other methods, `ka` calls one at a time. It waits before it drops a queue.
pub trait Queue: Any + Send + Sync {
    /// Copies from the host. It must be done with `from` when it returns.
    fn write(&self, to: Bytes<'_>, from: &[u8]) -> Result<()>;

    /// Copies to the host, after the work before it, and waits.
    fn read(&self, from: Bytes<'_>, to: &mut [u8]) -> Result<()>;

    /// Queues a copy from [pinned memory](super::Driver::pin).
    ///
    /// # Safety
    ///
    /// `from` leads to `to.len` bytes, which nothing writes or frees until the copy has finished.
    unsafe fn start_write(&self, to: Bytes<'_>, from: *const u8) -> Result<()> {
        // SAFETY: the caller's promise.
        self.write(to, unsafe { std::slice::from_raw_parts(from, to.len) })
    }

    /// Queues a copy to [pinned memory](super::Driver::pin).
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

    /// Queues a launch, and should not allocate on the host's Rust heap to do so. The work must start
    /// without a later call.
    ///
    /// # Safety
    ///
    /// The launch's scalars and buffers must be what the program's kernel was lowered for: its checks
    /// rely on the lengths among the scalars, and on the size of the launch. Until it has finished, its
    /// mailbox slot is given neither to another launch nor to [`take_faults`](Self::take_faults).
    unsafe fn launch(&self, program: &dyn Program, launch: &Launch<'_>) -> Result<()>;

    /// Waits for all the work that was queued before the call.
    fn wait(&self) -> Result<()>;

    /// Whether it is known, at no cost, that all its work has finished and its mailbox is empty.
    #[doc(hidden)]
    fn is_clear(&self) -> bool {
        false
    }

    /// Empties these slots of the mailbox, whose launches have finished, and adds their faults to
    /// `faults`. It follows every wait for the queue or for an [`Event`](super::Event), so it should cost next to
    /// nothing when there are none, and should not wait for later work.
    fn take_faults(&self, slots: Range<u32>, faults: &mut Vec<Fault>) -> Result<()>;
}

/// Fills with any pattern, by writing it once and then doubling what is already written.
pub fn fill_by_copies(queue: &(impl Queue + ?Sized), to: Bytes<'_>, pattern: &[u8]) -> Result<()> {
    let mut done = pattern.len();
    queue.write(Bytes { len: done, ..to }, pattern)?;
    while done < to.len {
        let len = done.min(to.len - done);
        queue.copy(Bytes { offset: to.offset + done, len, ..to }, Bytes { len, ..to })?;
        done += len;
    }
    Ok(())
}

/// The first of `lengths` with which `pattern` repeats itself a whole number of times.
pub fn period_of(pattern: &[u8], lengths: impl IntoIterator<Item = usize>) -> Option<usize> {
    lengths.into_iter().find(|&len| pattern.chunks(len).all(|chunk| Some(chunk) == pattern.get(..len)))
}
