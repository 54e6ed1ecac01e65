//! Starts and finalises MPI, and keeps every communicator's jobs moving.
//!
//! MPI moves a message only during its calls. A thread that waits for a job makes those calls, for all jobs. While no
//! thread waits, one of ours makes them now and then, if MPI lets it do so while the program makes calls of its own.
//! Every call is made under one lock, and none of the user's code runs under that: it is left to a [`Chore`].

use crate::endpoint::Chore;
use crate::job::Job;
use crate::scheduler::{QueueKey, Scheduler, queue_key};
use crate::starter::{self, Starter};
use crate::wire::{Members, Wire, check, output};
use crate::{departure, invalid, notice};
use ka_core::{Error, ErrorKind, Result};
use mpi::environment::{Threading, threading_support};
use mpi::ffi;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// A thread that waits only yields between its tries for this long, and then sleeps. A peer answers in less time than
/// the shortest sleep takes, unless it is busy.
const SPIN_FOR_PEER: Duration = Duration::from_micros(250);

/// The same while a device has yet to make a copy. If that takes longer it is behind kernels, which may need this core.
const SPIN_FOR_DEVICE: Duration = Duration::from_micros(40);

/// How often our own thread looks at the jobs, and the longest that a waiting thread sleeps.
const TICK: Duration = Duration::from_micros(500);

/// MPI may have to be asked a few times before it shows what has arrived.
const TRIES_PER_TICK: usize = 3;

static STATE: Mutex<State> = Mutex::new(State {
    schedulers: BTreeMap::new(),
    lasting: Vec::new(),
    chores: Vec::new(),
    at_chores: Vec::new(),
    numbers_used: 0,
    leases: 0,
    waiters: 0,
    starter: None,
    is_watching: false,
    has_thread: false,
    is_finalised: false,
});

/// Wakes our own thread.
static NEW_WORK: Condvar = Condvar::new();

/// A lasting wire's scheduler, and a rank of that wire.
pub type Route = (u64, usize);

pub struct State {
    /// By the number of their leases, which they outlive until they have closed.
    schedulers: BTreeMap<u64, Scheduler>,
    /// The numbers of those that have no lease, and close only as MPI is finalised.
    lasting: Vec<u64>,
    chores: Vec<Chore>,
    /// The threads that are doing some.
    at_chores: Vec<ThreadId>,
    numbers_used: u64,
    /// The leases that are alive.
    leases: usize,
    /// The threads that are waiting for other ranks.
    waiters: usize,
    /// It is there if it was we who started MPI.
    starter: Option<Starter>,
    /// Whether MPI will call [`before_finalising`].
    is_watching: bool,
    has_thread: bool,
    is_finalised: bool,
}

/// The right to call MPI, which has been started.
pub fn lock() -> Result<MutexGuard<'static, State>> {
    Some(STATE.lock()).filter(|state| !state.is_finalised).ok_or_else(finalised)
}

impl State {
    fn new_number(&mut self) -> u64 {
        self.numbers_used += 1;
        self.numbers_used
    }

    pub fn open(&mut self, lease: &Lease, wire: Wire) {
        self.schedulers.insert(lease.number, Scheduler::new(wire));
    }

    /// Keeps a wire until MPI is finalised.
    pub fn keep(&mut self, wire: Wire) {
        let number = self.new_number();
        self.schedulers.insert(number, Scheduler::new(wire));
        self.lasting.push(number);
    }

    /// For each rank of `members`, a lasting wire that reaches it.
    pub fn routes(&self, members: &Members) -> Result<Vec<Option<Route>>> {
        let mut routes = vec![None; members.size];
        for &number in &self.lasting {
            let ranks = members.ranks_in(self.schedulers[&number].wire(), 0..members.size)?;
            routes.iter_mut().zip(ranks).for_each(|(route, rank)| *route = route.or(rank.map(|rank| (number, rank))));
        }
        Ok(routes)
    }

    pub fn ask_after(&mut self, (number, rank): Route) -> Result<()> {
        self.scheduler(number)?.ask_after(rank)
    }

