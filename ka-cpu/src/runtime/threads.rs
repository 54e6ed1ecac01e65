//! The process's one pool, and its threads.

use super::job::Job;
use super::pool::Pool;
use ka_core::__private::forks::PerProcess;
use ka_core::{Error, ErrorKind, Result};
use std::sync::OnceLock;
use std::{io, thread};

/// More than any machine has cores for.
const MAX_THREADS: usize = 4096;

/// Kernels run on [stacks of their own](super::stack).
const STACK_BYTES: usize = 256 << 10;

/// What the user has chosen, or else this process's share of the cores.
pub fn count() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let chosen = || ka_pocl::Pocl::chosen_threads().or_else(ka_core::__private::cpu_threads);
    *COUNT.get_or_init(|| chosen().unwrap_or_else(cores).clamp(1, MAX_THREADS))
}

pub fn pool() -> Result<&'static Pool<Job>> {
    static POOL: PerProcess<Pool<Job>> = PerProcess::empty();
    POOL.get_or_make(|| {
        let pool = &*Box::leak(Box::new(Pool::new(count())));
        spawn(pool, 0).map_err(|error| {
            Error::new(
                ErrorKind::Driver,
                format!("`cpu` could not start a thread: {error}; raise the process's limits"),
            )
        })?;
        Ok(pool)
    })
}

/// Each worker starts the next, so a short program never waits for them. The work gets done with any number.
fn spawn(pool: &'static Pool<Job>, number: usize) -> io::Result<()> {
    let serve = move || {
        if number + 1 < count() {
            _ = spawn(pool, number + 1);
        }
        pool.serve(number, || true);
    };
    thread::Builder::new().name(format!("ka cpu {number}")).stack_size(STACK_BYTES).spawn(serve).map(drop)
}
