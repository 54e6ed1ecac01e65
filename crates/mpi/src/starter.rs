//! Starts MPI and finalises it. One thread must do both, and the program's may have ended by then, so it is ours.

use ka_core::{Error, ErrorKind, Result};
use mpi::Threading;
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

/// As much as a main thread has, which is where MPI expects to start.
const STACK_BYTES: usize = 8 << 20;

/// If it is dropped, MPI is never finalised.
pub struct Starter {
    must_finalise: Sender<()>,
    thread: JoinHandle<()>,
}

impl Starter {
    /// Returns once MPI is running. It gives `None` if another thread has started it.
    pub fn start() -> Result<Option<Self>> {
        let ((has_started, started), (must_finalise, finalise)) = (channel(), channel());
        let run = move || {
            let universe = mpi::initialize_with_threading(Threading::Multiple);
            _ = has_started.send(universe.is_some());
            if finalise.recv().is_ok() { drop(universe) } else { std::mem::forget(universe) }
        };
        let thread = spawn(thread::Builder::new().name("ka-mpi main".into()).stack_size(STACK_BYTES), run)?;
        Ok((started.recv() == Ok(true)).then_some(Self { must_finalise, thread }))
    }

    pub fn finalise(self) {
        _ = self.must_finalise.send(());
        _ = self.thread.join();
    }
}

pub fn spawn(builder: thread::Builder, run: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let no_thread = |error| Error::new(ErrorKind::Unavailable, format!("could not start a thread for MPI: {error}"));
    builder.spawn(run).map_err(no_thread)
}