    pub fn collect_answers(&mut self) -> Result<()> {
        self.lasting.clone().into_iter().try_for_each(|number| self.scheduler(number)?.collect_answers())
    }

    /// See [`Scheduler::has_left`].
    pub fn has_left(&self, (number, rank): Route) -> Option<usize> {
        self.schedulers[&number].has_left(rank)
    }

    /// The error of a scheduler that has broken. Other ranks may wait for that one for ever.
    fn breakage(&self) -> Option<Error> {
        self.schedulers.values().find_map(|scheduler| scheduler.check().err())
    }

    fn scheduler(&mut self, lease: u64) -> Result<&mut Scheduler> {
        let scheduler = self.schedulers.get_mut(&lease).filter(|_| !self.is_finalised).ok_or_else(finalised)?;
        scheduler.check().map(|()| scheduler)
    }

    fn has_work(&self) -> bool {
        !self.chores.is_empty() || self.schedulers.values().any(Scheduler::has_work)
    }

    fn any_job(&self, test: fn(&Job) -> bool) -> bool {
        self.schedulers.values().flat_map(Scheduler::jobs).any(test)
    }

    /// A chore is done at no certain point of the program, so the ranks could not match its calls. It might also wait
    /// for its own job.
    fn refuse_in_chore(&self) -> Result<()> {
        let message =
            "a `Comm` was used in the operator of `all_reduce`, or in a panic's message; use it outside those";
        if self.at_chores.iter().any(|&it| it == thread::current().id()) { Err(invalid(message)) } else { Ok(()) }
    }

    pub fn watch_for_finalising(&mut self) -> Result<()> {
        if self.is_watching {
            return Ok(());
        }
        // SAFETY: MPI is running, the callback never unwinds, and the first call writes the key if it succeeds.
        unsafe {
            let key = output("make a key", |out| {
                ffi::MPI_Comm_create_keyval(Some(never_copy), Some(before_finalising), out, null_mut())
            })?;
            check("set an attribute", ffi::MPI_Comm_set_attr(ffi::RSMPI_COMM_SELF, key, null_mut()))?;
        }
        self.is_watching = true;
        Ok(())
    }
}

/// Gives every scheduler a turn, and tells whether anything has moved. See [`Scheduler::advance`].
fn advance(state: &mut MutexGuard<'_, State>, awaited: Option<(u64, QueueKey)>) -> bool {
    let (State { schedulers, chores, .. }, mut has_moved) = (&mut **state, false);
    schedulers.retain(|&lease, scheduler| {
        has_moved |= scheduler.advance(awaited.filter(|it| it.0 == lease).map(|it| it.1), chores);
        !scheduler.is_closed()
    });
    // A chore that wrote elements which are moving in place would wait for them, and leave nobody to move them.
    if state.chores.is_empty() || state.any_job(Job::is_in_place) {
        return has_moved;
    }
    let (chores, this) = (std::mem::take(&mut state.chores), thread::current().id());
    state.at_chores.push(this);
    MutexGuard::unlocked(state, || chores.into_iter().for_each(|chore| _ = catch_unwind(AssertUnwindSafe(chore))));
    state.at_chores.retain(|&it| it != this);
    true
}

fn finalised() -> Error {
    invalid("MPI has been finalised, and can't start again; keep the first `Comm`, or your `Universe`, to the end")
}

/// One communicator's use of MPI. If we started MPI, the last to be dropped finalises it.
pub struct Lease {
    number: u64,
    /// Where each job will arrive once it has finished. They are kept here, since a ticket may be forgotten.
    awaited: Mutex<BTreeMap<u64, Receiver<Job>>>,
}

/// Leads to a job that has been submitted.
pub struct Ticket {
    queue: QueueKey,
    number: u64,
}

