//! Each mistake is an error on the ranks that it touches, and leaves none waiting.

use crate::{Rank, Test, add, assert_error, tests};
use ka::ErrorKind::{Communication, Fault, InvalidInput};
use ka::Result;
use ka::bytemuck::{Pod, Zeroable};

pub const TESTS: &[Test] = tests![
    a_bad_rank_starts_nothing,
    no_transfer_writes_the_programs_own_memory,
    both_ranks_hear_of_a_mismatch,
    both_ranks_hear_if_the_types_differ,
    a_fault_reaches_the_sender_and_each_receiver,
    a_fault_that_was_heard_before_still_stops_the_send,
    a_fault_that_was_heard_meanwhile_still_stops_the_send,
    a_fault_elsewhere_stops_nothing,
    a_failed_all_reduce_fails_everywhere,
    a_rank_does_not_wait_for_itself,
    an_abandoned_transfer_is_still_matched,
    whatever_uses_a_forgotten_receive_hears_of_it,
    a_drop_spoils_nothing_that_came_before_it,
    nothing_that_came_before_a_drop_mends_it,
    a_later_receive_of_any_length_mends_a_drop,
    nobody_waits_for_a_rank_that_has_left,
];

pub const PLANNED_PANIC: &str = "the operator gives up";

/// Shows that the ranks are still in step.
fn pass_round(Rank { comm, device, me, next, previous, .. }: &Rank) -> Result<()> {
    let mut received = device.zeros(2)?;
    comm.exchange(&device.upload(&[*me; 2])?, *next, &mut received, *previous)?.wait()?;
    assert_eq!(received.to_vec()?, [*previous; 2]);
    Ok(())
}

fn a_bad_rank_starts_nothing(rank: Rank) -> Result<()> {
    let Rank { ref comm, ref device, size, next, .. } = rank;
    let (x, mut y) = (device.upload(&[1])?, device.upload(&[2])?);
    assert_error(comm.send(&x, size), InvalidInput, &format!("there is no rank {size}"));
    assert_error(comm.receive(&mut y, usize::MAX), InvalidInput, "there is no rank");
    assert_error(comm.exchange(&x, next, &mut y, size), InvalidInput, "there is no rank");
    pass_round(&rank)
}

fn no_transfer_writes_the_programs_own_memory(rank: Rank) -> Result<()> {
    let Rank { ref comm, ref device, next, previous, .. } = rank;
    let (sent, mut own) = (device.upload(&[1])?, [2, 3]);
    let mut lent = device.wrap_mut(&mut own)?;
    let way_out = "give it a buffer of the device";
    assert_error(comm.receive(&mut lent, previous), InvalidInput, way_out);
    assert_error(comm.exchange(&sent, next, &mut lent.slice_mut(1..)?, previous), InvalidInput, way_out);
    assert_error(comm.all_reduce(&mut lent, u32::max), InvalidInput, way_out);
    pass_round(&rank)
}

fn both_ranks_hear_of_a_mismatch(rank: Rank) -> Result<()> {
    let Rank { ref comm, ref device, next, previous, .. } = rank;
    let mut received = device.upload(&[7u32; 4])?;
    let sends = [3, 5, 0].map(|len| comm.send(&device.zeros::<u32>(len)?, next));
    for send in sends.into_iter().chain([comm.send(&device.zeros::<u64>(2)?, next)]) {
        assert_error(comm.receive(&mut received, previous)?.wait(), InvalidInput, "gave 4 elements of 4 bytes, but");
        assert_error(send?.wait(), InvalidInput, "gave 4 elements of 4 bytes; they must");
    }
    assert_eq!(received.to_vec()?, [7; 4]);
    pass_round(&rank)
}

/// Declares a type as one build of a program has it.
macro_rules! build {
    ($module:ident, $name:ident) => {
        mod $module {
            #[derive(Clone, Copy)]
            #[repr(transparent)]
            pub struct $name<T>(T);
            // SAFETY: it is laid out as its `T` is.
            unsafe impl<T: super::Pod> super::Zeroable for $name<T> {}
            // SAFETY: as above.
            unsafe impl<T: super::Pod> super::Pod for $name<T> {}
        }
    };
}
build!(solver, Cell);
build!(viewer, Cell);
build!(other, Pixel);

