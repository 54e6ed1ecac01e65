//! Transfers that succeed.

use crate::{Rank, Test, add, tests};
use ka::Result;
use ka::mpi::Comm;
use ka::mpi::rsmpi::topology::SimpleCommunicator;
use ka::mpi::rsmpi::traits::CommunicatorCollectives;

pub const TESTS: &[Test] = tests![
    ranks_share_the_machine,
    a_ring_passes_any_length,
    transfers_are_in_order_with_the_queue,
    messages_match_in_the_order_of_the_calls,
    no_rank_moves_nothing,
    the_programs_own_memory_is_sent,
    all_reduce_keeps_the_order_of_the_ranks,
    all_reduce_gives_every_rank_the_same_bits,
    threads_use_a_comm_each,
    threads_share_a_comm,
    threads_make_comms_at_once,
];

/// They need `Threading::Multiple`.
pub const IDLE_TESTS: &[Test] = tests![messages_move_while_the_sender_does_other_things];

/// They take over 8 GiB on two ranks.
pub const HUGE_TESTS: &[Test] = tests![a_message_may_pass_two_gibibytes];

fn ranks_share_the_machine(Rank { comm, device, me, size, .. }: Rank) -> Result<()> {
    assert_eq!(comm.node_rank(), me);
    if device.backend() == "cpu" {
        // The ranks are not bound to cores.
        let cores = std::thread::available_parallelism().unwrap().get();
        assert_eq!(device.info().compute_units as usize, (cores / size).max(1));
    }
    Ok(())
}

fn a_ring_passes_any_length(Rank { comm, device, me, next, previous, .. }: Rank) -> Result<()> {
    // The longest takes two blocks, which its elements don't fill exactly.
    for len in [0, 1, 1000, 900, 0, 400_000] {
        let elements = |rank: usize| Vec::from_iter((0..len).map(|index| [rank as u32, index, len]));
        let (sent, mut received) = (device.upload(&elements(me))?, device.zeros(len as usize)?);
        comm.exchange(&sent, next, &mut received, previous)?.wait()?;
        assert!(received.to_vec()? == elements(previous), "with {len} elements");
    }
    Ok(())
}

fn transfers_are_in_order_with_the_queue(Rank { comm, device, me, next, previous, .. }: Rank) -> Result<()> {
    let ones = device.upload(&[1; 4])?;
    for stream in [device.clone(), device.stream()?] {
        let mut x = device.upload(&[100 * me as u32; 9])?;
        let (mut sent, mut rest) = x.split_at_mut(4)?;
        let mut received = rest.slice_mut(1..)?;
        (0..20).try_for_each(|_| stream.launch(4, add(&mut sent, &ones)))?;
        stream.launch(4, add(&mut received, &ones))?;
        let transfer = comm.exchange(&sent, next, &mut received, previous)?;
        stream.launch(4, add(&mut sent, &ones))?;
        transfer.wait()?;
        stream.launch(4, add(&mut received, &ones))?;
        let (own, theirs) = (100 * me as u32, 100 * previous as u32);
        assert_eq!(x.to_vec()?, [&[own + 21; 4][..], &[own], &[theirs + 21; 4]].concat());
    }
    Ok(())
}

fn messages_match_in_the_order_of_the_calls(Rank { comm, device, next, previous, .. }: Rank) -> Result<()> {
    let sent = device.upload(&Vec::from_iter(0..50u8))?;
    let sends: Vec<_> = (0..50).map(|index| comm.send(&sent.slice(index..=index)?, next)).collect::<Result<_>>()?;
    let mut total = device.upload(&[1])?;
    let between = comm.all_reduce(&mut total, |a, b| a + b)?;
    let mut received: Vec<_> = (0..50).map(|_| device.zeros::<u8>(1)).collect::<Result<_>>()?;
    let receives: Vec<_> = received.iter_mut().map(|it| comm.receive(it, previous)).collect::<Result<_>>()?;
    receives.into_iter().rev().chain(sends).chain([between]).try_for_each(|transfer| transfer.wait())?;
    assert_eq!(received.iter().map(|it| it.read_at(0)).collect::<Result<Vec<_>>>()?, sent.to_vec()?);
    assert_eq!(total.to_vec()?, [comm.size()]);
    Ok(())
}

fn the_programs_own_memory_is_sent(Rank { comm, device, me, next, previous, .. }: Rank) -> Result<()> {
    let mut received = device.zeros(3)?;
    comm.exchange(&device.wrap(&[me; 3])?, next, &mut received, previous)?.wait()?;
    assert_eq!(received.to_vec()?, [previous; 3]);
    Ok(())
}

fn no_rank_moves_nothing(Rank { comm, device, me, size, .. }: Rank) -> Result<()> {
    let (sent, mut received) = (device.upload(&[me])?, device.upload(&[99])?);
    comm.send(&sent, None)?.wait()?;
    comm.receive(&mut received, None)?.wait()?;
    comm.exchange(&sent, Some(me + 1).filter(|&to| to < size), &mut received, me.checked_sub(1))?.wait()?;
    assert_eq!(received.to_vec()?, [me.checked_sub(1).unwrap_or(99)]);
    Ok(())
}