impl Lease {
    /// Starts MPI unless it is running.
    pub fn begin() -> Result<Self> {
        let mut state = lock()?;
        state.refuse_in_chore()?;
        if mpi::is_finalized() {
            return Err(finalised());
        }
        if !mpi::is_initialized() {
            state.starter = Starter::start()?;
        }
        let threading = threading_support();
        if threading < Threading::Serialized {
            let message = "`ka` calls MPI from any thread, so start it with `initialize_with_threading`, for \
                           `Threading::Multiple` or `Threading::Serialized`, in a build of MPI that allows that";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        state.watch_for_finalising()?;
        if threading == Threading::Multiple && !state.has_thread {
            starter::spawn(thread::Builder::new().name("ka-mpi".into()), keep_moving)?;
            state.has_thread = true;
        }
        state.leases += 1;
        Ok(Self { number: state.new_number(), awaited: Mutex::default() })
    }

    /// Starts all the jobs, or none.
    pub fn submit(&self, jobs: impl IntoIterator<Item = Job>) -> Result<Vec<Ticket>> {
        let mut state = STATE.lock();
        state.refuse_in_chore()?;
        state.scheduler(self.number)?;
        let tickets = Vec::from_iter(jobs.into_iter().map(|job| {
            let ticket = Ticket { queue: queue_key(job.lane, job.peer()), number: state.new_number() };
            let (sender, finished) = sync_channel(1);
            state.schedulers.get_mut(&self.number).expect("it was there").add(ticket.number, job, sender);
            self.awaited.lock().insert(ticket.number, finished);
            ticket
        }));
        advance(&mut state, None);
        if state.has_work() {
            NEW_WORK.notify_one();
        }
        Ok(tickets)
    }

    /// Gives the jobs once they have finished. One moves its elements in place only if those before it are sure to
    /// succeed.
    ///
    /// # Safety
    ///
    /// Any slice that they write has been borrowed mutably ever since they were made.
    pub unsafe fn wait(&self, tickets: &[Ticket]) -> Result<Vec<Job>> {
        let mut jobs = Vec::<Job>::new();
        for (index, ticket) in tickets.iter().enumerate() {
            let finished = self.awaited.lock().remove(&ticket.number).expect("a ticket is used once");
            let (are_good, mut state) = (jobs.iter().all(Job::is_good), STATE.lock());
            state.refuse_in_chore()?;
            jobs.push(poll(&mut state, Some((self.number, ticket.queue)), |state| {
                if let Ok(job) = finished.try_recv() {
                    return Ok(Some(job));
                }
                // Finalising finishes the jobs, so it is no reason to stop waiting.
                let scheduler = state.schedulers.get_mut(&self.number).ok_or_else(finalised)?;
                scheduler.check()?;
                // SAFETY: the caller's promise, and `poll` advances the jobs before it lets go of the lock.
                let is_sure =
                    |it: &Ticket| scheduler.job(it.queue, it.number).is_some_and(|job| unsafe { job.await_in_place() });
                _ = are_good && tickets[index..].iter().all(is_sure);
                Ok(None)
            })?);
        }
        Ok(jobs)
    }

    /// Nobody will wait for the job, if nobody has.
    pub fn abandon(&self, ticket: &Ticket) {
        let finished = self.awaited.lock().remove(&ticket.number);
        drop(finished);
    }
}

/// Moves all jobs on until `is_done`, which may call MPI.
pub fn drive(state: &mut MutexGuard<'_, State>, mut is_done: impl FnMut(&mut State) -> Result<bool>) -> Result<()> {
    poll(state, None, |state| if state.is_finalised { Err(finalised()) } else { Ok(is_done(state)?.then_some(())) })
}

/// Moves all jobs on until `outcome` has one.
fn poll<T>(
    state: &mut MutexGuard<'_, State>,
    awaited: Option<(u64, QueueKey)>,
    mut outcome: impl FnMut(&mut State) -> Result<Option<T>>,
) -> Result<T> {
    let mut pace = Pace::new();
    state.waiters += 1;
    let outcome = loop {
        if let Some(outcome) = outcome(state).transpose() {
            break outcome;
        }
        if advance(state, awaited) { pace = Pace::new() } else { pace.pause(state) }
    };
    state.waiters -= 1;
    outcome
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = STATE.lock();
        state.schedulers.entry(self.number).and_modify(Scheduler::close);
        NEW_WORK.notify_one();
        state.leases -= 1;
        if state.leases > 0 {
            return;
        }
        let Some(starter) = state.starter.take() else { return };
        // After an error `mpirun` ends the other ranks, as this one exits unfinalised.
        if close_all(&mut state).is_ok() {
            drop(state);
            starter.finalise();
        }
    }
}