fn both_ranks_hear_if_the_types_differ(rank: Rank) -> Result<()> {
    fn pass<A: Pod, B: Pod>(Rank { comm, device, next, previous, .. }: &Rank) -> Result<[Result<()>; 2]> {
        let send = comm.send(&device.zeros::<A>(4)?, *next)?;
        Ok([comm.receive(&mut device.zeros::<B>(4)?, *previous)?.wait(), send.wait()])
    }
    let [received, sent] = pass::<f32, u32>(&rank)?;
    assert_error(
        received,
        InvalidInput,
        &format!("gave elements of `u32`, but rank {} gave elements of `f32`", rank.previous),
    );
    assert_error(sent, InvalidInput, "gave elements of `f32`, but");
    let unlike = [
        pass::<i32, u32>(&rank)?,
        pass::<[f32; 2], [u32; 2]>(&rank)?,
        pass::<[f32; 2], f64>(&rank)?,
        pass::<solver::Cell<u32>, other::Pixel<u32>>(&rank)?,
        pass::<solver::Cell<u32>, solver::Cell<f32>>(&rank)?,
    ];
    unlike.into_iter().flatten().for_each(|outcome| assert_error(outcome, InvalidInput, "gave elements of `"));
    let alike = [
        pass::<usize, u64>(&rank)?,
        pass::<[[f32; 2]; 2], [f32; 4]>(&rank)?,
        pass::<solver::Cell<[solver::Cell<isize>; 2]>, viewer::Cell<[viewer::Cell<i64>; 2]>>(&rank)?,
    ];
    alike.into_iter().flatten().collect::<Result<()>>()?;
    let Rank { ref comm, ref device, me, size, .. } = rank;
    if size > 1 {
        let reduced = match me {
            0 => comm.all_reduce(&mut device.zeros(1)?, f32::max)?.wait(),
            _ => comm.all_reduce(&mut device.zeros(1)?, u32::max)?.wait(),
        };
        assert_error(reduced, InvalidInput, " gave ");
    }
    pass_round(&rank)
}

fn a_fault_that_was_heard_before_still_stops_the_send(rank: Rank) -> Result<()> {
    let Rank { ref comm, ref device, next, previous, .. } = rank;
    let (mut x, mut received) = (device.zeros(4)?, device.zeros(4)?);
    device.launch(5, add(&mut x, &device.zeros(5)?))?;
    assert_error(x.to_vec(), Fault, "index out of bounds");
    for _ in 0..2 {
        let send = comm.send(&x, next)?;
        assert_error(comm.receive::<u32>(&mut received, previous)?.wait(), Fault, "sent nothing");
        assert_error(send.wait(), Fault, "sent nothing");
    }
    assert_error(comm.all_reduce(&mut x, u32::max)?.wait(), Fault, "sent nothing");
    x.fill(6)?;
    comm.exchange(&x, next, &mut received, previous)?.wait()?;
    assert_eq!(received.to_vec()?, [6; 4]);
    Ok(())
}

fn a_fault_reaches_the_sender_and_each_receiver(rank: Rank) -> Result<()> {
    let Rank { ref comm, ref device, me, size, .. } = rank;
    let (mut x, mut received) = (device.zeros(4)?, device.upload(&[7u32; 4])?);
    let mut sends = Vec::new();
    if me == 0 {
        device.launch(5, add(&mut x, &device.zeros(5)?))?;
        sends = (0..size).map(|to| comm.send(&x, to)).collect::<Result<_>>()?;
    }
    assert_error(comm.receive(&mut received, 0)?.wait(), Fault, "rank 0 sent nothing");
    for (to, send) in sends.into_iter().enumerate() {
        assert_error(send.wait(), Fault, if to == 0 { "the len is 4 but the index is 4" } else { "sent nothing" });
    }
    assert_eq!(received.to_vec()?, [7; 4]);
    pass_round(&rank)
}

