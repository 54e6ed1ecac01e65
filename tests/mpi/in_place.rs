//! Long messages, which on `cpu` may leave and arrive in a buffer's own memory.

use crate::{Rank, Test, add, assert_error, stand_in, tests};
use ka::ErrorKind::{Communication, Fault};
use ka::Result;
use ka::mpi::{Comm, rsmpi};
use ka::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

pub const TESTS: &[Test] = tests![
    mpi_is_given_the_buffers_own_memory,
    long_messages_are_in_order_with_the_queue,
    a_long_send_outlives_its_elements,
    another_thread_may_overwrite_what_is_awaited,
    a_failed_exchange_writes_nothing,
    an_abandoned_receive_writes_nothing,
];

const LEN: usize = 20_000;

/// Adds `rounds` to each element. On `cpu` it takes long enough to be queued.
#[ka::kernel]
fn add_slowly(x: &mut [u32], rounds: u32) {
    for round in 0..rounds {
        let index = global_id() * (LEN / 4) + round as usize % (LEN / 4);
        x[index] += 1;
    }
}

/// Adds this many to each of `LEN` elements.
fn count_up(stream: &Device, x: &mut DeviceSlice<u32>) -> Result<u32> {
    let times = if stream.backend() == "cpu" { 100 } else { 1 };
    stream.launch(4, add_slowly(x, times * LEN as u32 / 4)).map(|()| times)
}

#[track_caller]
fn assert_all(x: &DeviceSlice<u32>, expected: u32) -> Result<()> {
    assert_eq!(x.to_vec()?.into_iter().find(|&found| found != expected), None, "all should be {expected}");
    Ok(())
}

/// `ka`'s own thread may come between a start and its wait, so one of the tries is enough.
fn mpi_is_given_the_buffers_own_memory(Rank { comm, device, me, .. }: Rank) -> Result<()> {
    let (mut x, mut was_in_place) = (device.upload(&vec![0; 2 * LEN + 5])?, false);
    let (mut sent, mut rest) = x.split_at_mut(LEN)?;
    for round in 0..10 {
        sent.fill(round)?;
        device.synchronize()?;
        comm.exchange(&sent, me, &mut rest.slice_mut(5..)?, me)?.wait()?;
        was_in_place |= stand_in::RECEIVED_AT.load(Relaxed) == stand_in::SENT_FROM.load(Relaxed) + 4 * (LEN + 5);
        assert_all(&rest.slice(5..)?, round)?;
    }
    assert_eq!(was_in_place, device.backend() == "cpu");
    assert_all(&rest.slice(..5)?, 0)
}

fn long_messages_are_in_order_with_the_queue(Rank { comm, device, me, next, previous, .. }: Rank) -> Result<()> {
    for stream in [device.clone(), device.stream()?] {
        for (is_overwritten, is_busy) in [(false, false), (false, true), (true, false), (true, true)] {
            let (mut sent, mut received) = (device.upload(&vec![me as u32; LEN])?, device.upload(&vec![9; LEN])?);
            let added = count_up(&stream, &mut sent)?;
            if is_busy {
                count_up(&stream, &mut received)?;
            }
            let transfer = comm.exchange(&sent, next, &mut received, previous)?;
            let later = if is_overwritten { count_up(&stream, &mut sent)? } else { 0 };
            transfer.wait()?;
            count_up(&stream, &mut received)?;
            assert_all(&received, previous as u32 + 2 * added)?;
            assert_all(&sent, me as u32 + added + later)?;
        }
    }
    Ok(())
}

fn a_long_send_outlives_its_elements(Rank { comm, device, next, previous, .. }: Rank) -> Result<()> {
    let (mut own, mut x) = (vec![1; LEN], device.upload(&vec![3; LEN])?);
    std::mem::forget(comm.send(&device.wrap(&own)?, next)?);
    own.fill(0);
    std::mem::forget(comm.send(&device.upload(&vec![2u32; LEN])?, next)?);
    let mut received = device.upload(&own)?;
    let send = comm.send(&x, next)?;
    for expected in 1..=2 {
        comm.receive(&mut x, previous)?.wait()?;
        assert_all(&x, expected)?;
    }
    comm.receive(&mut received, previous)?.wait()?;
    assert_all(&received, 3).and(send.wait())
}

fn another_thread_may_overwrite_what_is_awaited(Rank { comm, device, next, previous, .. }: Rank) -> Result<()> {
    let (mut sent, mut received) = (device.zeros(20 * LEN)?, device.zeros(20 * LEN)?);
    for round in 0..10 {
        let transfer = comm.exchange(&sent, next, &mut received, previous)?;
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| sent.fill(round + 1));
            transfer.wait().and(writer.join().unwrap())
        })?;
        assert_all(&received, round)?;
    }
    Ok(())
}

/// A rank's send fails, though its receive is matched.
fn a_failed_exchange_writes_nothing(Rank { comm, device, me, .. }: Rank) -> Result<()> {
    let (good, mut bad, mut received) = (device.zeros::<u32>(LEN)?, device.zeros(LEN)?, device.upload(&vec![7; LEN])?);
    device.launch(5, add(&mut bad, &device.zeros(4)?))?;
    let send = comm.send(&good, me)?;
    let exchange = comm.exchange(&bad, me, &mut received, me)?;
    let mut other = device.upload(&vec![8; LEN])?;
    let receive = comm.receive(&mut other, me)?;
    assert_error(exchange.wait(), Fault, "index out of bounds");
    assert_error(receive.wait(), Fault, "sent nothing");
    assert_all(&received, 7).and(assert_all(&other, 8)).and(send.wait())
}

fn an_abandoned_receive_writes_nothing(Rank { comm, device, next, previous, .. }: Rank) -> Result<()> {
    let [mut kept, mut freed, mut awaited] = [device.zeros(LEN)?, device.zeros(LEN)?, device.zeros(LEN)?];
    [&mut kept, &mut freed, &mut awaited].into_iter().try_for_each(|x| x.fill(0))?;
    std::mem::forget(comm.receive::<u32>(&mut kept, previous)?);
    drop(comm.receive::<u32>(&mut freed, previous)?);
    drop(freed);
    kept.fill(5)?;
    let sent = device.upload(&vec![1u32; LEN])?;
    let sends = [comm.send(&sent, next)?, comm.send(&sent, next)?, comm.send(&sent, next)?];
    comm.receive(&mut awaited, previous)?.wait()?;
    sends.into_iter().try_for_each(|send| send.wait())?;
    assert_all(&kept, 5).and(assert_all(&awaited, 1))
}

/// For one rank on `cpu`. Such a job can't end well, so `scripts/checks/55-mpi` looks for the line that it prints.
pub fn mpi_fails_midway() -> Result<()> {
    let _universe = rsmpi::initialize_with_threading(rsmpi::Threading::Serialized).unwrap();
    let comm = Comm::world()?;
    let mut x = comm.device()?.upload(&vec![1; 3 * LEN])?;
    let (mut sent, mut rest) = x.split_at_mut(LEN)?;
    let (mut received, mut spare) = rest.split_at_mut(LEN)?;
    stand_in::FAILS.store(true, Relaxed);
    assert_error(comm.exchange(&sent, 0, &mut received, 0)?.wait(), Communication, "MPI could not");
    for refused in [received.read_at(0).map(drop), received.fill(2), sent.fill(2)] {
        assert_error(refused, Communication, "may still use them");
    }
    spare.fill(2).and(assert_all(&sent, 1))?;
    println!("what MPI may still use is refused");
    Ok(())
}
