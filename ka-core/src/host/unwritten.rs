//! The slices that transfers from other processes have yet to write.
//!
//! A transfer borrows its slice, so other work reaches those bytes only if the transfer was given up. It may have been
//! forgotten, in which case none of its code runs. So it marks the bytes as it starts, and that work finds the mark.

use super::memory::storage::Region;
use super::queue::history::Touch;
use crate::error::invalid;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

/// The marks of one buffer.
#[derive(Default)]
pub(crate) struct Unwritten {
    has_any: AtomicBool,
    /// Its lock is taken before a journal's.
    marks: Mutex<Vec<Range<usize>>>,
}

impl Unwritten {
    fn change<R>(&self, change: impl FnOnce(&mut Vec<Range<usize>>) -> R) -> R {
        let mut marks = self.marks.lock();
        let result = change(&mut marks);
        marks.retain(|mark| !mark.is_empty());
        self.has_any.store(!marks.is_empty(), Ordering::Release);
        result
    }
}

impl Region {
    /// Says whether the mark is new. If not, a transfer that was given up has left one that covers these bytes.
    pub(super) fn mark_unwritten(&self) -> bool {
        self.history().unwritten.change(|marks| {
            let is_new = !marks.iter().any(|mark| mark.start <= self.start() && self.end() <= mark.end);
            marks.extend(is_new.then_some(self.start()..self.end()));
            is_new
        })
    }

    /// Takes back a mark that was new.
    pub(super) fn unmark_unwritten(&self) {
        self.history().unwritten.change(|marks| marks.retain(|mark| *mark != (self.start()..self.end())));
    }

    #[inline]
    pub(super) fn may_be_unwritten(&self) -> bool {
        self.history().unwritten.has_any.load(Ordering::Acquire)
    }

    /// Call it before any work on these bytes. If that could see some that are marked, the buffer is spoilt.
    #[inline]
    pub(super) fn check_written(&self, touch: Touch) {
        if self.may_be_unwritten() {
            self.meet_marks(touch);
        }
    }

    #[cold]
    fn meet_marks(&self, touch: Touch) {
        self.history().unwritten.change(|marks| {
            let overlaps = |mark: &mut Range<usize>| mark.start.max(self.start()) < mark.end.min(self.end());
            let met = Vec::from_iter(marks.extract_if(.., overlaps));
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
