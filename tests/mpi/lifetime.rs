//! Who starts MPI and who finalises it, and the program's own communicators.

use crate::assert_error;
use ka::ErrorKind::{Communication, InvalidInput, Unsupported};
use ka::Result;
use ka::mpi::rsmpi::topology::{Color, SimpleCommunicator};
use ka::mpi::rsmpi::traits::{AsRaw, Communicator, CommunicatorCollectives};
use ka::mpi::rsmpi::{Threading, ffi};
use ka::mpi::{Comm, rsmpi};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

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

/// MPI is finalised by the thread that started it, though the first `Comm`'s has ended, and another drops the last.
pub fn on_other_threads() -> Result<()> {
    static IS_MAIN: AtomicI32 = AtomicI32::new(0);
    extern "C" fn note_thread(_: ffi::MPI_Comm, _: c_int, _: Pointer, _: Pointer) -> c_int {
        // SAFETY: MPI is still running, and it writes one integer.
        unsafe { ffi::MPI_Is_thread_main(IS_MAIN.as_ptr()) }
    }
    let comm = std::thread::spawn(Comm::world).join().unwrap()?;
    set_attribute(&SimpleCommunicator::self_comm(), note_thread);
    drop(comm);
    assert!(rsmpi::is_finalized() && IS_MAIN.load(Relaxed) != 0);
    Ok(())
}

/// The program may call MPI while transfers are under way, since no other thread does.
pub fn started_for_one_thread_at_a_time(tests: impl FnOnce() -> Result<()>) -> Result<()> {
    let (universe, threading) = rsmpi::initialize_with_threading(Threading::Serialized).unwrap();
    assert_eq!(threading, Threading::Serialized);
    let (world, comm) = (universe.world(), Comm::world()?);
    let mut x = comm.device()?.upload(&[1])?;
    let reduction = comm.all_reduce(&mut x, |a, b| a + b)?;
    (0..100).for_each(|_| world.barrier());
    reduction.wait()?;
    assert_eq!(x.to_vec()?, [comm.size()]);
    tests()
}

/// The last rank finalises MPI, after the ranks have shared a `Comm` or before it has made any.
pub fn a_rank_leaves(has_met: bool) -> Result<()> {
    let (universe, _) = rsmpi::initialize_with_threading(Threading::Multiple).unwrap();
    let (world, last) = (universe.world(), universe.world().size() - 1);
    let (all, stayers) = (world.duplicate(), world.split_by_color(Color::with_value((world.rank() == last).into())));
    if has_met {
        drop(Comm::from_rsmpi(&world)?);
    }
    if world.rank() == last {
        return Ok(());
    }
    let has_left = format!("rank {last} has left");
    assert_error(Comm::from_rsmpi(&all), Communication, &has_left);
    assert_error(Comm::world(), Communication, &has_left);

    // The others can go on, and a slow one is not taken to have left.
    if world.rank() == 0 {
        std::thread::sleep(std::time::Duration::from_millis(300));
    }
    let comm = Comm::from_rsmpi(&stayers.unwrap())?;
    let mut x = comm.device()?.upload(&[1])?;
    comm.all_reduce(&mut x, |a, b| a + b)?.wait()?;
    assert_eq!(x.to_vec()?, [last]);
    Ok(())
}

/// Neither send is ever received. `scripts/checks/55-mpi` looks for the two lines that say so.
pub fn sends_are_lost() -> Result<()> {
    let comm = Comm::world()?;
    let x = comm.device()?.upload(&[1])?;
    drop(comm.send(&x, 0)?);
    comm.send(&x, 0).map(std::mem::forget)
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
    extern "C" fn delete(_: ffi::MPI_Comm, _: c_int, _: Pointer, _: Pointer) -> c_int {
        ffi::MPI_SUCCESS as c_int
    }
    let stubborn = world.duplicate();
    set_attribute(&stubborn, delete);
    assert_error(Comm::from_rsmpi(&stubborn), Communication, "MPI could not duplicate a communicator: ");
}

type Pointer = *mut c_void;

/// Gives the communicator an attribute that refuses to be copied.
fn set_attribute(on: &SimpleCommunicator, delete: extern "C" fn(ffi::MPI_Comm, c_int, Pointer, Pointer) -> c_int) {
    extern "C" fn refuse(_: ffi::MPI_Comm, _: c_int, _: Pointer, _: Pointer, _: Pointer, _: *mut c_int) -> c_int {
        ffi::MPI_ERR_OTHER as c_int
    }
    let mut key = 0;
    // SAFETY: MPI is running, the communicator is live, and the callbacks use none of their pointers.
    unsafe {
        ffi::MPI_Comm_create_keyval(Some(refuse), Some(delete), &mut key, null_mut());
        ffi::MPI_Comm_set_attr(on.as_raw(), key, null_mut());
    }
}
