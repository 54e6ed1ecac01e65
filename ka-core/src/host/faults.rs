//! Who hears of a fault.
//!
//! Each thread that reads a buffer which depends on a fault hears of it once: the buffer's [`Lineage`] holds the
//! fault for as long as it does. Until somebody has heard of it, [`Faults`] holds it too, for the thread that
//! launched it. If that thread has ended, the next to synchronize hears in its place.

use super::compile::build::Build;
use super::{range::Extents, thread::Thread};
use crate::driver::Fault;
use crate::error::bug;
use crate::{Error, ErrorKind, driver};
use ka_ir::{Site, passes::Interleaving};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Weak};

/// The most faults that one buffer remembers. Any others still reach the threads that launched them.
const MAX_CAUSES: usize = 8;

/// Something that has left buffers' contents wrong.
struct Cause {
    origin: Origin,
    /// Its place among the device's causes.
    number: u64,
    hearers: Mutex<Hearers>,
    _counted: Arc<()>,
}

enum Origin {
    Launch(Launched, Fault),
    Other(Error),
}

#[derive(Default)]
struct Hearers {
    any: bool,
    /// Those that have ended are dropped.
    threads: Vec<Thread>,
}

impl Cause {
    /// Notes that `thread` hears of it, and tells whether that is news to it.
    fn tell(&self, thread: Thread) -> bool {
        let mut hearers = self.hearers.lock();
        let is_news = !hearers.threads.contains(&thread);
        if is_news {
            hearers.any = true;
            hearers.threads.retain(|hearer| !hearer.has_ended());
            hearers.threads.push(thread);
        }
        is_news
    }

    fn was_heard(&self) -> bool {
        self.hearers.lock().any
    }
}

/// What some data depends on, oldest first.
#[derive(Clone, Default)]
pub(crate) struct Causes(Vec<Arc<Cause>>);

/// The causes of a buffer's contents.
pub(crate) type Lineage = Mutex<Causes>;

impl Causes {
    pub fn extend(&mut self, other: &Self) {
        for cause in &other.0 {
            if let Err(place) = self.0.binary_search_by_key(&cause.number, |known| known.number) {
                self.0.insert(place, cause.clone());
            }
        }
        // The latest always stays, so a thread that has heard of all the others still hears.
        while let Some((_, older)) = self.0.split_last().filter(|_| self.0.len() > MAX_CAUSES) {
            self.0.remove(older.iter().position(|cause| cause.was_heard()).unwrap_or(older.len() - 1));
        }
    }

    /// Whether it names no fault, heard of or not.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The faults of a device.
#[derive(Default)]
pub(crate) struct Faults {
    /// Oldest first.
    unheard: Vec<Unheard>,
    /// The length at which to compact next.
    limit: usize,
    made: u64,
    /// Each cause has a clone.
    counter: Arc<()>,
}

/// Tells what [`Faults::is_empty`] would, with no lock.
pub(crate) struct Census(Weak<()>);

impl Census {
    #[inline]
    pub fn any(&self) -> bool {
        self.0.strong_count() > 1
    }
}

struct Unheard {
    news: News,
    launcher: Thread,
    /// Whether [`Faults::newly_foreign`] has given it.
    was_foreign: bool,
}

/// Faulted launches, to tell somebody of.
pub(crate) struct News {
    /// The earliest, which often causes the others.
    first: Arc<Cause>,
    launches: u64,
}

impl News {
    /// This runs any `Display` of the user's that the message needs, which may use the device. So hold no lock.
    #[cold]
    pub fn into_error(self) -> Error {
        let error = match &self.first.origin {
            Origin::Launch(launch, fault) => launch.explain(fault),
            Origin::Other(error) => error.clone(),
        };
        match self.launches - 1 {
            0 => error,
            1 => Error::new(error.kind(), format!("{error} (1 later launch faulted too)")),
            later => Error::new(error.kind(), format!("{error} ({later} later launches faulted too)")),
        }
    }
}

/// What a thread waits for.
#[derive(Clone, Copy)]
pub(crate) enum Wait<'a> {
    /// The contents of one buffer.
    Read(&'a Lineage),
    /// Work, whatever it wrote.
    Synchronize,
}

impl Faults {
    /// Whether there is no fault to hear of, and no buffer depends on one.
    #[inline]
    pub fn is_empty(&self) -> bool {
        Arc::strong_count(&self.counter) == 1
    }

    pub fn census(&self) -> Census {
        Census(Arc::downgrade(&self.counter))
    }

    pub fn has_unheard(&self) -> bool {
        !self.unheard.is_empty()
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        Arc::strong_count(&self.counter) - 1
    }

