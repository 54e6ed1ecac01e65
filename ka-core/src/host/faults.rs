//! Who hears of a fault.
//!
//! A fault is returned once: to the thread that launched it, or to whoever reads a buffer that depends on
//! that launch. Until then [`Faults`] owns a token for it, which such a buffer's [`Lineage`] points to.

use super::journal::Launched;
use crate::Error;
use crate::backend::Fault;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::collections::hash_map::Entry;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// The most faults that one buffer remembers. Any others still reach the threads that launched them.
const MAX_CAUSES: usize = 8;

/// Names a thread. Unlike `std::thread::current`, it costs no allocation and no reference count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Thread(NonZeroU64);

impl Thread {
    #[inline]
    pub fn current() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        thread_local!(static CURRENT: Cell<Option<Thread>> = const { Cell::new(None) });
        CURRENT.get().unwrap_or_else(|| {
            let thread = Self(NonZeroU64::MIN.saturating_add(COUNT.fetch_add(1, Relaxed)));
            CURRENT.set(Some(thread));
            thread
        })
    }
}

/// Unheard faults that some data depends on, oldest first.
#[derive(Clone, Default)]
pub(super) struct Causes(Vec<Weak<()>>);

/// The causes of a buffer's contents.
pub(super) type Lineage = Mutex<Causes>;

impl Causes {
    pub fn extend(&mut self, other: &Self) {
        self.0.retain(|token| token.strong_count() > 0);
        for token in other.0.iter().filter(|token| token.strong_count() > 0) {
            if !self.0.iter().any(|known| known.ptr_eq(token)) {
                self.0.truncate(MAX_CAUSES - 1);
                self.0.push(token.clone());
            }
        }
    }

    /// Whether it names no fault, not even one that has since been heard of.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn contains(&self, token: &Arc<()>) -> bool {
        self.0.iter().any(|known| known.as_ptr() == Arc::as_ptr(token))
    }
}

/// The faults of a device that nobody has heard of, oldest first.
#[derive(Default)]
pub(super) struct Faults {
    unheard: Vec<Unheard>,
    /// The length at which to compact next.
    limit: usize,
}

struct Unheard {
    token: Arc<()>,
    news: News,
}

impl Unheard {
    fn can_be_heard(&self) -> bool {
        self.news.thread.is_some() || Arc::weak_count(&self.token) > 0
    }
}

/// Faulted launches, to tell somebody of.
pub(super) struct News {
    /// The earliest, which often causes the others.
    first: Origin,
    /// Who launched it, if it is a launch.
    thread: Option<Thread>,
    launches: u64,
}

enum Origin {
    Launch(Launched, Fault),
    /// Something else that has left a buffer's contents wrong.
    Other(Error),
}

impl News {
    /// This runs any `Display` of the user's that the message needs, which may use the device. So hold no lock.
    #[cold]
    pub fn into_error(self) -> Error {
        let error = match self.first {
            Origin::Launch(launch, fault) => launch.explain(&fault),
            Origin::Other(error) => error,
        };
        match self.launches - 1 {
            0 => error,
            1 => Error::new(error.kind(), format!("{error} (1 later launch faulted too)")),
            later => Error::new(error.kind(), format!("{error} ({later} later launches faulted too)")),
        }
    }
}

impl Faults {
    pub fn is_empty(&self) -> bool {
        self.unheard.is_empty()
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.unheard.len()
    }

    /// Records a fault, and gives what its launch's outputs now depend on.
    pub fn add(&mut self, launch: Launched, fault: Fault) -> Causes {
        self.push(Some(launch.thread), Origin::Launch(launch, fault))
    }

    /// The same for something other than a launch. It is no thread's, so only a read that depends on it hears of it.
    pub fn add_error(&mut self, error: Error) -> Causes {
        self.push(None, Origin::Other(error))
    }

    fn push(&mut self, thread: Option<Thread>, first: Origin) -> Causes {
        if self.unheard.len() >= self.limit {
            self.compact();
            self.limit = 2 * self.unheard.len() + MAX_CAUSES;
        }
        let token = Arc::new(());
        let causes = Causes(vec![Arc::downgrade(&token)]);
        self.unheard.push(Unheard { token, news: News { first, thread, launches: 1 } });
        causes
    }

    /// Takes the faults that this thread launched, and those that a buffer which it reads depends on.
    pub fn take(&mut self, read: Option<&Lineage>) -> Option<News> {
        if self.is_empty() {
            return None;
        }
        self.unheard.retain(Unheard::can_be_heard);
        let (thread, causes) = (Some(Thread::current()), read.map(Lineage::lock));
        summarise(self.unheard.extract_if(.., |fault| {
            fault.news.thread == thread || causes.as_ref().is_some_and(|causes| causes.contains(&fault.token))
        }))
    }

    /// Takes those of every thread.
    pub fn take_all(&mut self) -> Option<News> {
        summarise(self.unheard.drain(..).filter(|fault| fault.news.thread.is_some()))
    }

    /// A thread's faults that no buffer leads to can only be heard together, so one record does for them.
    fn compact(&mut self) {
        let mut merged = FxHashMap::<Option<Thread>, usize>::default();
        for fault in std::mem::take(&mut self.unheard) {
            if Arc::weak_count(&fault.token) == 0 {
                match merged.entry(fault.news.thread) {
                    Entry::Occupied(first) => {
                        self.unheard[*first.get()].news.launches += fault.news.launches;
                        continue;
                    }
                    Entry::Vacant(first) => _ = first.insert(self.unheard.len()),
                }
            }
            self.unheard.push(fault);
        }
    }
}

fn summarise(faults: impl Iterator<Item = Unheard>) -> Option<News> {
    faults.map(|fault| fault.news).reduce(|first, later| News { launches: first.launches + later.launches, ..first })
}