fn a_fault_that_was_heard_meanwhile_still_stops_the_send(rank: Rank) -> Result<()> {
    let Rank { ref comm, ref device, next, previous, .. } = rank;
    let (mut x, mut received) = (device.zeros(4)?, device.zeros(4)?);
    device.launch(5, add(&mut x, &device.zeros(5)?))?;
    let send = comm.send(&x, next)?;
    assert_error(device.synchronize(), Fault, "index out of bounds");
    assert_error(comm.receive::<u32>(&mut received, previous)?.wait(), Fault, &format!("rank {previous} sent nothing"));
    assert_error(send.wait(), Fault, "sent nothing");
    pass_round(&rank)
}

fn a_fault_elsewhere_stops_nothing(Rank { comm, device, next, previous, .. }: Rank) -> Result<()> {
    let (sent, mut received) = (device.upload(&[3])?, device.zeros(1)?);
    device.launch(5, add(&mut device.zeros(4)?, &device.zeros(5)?))?;
    comm.exchange(&sent, next, &mut received, previous)?.wait()?;
    assert_error(device.synchronize(), Fault, "index out of bounds");
    assert_eq!(received.to_vec()?, [3]);
    Ok(())
}

fn a_failed_all_reduce_fails_everywhere(rank: Rank) -> Result<()> {
    let Rank { ref comm, ref device, me, size, .. } = rank;
    for culprit in 0..size {
        let mut x = device.zeros(4)?;
        device.launch(if me == culprit { 5 } else { 4 }, add(&mut x, &device.zeros(5)?))?;
        let part = if me == culprit { "index out of bounds".into() } else { format!("rank {culprit} sent nothing") };
        assert_error(comm.all_reduce(&mut x, u32::max)?.wait(), Fault, &part);
        if size > 1 {
            let mut x = device.zeros(if me == culprit { 5 } else { 4 })?;
            assert_error(comm.all_reduce(&mut x, u32::max)?.wait(), InvalidInput, " gave ");
        }
    }
    if size > 1 {
        let give_up = |_: u32, _| std::panic::panic_any(PLANNED_PANIC);
        assert_error(comm.all_reduce(&mut device.zeros(1)?, give_up)?.wait(), Fault, "panicked in the operator");
    }
    pass_round(&rank)
}

fn a_rank_does_not_wait_for_itself(rank: Rank) -> Result<()> {
    let Rank { ref comm, ref device, me, .. } = rank;
    let (sent, mut received) = (device.upload(&[me])?, device.upload(&[99])?);
    assert_error(comm.send(&sent, me)?.wait(), InvalidInput, "waited for itself");
    assert_error(comm.receive(&mut received, me)?.wait(), InvalidInput, "waited for itself");
    comm.exchange(&sent, me, &mut received, me)?.wait()?;
    assert_eq!(received.to_vec()?, [me]);
    pass_round(&rank)
}

fn an_abandoned_transfer_is_still_matched(rank: Rank) -> Result<()> {
    let Rank { ref comm, ref device, next, previous, .. } = rank;
    let len = 100_000;
    let (mut dropped, mut forgotten, mut awaited) = (device.zeros(len)?, device.zeros(len)?, device.zeros(len)?);
    drop(comm.receive::<u8>(&mut dropped, previous)?);
    assert_error(dropped.to_vec(), InvalidInput, "dropped before its `wait`");
    std::mem::forget(comm.receive::<u8>(&mut forgotten, previous)?);
    drop(comm.send(&device.upload(&vec![1u8; len])?, next)?);
    std::mem::forget(comm.send(&device.upload(&vec![2u8; len])?, next)?);
    drop(comm.send(&device.upload(&vec![3u8; len])?, next)?);
    comm.receive::<u8>(&mut awaited, previous)?.wait()?;
    assert_error(forgotten.read_at(0), InvalidInput, "or forgotten");
    assert_eq!(awaited.read_at(len - 1)?, 3);
    pass_round(&rank)?;
    // Nothing matches this, and the `Comm` closes all the same.
    comm.send(&awaited, next).map(std::mem::forget)
}

