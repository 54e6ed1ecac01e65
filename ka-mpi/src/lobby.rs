//! Where the ranks meet before they duplicate `MPI_COMM_WORLD`.
//!
//! That call would wait for ever for a rank that has stopped early, and two threads may not make it at once.

use crate::header::Length;
use crate::job::Job;
use crate::runtime::{LASTING_LEASE, Lease};
use crate::wire::Wire;
use ka_core::Result;
use mpi::ffi;
use parking_lot::{Mutex, MutexGuard};

/// This rank and the number of ranks, once the lobby has an office.
type Lobby = Option<[usize; 2]>;

static LOBBY: Mutex<Lobby> = Mutex::new(None);

/// Waits until every rank is here, or one has left. No other thread gets in while the guard lasts.
pub fn enter(_running: &Lease) -> Result<MutexGuard<'static, Lobby>> {
    let mut lobby = LOBBY.lock();
    if let Some(place) = *lobby {
        let roll_call = Job::all_reduce(Length::default(), Default::default(), place, u8::max);
        let tickets = LASTING_LEASE.submit([roll_call])?;
        LASTING_LEASE.wait(&tickets[0])?.verdict()?;
    } else {
        // SAFETY: there is a lease, so MPI is running, and its world with it.
        let wire = unsafe { Wire::duplicate(ffi::RSMPI_COMM_WORLD) }?;
        *lobby = Some([wire.rank, wire.size]);
        LASTING_LEASE.open_office(wire);
    }
    Ok(lobby)
}
