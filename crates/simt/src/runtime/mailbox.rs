//! Where kernels report faults: the host's side of `codegen/faults.cu`.
//!
//! Each slot has a claim in the device's memory, where atomics and polling are cheap, and a record in
//! the host's, so that finding it empty takes no call of the driver.

use super::memory::{Heap, Memory};
use super::pinned::PageLocked;
use super::stream::Stream;
use crate::api::{Address, HOST_MAPPED};
use ka_core::Result;
use ka_core::backend::{Cause, Fault, MAILBOX_SLOTS};
use ka_ir::{MAX_FAULT_VALUES, Site};
use std::ops::Range;
use std::sync::Arc;

const SLOTS: usize = MAILBOX_SLOTS as usize;

#[repr(C)]
struct Record {
    /// The site's index plus 1, or 0 while the slot is empty.
    site: u64,
    item: u64,
    values: [u64; MAX_FAULT_VALUES],
}

pub(super) struct Mailbox {
    claims: Memory,
    /// A [`Record`] for each slot, as the host sees them.
    records: PageLocked,
    /// The same, as kernels do.
    records_address: Address,
    stream: Arc<Stream>,
}

impl Mailbox {
    pub fn new(heap: &Arc<Heap>, stream: Arc<Stream>) -> Result<Self> {
        let claims = heap.allocate_unused(SLOTS * size_of::<u32>())?;
        let records = PageLocked::new(stream.clone(), SLOTS * size_of::<Record>(), HOST_MAPPED)?;
        // SAFETY: the memory is of this size and is mapped, and the call writes one address.
        let records_address = unsafe {
            records.start.0.cast::<Record>().write_bytes(0, SLOTS);
            stream.get("make a fault mailbox", |calls, address| (calls.host_address)(address, records.start.0, 0))?
        };
        let mailbox = Self { claims, records, records_address, stream };
        mailbox.clear_claims(0..MAILBOX_SLOTS)?;
        Ok(mailbox)
    }

    #[inline]
    pub fn claim(&self, slot: u32) -> Address {
        self.claims.address + Address::from(slot) * size_of::<u32>() as Address
    }

    #[inline]
    pub fn record(&self, slot: u32) -> Address {
        self.records_address + Address::from(slot) * size_of::<Record>() as Address
    }

    /// Empties `slots`, whose launches have finished, into `faults`.
    pub fn take(&self, slots: Range<u32>, faults: &mut Vec<Fault>) -> Result<()> {
        assert!(slots.end <= MAILBOX_SLOTS, "ka-core keeps to the mailbox");
        let before = faults.len();
        for slot in slots.clone() {
            // SAFETY: the record is one of ours, and no kernel is writing it.
            let record = unsafe { &mut *self.records.start.0.cast::<Record>().add(slot as usize) };
            if record.site != 0 {
                let site = Site::new(std::mem::take(&mut record.site) as usize - 1);
                faults.push(Fault { slot, item: record.item, cause: Cause::Check { site, values: record.values } });
            }
        }
        if faults.len() == before { Ok(()) } else { self.clear_claims(slots) }
    }

    fn clear_claims(&self, slots: Range<u32>) -> Result<()> {
        // SAFETY: these words are ours.
        self.stream.call("clear the fault mailbox", |calls| unsafe {
            (calls.fill32)(self.claim(slots.start), 0, slots.len(), self.stream.handle)
        })
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        // Queued work may write its memory, which is about to be freed.
        _ = self.stream.wait();
    }
}
