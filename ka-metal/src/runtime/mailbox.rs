//! The host's side of the mailbox, whose layout [`faults`](crate::codegen::faults) gives.

use super::bindings::{Part, Storage};
use super::gpu::Gpu;
use crate::codegen::faults::{CLAIMED, REPORT_WORDS};
use crate::codegen::target::LAVAPIPE_TRIPS;
use ka_core::Result;
use ka_core::backend::{Cause, Fault, MAILBOX_SLOTS};
use ka_ir::{Location, Site};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

pub const SLOTS: usize = MAILBOX_SLOTS as usize;

pub struct Mailbox {
    pub storage: Arc<Storage>,
    slots: Mutex<Vec<Slot>>,
    /// The launches that have been dispatched, and how many of them a wait has seen the claims of.
    dispatched: AtomicU64,
    seen: AtomicU64,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// Whether a wait has seen its claim. One that was slow may have seen a claim that has since been taken.
    may_be_claimed: bool,
    /// The first loop of its launch's kernel.
    first_loop: Location,
    /// The launches that had been dispatched, counting its own.
    launches: u64,
}

impl Mailbox {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            storage: gpu.storage(4 * SLOTS * (1 + REPORT_WORDS))?,
            slots: Mutex::new(vec![Slot::default(); SLOTS]),
            dispatched: AtomicU64::new(0),
            seen: AtomicU64::new(0),
        })
    }

    pub fn claims(&self, slots: Range<u32>) -> Part<'_> {
        Part::whole(&self.storage).part(4 * u64::from(slots.start), 4 * slots.len() as u64)
    }

    pub fn reports(&self, slots: Range<u32>) -> Part<'_> {
        let start = SLOTS + slots.start as usize * REPORT_WORDS;
        Part::whole(&self.storage).part(4 * start as u64, 4 * (slots.len() * REPORT_WORDS) as u64)
    }

    /// Follows a launch's dispatches.
    pub fn note_launch(&self, slot: u32, first_loop: Location) {
        let slot = &mut self.slots.lock()[slot as usize];
        (slot.first_loop, slot.launches) = (first_loop, self.dispatched.fetch_add(1, SeqCst) + 1);
    }

    pub fn dispatched(&self) -> u64 {
        self.dispatched.load(SeqCst)
    }

    /// Notes the claims as they stood after this many launches.
    pub fn note_claims(&self, claims: &[u32; SLOTS], launches: u64) {
        if *claims != [0; SLOTS] {
            self.slots.lock().iter_mut().zip(claims).for_each(|(slot, &claim)| slot.may_be_claimed |= claim != 0);
        }
        self.seen.fetch_max(launches, SeqCst);
    }

    /// Whether the claims have been noted since the launches of these slots. An event's wait does not note them.
    pub fn has_seen(&self, slots: Range<u32>) -> bool {
        let seen = self.seen.load(SeqCst);
        self.slots.lock()[slots.start as usize..slots.end as usize].iter().all(|slot| slot.launches <= seen)
    }

    /// Whether any of these slots must be read. The caller then empties them.
    pub fn take_claims(&self, slots: Range<u32>) -> bool {
        let slots = &mut self.slots.lock()[slots.start as usize..slots.end as usize];
        slots.iter_mut().fold(false, |any, slot| any | std::mem::take(&mut slot.may_be_claimed))
    }

    /// The fault in a slot that has been claimed.
    pub fn fault(&self, slot: u32, claim: u32, report: &[u32]) -> Fault {
        let number = |index: usize| u64::from(report[2 * index]) | u64::from(report[2 * index + 1]) << 32;
        let Some(site) = report[REPORT_WORDS - 1].checked_sub(1) else {
            let message = format!(
                "the driver cut a loop short, here or later in the kernel: lavapipe allows {LAVAPIPE_TRIPS} trips \
                 (`max_loop_trips`) for all the loops of a few neighbouring items; spread the work over more items \
                 or launches"
            );
            let at = self.slots.lock()[slot as usize].first_loop;
            return Fault { slot, item: (claim & !CLAIMED).into(), cause: Cause::Found { message, at } };
        };
        let values = std::array::from_fn(|index| number(index + 1));
        Fault { slot, item: number(0), cause: Cause::Check { site: Site::new(site as usize), values } }
    }
}
