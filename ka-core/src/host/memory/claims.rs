//! Bytes of a buffer in the host's memory that MPI may use in place of their [`Staging`](crate::host::staging::Staging).
//!
//! A claim keeps the memory, and all work that conflicts with it meets it first. So nothing rests on a borrow or a drop.

use super::{marks::Claimant, storage::Region};
use crate::host::queue::history::{Mark, Touch};
use crate::host::queue::stream::Stream;
use crate::{Error, ErrorKind, Result};
use parking_lot::{Condvar, Mutex};
use std::ptr;
use std::sync::Arc;

/// Fewer bytes take less time to copy than to claim.
const MIN_BYTES: usize = 32 << 10;

pub(crate) struct Claim {
    pub region: Region,
    address: usize,
    role: Role,
    /// Its lock is taken before a journal's.
    state: Mutex<State>,
    changed: Condvar,
}

pub(crate) enum Role {
    /// They are to be sent. They are copied into this pinned memory only if they can't wait for that. Until the work that
    /// comes before the send has finished, that memory has a conflict.
    Source(Region),
    /// They are to be overwritten, after their stream's work before this mark.
    Target(Mark),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    InUse,
    /// MPI failed while they were in use, and may never stop using them.
    Stuck,
    /// They have been used in place.
    Done,
    Withdrawn,
}

impl Claim {
    /// Where the bytes are, if they can be claimed. Those that the program has lent can't, since nothing keeps them.
    pub fn locate(region: &Region) -> Option<usize> {
        let start = region.bytes().allocation.host_start().filter(|_| region.len >= MIN_BYTES)?;
        Some(start.address() + region.start())
    }

    /// `address` is from [`locate`](Self::locate).
    pub fn new(region: Region, address: usize, role: Role) -> Arc<Self> {
        let claim = Arc::new(Self { region, address, role, state: State::Waiting.into(), changed: Condvar::new() });
        if matches!(claim.role, Role::Source(_)) {
            claim.publish();
        }
        claim
    }

    fn publish(self: &Arc<Self>) {
        self.region.marks().add_claim(self.region.start()..self.region.end(), Arc::<Self>::downgrade(self));
    }

    /// Leaves the transfer to its pinned memory, unless it is past that.
    ///
    /// # Safety
    ///
    /// If it is a source that is waiting, the work before it has finished.
    unsafe fn withdraw(&self, state: &mut State) {
        if *state != State::Waiting {
            return;
        }
        if let Role::Source(copy) = &self.role {
            let to = copy.host_address().expect("it is pinned");
            // SAFETY: later work that writes the bytes has yet to get past this claim, and the pinned memory is not
            // used while the claim is waiting. They have one length.
            unsafe { to.copy_from_nonoverlapping(ptr::with_exposed_provenance(self.address), self.region.len) };
        }
        *state = State::Withdrawn;
    }

    /// See [`Staging::begin`](crate::host::staging::Staging::begin), whose promises the caller makes.
    pub unsafe fn begin(self: &Arc<Self>, is_awaited: bool) -> Option<*mut u8> {
        let is_free = is_awaited && self.is_free();
        let mut state = self.state.lock();
        if !is_free || *state != State::Waiting {
            // SAFETY: the caller's promise.
            unsafe { self.withdraw(&mut state) };
            return None;
        }
        *state = State::InUse;
        if matches!(self.role, Role::Target(_)) {
            self.publish();
        }
        Some(ptr::with_exposed_provenance_mut(self.address))
    }

    /// Whether no earlier work can still be using a target.
    fn is_free(&self) -> bool {
        let Role::Target(mark) = self.role else { return true };
        let own = (Arc::<Stream>::clone(&self.region.device().stream), mark);
        let mut points = self.region.conflicts(Touch::Update).into_iter().chain([own]);
        points.all(|(stream, mark)| stream.has_passed(mark).unwrap_or(false))
    }

    /// The transfer has no more use for the bytes. If MPI `has_failed`, it may have.
    pub fn end(&self, has_failed: bool) {
        let mut state = self.state.lock();
        *state = match *state {
            State::InUse if has_failed => State::Stuck,
            State::InUse => State::Done,
            State::Waiting => State::Withdrawn,
            other => other,
        };
        self.changed.notify_all();
        if *state != State::Stuck {
            self.region.marks().remove_claim(self);
        }
    }

    /// Whether MPI has written the bytes themselves.
    pub fn has_written(&self) -> bool {
        matches!(self.role, Role::Target(_)) && *self.state.lock() == State::Done
    }
}

impl Claimant for Claim {
    fn meet(&self, touch: Touch) -> Result<()> {
        if touch == Touch::Read && matches!(self.role, Role::Source(_)) {
            return Ok(());
        }
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| *state == State::InUse);
        if *state == State::Stuck {
            let message = "MPI failed while it was moving these elements, and may still use them; use another buffer";
            return Err(Error::new(ErrorKind::Communication, message));
        }
        if let (State::Waiting, Role::Source(copy)) = (*state, &self.role) {
            copy.wait_for_conflicts(Touch::Update)?;
        }
        // SAFETY: that work has just been waited for.
        unsafe { self.withdraw(&mut state) };
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.region.marks().remove_claim(self);
    }
}
