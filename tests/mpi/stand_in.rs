//! Stand-ins for two calls of MPI, through its profiling interface. They pass each call on, and note where long
//! messages lie.

use ka::mpi::rsmpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Request};
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Those of the latest.
pub static SENT_FROM: AtomicUsize = AtomicUsize::new(0);
pub static RECEIVED_AT: AtomicUsize = AtomicUsize::new(0);

/// Whether a long send returns an error once it has started.
pub static FAILS: AtomicBool = AtomicBool::new(false);

/// More than a header has.
const LONG_BYTES: c_int = 1000;

macro_rules! stand_in {
    ($name:ident for $real:ident, $latest:ident, $fails:expr) => {
        unsafe extern "C" {
            fn $real(
                _: *mut u8,
                _: c_int,
                _: MPI_Datatype,
                _: c_int,
                _: c_int,
                _: MPI_Comm,
                _: *mut MPI_Request,
            ) -> c_int;
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            bytes: *mut u8,
            count: c_int,
            datatype: MPI_Datatype,
            peer: c_int,
            tag: c_int,
            comm: MPI_Comm,
            request: *mut MPI_Request,
        ) -> c_int {
            // SAFETY: the arguments are the caller's own.
            let code = unsafe { $real(bytes, count, datatype, peer, tag, comm, request) };
            if count < LONG_BYTES {
                return code;
            }
            $latest.store(bytes.addr(), Relaxed);
            if $fails { ffi::MPI_ERR_OTHER as c_int } else { code }
        }
    };
}
stand_in!(MPI_Isend for PMPI_Isend, SENT_FROM, FAILS.load(Relaxed));
stand_in!(MPI_Irecv for PMPI_Irecv, RECEIVED_AT, false);
