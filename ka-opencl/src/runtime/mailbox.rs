//! The buffer into which kernels report faults.

use super::handle::{Doing, Handle};
use super::platform::Context;
use crate::codegen::mailbox::{CLAIMS, RECORD_VALUES};
use cl3::command_queue::{enqueue_read_buffer, enqueue_write_buffer};
use cl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, create_buffer, release_mem_object};
use cl3::types::{CL_BLOCKING, cl_mem};
use ka_core::Result;
use ka_core::backend::{Cause, Fault};
use ka_ir::Site;
use std::ops::Range;
use std::ptr::null;
use std::sync::atomic::{AtomicU32, Ordering};

const RECORD_WORDS: usize = 2 * RECORD_VALUES;
const WORDS: usize = CLAIMS + CLAIMS * RECORD_WORDS;

/// CPU drivers use host memory in place if it starts on a page.
#[repr(C, align(4096))]
struct Page([AtomicU32; Page::WORDS]);

impl Page {
    const WORDS: usize = 1024;
}

pub(super) struct Mailbox {
    buffer: Handle,
    /// The buffer's own memory, if kernels write the host's. Reading it then needs no command.
    shared: Option<Box<[Page]>>,
}

impl Mailbox {
    /// The caller must finish the work that uses the mailbox before it drops it.
    pub fn new(context: &Context) -> Result<Self> {
        let empty = |_| Page([const { AtomicU32::new(0) }; Page::WORDS]);
        let pages: Box<[Page]> = (0..WORDS.div_ceil(Page::WORDS)).map(empty).collect();
        let is_shared = context.device.facts.is_cpu;
        let flags = CL_MEM_READ_WRITE | if is_shared { CL_MEM_USE_HOST_PTR } else { CL_MEM_COPY_HOST_PTR };
        // SAFETY: the pages are atomics, so the driver may write them. If it keeps them, so do we,
        // until the buffer is released.
        let buffer = unsafe {
            let raw = create_buffer(context.handle.raw(), flags, size_of_val(&*pages), pages.as_ptr() as *mut _);
            Handle::new(raw.doing("allocate a fault mailbox")?, release_mem_object)
        };
        Ok(Self { buffer, shared: is_shared.then_some(pages) })
    }

    pub fn raw(&self) -> cl_mem {
        self.buffer.raw()
    }

    /// Where the mailbox is in the host's memory, or 0 if it is not there.
    pub fn address(&self) -> u64 {
        self.shared.as_ref().map_or(0, |pages| pages.as_ptr().expose_provenance() as u64)
    }

    /// Whether the finished work of the launch with this slot has reported a fault.
    pub fn has_fault(&self, queue: &Handle, slot: u32) -> Result<bool> {
        let mut claim = [0];
        self.read(queue, slot as usize, &mut claim).map(|()| claim != [0])
    }

    /// Empties `slots`, whose launches have finished, into `faults`.
    pub fn take(&self, queue: &Handle, slots: Range<u32>, faults: &mut Vec<Fault>) -> Result<()> {
        let mut take = |slot, claim| {
            if claim != 0 {
                faults.push(self.take_record(queue, slot, claim)?);
            }
            Ok(())
        };
        if let Some(pages) = &self.shared {
            return slots
                .into_iter()
                .try_for_each(|slot| take(slot, word(pages, slot as usize).load(Ordering::Relaxed)));
        }
        let claims = &mut [0; CLAIMS][..slots.len()];
        self.read(queue, slots.start as usize, claims)?;
        slots.zip(claims).try_for_each(|(slot, claim)| take(slot, *claim))
    }

    fn take_record(&self, queue: &Handle, slot: u32, claim: u32) -> Result<Fault> {
        let mut record = [0; RECORD_WORDS];
        self.read(queue, CLAIMS + slot as usize * RECORD_WORDS, &mut record)?;
        self.clear(queue, slot as usize)?;
        let value = |n: usize| u64::from(record[2 * n]) | u64::from(record[2 * n + 1]) << 32;
        let cause = Cause::Check { site: Site::new(claim as usize - 1), values: std::array::from_fn(|n| value(n + 1)) };
        Ok(Fault { slot, item: value(0), cause })
    }

    fn read(&self, queue: &Handle, first: usize, words: &mut [u32]) -> Result<()> {
        if let Some(pages) = &self.shared {
            (first..).zip(words).for_each(|(index, to)| *to = word(pages, index).load(Ordering::Relaxed));
        } else if !words.is_empty() {
            let (bytes, to) = (size_of_val(words), words.as_mut_ptr().cast());
            // SAFETY: the read blocks, and fills exactly `words`.
            unsafe {
                let event = enqueue_read_buffer(queue.raw(), self.raw(), CL_BLOCKING, first * 4, bytes, to, 0, null());
                Handle::event(event.doing("read the fault mailbox")?);
            }
        }
        Ok(())
    }

    fn clear(&self, queue: &Handle, claim: usize) -> Result<()> {
        if let Some(pages) = &self.shared {
            word(pages, claim).store(0, Ordering::Relaxed);
        } else {
            let zero = std::ptr::from_ref(&0u32).cast();
            // SAFETY: the write blocks, and reads the four bytes of `zero`.
            unsafe {
                let event = enqueue_write_buffer(queue.raw(), self.raw(), CL_BLOCKING, claim * 4, 4, zero, 0, null());
                Handle::event(event.doing("clear the fault mailbox")?);
            }
        }
        Ok(())
    }
}

fn word(pages: &[Page], index: usize) -> &AtomicU32 {
    &pages[index / Page::WORDS].0[index % Page::WORDS]
}
