//! Who starts MPI and who finalises it, and the program's own communicators.

use crate::assert_error;
use ka::ErrorKind::{Communication, InvalidInput, Unsupported};
use ka::Result;
use ka::mpi::rsmpi::topology::{Color, SimpleCommunicator};
use ka::mpi::rsmpi::traits::{AsRaw, Communicator};
use ka::mpi::rsmpi::{Threading, ffi};
use ka::mpi::{Comm, rsmpi};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

pub fn started_by_ka(meanwhile: impl FnOnce() -> Result<()>) -> Result<()> {
    assert_error(Comm::from_rsmpi(&SimpleCommunicator::world()), InvalidInput, "has not been started");
    let first = Comm::world()?;
    meanwhile()?;
    assert!(!rsmpi::is_finalized());
    // Rank 0 has gone on to finalise MPI.
    if first.rank() > 0 {
        assert_error(Comm::world(), Communication, "rank 0 has left");
    }
    drop(first);
    assert!(rsmpi::is_finalized());
    assert_error(Comm::world(), InvalidInput, "has been finalised");
    Ok(())
}

pub fn started_for_one_thread() -> Result<()> {
    let _universe = rsmpi::initialize().unwrap();
    assert_error(Comm::world(), Unsupported, "Threading::Multiple");
    Ok(())
}

pub fn started_by_the_program() -> Result<()> {
    let (universe, _) = rsmpi::initialize_with_threading(Threading::Multiple).unwrap();
    let world = universe.world();
    drop(Comm::world()?);
    an_error_of_mpi_is_returned(&world);

    let parity = world.rank() % 2;
    let comm = Comm::from_rsmpi(&world.split_by_color(Color::with_value(parity)).unwrap())?;
    assert_eq!(comm.rank() as i32, world.rank() / 2);
    let device = comm.device()?;
    let (mut sum, mut unmatched) = (device.upload(&[world.rank()])?, device.zeros::<u8>(1)?);
    let reduction = comm.all_reduce(&mut sum, |a, b| a + b)?;
    let receive = comm.receive(&mut unmatched, 0)?;
    let expected: i32 = (parity..world.size()).step_by(2).sum();

    // Finalising settles what is under way.
    drop(universe);
    reduction.wait()?;
    assert_eq!(sum.to_vec()?, [expected]);
    assert_error(receive.wait(), Communication, "rank 0 has left");
    assert_error(comm.send(&sum, 0), InvalidInput, "has been finalised");
    assert_error(Comm::world(), InvalidInput, "has been finalised");
    Ok(())
}

/// A communicator can't be duplicated if one of its attributes refuses to be copied.
fn an_error_of_mpi_is_returned(world: &SimpleCommunicator) {
    type Pointer = *mut c_void;
    extern "C" fn refuse(_: ffi::MPI_Comm, _: c_int, _: Pointer, _: Pointer, _: Pointer, _: *mut c_int) -> c_int {
        ffi::MPI_ERR_OTHER as c_int
    }
    extern "C" fn delete(_: ffi::MPI_Comm, _: c_int, _: Pointer, _: Pointer) -> c_int {
        ffi::MPI_SUCCESS as c_int
    }
    let (stubborn, mut key) = (world.duplicate(), 0);
    // SAFETY: MPI is running, the communicator is live, and the callbacks touch nothing.
    unsafe {
        ffi::MPI_Comm_create_keyval(Some(refuse), Some(delete), &mut key, null_mut());
        ffi::MPI_Comm_set_attr(stubborn.as_raw(), key, null_mut());
    }
    assert_error(Comm::from_rsmpi(&stubborn), Communication, "MPI could not duplicate a communicator: ");
}
