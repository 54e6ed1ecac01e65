//! Streams and pinned memory: the order of work, who hears of faults, and drops.

use ka::ErrorKind;
use ka::prelude::*;
use std::thread;

#[ka::kernel]
fn add<T: Number, const N: usize>(mut to: ViewMut<T, N>, from: View<T, N>) {
    to[global_index()] += from[global_index()];
}

/// A stream is a `Device` with the same memory and a queue of its own, so any library can use it.
/// Work that touches the same elements runs in the order of the calls, whatever the streams.
#[test]
fn streams_share_buffers_safely() -> ka::Result<()> {
    let device = Device::best()?;
    let side: Device = device.stream()?;
    let (mut x, mut host) = (device.zeros::<i32>(2)?, device.pinned::<i32>(2)?);
    let ones = device.upload(&[1, 1])?;
    host.as_mut_slice()?.copy_from_slice(&[10, 20]);
    side.copy(&mut x, &host)?; // queued
    device.launch(2, add(x.as_view_mut(), ones.as_view()))?;
    side.copy(&mut host, &x)?;
    x.device().launch(2, add(x.as_view_mut(), ones.as_view()))?;
    assert_eq!(host.as_slice()?, [11, 21]); // waits for its copy, not for the launch after it
    assert_eq!(x.to_vec()?, [12, 22]);
    Ok(())
}

/// No two orders of it give the same result.
#[ka::kernel]
pub fn mix(to: &mut [u32], from: &[u32]) {
    to[global_id()] = to[global_id()].wrapping_mul(3).wrapping_add(from[global_id()]);
}

/// Launches one item too many, so that `to` depends on a fault.
pub fn spoil(stream: &Device, to: &mut DeviceSlice<u32>, from: &DeviceSlice<u32>) -> ka::Result<()> {
    stream.launch(to.len() + 1, mix(to, from))
}

pub fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[track_caller]
pub fn assert_fault<T>(result: ka::Result<T>) {
    let error = result.err().expect("there should be a fault");
    assert!(error.kind() == ErrorKind::Fault && error.to_string().contains("kernel `mix`"), "{error}");
}

/// Random work on parts of a few buffers, in streams that come and go, beside the same work on the host.
fn follow_random_work(device: &Device, seed: u64) -> ka::Result<()> {
    const LEN: usize = 4096;
    let mut random = fastrand::Rng::with_seed(seed);
    let mut streams = vec![device.clone()];
    let mut expected: [Vec<u32>; 3] = std::array::from_fn(|n| Vec::from_iter((0..LEN as u32).map(|i| i << n)));
    let mut buffers = [device.upload(&expected[0])?, device.upload(&expected[1])?, device.upload(&expected[2])?];
    let (mut host, mut expected_host) = (device.pinned::<u32>(LEN)?, vec![0; LEN]);
    for step in 0..400 {
        let stream = streams[random.usize(..streams.len())].clone();
        let len = 1 + random.usize(..LEN) / [1, 16][random.usize(..2)];
        let [to, from] = [(); 2].map(|()| random.usize(..=LEN - len)).map(|start| start..start + len);
        let first = random.usize(..3);
        let pair = [first, (first + random.usize(1..3)) % 3];
        let ([x, y], [expected_x, expected_y]) =
            (buffers.get_disjoint_mut(pair).unwrap(), expected.get_disjoint_mut(pair).unwrap());
        match random.usize(..40) {
            0..16 => {
                stream.launch(len, mix(&mut x.slice_mut(to.clone())?, &y.slice(from.clone())?))?;
                let pairs = expected_x[to].iter_mut().zip(&expected_y[from]);
                pairs.for_each(|(to, from)| *to = to.wrapping_mul(3).wrapping_add(*from));
            }
            16..20 => {
                stream.copy(&mut x.slice_mut(to.clone())?, &y.slice(from.clone())?)?;
                expected_x[to].copy_from_slice(&expected_y[from]);
            }
            20..24 => {
                stream.copy(&mut x.slice_mut(to.clone())?, &host.slice(from.clone())?)?;
                expected_x[to].copy_from_slice(&expected_host[from]);
            }
            24..28 => {
                stream.copy(&mut host.slice_mut(to.clone())?, &y.slice(from.clone())?)?;
                expected_host[to].copy_from_slice(&expected_y[from]);
            }
            28..30 => {
                x.slice_mut(to.clone())?.fill(step)?;
                expected_x[to].fill(step);
            }
            // The old buffer is dropped with work queued, and the next one may be given its memory.
            30..34 => {
                let mut moved = stream.alloc(LEN)?;
                stream.copy(&mut moved, x)?;
                *x = moved;
            }
            34 => assert!(y.slice(from.clone())?.to_vec()? == expected_y[from], "seed {seed}, step {step}"),
            35 => assert!(host.as_slice()? == expected_host, "seed {seed}, step {step}"),
            36 => [host.as_mut_slice()?, &mut expected_host].into_iter().for_each(|it| it[to.clone()].fill(step)),
            37 | 38 if streams.len() < 2 + seed as usize % 10 => streams.push(stream.stream()?),
            _ if streams.len() > 1 && random.bool() => drop(streams.swap_remove(random.usize(..streams.len()))),
            _ => stream.wait_for(&streams[0].record()?)?,
        }
    }
    for (buffer, expected) in buffers.iter().zip(expected) {
        assert!(buffer.to_vec()? == expected, "seed {seed}");
    }
    assert!(host.as_slice()? == expected_host, "seed {seed}");
    Ok(())
}

