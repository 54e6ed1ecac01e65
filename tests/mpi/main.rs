//! Tests of `ka::mpi`, for any number of ranks: `mpirun -n 3 PROGRAM [SCENARIO]`.
//!
//! MPI starts once in a process, and every rank must take the tests in one order, so there is no test harness.

mod failures;
mod in_place;
mod lifetime;
mod meddling;
mod stand_in;
mod transfers;

use ka::mpi::Comm;
use ka::prelude::*;
use ka::{ErrorKind, Result};

/// One rank's view of a test.
struct Rank {
    comm: Comm,
    device: Device,
    /// This rank, the number of ranks, and its neighbours in a ring.
    me: usize,
    size: usize,
    next: usize,
    previous: usize,
}

type Test = (&'static str, fn(Rank) -> Result<()>);

/// Pairs each test with its name.
macro_rules! tests {
    ($($test:ident),* $(,)?) => { &[$((stringify!($test), $test)),*] };
}
use tests;

#[ka::kernel]
fn add(x: &mut [u32], addends: &[u32]) {
    x[global_id()] += addends[global_id()];
}

#[track_caller]
fn assert_error<T>(result: Result<T>, kind: ErrorKind, part: &str) {
    let Err(error) = result else { panic!("expected an error with {part:?}") };
    assert!(error.kind() == kind && error.to_string().contains(part), "expected {kind:?} with {part:?}: {error:?}");
}

/// Each test gets a `Comm` of its own.
fn run(tests: &[Test]) -> Result<()> {
    let device = Comm::world()?.device()?;
    for (name, test) in tests {
        let comm = Comm::world()?;
        let (me, size) = (comm.rank(), comm.size());
        let (next, previous) = ((me + 1) % size, (me + size - 1) % size);
        test(Rank { comm, device: device.clone(), me, size, next, previous })
            .unwrap_or_else(|error| panic!("{name} failed on rank {me}: {error:?}"));
        if me == 0 {
            println!("{name} passed on rank 0 of {size}, on {}", device.backend());
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    // A rank that unwound would wait for the others, and they for it.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.payload().downcast_ref() != Some(&failures::PLANNED_PANIC) {
            report(panic);
            std::process::abort();
        }
    }));
    let usual = [transfers::TESTS, in_place::TESTS, failures::TESTS, meddling::TESTS].concat();
    match std::env::args().nth(1).as_deref() {
        None => lifetime::started_by_ka(|| run(&[&usual, transfers::IDLE_TESTS].concat())),
        Some("huge") => lifetime::started_by_ka(|| run(transfers::HUGE_TESTS)),
        Some("own-universe") => lifetime::started_by_the_program(),
        Some("serialized") => lifetime::started_for_one_thread_at_a_time(|| run(&usual)),
        Some("other-threads") => lifetime::on_other_threads(),
        Some("leaves") => lifetime::a_rank_leaves(true),
        Some("leaves-at-once") => lifetime::a_rank_leaves(false),
        Some("lost-sends") => lifetime::sends_are_lost(),
        Some("fails-midway") => in_place::mpi_fails_midway(),
        Some("one-thread") => lifetime::started_for_one_thread(),
        Some(other) => panic!("there is no scenario {other:?}"),
    }
}
