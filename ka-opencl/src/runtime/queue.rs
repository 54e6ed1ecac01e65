//! An in-order command queue.

use super::buffer::Buffer;
use super::handle::{Doing, Handle};
use super::mailbox::Mailbox;
use super::platform::Context;
use super::pocl::Held;
use super::program::Programs;
use cl3::command_queue::{
    enqueue_copy_buffer, enqueue_fill_buffer, enqueue_read_buffer, enqueue_write_buffer, finish, flush,
};
use cl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_bool, cl_event};
use ka_core::backend::{Bytes, Fault, Launch, Program, Queue, fill_by_copies, period_of};
use ka_core::{Error, ErrorKind, Result};
use ka_ir::passes::ProofScratch;
use parking_lot::Mutex;
use std::any::Any;
use std::ops::Range;
use std::ptr::null;
use std::sync::Arc;

/// The longest pattern that OpenCL fills with. Its length must be a power of two as well.
const MAX_PATTERN: usize = 128;

/// A launch of more items than this may well be a length that wrapped. Its pieces could fill the memory
/// if all were queued, so they run one at a time, and only up to a fault.
const HUGE_LAUNCH: u64 = 1 << 36;

/// The work-items in each piece of such a launch on a CPU, which even after a fault must start every one.
const HUGE_LAUNCH_CPU_PIECE: u64 = 1 << 22;

pub(super) struct OpenClQueue {
    context: &'static Context,
    pub handle: Arc<Handle>,
    mailbox: Mailbox,
    /// Where the mailbox is read if it must be, so that this waits for no later work.
    mailbox_queue: Arc<Handle>,
    held: Held,
    scratch: Mutex<ProofScratch>,
    clock: Mutex<Option<Arc<Handle>>>,
}

impl OpenClQueue {
    pub fn new(context: &'static Context, handle: Arc<Handle>, placer: Option<Arc<Handle>>) -> Result<Self> {
        let (mailbox, mailbox_queue) = (Mailbox::new(context)?, placer.unwrap_or_else(|| handle.clone()));
        Ok(Self {
            context,
            handle,
            mailbox,
            mailbox_queue,
            held: Held::new(),
            scratch: Mutex::default(),
            clock: Mutex::new(None),
        })
    }

    /// Starts a command that was just queued.
    ///
    /// # Safety
    ///
    /// The event is one that the caller owns.
    unsafe fn start(&self, event: Result<cl_event, i32>, action: &str) -> Result<()> {
        // SAFETY: the caller owns it.
        drop(unsafe { Handle::event(event.doing(action)?) });
        flush(self.handle.raw()).doing(action)
    }

    pub fn of(queue: &dyn Queue) -> &Self {
        (queue as &dyn Any).downcast_ref().expect("ka-core passes only this driver's queues")
    }

    /// The queue in which its [events](super::event) are timed.
    pub fn clock(&self) -> Result<Arc<Handle>> {
        let mut clock = self.clock.lock();
        if let Some(clock) = &*clock {
            return Ok(clock.clone());
        }
        Ok(clock.insert(Arc::new(self.context.profiling_queue()?)).clone())
    }

    /// # Safety
    ///
    /// `from` leads to `to.len` bytes, which stay as they are until the copy has finished.
    unsafe fn upload(&self, to: Bytes<'_>, from: *const u8, blocks: cl_bool) -> Result<()> {
        let (queue, buffer) = (self.handle.raw(), Buffer::of(to).raw());
        // SAFETY: the caller's promise.
        unsafe {
            let event = enqueue_write_buffer(queue, buffer, blocks, to.offset, to.len, from.cast(), 0, null());
            self.start(event, "write a buffer")
        }
    }

    /// # Safety
    ///
    /// `to` leads to `from.len` bytes, which nothing else uses until the copy has finished.
    unsafe fn download(&self, from: Bytes<'_>, to: *mut u8, blocks: cl_bool) -> Result<()> {
        let (queue, buffer) = (self.handle.raw(), Buffer::of(from).raw());
        // SAFETY: the caller's promise.
        unsafe {
            let event = enqueue_read_buffer(queue, buffer, blocks, from.offset, from.len, to.cast(), 0, null());
            self.start(event, "read a buffer")
        }
    }
}