    /// Records a fault, and gives what its launch's outputs now depend on.
    pub fn add(&mut self, launch: Launched, fault: Fault) -> Causes {
        if self.unheard.len() >= self.limit {
            self.compact();
            self.limit = 2 * self.unheard.len() + MAX_CAUSES;
        }
        let (launcher, cause) = (launch.thread, self.cause(Origin::Launch(launch, fault)));
        self.unheard.push(Unheard { news: News { first: cause.clone(), launches: 1 }, launcher, was_foreign: false });
        Causes(vec![cause])
    }

    /// The same for something other than a launch. It is no thread's, so only a read that depends on it hears of it.
    pub fn add_error(&mut self, error: Error) -> Causes {
        Causes(vec![self.cause(Origin::Other(error))])
    }

    fn cause(&mut self, origin: Origin) -> Arc<Cause> {
        self.made += 1;
        Arc::new(Cause { origin, number: self.made, hearers: Mutex::default(), _counted: self.counter.clone() })
    }

    /// Takes what this thread has yet to hear of, at a wait of this sort.
    #[cold]
    pub fn take(&mut self, wait: Wait<'_>) -> Option<News> {
        let thread = Thread::current();
        let is_due =
            |it: &mut Unheard| it.launcher == thread || (matches!(wait, Wait::Synchronize) && it.launcher.has_ended());
        let mut news = Vec::from_iter(self.unheard.extract_if(.., is_due).map(|it| it.news));
        news.iter().for_each(|news| _ = news.first.tell(thread));
        if let Wait::Read(lineage) = wait {
            let causes = lineage.lock();
            let fresh = causes.0.iter().filter(|cause| cause.tell(thread));
            let known = news.len();
            news.extend(fresh.map(|cause| News { first: cause.clone(), launches: 1 }));
            if news.len() > known {
                self.unheard.retain(|it| !it.news.first.was_heard());
            }
        }
        summarise(news)
    }

    /// Takes those of every thread that nobody has heard of.
    pub fn take_all(&mut self) -> Option<News> {
        summarise(self.unheard.drain(..).map(|it| it.news).collect())
    }

    /// The other threads that have faults to hear of, which this has not given before.
    pub fn newly_foreign(&mut self) -> Vec<Thread> {
        let foreign = self.unheard.iter_mut().filter(|it| it.launcher != Thread::current());
        foreign.filter_map(|it| (!std::mem::replace(&mut it.was_foreign, true)).then_some(it.launcher)).collect()
    }

    /// Whether `thread` has a fault to hear of.
    pub fn awaits(&self, thread: Thread) -> bool {
        self.unheard.iter().any(|it| it.launcher == thread)
    }

    /// Faults that no buffer leads to can only be heard together, so one record does for each thread's, and one for
    /// those of all the threads that have ended.
    fn compact(&mut self) {
        let mut merged = FxHashMap::<Option<Thread>, usize>::default();
        for fault in std::mem::take(&mut self.unheard) {
            if Arc::strong_count(&fault.news.first) == 1 {
                match merged.entry(Some(fault.launcher).filter(|thread| !thread.has_ended())) {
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

fn summarise(news: Vec<News>) -> Option<News> {
    let launches = news.iter().map(|news| news.launches).sum();
    news.into_iter().min_by_key(|news| news.first.number).map(|earliest| News { launches, ..earliest })
}

/// What it takes to explain a launch's fault.
pub(crate) struct Launched {
    pub build: Arc<Build>,
    pub thread: Thread,
    pub start: Extents,
    pub shape: Extents,
}

impl Launched {
    fn explain(&self, fault: &Fault) -> Error {
        let (name, item) = (self.build.source.name, self.index_of(fault));
        let message = match &fault.cause {
            driver::Cause::Found { message, at } => {
                format!("kernel `{name}` faulted at {at}, item {item:?}: {message}")
            }
            driver::Cause::Check { site, values } => {
                let Some(kernel) = self.build.stages.typed().filter(|kernel| site.index() < kernel.sites.len()) else {
                    return bug(format!("kernel `{name}` reported a fault at a site that it does not have"));
                };
                let site = &kernel.sites[*site];
                format!("kernel `{name}` panicked at {}, item {item:?}: {}", site.at, site.render(values))
            }
        };
        Error::new(ErrorKind::Fault, message)
    }

    /// What `global_index()` gave the item.
    fn index_of(&self, fault: &Fault) -> Extents {
        let (site, merges) = match fault.cause {
            driver::Cause::Check { site, .. } => (site, &self.build.interleavings[..]),
            driver::Cause::Found { .. } => (Site::new(0), &[][..]),
        };
        let shape = Vec::from_iter(self.shape.iter().map(|&extent| extent as u64));
        let (_, index) = Interleaving::origin(merges, site, fault.item, &shape);
        Extents::from_fn(shape.len(), |dimension| self.start[dimension] + index[dimension] as usize)
    }
}
