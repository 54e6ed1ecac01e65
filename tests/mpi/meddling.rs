//! The user's code that `ka` runs in the course of a transfer may use the device, and is refused a `Comm`.

use crate::{Rank, Test, assert_error, tests};
use ka::ErrorKind::{Fault, InvalidInput};
use ka::Result;
use ka::mpi::Comm;
use ka::prelude::*;
use std::fmt;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

pub const TESTS: &[Test] = tests![an_operator_may_format_anything, a_device_may_go_with_an_abandoned_transfer];

/// What a `Meddler` uses, and where it puts what came of its calls of MPI.
type Victims = (Arc<Comm>, Buffer<u32>, Sender<[Result<()>; 2]>);

static VICTIMS: Mutex<Option<Victims>> = Mutex::new(None);

#[derive(Clone, Copy, ka::Value)]
struct Meddler(u32);

impl fmt::Display for Meddler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (comm, mut x, outcomes) = VICTIMS.lock().unwrap().take().unwrap();
        x.fill(self.0).unwrap();
        outcomes.send([comm.send(&x, 0).map(drop), Comm::world().map(drop)]).unwrap();
        write!(f, "{}", x.read_at(0).unwrap())
    }
}

/// Runs `meddle`, which sees that a `Meddler` is formatted once if `does_meddle`, while its buffer is being sent.
fn with_victims(rank: Rank, does_meddle: bool, meddle: impl FnOnce(&Comm) -> Result<()>) -> Result<()> {
    let (Rank { comm, device, me, .. }, (sender, outcomes)) = (rank, channel());
    let (comm, other) = (Arc::new(comm), Comm::world()?);
    let (x, mut received) = (device.upload(&vec![1; 20_000])?, device.zeros(20_000)?);
    let send = other.send(&x, me)?;
    *VICTIMS.lock().unwrap() = does_meddle.then(|| (comm.clone(), x, sender));
    meddle(&comm)?;
    other.receive::<u32>(&mut received, me)?.wait().and(send.wait())?;
    assert_eq!(received.read_at(0)?, 1);
    if does_meddle {
        let outcomes = outcomes.recv().unwrap();
        outcomes.into_iter().for_each(|it| assert_error(it, InvalidInput, "or in a panic's message"));
    }
    Ok(())
}

fn an_operator_may_format_anything(rank: Rank) -> Result<()> {
    let (mut x, size) = (rank.device.upload(&[rank.me as u32])?, rank.size);
    let does_meddle = rank.me == 0 && size > 1;
    // Only rank 0 combines with rank 1's element.
    let add = |a: u32, b: u32| a + if b == 1 { Meddler(b).to_string().parse().unwrap() } else { b };
    with_victims(rank, does_meddle, |comm| comm.all_reduce(&mut x, add)?.wait())?;
    x.read_at(0).map(|sum| assert_eq!(sum, (0..size as u32).sum()))
}

/// The transfer is the last to hold the device, whose drop prints the fault that nobody has heard of.
fn a_device_may_go_with_an_abandoned_transfer(rank: Rank) -> Result<()> {
    #[ka::kernel]
    fn meddle(x: &mut [u32]) {
        panic!("this is planned, with {}", Meddler(x[0]));
    }
    let (mut received, me) = (rank.device.zeros::<u32>(1)?, rank.me);
    with_victims(rank, true, |comm| {
        let doomed = Device::open("interpreter")?;
        let mut x = doomed.zeros(1)?;
        doomed.launch(1, meddle(&mut x))?;
        drop((comm.send(&x, me)?, x, doomed));
        assert_error(comm.receive(&mut received, me)?.wait(), Fault, "sent nothing");
        Ok(())
    })
}