fn whatever_uses_a_forgotten_receive_hears_of_it(Rank { comm, device, next, previous, .. }: Rank) -> Result<()> {
    // Elements 2 to 5 are never written.
    let stale = || {
        let mut x = device.upload(&[7u32; 8])?;
        std::mem::forget(comm.exchange(&device.upload(&[1; 4])?, next, &mut x.slice_mut(2..6)?, previous)?);
        Ok::<_, ka::Error>(x)
    };
    let hears = |read: Result<Vec<u32>>| assert_error(read, InvalidInput, "or forgotten");
    let (x, mut y, mut pinned) = (stale()?, device.zeros(8)?, device.pinned(8)?);
    assert_eq!([x.read_at(1)?, x.read_at(6)?], [7, 7]);
    hears(x.to_vec());
    hears(std::thread::scope(|scope| scope.spawn(|| x.to_vec()).join().unwrap()));
    device.launch(8, add(&mut y, &stale()?))?;
    hears(y.to_vec());
    device.copy(&mut pinned, &stale()?)?;
    hears(pinned.as_slice().map(<[u32]>::to_vec));

    let (mut half_mended, mut mended) = (stale()?, stale()?);
    half_mended.slice_mut(..4)?.fill(0)?;
    hears(half_mended.to_vec());
    mended.slice_mut(..4)?.fill(0)?;
    mended.slice_mut(4..6)?.fill(1)?;
    assert_eq!(mended.to_vec()?, [0, 0, 0, 0, 1, 1, 7, 7]);

    // A receive that fails mends nothing.
    let mut x = stale()?;
    let failed = comm.exchange(&device.zeros(3)?, next, &mut x.slice_mut(2..6)?, previous)?.wait();
    assert_error(failed, InvalidInput, " gave ");
    hears(x.to_vec());
    Ok(())
}

fn a_drop_spoils_nothing_that_came_before_it(Rank { comm, device, me, size, .. }: Rank) -> Result<()> {
    let (mut x, ones) = (device.zeros(4)?, device.upload(&[1; 4])?);
    device.synchronize()?;
    // The all-reduce's copy is still behind these at the drop.
    (0..100).try_for_each(|_| device.launch(4, add(&mut x, &ones)))?;
    let reduction = comm.all_reduce(&mut x, |a, b| a + b)?;
    if me == 0 {
        drop(reduction);
        assert_eq!(ones.to_vec()?, [1; 4]);
        assert_error(x.to_vec(), InvalidInput, "dropped before its `wait`");
    } else {
        reduction.wait()?;
        assert_eq!(x.to_vec()?, [100 * size as u32; 4]);
    }
    Ok(())
}

fn nothing_that_came_before_a_drop_mends_it(Rank { comm, device, next, previous, .. }: Rank) -> Result<()> {
    let (sent, mut stale, mut received) = (device.upload(&[1u32; 4])?, device.zeros(4)?, device.zeros(4)?);
    let send = comm.send(&sent, next)?;
    stale.fill(8)?;
    drop(comm.receive::<u32>(&mut stale, previous)?);
    send.wait()?;
    let passed_on = comm.send(&stale, next)?;
    assert_error(comm.receive::<u32>(&mut received, previous)?.wait(), Fault, "sent nothing");
    assert_error(passed_on.wait(), InvalidInput, "dropped before its `wait`");
    Ok(())
}

fn a_later_receive_of_any_length_mends_a_drop(Rank { comm, device, next, previous, .. }: Rank) -> Result<()> {
    // The longer takes two blocks.
    for len in [4, 5 << 20] {
        let (sent, mut received) = (device.upload(&vec![1u8; len])?, device.zeros(len)?);
        drop(comm.exchange(&sent, next, &mut received, previous)?);
        comm.exchange(&sent, next, &mut received, previous)?.wait()?;
        assert_eq!(received.read_at(len - 1)?, 1);
    }
    Ok(())
}

fn nobody_waits_for_a_rank_that_has_left(Rank { comm, device, me, size, .. }: Rank) -> Result<()> {
    let (leaver, mut x) = (size / 2, device.upload(&[me])?);
    if me == leaver {
        return (0..size).filter(|&to| to != me).try_for_each(|to| comm.send(&x, to).map(drop));
    }
    comm.receive(&mut x, leaver)?.wait()?;
    assert_eq!(x.to_vec()?, [leaver]);
    let has_left = format!("rank {leaver} has left");
    assert_error(comm.receive(&mut x, leaver)?.wait(), Communication, &has_left);
    assert_error(comm.send(&x, leaver)?.wait(), Communication, &has_left);
    assert_error(comm.all_reduce(&mut x, usize::max)?.wait(), Communication, &has_left);
    Ok(())
}
