//! Sends, receives, exchanges and all-reduces of buffers between MPI ranks, which overlap with kernels.
//!
//! It needs the feature `mpi`. Start at [`Comm`]; `docs/mpi.md` is the manual.

/// The `mpi` crate, in the version whose communicators [`Comm::from_rsmpi`] takes.
#[doc(no_inline)]
pub use ka_mpi::rsmpi;
pub use ka_mpi::{Comm, Transfer};