/// Waits until every scheduler has closed, or one has broken. After that, nothing here calls MPI.
fn close_all(state: &mut MutexGuard<'_, State>) -> Result<()> {
    if !std::mem::replace(&mut state.is_finalised, true)
        && let Ok(world) = Members::world()
        && state.routes(&world).is_ok_and(|routes| world.size > 1 && routes.contains(&None))
    {
        departure::publish(&world);
    }
    state.schedulers.values_mut().for_each(Scheduler::close);
    NEW_WORK.notify_one();
    // Another thread's chore may have a failure to print.
    let is_done = |state: &State| !state.has_work() && state.at_chores.iter().all(|&it| it == thread::current().id());
    poll(state, None, |state| state.breakage().map_or(Ok(is_done(state).then_some(())), Err))
}

/// The first thing that `MPI_Finalize` does, whoever calls it, is to delete the attributes of `MPI_COMM_SELF`.
extern "C" fn before_finalising(_: ffi::MPI_Comm, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
    if let Err(error) = close_all(&mut STATE.lock()) {
        notice(format_args!("{error}; other ranks may be waiting for this one, so the job ends here"));
        // SAFETY: MPI is still running.
        unsafe { ffi::MPI_Abort(ffi::RSMPI_COMM_WORLD, 1) };
    }
    ffi::MPI_SUCCESS as c_int
}

/// Keeps that attribute from the duplicates of `MPI_COMM_SELF`.
unsafe extern "C" fn never_copy(
    _: ffi::MPI_Comm,
    _: c_int,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    is_copied: *mut c_int,
) -> c_int {
    // SAFETY: MPI gives a place for the answer.
    unsafe { is_copied.write(0) };
    ffi::MPI_SUCCESS as c_int
}

/// Our own thread.
fn keep_moving() {
    let (mut state, mut numbers_seen) = (STATE.lock(), 0);
    while !state.is_finalised {
        // To be woken for each of many short transfers would take more of the program's core than ticks do.
        if !state.has_work() && state.numbers_used == std::mem::replace(&mut numbers_seen, state.numbers_used) {
            NEW_WORK.wait(&mut state);
        }
        MutexGuard::unlocked(&mut state, || thread::sleep(TICK));
        let mut idle_tries = 0;
        while !state.is_finalised && state.waiters == 0 && idle_tries < TRIES_PER_TICK {
            let is_busy = advance(&mut state, None) || state.any_job(Job::is_streaming);
            idle_tries = if is_busy { 0 } else { idle_tries + 1 };
            MutexGuard::bump(&mut state);
        }
    }
}

/// Spaces out the calls of a thread that waits.
struct Pace {
    last_busy: Instant,
}

impl Pace {
    fn new() -> Self {
        Self { last_busy: Instant::now() }
    }

    /// Lets other threads have the lock. A sleep is a small share of the wait so far, so it adds little to that.
    fn pause(&mut self, state: &mut MutexGuard<'_, State>) {
        if state.any_job(Job::is_streaming) {
            self.last_busy = Instant::now();
        }
        let spin = if state.any_job(Job::is_downloading) { SPIN_FOR_DEVICE } else { SPIN_FOR_PEER };
        match self.last_busy.elapsed() {
            idle if idle < spin => MutexGuard::unlocked(state, thread::yield_now),
            idle => MutexGuard::unlocked(state, || thread::sleep(TICK.min(idle / 4))),
        }
    }
}
