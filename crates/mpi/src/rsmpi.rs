//! The `mpi` crate, in the version whose communicators [`Comm::from_rsmpi`](crate::Comm::from_rsmpi) takes.
//!
//! Only [`initialize_with_threading`] differs.

#[doc(no_inline)]
pub use mpi::*;

/// As that of the `mpi` crate, but for [`initialize_with_threading`].
pub mod environment {
    pub use super::initialize_with_threading;
    #[doc(no_inline)]
    pub use mpi::environment::*;
}

/// Starts MPI as the `mpi` crate does. It also has this rank tell the others if it finalises MPI without having made
/// the `Comm` that they are waiting for.
pub fn initialize_with_threading(threading: Threading) -> Option<(environment::Universe, Threading)> {
    let started = mpi::initialize_with_threading(threading)?;
    // If this fails, so does the same call for the first `Comm`, which returns the error.
    _ = crate::runtime::lock().and_then(|mut state| state.watch_for_finalising());
    Some(started)
}
