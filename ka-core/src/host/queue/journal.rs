//! The work that a stream has queued and not yet seen finish.
//!
//! A device reports a fault as a mailbox slot and a few numbers. The journal knows which launch had
//! that slot, and which later work read what it wrote.

use super::history::{History, Mark, Touch};
use super::recent::Recent;
use crate::driver::{Fault, MAILBOX_SLOTS};
use crate::host::faults::{Causes, Faults, Launched};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// Each entry has a mailbox slot of its own.
const MAX_ENTRIES: usize = MAILBOX_SLOTS as usize;
const MAX_TOUCHES: usize = 8 * MAX_ENTRIES;
const MAX_PREREQUISITES: usize = MAX_ENTRIES;

/// How many of the latest prerequisites are searched for one that makes a new one needless.
const RECENT_PREREQUISITES: usize = 8;

/// It never grows: a stream `S` waits for room instead.
pub(crate) struct Journal<S> {
    /// The number of entries that have left it.
    retired: u64,
    entries: VecDeque<Entry>,
    /// Those of every entry, in order.
    touches: VecDeque<(Arc<History<S>>, Touch)>,
    /// Oldest first.
    prerequisites: VecDeque<Prerequisite<S>>,
    /// It is here to share the journal's lock.
    pub recent: Recent,
}

/// The entries from `needed_at` on wait for the work of another `stream` before `mark`.
pub(crate) struct Prerequisite<S> {
    pub needed_at: Mark,
    pub stream: Weak<S>,
    pub mark: Mark,
}

struct Entry {
    launch: Option<Launched>,
    touches: usize,
}

impl<S> Journal<S> {
    pub fn new() -> Self {
        Self {
            retired: 0,
            entries: VecDeque::with_capacity(MAX_ENTRIES),
            touches: VecDeque::with_capacity(MAX_TOUCHES),
            // The last entry may bring many.
            prerequisites: VecDeque::with_capacity(2 * MAX_PREREQUISITES),
            recent: Recent::new(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether it is empty, and the next entry follows no other stream's.
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.is_empty() && self.prerequisites.is_empty()
    }

    #[inline]
    pub fn has_room(&self, touches: usize) -> bool {
        let fits = self.entries.len() < MAX_ENTRIES && self.touches.len() + touches <= MAX_TOUCHES;
        self.is_empty() || (fits && self.prerequisites.len() < MAX_PREREQUISITES)
    }

    /// Where the oldest entry stands.
    pub fn oldest(&self) -> Mark {
        Mark(self.retired)
    }

    pub fn now(&self) -> Mark {
        Mark(self.retired + self.entries.len() as u64)
    }

    /// The mailbox slot of the entry that will be recorded next.
    pub fn next_slot(&self) -> u32 {
        slot(self.now().0)
    }

    #[inline]
    pub fn record(&mut self, launch: Option<Launched>, touches: impl Iterator<Item = (Arc<History<S>>, Touch)>) {
        let before = self.touches.len();
        touches.for_each(|touch| self.touches.push_back(touch));
        self.entries.push_back(Entry { launch, touches: self.touches.len() - before });
    }

    /// Whether the next entry is known to wait for the work of `other` before `mark`.
    pub fn follows(&self, other: &Arc<S>, mark: Mark) -> bool {
        let mut recent = self.prerequisites.iter().rev().take(RECENT_PREREQUISITES);
        recent.any(|it| it.stream.as_ptr() == Arc::as_ptr(other) && it.mark >= mark)
    }

    pub fn add_prerequisite(&mut self, other: &Arc<S>, mark: Mark) {
        self.prerequisites.push_back(Prerequisite { needed_at: self.now(), stream: Arc::downgrade(other), mark });
    }

    /// The oldest that an entry before `mark` has.
    #[inline]
    pub fn first_prerequisite(&self, mark: Mark) -> Option<Prerequisite<S>> {
        self.prerequisites
            .front()
            .filter(|it| it.needed_at < mark)
            .map(|it| Prerequisite { stream: it.stream.clone(), ..*it })
    }

    /// Removes the first, unless another thread has already removed `met`.
    pub fn remove_prerequisite(&mut self, met: &Prerequisite<S>) {
        if self.prerequisites.front().is_some_and(|it| it.stream.ptr_eq(&met.stream) && it.mark <= met.mark) {
            self.prerequisites.pop_front();
        }
    }

    /// Whether there is a launch among the oldest `count` entries.
    pub fn has_launch(&self, count: usize) -> bool {
        self.entries.iter().take(count).any(|entry| entry.launch.is_some())
    }

    /// The slots of the oldest entries before `mark`, as far as they are consecutive.
    pub fn oldest_slots(&self, mark: Mark) -> Option<Range<u32>> {
        let first = slot(self.retired);
        let count = mark.0.saturating_sub(self.retired).min((MAILBOX_SLOTS - first).into());
        (count > 0).then(|| first..first + count as u32)
    }

    /// Removes the entries of [`oldest_slots`](Self::oldest_slots), which have finished with `reports`.
    pub fn retire(&mut self, slots: Range<u32>, mut reports: Vec<Fault>, faults: &mut Faults) {
        self.retired += slots.len() as u64;
        reports.sort_by_key(|report| report.slot);
        for (slot, entry) in slots.clone().zip(self.entries.drain(..slots.len())) {
            let report = reports.binary_search_by_key(&slot, |report| report.slot).ok().map(|at| &reports[at]);
            let fault = entry.launch.zip(report).map(|(launch, it)| faults.add(launch, it.clone()));
            if !faults.is_empty() {
                propagate(self.touches.range(..entry.touches), fault.unwrap_or_default());
            }
            self.touches.drain(..entry.touches);
        }
    }
}

fn slot(position: u64) -> u32 {
    (position % u64::from(MAILBOX_SLOTS)) as u32
}

/// Makes what some work wrote depend on all that it read, and on its own fault.
fn propagate<'a, S: 'a>(touches: impl Iterator<Item = &'a (Arc<History<S>>, Touch)> + Clone, own: Causes) {
    let mut causes = Causes::default();
    for (history, _) in touches.clone().filter(|(_, touch)| *touch != Touch::Replace) {
        causes.extend(&history.lineage.lock());
    }
    causes.extend(&own);
    for (history, _) in touches.filter(|(_, touch)| *touch != Touch::Read) {
        history.lineage.lock().clone_from(&causes);
    }
}
