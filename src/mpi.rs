//! Sends, receives, exchanges and all-reduces of buffers between MPI ranks, which overlap with kernels.
//!
//! It needs the feature `mpi`. Start at [`Comm`]; `docs/mpi.md` is the manual.

pub use ka_mpi::{Comm, Transfer, rsmpi};
