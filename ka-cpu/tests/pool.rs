//! The pool under loom, which tries its threads in every order. A value that two threads touch with no order between
//! them fails, and so does a thread that sleeps for ever.
//!
//! The gate, which has all the `unsafe`, and the signal also get every stale value that a weak memory could show them.
//! For a whole pool those are too many, so there each load sees the latest.

#[path = "../src/runtime/pool/mod.rs"]
mod pool;

/// Loom's models, in place of what the pool takes from std.
mod sync {
    use std::cell::Cell;
    use std::sync::atomic::Ordering;

    pub use loom::cell::UnsafeCell;
    pub use loom::sync::{Condvar, Mutex};
    pub use std::sync::Arc;

    thread_local!(pub static SEES_LATEST: Cell<bool> = const { Cell::new(false) });

    macro_rules! atomics {
        ($($atomic:ident of $number:ty),*) => {$(
            #[derive(Default)]
            pub struct $atomic(loom::sync::atomic::$atomic);

            impl std::ops::Deref for $atomic {
                type Target = loom::sync::atomic::$atomic;

                fn deref(&self) -> &Self::Target {
                    &self.0
                }
            }

            impl $atomic {
                pub fn new(number: $number) -> Self {
                    Self(loom::sync::atomic::$atomic::new(number))
                }

                /// Loom does not order a plain store with another thread's addition.
                #[allow(dead_code)]
                pub fn store(&self, number: $number, order: Ordering) {
                    self.0.swap(number, order);
                }

                pub fn load(&self, order: Ordering) -> $number {
                    if SEES_LATEST.get() { self.0.fetch_add(0, order) } else { self.0.load(order) }
                }
            }
        )*};
    }
    atomics!(AtomicU64 of u64, AtomicUsize of usize);

    impl AtomicU64 {
        pub fn fetch_update(
            &self,
            set: Ordering,
            get: Ordering,
            change: impl Fn(u64) -> Option<u64>,
        ) -> Result<u64, u64> {
            let mut seen = self.load(get);
            loop {
                match self.compare_exchange(seen, change(seen).ok_or(seen)?, set, get) {
                    Ok(before) => return Ok(before),
                    Err(now) => seen = now,
                }
            }
        }
    }

    pub fn spin(has_happened: impl Fn() -> bool) -> bool {
        has_happened()
    }

    pub fn nap() {}
}

use loom::sync::atomic::{AtomicUsize, Ordering};
use pool::gate::Gate;
use pool::signal::Signal;
use pool::{Follower, Line, Next, Pool, Task};
use std::collections::VecDeque;
use sync::{Arc, UnsafeCell};

/// Two numbers that only the pool's order guards.
struct Cells([UnsafeCell<u32>; 2]);

// SAFETY: loom fails the test where this does not hold.
unsafe impl Sync for Cells {}

impl Cells {
    fn read(&self) -> [u32; 2] {
        // SAFETY: as above.
        self.0.each_ref().map(|cell| cell.with(|number| unsafe { *number }))
    }
}

enum Step {
    /// Appends a digit to each number, on up to two threads.
    Append(u32),
    Follow(Follower<Digits>, u64),
}

struct Digits {
    cells: Arc<Cells>,
    step: Option<Step>,
    taken: AtomicUsize,
}

impl Task for Digits {
    type Backlog = VecDeque<Step>;

    fn load(&mut self, backlog: &mut Self::Backlog) -> Next {
        let seats = match backlog.front() {
            Some(Step::Append(_)) => 2,
            Some(Step::Follow(other, tasks)) if other.line().has_finished(*tasks) => 1,
            _ => return Next::Nothing,
        };
        self.step = backlog.pop_front();
        self.taken.store(0, Ordering::Relaxed);
        Next::Run { seats }
    }

    fn run(&self, _: usize) {
        while let Some(Step::Append(digit)) = self.step
            && let Some(cell) = self.cells.0.get(self.taken.fetch_add(1, Ordering::Relaxed))
        {
            // SAFETY: as for `Cells`.
            cell.with_mut(|number| unsafe { *number = *number * 10 + digit });
        }
    }

    fn finish(&mut self) {
        self.step = None;
    }
}

fn append(digit: u32) -> impl FnOnce(&mut VecDeque<Step>) {
    move |backlog| backlog.push_back(Step::Append(digit))
}