/// OpenCL leaves a context unusable once one of its commands has failed.
pub(super) fn lost(error: Error) -> Error {
    Error::new(ErrorKind::DeviceLost, format!("{error}; restart the program to use the device"))
}

impl Queue for OpenClQueue {
    fn write(&self, to: Bytes<'_>, from: &[u8]) -> Result<()> {
        // SAFETY: the copy blocks, and reads exactly `from`.
        unsafe { self.upload(Bytes { len: from.len(), ..to }, from.as_ptr(), CL_BLOCKING) }
    }

    fn read(&self, from: Bytes<'_>, to: &mut [u8]) -> Result<()> {
        // SAFETY: the copy blocks, and fills exactly `to`.
        unsafe { self.download(Bytes { len: to.len(), ..from }, to.as_mut_ptr(), CL_BLOCKING) }
    }

    unsafe fn start_write(&self, to: Bytes<'_>, from: *const u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.upload(to, from, CL_NON_BLOCKING) }
    }

    unsafe fn start_read(&self, from: Bytes<'_>, to: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.download(from, to, CL_NON_BLOCKING) }
    }

    fn copy(&self, to: Bytes<'_>, from: Bytes<'_>) -> Result<()> {
        let (queue, source, target) = (self.handle.raw(), Buffer::of(from).raw(), Buffer::of(to).raw());
        // SAFETY: both buffers are live, and the driver checks the ranges.
        unsafe {
            let event = enqueue_copy_buffer(queue, source, target, from.offset, to.offset, to.len, 0, null());
            self.start(event, "copy a buffer")
        }
    }

    fn fill(&self, to: Bytes<'_>, pattern: &[u8]) -> Result<()> {
        let Some(len) = period_of(pattern, (0..=MAX_PATTERN.ilog2()).map(|power| 1 << power)) else {
            return fill_by_copies(self, to, pattern);
        };
        let (queue, buffer) = (self.handle.raw(), Buffer::of(to).raw());
        // SAFETY: the driver copies `len` bytes of the pattern before it returns, and checks the range.
        unsafe {
            let event = enqueue_fill_buffer(queue, buffer, pattern.as_ptr().cast(), len, to.offset, to.len, 0, null());
            self.start(event, "fill a buffer")
        }
    }

    unsafe fn launch(&self, program: &dyn Program, launch: &Launch<'_>) -> Result<()> {
        let program: &dyn Any = program;
        let programs: &Programs = program.downcast_ref().expect("ka-core passes only this driver's programs");
        let program = programs.for_launch(launch, &mut self.scratch.lock())?;
        let grid = program.grid(launch);
        let convention = program.convention();
        if convention.takes_addresses() {
            let buffers = convention.buffer_slots().map(|slot| &Buffer::of(launch.buffers[slot]).handle);
            self.held.hold(launch.mailbox_slot, buffers);
        }
        let (facts, is_huge) = (&self.context.device.facts, launch.shape.iter().product::<u64>() > HUGE_LAUNCH);
        let max_items = if is_huge && facts.is_cpu { HUGE_LAUNCH_CPU_PIECE } else { u64::MAX };
        for piece in grid.pieces_of(max_items) {
            // SAFETY: the caller vouches for the launch.
            unsafe { program.enqueue(&self.handle, launch, &grid, &piece, &self.mailbox) }?;
            if is_huge {
                self.wait()?;
                if self.mailbox.has_fault(&self.handle, launch.mailbox_slot)? {
                    break;
                }
            }
        }
        flush(self.handle.raw()).doing("start a launch")
    }

    fn wait(&self) -> Result<()> {
        finish(self.handle.raw()).doing("finish its work").map_err(lost)
    }

    fn take_faults(&self, slots: Range<u32>, faults: &mut Vec<Fault>) -> Result<()> {
        self.held.release(&slots);
        self.mailbox.take(&self.mailbox_queue, slots, faults)
    }
}

impl Drop for OpenClQueue {
    fn drop(&mut self) {
        // Kernels use the memory of the mailbox and of the held buffers, which is about to be freed.
        let _ = self.wait();
    }
}
