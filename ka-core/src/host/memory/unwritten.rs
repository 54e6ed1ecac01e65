//! The slices that transfers from other processes have yet to write.
//!
//! A transfer borrows its slice, so other work reaches those bytes only if the transfer was given up. It may have been
//! forgotten, in which case none of its code runs. So it marks the bytes as it starts, and that work finds the mark.
//! It finds the buffer's [claims](super::claims) in the same way.

use super::storage::Region;
use crate::Result;
use crate::error::invalid;
use crate::host::queue::history::Touch;
use std::ops::Range;
use std::sync::atomic::Ordering;

impl Region {
    /// Says whether the mark is new. If not, a transfer that was given up has left one that covers these bytes.
    pub(crate) fn mark_unwritten(&self) -> bool {
        self.marks().change(|marks| {
            let is_new = !marks.iter().any(|mark| mark.start <= self.start() && self.end() <= mark.end);
            marks.extend(is_new.then_some(self.start()..self.end()));
            is_new
        })
    }

    /// Takes back a mark that was new.
    pub(crate) fn unmark_unwritten(&self) {
        self.marks().change(|marks| marks.retain(|mark| *mark != (self.start()..self.end())));
    }

    #[inline]
    pub(crate) fn may_be_unwritten(&self) -> bool {
        self.marks().count.load(Ordering::Acquire) > 0
    }

    /// Call it before any work on these bytes. If that could see some that are marked, the buffer is spoilt.
    #[inline]
    pub(crate) fn check_written(&self, touch: Touch) -> Result<()> {
        if self.may_be_unwritten() { self.meet_claims(touch).map(|()| self.meet_marks(touch)) } else { Ok(()) }
    }

    fn overlaps(&self, bytes: &Range<usize>) -> bool {
        bytes.start.max(self.start()) < bytes.end.min(self.end())
    }

    #[cold]
    pub(crate) fn meet_claims(&self, touch: Touch) -> Result<()> {
        let claims = self.marks().claims.lock();
        let met = Vec::from_iter(claims.iter().filter(|it| self.overlaps(&it.0)).filter_map(|it| it.1.upgrade()));
        drop(claims);
        met.iter().try_for_each(|claim| claim.meet(touch))
    }

    #[cold]
    fn meet_marks(&self, touch: Touch) {
        self.marks().change(|marks| {
            let met = Vec::from_iter(marks.extract_if(.., |mark| self.overlaps(mark)));
            if matches!(touch, Touch::Overwrite | Touch::Replace) {
                marks.extend(met.into_iter().flat_map(|mark| [mark.start..self.start(), self.end()..mark.end]));
            } else if !met.is_empty() {
                self.spoil();
            }
        });
    }

    fn spoil(&self) {
        // Work that was queued earlier would inherit the error, or wipe it out. If the device fails, so does the read.
        _ = self.device().stream.wait_for_all();
        let error =
            invalid("a `Transfer` was dropped before its `wait`, or forgotten, so its slice has not been written");
        let mut faults = self.device().context().faults.lock();
        self.history().lineage.lock().extend(&faults.add_error(error));
    }
}
