//! What queued work has done to a buffer, and has yet to do.

use crate::driver::Allocation;
use crate::host::faults::Lineage;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

/// Past this many, a stream's uses are merged. That can only make others wait longer.
const MAX_USES: usize = 8;

/// The number of pieces of work that were queued before some moment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark(pub u64);

/// What some work does to a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Touch {
    Read,
    /// It may read it, and may write any of it.
    Update,
    /// It writes all of the region, whatever that held.
    Overwrite,
    /// The same, and the buffer then depends on nothing that it did before.
    Replace,
}

/// Bytes of a buffer, and what some work does to them.
pub(crate) struct Touched<'a, S> {
    pub history: &'a Arc<History<S>>,
    pub bytes: Range<usize>,
    pub touch: Touch,
}

/// What a history asks of a stream.
pub(crate) trait Progress {
    /// Whether the work before `mark` has finished, and its faults have been collected.
    fn has_retired(&self, mark: Mark) -> bool;
}

/// Journals share it with the buffer, so it lasts until the last work that touched the buffer has retired.
pub(crate) struct History<S> {
    pub lineage: Lineage,
    /// Oldest first. Work that needs no tracking is left out.
    uses: Mutex<SmallVec<[Use<S>; MAX_USES]>>,
    /// The memory of a buffer that has been dropped.
    remains: OnceLock<Box<dyn Allocation>>,
}

/// Work that may not have finished.
struct Use<S> {
    stream: Weak<S>,
    /// The work lies before this.
    mark: Mark,
    bytes: Range<usize>,
    writes: bool,
}

/// Points that streams have yet to pass.
pub(crate) type Conflicts<S> = SmallVec<[(Arc<S>, Mark); MAX_USES]>;

impl<S: Progress> Use<S> {
    /// Its stream, unless it has retired.
    fn pending(&self) -> Option<Arc<S>> {
        self.stream.upgrade().filter(|stream| !stream.has_retired(self.mark))
    }

    /// Whether waiting for it does for whoever would wait for `older`.
    fn covers(&self, older: &Self) -> bool {
        let contains = self.bytes.start <= older.bytes.start && older.bytes.end <= self.bytes.end;
        self.stream.ptr_eq(&older.stream) && contains && (self.writes || !older.writes)
    }

    /// Widens it until it [covers](Self::covers) an older use of the same stream.
    fn absorb(&mut self, older: &Self) {
        self.bytes = self.bytes.start.min(older.bytes.start)..self.bytes.end.max(older.bytes.end);
        self.writes |= older.writes;
    }
}

impl<S: Progress> History<S> {
    pub fn new() -> Self {
        Self { lineage: Lineage::default(), uses: Mutex::default(), remains: OnceLock::new() }
    }

    /// Frees a buffer's memory: at once if all its work was in the device's only queue, where the driver looks
    /// after it, and otherwise once that work has retired.
    pub fn release(&self, allocation: Box<dyn Allocation>) {
        if self.uses.lock().iter().any(|it| it.pending().is_some()) {
            _ = self.remains.set(allocation);
        }
    }
}

impl<S: Progress> Touched<'_, S> {
    /// The tracked work that must finish first. The latest comes first.
    pub fn conflicts(self) -> Conflicts<S> {
        let (bytes, writes) = (self.bytes, self.touch != Touch::Read);
        let overlaps = |other: &Range<usize>| bytes.start.max(other.start) < bytes.end.min(other.end);
        let uses = self.history.uses.lock();
        let conflicting = uses.iter().rev().filter(|it| (writes || it.writes) && overlaps(&it.bytes));
        conflicting.filter_map(|it| Some((it.pending()?, it.mark))).collect()
    }

    /// Notes that this is the work of `stream` just before `mark`.
    pub fn note(self, stream: &Arc<S>, mark: Mark) {
        let mut new =
            Use { stream: Arc::downgrade(stream), mark, bytes: self.bytes, writes: self.touch != Touch::Read };
        let mut uses = self.history.uses.lock();
        uses.retain(|older| !new.covers(older));
        if uses.len() >= MAX_USES {
            uses.retain(|it| it.pending().is_some());
        }
        if uses.len() >= MAX_USES {
            make_room(&mut uses, &mut new);
        }
        uses.push(new);
    }
}

/// Merges the oldest use that it can into the next of the same stream. If every stream differs, the list grows.
fn make_room<S: Progress>(uses: &mut SmallVec<[Use<S>; MAX_USES]>, new: &mut Use<S>) {
    for index in 0..uses.len() {
        let (older, later) = uses[index..].split_first_mut().expect("the index is in range");
        let next = later.iter_mut().chain([&mut *new]).find(|it| it.stream.ptr_eq(&older.stream));
        if let Some(next) = next {
            next.absorb(older);
            uses.remove(index);
            return;
        }
    }
}
