//! What queued work has done to a buffer, and has yet to do.

use super::faults::Lineage;
use super::journal::Mark;
use super::stream::Stream;
use super::unwritten::Unwritten;
use crate::backend::Allocation;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

/// Past this many, a stream's uses are merged. That can only make others wait longer.
const MAX_USES: usize = 8;

/// Journals share it with the buffer, so it lasts until the last work that touched the buffer has retired.
#[derive(Default)]
pub(super) struct History {
    pub lineage: Lineage,
    pub unwritten: Unwritten,
    /// Oldest first. Work that needs no tracking is left out.
    uses: Mutex<SmallVec<[Use; MAX_USES]>>,
    /// The memory of a buffer that has been dropped.
    remains: OnceLock<Box<dyn Allocation>>,
}

/// Work that may not have finished.
struct Use {
    stream: Weak<Stream>,
    /// The work lies before this.
    mark: Mark,
    bytes: Range<usize>,
    writes: bool,
}

/// Points that streams have yet to pass.
pub(super) type Conflicts = SmallVec<[(Arc<Stream>, Mark); MAX_USES]>;

impl Use {
    /// Its stream, unless it has retired.
    fn pending(&self) -> Option<Arc<Stream>> {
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

impl History {
    /// The work that must finish before these bytes are read, or written. The latest comes first.
    pub fn conflicts(&self, bytes: Range<usize>, writes: bool) -> Conflicts {
        let overlaps = |other: &Range<usize>| bytes.start.max(other.start) < bytes.end.min(other.end);
        let uses = self.uses.lock();
        let conflicting = uses.iter().rev().filter(|it| (writes || it.writes) && overlaps(&it.bytes));
        conflicting.filter_map(|it| Some((it.pending()?, it.mark))).collect()
    }

    pub fn note_use(&self, stream: &Arc<Stream>, mark: Mark, bytes: Range<usize>, writes: bool) {
        let (mut uses, mut new) = (self.uses.lock(), Use { stream: Arc::downgrade(stream), mark, bytes, writes });
        uses.retain(|older| !new.covers(older));
        if uses.len() >= MAX_USES {
            uses.retain(|it| it.pending().is_some());
        }
        if uses.len() >= MAX_USES {
            make_room(&mut uses, &mut new);
        }
        uses.push(new);
    }

    /// Frees a buffer's memory: at once if all its work was in the device's only queue, where the driver looks
    /// after it, and otherwise once that work has retired.
    pub fn release(&self, allocation: Box<dyn Allocation>) {
        if self.uses.lock().iter().any(|it| it.pending().is_some()) {
            _ = self.remains.set(allocation);
        }
    }
}

/// Merges the oldest use that it can into the next of the same stream. If every stream differs, the list grows.
fn make_room(uses: &mut SmallVec<[Use; MAX_USES]>, new: &mut Use) {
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
