//! The threads that share long tasks with whoever waits for them.
//!
//! A pool of `n` threads has workers `1..n`, and the thread that waits takes the place of number 0. Worker 0 exists
//! too, but works only on a [`Line`] that nobody is waiting for. So `n` threads run, whatever the program does.

pub(crate) mod gate;
mod line;
pub(crate) mod signal;

pub use line::{Follower, Line};

use super::sync::{Arc, AtomicUsize, Mutex, nap};
use line::Hand;
use signal::Signal;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The place of a line's current task. None of its methods may panic.
pub trait Task: Send + Sync + 'static {
    /// The tasks that have yet to start.
    type Backlog: Send;

    /// Becomes the first task of the backlog, if that can start.
    fn load(&mut self, backlog: &mut Self::Backlog) -> Next;

    /// Works until there is nothing left for any thread to take. Several may be here at once, each with its `number`.
    fn run(&self, number: usize);

    /// Follows the last `run`.
    fn finish(&mut self);
}

pub enum Next {
    /// On this many threads at most.
    Run {
        seats: usize,
    },
    Nothing,
}

/// How each sort of thread is called.
struct Bells {
    /// For waiters: a task has started or finished.
    progress: Signal,
    /// Worker 0 listens to the first, worker 1 to the second, 2 and 3 to the third, and so on. So a short task
    /// leaves most of a large pool asleep.
    tiers: Box<[Signal]>,
    lines: AtomicUsize,
    /// Those of all the tasks that are running. Only the workers below this join one.
    seats: AtomicUsize,
}

fn tier(worker: usize) -> usize {
    worker.checked_ilog2().map_or(0, |log| log as usize + 1)
}

impl Bells {
    /// Calls the workers below `seats`, with or without number 0.
    fn call(&self, seats: usize, with_first: bool) {
        self.tiers.iter().take(tier(seats - 1) + 1).skip(usize::from(!with_first)).for_each(Signal::raise);
    }

    /// Calls the waiters, and enough workers that each line can have one more.
    fn call_all(&self) {
        self.call(self.seats.load(Relaxed) + self.lines.load(Relaxed) + 1, true);
        self.progress.raise();
    }
}

pub struct Pool<T: Task> {
    bells: Arc<Bells>,
    lines: Mutex<Vec<Arc<Line<T>>>>,
    /// Counts the changes of `lines`, so that workers need not lock it.
    changes: AtomicUsize,
}

impl<T: Task> Pool<T> {
    /// The caller starts a thread for each number below `threads`, which calls [`serve`](Self::serve).
    pub fn new(threads: usize) -> Self {
        let tiers = (0..=tier(threads - 1)).map(|_| Signal::default()).collect();
        let [lines, seats] = [0; 2].map(AtomicUsize::new);
        let bells = Arc::new(Bells { progress: Signal::default(), tiers, lines, seats });
        Self { bells, lines: Mutex::new(Vec::new()), changes: AtomicUsize::new(0) }
    }

    pub fn add_line(&self, task: T, backlog: T::Backlog) -> Arc<Line<T>> {
        let line = Arc::new(Line::new(task, backlog, self.bells.clone()));
        self.change(|lines| lines.push(line.clone()));
        line
    }

    pub fn remove_line(&self, line: &Arc<Line<T>>) {
        self.change(|lines| lines.retain(|other| !Arc::ptr_eq(line, other)));
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Arc<Line<T>>>)) {
        let mut lines = self.lines.lock().unwrap();
        change(&mut lines);
        self.bells.lines.store(lines.len(), Relaxed);
        self.changes.fetch_add(1, Release);
    }

    /// Whether a worker would have to be woken to help, which takes tens of microseconds.
    pub fn is_asleep(&self) -> bool {
        self.bells.tiers.get(1).is_none_or(Signal::has_sleepers)
    }

    /// Is the worker of this number for as long as `is_needed`, which it asks each time that it has been called.
    pub fn serve(&self, number: usize, is_needed: impl Fn() -> bool) {
        let (bell, mut lines, mut known) = (&self.bells.tiers[tier(number)], Vec::new(), None);
        // A worker that is woken is likely to be called again soon, even if it came too late.
        let mut is_eager = false;
        loop {
            let (seen, changes) = (bell.sample(), Some(self.changes.load(Acquire)));
            if !is_needed() {
                return;
            }
            if std::mem::replace(&mut known, changes) != changes {
                lines.clone_from(&self.lines.lock().unwrap());
            }
            if lines.iter().filter(|line| line.work(Hand::Worker(number))).count() > 0 {
                is_eager = number > 0 || !lines.iter().any(|line| line.has_waiter());
            } else if is_eager && bell.spin(seen) {
                is_eager = number > 0;
            } else {
                lines.clear();
                bell.sleep(seen);
                (known, is_eager) = (None, number > 0);
                if number == 0 {
                    nap();
                }
            }
        }
    }
}
