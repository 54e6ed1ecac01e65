//! Moves the elements of `ka`'s buffers between MPI ranks. Programs use it as `ka::mpi`, and `docs/mpi.md` is the
//! manual.
//!
//! A call of a `Comm` takes `blocks` of pinned memory to stand for the elements, and hands a `job` to the communicator's
//! `scheduler`. There the job trades a `header` with its peer through the `endpoint`, and then the elements, over the
//! `wire`. Jobs are moved on by the `runtime`: in a thread that waits for a `Transfer`, or else in a thread of its own.
//! A new `Comm` comes of a `join`.

#![cfg(feature = "mpi")]

mod blocks;
mod comm;
mod departure;
mod element;
mod endpoint;
mod header;
mod job;
mod join;
mod node;
pub mod rsmpi;
mod runtime;
mod scheduler;
mod starter;
mod transfer;
mod wire;

pub use comm::Comm;
pub use transfer::Transfer;

use ka_core::__private::notice;
use ka_core::{Error, ErrorKind};

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}
