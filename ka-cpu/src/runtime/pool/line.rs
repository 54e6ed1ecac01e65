//! Tasks that run one after another. No thread is in charge: whoever finishes one starts the next.

use super::super::sync::{Arc, AtomicU64, AtomicUsize, Mutex};
use super::gate::{Gate, Guest, Owner};
use super::{Bells, Next, Task};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

pub struct Line<T: Task> {
    /// The task that is running.
    gate: Gate<T>,
    /// The gate is released only under this lock, so whoever adds a task can count on its being seen.
    backlog: Mutex<T::Backlog>,
    queued: AtomicU64,
    finished: AtomicU64,
    /// The program's threads that are waiting here, and so working.
    waiters: AtomicUsize,
    /// The tasks of other lines that can't start until this one has come further.
    followers: AtomicUsize,
    /// Those of the task that is running.
    seats: AtomicUsize,
    bells: Arc<Bells>,
}

/// Who is working.
#[derive(Clone, Copy)]
pub(super) enum Hand {
    /// A thread of the program's, until this many tasks have finished.
    Waiter(u64),
    /// One of the pool's. Number 0 only stands in for a waiter.
    Worker(usize),
}

impl<T: Task> Line<T> {
    pub(super) fn new(task: T, backlog: T::Backlog, bells: Arc<Bells>) -> Self {
        let [queued, finished] = [0; 2].map(AtomicU64::new);
        let [waiters, followers, seats] = [0; 3].map(AtomicUsize::new);
        Self { gate: Gate::new(task), backlog: Mutex::new(backlog), queued, finished, waiters, followers, seats, bells }
    }

    /// The number of tasks that have been added.
    #[inline]
    pub fn end(&self) -> u64 {
        self.queued.load(Acquire)
    }

    #[inline]
    pub fn has_finished(&self, tasks: u64) -> bool {
        self.finished.load(Acquire) >= tasks
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.has_finished(self.end())
    }

    pub(super) fn has_waiter(&self) -> bool {
        self.waiters.load(Acquire) > 0
    }

    pub fn with_backlog<R>(&self, look: impl FnOnce(&mut T::Backlog) -> R) -> R {
        look(&mut self.backlog.lock().unwrap())
    }

    /// Has `add` put one task in the backlog, and sees that it starts.
    pub fn push(&self, add: impl FnOnce(&mut T::Backlog)) {
        // Otherwise the thread that finishes the task before it sees to that.
        if self.add(add).1 {
            self.bells.call_all();
        }
    }

    /// The same, but this thread works on it and waits for it.
    pub fn run(&self, add: impl FnOnce(&mut T::Backlog)) {
        self.as_waiter(|| self.add(add).0);
    }

    /// Works until this many tasks have finished.
    #[inline]
    pub fn wait(&self, tasks: u64) {
        if !self.has_finished(tasks) {
            self.as_waiter(|| tasks);
        }
    }

    /// While the result lives, other lines are looked at again each time that a task finishes here.
    pub fn follow(line: &Arc<Self>) -> Follower<T> {
        line.followers.fetch_add(1, AcqRel);
        Follower(line.clone())
    }

    /// Gives the new number of tasks, and whether the line was idle.
    fn add(&self, add: impl FnOnce(&mut T::Backlog)) -> (u64, bool) {
        let mut backlog = self.backlog.lock().unwrap();
        add(&mut backlog);
        let before = self.queued.fetch_add(1, Release);
        (before + 1, self.has_finished(before))
    }

    fn as_waiter(&self, tasks: impl FnOnce() -> u64) {
        self.waiters.fetch_add(1, AcqRel);
        let (tasks, progress) = (tasks(), &self.bells.progress);
        loop {
            let seen = progress.sample();
            if self.has_finished(tasks) {
                break;
            }
            if !self.work(Hand::Waiter(tasks)) && !progress.spin(seen) {
                progress.sleep(seen);
            }
        }
        self.waiters.fetch_sub(1, AcqRel);
        // Under the lock, this sees any task whose adder counted on this thread.
        if !self.with_backlog(|_| self.is_idle()) {
            self.bells.call_all();
        }
    }

    fn is_for(&self, hand: Hand) -> bool {
        match hand {
            Hand::Waiter(tasks) => !self.has_finished(tasks),
            Hand::Worker(0) => !self.has_waiter(),
            Hand::Worker(_) => true,
        }
    }

    /// Does what there is for `hand` to do now, and tells whether there was anything.
    pub(super) fn work(&self, hand: Hand) -> bool {
        let number = if let Hand::Worker(number) = hand { number } else { 0 };
        // The same threads take the same parts each time, and so find them in their caches.
        let mut guest = self.gate.try_enter(|| number < self.bells.seats.load(Relaxed).max(1) && self.is_for(hand));
        if guest.is_none() && !self.is_idle() && self.is_for(hand) {
            guest = self.gate.try_own().and_then(|owner| self.start(owner, hand, false));
        }
        let has_worked = guest.is_some();
        while let Some(inside) = guest {
            inside.with(|task| task.run(number));
            // A waiter has nothing better to do, and has the line in its cache, so it had best be last.
            if let Hand::Waiter(_) = hand {
                inside.linger();
            }
            guest = inside.leave().and_then(|mut owner| {
                owner.with(T::finish);
                self.start(owner, hand, true)
            });
        }
        has_worked
    }

    /// Counts the task that has just finished, if any, and opens the next.
    fn start<'a>(&self, mut owner: Owner<'a, T>, hand: Hand, has_finished_one: bool) -> Option<Guest<'a, T>> {
        let mut backlog = self.backlog.lock().unwrap();
        self.finished.fetch_add(has_finished_one.into(), Release);
        let is_mine = self.is_for(hand);
        let next = if is_mine { owner.with(|task| task.load(&mut backlog)) } else { Next::Nothing };
        let seats = if let Next::Run { seats } = next { seats } else { 0 };
        let change = seats.wrapping_sub(self.seats.swap(seats, Relaxed));
        let all_seats = self.bells.seats.fetch_add(change, Relaxed).wrapping_add(change);
        let guest = match next {
            Next::Run { seats } => Some(owner.open(seats)),
            Next::Nothing => {
                owner.release();
                None
            }
        };
        let is_left_to_others = !is_mine && !self.is_idle();
        drop(backlog);

        if seats > 1 {
            self.bells.call(all_seats, !self.has_waiter());
        }
        // An addition, unlike a load, is in order with a follower's own.
        if has_finished_one && self.followers.fetch_add(0, AcqRel) > 0 {
            // Any worker may just have found the follower held back, and be keeping the others out of its gate.
            self.bells.call(usize::MAX, true);
            self.bells.progress.raise();
        } else if is_left_to_others {
            self.bells.call_all();
        } else if has_finished_one || guest.is_some() {
            self.bells.progress.raise();
        }
        guest
    }
}

/// From [`Line::follow`].
pub struct Follower<T: Task>(Arc<Line<T>>);

impl<T: Task> Follower<T> {
    pub fn line(&self) -> &Line<T> {
        &self.0
    }
}

impl<T: Task> Drop for Follower<T> {
    fn drop(&mut self) {
        self.0.followers.fetch_sub(1, Relaxed);
    }
}