/// Gives `test` a number of lines, in a pool of two threads of which only these `workers` run.
fn model<const LINES: usize>(workers: &'static [usize], test: fn([Arc<Line<Digits>>; LINES], &Cells)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.or(Some(2));
    sync::SEES_LATEST.set(true);
    builder.max_branches = 10_000;
    builder.check(move || {
        let (pool, cells) = (Arc::new(Pool::new(2)), Arc::new(Cells([0; 2].map(UnsafeCell::new))));
        assert!(!pool.is_asleep());
        let task = || Digits { cells: cells.clone(), step: None, taken: AtomicUsize::new(0) };
        let lines = [(); LINES].map(|()| pool.add_line(task(), VecDeque::new()));
        let is_needed = Arc::new(sync::AtomicUsize::new(1));
        let threads = Vec::from_iter(workers.iter().map(|&number| {
            let (pool, is_needed) = (pool.clone(), is_needed.clone());
            loom::thread::spawn(move || pool.serve(number, || is_needed.load(Ordering::Acquire) > 0))
        }));
        test(lines.clone(), &cells);
        assert!(lines.iter().all(|line| line.is_idle()));
        lines.iter().for_each(|line| pool.remove_line(line));

        // New work calls the workers, which then see that they may go.
        is_needed.store(0, Ordering::Release);
        pool.add_line(task(), VecDeque::new()).push(|_| {});
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_waiter_and_a_worker_share_tasks_in_order() {
    model(&[1], |[line], cells| {
        line.push(append(1));
        line.run(append(2));
        assert_eq!(cells.read(), [12; 2]);
    });
}

#[test]
fn the_stand_by_worker_and_a_waiter_hand_over() {
    model(&[0], |[line], cells| {
        line.push(append(1));
        line.push(append(2));
        line.wait(1);
        line.wait(2);
        assert_eq!(cells.read(), [12; 2]);
    });
}

#[test]
fn a_line_that_follows_another_starts_after_it_with_nobody_waiting_there() {
    for workers in [&[0], &[1]] {
        model(workers, |[first, second], cells| {
            first.push(append(1));
            second.push(|backlog| backlog.push_back(Step::Follow(Line::follow(&first), first.end())));
            second.run(append(2));
            assert_eq!(cells.read(), [12; 2]);
        });
    }
}

#[test]
fn two_waiters_need_no_worker() {
    model(&[], |[line], cells| {
        line.push(append(1));
        let other = line.clone();
        let waiter = loom::thread::spawn(move || other.wait(1));
        line.run(append(2));
        assert_eq!(cells.read(), [12; 2]);
        waiter.join().unwrap();
    });
}

#[test]
fn a_gate_has_one_owner_or_only_guests() {
    fn take_part(gate: &Gate<u32>) -> u32 {
        let open = || {
            let mut owner = gate.try_own()?;
            owner.with(|number| *number += 1);
            Some(owner.open(2))
        };
        let Some(guest) = gate.try_enter(|| true).or_else(open) else { return 0 };
        assert_eq!(guest.with(|number| number % 2), 1);
        let Some(mut owner) = guest.leave() else { return 0 };
        owner.with(|number| *number += 1);
        owner.release();
        1
    }
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.or(Some(2));
    builder.check(|| {
        let gate = Arc::new(Gate::new(0));
        let others = [gate.clone(), gate.clone()].map(|gate| loom::thread::spawn(move || take_part(&gate)));
        let closings = take_part(&gate) + others.map(|other| other.join().unwrap()).iter().sum::<u32>();
        assert_eq!(gate.try_own().unwrap().with(|number| *number), 2 * closings);
    });
}

#[test]
fn a_signal_wakes_whoever_missed_what_came_before_it() {
    loom::model(|| {
        let shared = Arc::new((Signal::default(), AtomicUsize::new(0)));
        let other = shared.clone();
        let raiser = loom::thread::spawn(move || {
            for count in 1..=2 {
                other.1.store(count, Ordering::Relaxed);
                other.0.raise();
            }
        });
        let (signal, count) = &*shared;
        loop {
            let seen = signal.sample();
            if count.load(Ordering::Relaxed) == 2 {
                break;
            }
            signal.sleep(seen);
            loom::thread::yield_now();
        }
        raiser.join().unwrap();
    });
}