/// The barrier ends only once the message has arrived, and rank 0 calls nothing of `ka::mpi` before it ends.
fn messages_move_while_the_sender_does_other_things(Rank { comm, device, me, size, .. }: Rank) -> Result<()> {
    let (mut x, ones) = (device.zeros(1 << 19)?, device.upload(&[1; 4])?);
    device.launch(4, add(&mut x, &ones))?;
    let send = comm.send(&x, (me == 0).then_some(size - 1))?;
    device.launch(4, add(&mut x, &ones))?;
    comm.receive(&mut x, (me == size - 1).then_some(0))?.wait()?;
    SimpleCommunicator::world().barrier();
    assert_eq!(x.read_at(0)?, if me == size - 1 { 1 } else { 2 });
    send.wait()
}

fn all_reduce_keeps_the_order_of_the_ranks(Rank { comm, device, me, size, .. }: Rank) -> Result<()> {
    // Joining digits is associative, but not commutative.
    let join = |[left, left_scale]: [u32; 2], [right, scale]: [u32; 2]| [left * scale + right, left_scale * scale];
    for len in [0, 3, 600_000] {
        let digit = |rank: usize, index: usize| [((rank + index) % 7) as u32, 7];
        let mut x = device.upload(&Vec::from_iter((0..len).map(|index| digit(me, index))))?;
        comm.all_reduce(&mut x, join)?.wait()?;
        let expected = [0, 1, 2, 3, 4, 5, 6].map(|index| (0..size).map(|rank| digit(rank, index)).fold([0, 1], join));
        assert!(x.to_vec()?.into_iter().eq(expected.into_iter().cycle().take(len)), "with {len} elements");
    }
    Ok(())
}

fn all_reduce_gives_every_rank_the_same_bits(Rank { comm, device, me, size, next, previous }: Rank) -> Result<()> {
    let term = |rank: usize, index: usize| ((rank * 100 + index) as f32).tan();
    let mut sums = device.upload(&Vec::from_iter((0..100).map(|index| term(me, index))))?;
    comm.all_reduce(&mut sums, |a, b| a + b)?.wait()?;
    let mut theirs = device.zeros(100)?;
    comm.exchange(&sums, next, &mut theirs, previous)?.wait()?;
    for (index, (own, theirs)) in sums.to_vec()?.into_iter().zip(theirs.to_vec()?).enumerate() {
        assert_eq!(own.to_bits(), theirs.to_bits());
        assert!((own - (0..size).map(|rank| term(rank, index)).sum::<f32>()).abs() < 1e-3);
    }
    Ok(())
}

fn threads_use_a_comm_each(Rank { comm, device, size, .. }: Rank) -> Result<()> {
    let count = |comm: Comm, step: usize| {
        (0..20).try_for_each(|round| {
            let mut x = device.upload(&[round * step])?;
            comm.all_reduce(&mut x, |a, b| a + b)?.wait()?;
            x.read_at(0).map(|sum| assert_eq!(sum, round * step * size))
        })
    };
    let second = Comm::world()?;
    std::thread::scope(|scope| {
        let other = scope.spawn(|| count(second, 1000));
        count(comm, 1).and(other.join().unwrap())
    })
}

fn threads_share_a_comm(Rank { comm, device, size, .. }: Rank) -> Result<()> {
    let (me, comm, device) = (comm.rank(), &comm, &device);
    let talk_to = |peer: usize| {
        let mut received = device.zeros(1)?;
        (0..20).try_for_each(|round| {
            comm.exchange(&device.upload(&[[me, peer, round]])?, peer, &mut received, peer)?.wait()?;
            received.read_at(0).map(|found| assert_eq!(found, [peer, me, round]))
        })
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..size).map(|peer| scope.spawn(move || talk_to(peer))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

/// Which of the ranks' threads come to share one is left to chance, so all do the same.
fn threads_make_comms_at_once(Rank { device, size, .. }: Rank) -> Result<()> {
    let count_ranks = || {
        let mut x = device.upload(&[1])?;
        Comm::world()?.all_reduce(&mut x, |a, b| a + b)?.wait()?;
        x.read_at(0).map(|count: usize| assert_eq!(count, size))
    };
    std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(count_ranks));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn a_message_may_pass_two_gibibytes(Rank { comm, device, me, size, .. }: Rank) -> Result<()> {
    let len = (1 << 28) + 3;
    let marks = [0, 1 << 27, (1 << 28) - 1, 1 << 28, len - 1];
    let mut x = device.alloc::<usize>(if me == 0 || me == size - 1 { len } else { 0 })?;
    if me == 0 {
        marks.into_iter().try_for_each(|at| x.slice_mut(at..=at)?.fill(at + 1))?;
    }
    let send = comm.send(&x, (me == 0).then_some(size - 1))?;
    if me == size - 1 {
        marks.into_iter().try_for_each(|at| x.slice_mut(at..=at)?.fill(0))?;
        comm.receive(&mut x, 0)?.wait()?;
        marks.into_iter().try_for_each(|at| x.read_at(at).map(|found| assert_eq!(found, at + 1)))?;
    }
    send.wait()
}
