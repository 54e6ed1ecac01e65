//! How a rank that leaves tells those that it has no wire to.
//!
//! A message on one of the program's communicators could be taken by the program's own receives. So the rank publishes
//! a name, with MPI's name service. Other jobs may share that service, so this needs a launcher that names the job.

use crate::wire::{ErrorsReturned, Members};
use ka_core::Result;
use mpi::ffi;
use std::ffi::{CString, c_char, c_int};

/// The name service wants something to publish under the name, and never looks at it.
const PORT: &std::ffi::CStr = c"left";

fn name(world_rank: usize) -> Option<CString> {
    CString::new(format!("ka-{}-{world_rank}", std::env::var("PMIX_NAMESPACE").ok()?)).ok()
}

/// Makes a call of the name service, whose errors go to the handler of one of these two communicators.
fn succeeds(call: impl FnOnce() -> c_int) -> Result<bool> {
    let _errors = [ErrorsReturned::on(&Members::world()?)?, ErrorsReturned::on(&Members::alone()?)?];
    Ok(call() == ffi::MPI_SUCCESS as c_int)
}

/// Says that this rank has left, if the launcher can pass that on.
pub fn publish(world: &Members) {
    if let Some(name) = name(world.rank) {
        // SAFETY: both strings end with a 0.
        _ = succeeds(|| unsafe { ffi::MPI_Publish_name(name.as_ptr(), ffi::RSMPI_INFO_NULL, PORT.as_ptr()) });
    }
}

/// Whether this rank of `members` has said so.
pub fn is_published(members: &Members, rank: usize) -> bool {
    let world_rank = Members::world().and_then(|world| members.ranks_in(&world, rank..rank + 1));
    let Some(name) = world_rank.ok().and_then(|ranks| name(ranks[0]?)) else { return false };
    let mut port = [0 as c_char; ffi::MPI_MAX_PORT_NAME as usize + 1];
    // SAFETY: the name ends with a 0, and there is room for the longest port.
    succeeds(|| unsafe { ffi::MPI_Lookup_name(name.as_ptr(), ffi::RSMPI_INFO_NULL, port.as_mut_ptr()) })
        .unwrap_or(false)
}