#[test]
fn random_work_on_many_streams_runs_in_the_order_of_the_calls() -> ka::Result<()> {
    let device = Device::best()?;
    (0..10).try_for_each(|seed| follow_random_work(&device, seed))
}

#[test]
fn threads_share_a_device_whose_streams_come_and_go() -> ka::Result<()> {
    let device = &Device::best()?;
    thread::scope(|scope| {
        let threads = [10, 11, 12, 13].map(|seed| scope.spawn(move || follow_random_work(device, seed)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn a_write_waits_for_every_reader() -> ka::Result<()> {
    let device = Device::best()?;
    let streams = (0..12).map(|_| device.stream()).collect::<ka::Result<Vec<_>>>()?;
    let mut x = device.upload(&[7u32; 1000])?;
    let mut sums = streams.iter().map(|stream| stream.zeros::<u32>(1000)).collect::<ka::Result<Vec<_>>>()?;
    for (stream, sum) in streams.iter().zip(&mut sums) {
        stream.launch(1000, mix(sum, &x))?;
    }
    x.fill(0)?;
    assert_eq!(x.to_vec()?, [0; 1000]);
    sums.iter().try_for_each(|sum| sum.to_vec().map(|sum| assert_eq!(sum, [7; 1000])))
}

#[test]
fn work_is_waited_for_however_much_has_been_queued_since() -> ka::Result<()> {
    let device = Device::best()?;
    let side = device.stream()?;
    let (mut x, mut other, one) = (side.zeros::<u32>(1)?, device.zeros::<u32>(1)?, device.upload(&[1])?);
    for launches in [300, 4200] {
        device.launch(1, mix(&mut x, &one))?;
        (0..launches).try_for_each(|_| device.launch(1, mix(&mut other, &one)))?;
        side.launch(1, mix(&mut x, &one))?;
    }
    assert_eq!(x.to_vec()?, [40]);
    Ok(())
}

#[test]
fn memory_may_be_dropped_or_forgotten_while_it_is_being_copied() -> ka::Result<()> {
    const LEN: usize = 1 << 16;
    let device = Device::best()?;
    let side = device.stream()?;
    let (mut kept, mut forgotten) = (device.alloc::<u32>(LEN)?, device.pinned::<u32>(LEN)?);
    for round in 1..4 {
        let (mut host, mut passing) = (device.pinned::<u32>(LEN)?, device.alloc(LEN)?);
        host.as_mut_slice()?.fill(round);
        side.copy(&mut passing, &host)?;
        side.copy(&mut kept, &passing)?;
        side.copy(&mut host, &device.zeros(LEN)?)?;
        elsewhere(|| drop((host, passing)));
        // These take the same memory, if it is free too soon.
        device.pinned::<u32>(LEN)?.as_mut_slice()?.fill(99);
        device.upload(&[99u32; LEN])?;
        assert!(kept.to_vec()? == [round; LEN]);
    }
    let mut part = forgotten.slice_mut(1..)?;
    side.copy(&mut part, &kept.slice(1..)?)?;
    std::mem::forget(part);
    assert_eq!(forgotten.as_slice()?[..2], [0, 3]);
    side.copy(&mut forgotten, &kept)?;
    std::mem::forget(forgotten);
    Ok(())
}

#[test]
fn a_stream_outlives_the_device_that_made_it() -> ka::Result<()> {
    let device = Device::best()?;
    let (x, mut host) = (device.upload(&[1u32, 2])?, device.pinned(2)?);
    let stream = device.stream()?.stream()?;
    stream.copy(&mut host, &x)?;
    drop((device, x));
    assert_eq!((stream.stats().buffers, stream.upload(&[3u8])?.to_vec()?), (0, vec![3]));
    drop(stream);
    assert_eq!(host.as_slice()?, [1, 2]);
    Ok(())
}

#[test]
fn a_fault_follows_the_data_through_streams_and_pinned_memory() -> ka::Result<()> {
    let device = Device::best()?;
    let (one, two) = (device.stream()?, device.stream()?);
    let [mut first, mut second, mut early, from] = [(); 4].map(|()| device.zeros::<u32>(4).unwrap());
    let (mut last, mut host) = (two.zeros::<u32>(4)?, device.pinned(4)?);
    elsewhere(|| {
        two.launch(4, mix(&mut early, &first))?;
        spoil(&one, &mut first, &from)?;
        two.launch(4, mix(&mut second, &first))?;
        first.fill(0)?;
        one.copy(&mut host, &second)?;
        two.copy(&mut last, &host)
    })?;
    first.to_vec().and(early.to_vec())?;
    assert_fault(last.to_vec());
    device.synchronize()?;
    host.as_slice().and(second.to_vec()).map(drop)
}

#[test]
fn the_launching_thread_hears_at_whichever_wait_covers_the_launch() -> ka::Result<()> {
    let device = Device::best()?;
    let side = device.stream()?;
    let (mut x, from, mut host) = (device.zeros::<u32>(4)?, device.zeros(4)?, device.pinned(4)?);
    for wait in 0..6 {
        let (stream, before) = (if wait == 5 { device.stream()? } else { side.clone() }, side.record()?);
        before.synchronize()?;
        spoil(&stream, &mut x, &from)?;
        elsewhere(|| from.to_vec())?;
        assert_fault(match wait {
            0 => side.synchronize(),
            1 => device.synchronize(),
            2 => side.record()?.synchronize(),
            3 => x.to_vec().map(drop),
            4 => device.copy(&mut host, &x).and_then(|()| host.as_slice().map(drop)),
            _ => {
                elsewhere(|| drop(stream));
                side.synchronize()
            }
        });
        device.synchronize()?;
    }
    Ok(())
}
