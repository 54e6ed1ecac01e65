//! Starts and finalises MPI, and keeps every communicator's jobs moving.
//!
//! MPI moves a message only during its calls. A thread that waits for a job makes those calls, for all jobs. While no
//! thread waits, one of ours makes them now and then.

use crate::invalid;
use crate::job::Job;
use crate::office::{Office, QueueKey, queue_key};
use crate::wire::{Wire, check, output};
use ka_core::{Error, ErrorKind, Result};
use mpi::environment::{Threading, Universe, threading_support};
use mpi::ffi;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;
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
    offices: BTreeMap::new(),
    leases_made: 0,
    leases: 0,
    waiters: 0,
    universe: None,
    is_watching: false,
    is_finalised: false,
});

/// Wakes our own thread.
static NEW_WORK: Condvar = Condvar::new();

struct State {
    /// By the number of their leases, which they outlive until they have closed.
    offices: BTreeMap<u64, Office>,
    leases_made: u64,
    /// Those that are alive.
    leases: usize,
    /// The threads that are waiting for a job.
    waiters: usize,
    /// MPI, if it was we who started it.
    universe: Option<Universe>,
    /// Whether our thread has been started, and MPI will call [`before_finalising`].
    is_watching: bool,
    is_finalised: bool,
}

impl State {
    fn office(&mut self, lease: u64) -> Result<&mut Office> {
        let office = self.offices.get_mut(&lease).filter(|_| !self.is_finalised).ok_or_else(finalised)?;
        office.check().map(|()| office)
    }

    fn has_work(&self) -> bool {
        self.offices.values().any(Office::has_work)
    }

    /// See [`Office::advance`].
    fn advance(&mut self, awaited: Option<(u64, QueueKey)>) -> bool {
        let mut is_busy = false;
        self.offices.retain(|&lease, office| {
            is_busy |= office.advance(awaited.filter(|it| it.0 == lease).map(|it| it.1));
            !office.is_closed()
        });
        is_busy
    }

    fn watch(&mut self) -> Result<()> {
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
        thread::Builder::new().name("ka-mpi".into()).spawn(keep_moving).map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("could not start the thread that moves messages: {error}"))
        })?;
        self.is_watching = true;
        Ok(())
    }
}

fn finalised() -> Error {
    invalid("MPI has been finalised, and can't start again; keep the first `Comm`, or your `Universe`, to the end")
}

/// One communicator's use of MPI. If we started MPI, the last to be dropped finalises it.
pub struct Lease(u64);

/// It is neither counted nor dropped, so its office closes only as MPI is finalised.
pub static LASTING_LEASE: Lease = Lease(0);

/// Leads to a job that has been submitted.
pub struct Ticket {
    queue: QueueKey,
    finished: Receiver<Job>,
}

impl Lease {
    /// Starts MPI unless it is running.
    pub fn begin() -> Result<Self> {
        let mut state = STATE.lock();
        if state.is_finalised || mpi::is_finalized() {
            return Err(finalised());
        }
        if let Some((universe, _)) = mpi::initialize_with_threading(Threading::Multiple) {
            state.universe = Some(universe);
        }
        if threading_support() < Threading::Multiple {
            let message = "`ka` calls MPI from a thread of its own, so start it with \
                           `initialize_with_threading(Threading::Multiple)`, in a build of MPI that allows that";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        state.watch()?;
        state.leases += 1;
        state.leases_made += 1;
        Ok(Self(state.leases_made))
    }

    pub fn open_office(&self, wire: Wire) {
        STATE.lock().offices.insert(self.0, Office::new(wire));
    }

    /// Starts all the jobs, or none.
    pub fn submit(&self, jobs: impl IntoIterator<Item = Job>) -> Result<Vec<Ticket>> {
        let mut state = STATE.lock();
        let office = state.office(self.0)?;
        let tickets = Vec::from_iter(jobs.into_iter().map(|job| {
            let (queue, (sender, finished)) = (queue_key(job.lane, job.peer()), sync_channel(1));
            office.add(job, sender);
            Ticket { queue, finished }
        }));
        office.advance(None);
        NEW_WORK.notify_one();
        Ok(tickets)
    }

    /// Gives the job once it has finished.
    pub fn wait(&self, ticket: &Ticket) -> Result<Job> {
        let (mut state, mut pace) = (STATE.lock(), Pace::new());
        state.waiters += 1;
        let outcome = loop {
            if let Ok(job) = ticket.finished.try_recv() {
                break Ok(job);
            }
            if let Err(error) = state.office(self.0) {
                break Err(error);
            }
            let is_busy = state.advance(Some((self.0, ticket.queue)));
            pace.pause(&mut state, is_busy);
        };
        state.waiters -= 1;
        outcome
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = STATE.lock();
        state.offices.entry(self.0).and_modify(Office::close);
        NEW_WORK.notify_one();
        state.leases -= 1;
        if state.leases > 0 {
            return;
        }
        let Some(universe) = state.universe.take() else { return };
        close_all(&mut state);
        // Other ranks may be waiting for an office that broke. `mpirun` ends them if this one exits unfinalised.
        let is_broken = !state.offices.is_empty();
        drop(state);
        if is_broken { std::mem::forget(universe) } else { drop(universe) }
    }
}

/// Waits until every office has closed or broken. After that, nothing here calls MPI.
fn close_all(state: &mut MutexGuard<'_, State>) {
    state.is_finalised = true;
    state.offices.values_mut().for_each(Office::close);
    let mut pace = Pace::new();
    while state.has_work() {
        let is_busy = state.advance(None);
        pace.pause(state, is_busy);
    }
    NEW_WORK.notify_one();
}

/// The first thing that `MPI_Finalize` does, whoever calls it, is to delete the attributes of `MPI_COMM_SELF`.
extern "C" fn before_finalising(_: ffi::MPI_Comm, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
    close_all(&mut STATE.lock());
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
    let mut state = STATE.lock();
    while !state.is_finalised {
        if !state.has_work() {
            NEW_WORK.wait(&mut state);
        }
        MutexGuard::unlocked(&mut state, || thread::sleep(TICK));
        while state.waiters == 0 && (0..TRIES_PER_TICK).any(|_| state.advance(None)) {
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
    fn pause(&mut self, state: &mut MutexGuard<'_, State>, is_busy: bool) {
        if is_busy {
            self.last_busy = Instant::now();
        }
        let spin = if state.offices.values().any(Office::awaits_device) { SPIN_FOR_DEVICE } else { SPIN_FOR_PEER };
        match self.last_busy.elapsed() {
            idle if idle < spin => MutexGuard::unlocked(state, thread::yield_now),
            idle => MutexGuard::unlocked(state, || thread::sleep(TICK.min(idle / 4))),
        }
    }
}
