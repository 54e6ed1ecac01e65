//! What the driver is asked to do for streams. Its work runs only when it must, so what is left in its
//! backlog is work that nothing has waited for.

use crate::support::{StandIn, mark, on_each_backend};
use ka_core::{Device, ErrorKind, Result};

const ILLEGAL_ADDRESS: i32 = 700;
const OUT_OF_RESOURCES: i32 = 701;

fn host_waits(gpu: &StandIn) -> usize {
    gpu.calls(c"stream_wait") + gpu.calls(c"event_wait")
}

#[test]
fn one_stream_uses_no_event() {
    on_each_backend(|gpu| {
        let device = gpu.open()?;
        let run = || {
            let (mut x, before) = (device.zeros(3)?, gpu.calls(c"event_record"));
            device.launch(3, mark(&mut x))?;
            assert_eq!(x.to_vec()?, [1; 3]);
            Result::Ok(gpu.calls(c"event_record") - before)
        };
        // The compile makes two for the tuner, which leaves so few items alone.
        assert_eq!((run()?, run()?, gpu.calls(c"event_create")), (0, 0, 2));
        let side = device.stream()?;
        assert_eq!(run()?, 1);
        drop(side);
        assert_eq!(run()?, 0);
        Ok(())
    });
}

#[test]
fn a_pipeline_is_queued_with_no_wait_and_each_piece_waits_only_for_its_own() {
    on_each_backend(|gpu| {
        let device = gpu.open()?;
        let (up, down) = (device.stream()?, device.stream()?);
        let (mut x, from) = (device.alloc::<u32>(20)?, device.pinned(20)?);
        let mut results = [device.pinned(10)?, device.pinned(10)?];
        let pieces = [0..10, 10..20];
        device.synchronize()?;
        let (waits, idle) = (host_waits(gpu), gpu.backlog());
        for piece in pieces.clone() {
            up.copy(&mut x.slice_mut(piece.clone())?, &from.slice(piece)?)?;
        }
        for piece in pieces.clone() {
            device.launch(10, mark(&mut x.slice_mut(piece)?))?;
        }
        for (piece, result) in pieces.into_iter().zip(&mut results) {
            down.copy(result, &x.slice(piece)?)?;
        }
        assert_eq!((host_waits(gpu), gpu.calls(c"pageable_copy"), gpu.backlog()), (waits, 0, idle + 6));
        assert_eq!((results[0].as_slice()?, gpu.backlog()), (&[1; 10][..], 3));
        assert_eq!((results[1].as_slice()?, gpu.backlog()), (&[1; 10][..], 0));
        Ok(())
    });
}

#[test]
fn streams_that_only_read_a_buffer_do_not_wait_for_each_other() {
    on_each_backend(|gpu| {
        let device = gpu.open()?;
        let (x, side) = (device.upload(&[5u32])?, device.stream()?);
        let (mut slow, mut quick) = (device.pinned(1)?, device.pinned(1)?);
        device.copy(&mut slow, &x)?;
        side.copy(&mut quick, &x)?;
        side.synchronize()?;
        assert_eq!((quick.as_slice()?, gpu.backlog()), (&[5][..], 1));
        side.wait_for(&device.record()?)?;
        assert_eq!(gpu.backlog(), 1);
        side.synchronize()?;
        assert_eq!(gpu.backlog(), 0);
        Ok(())
    });
}

#[test]
fn on_one_stream_pinned_memory_waits_for_its_copy_and_not_for_later_work() {
    on_each_backend(|gpu| {
        let device = gpu.open()?;
        let (mut x, mut host) = (device.upload(&[5u32])?, device.pinned(1)?);
        device.copy(&mut host, &x)?;
        device.launch(1, mark(&mut x))?;
        assert_eq!((host.as_slice()?, gpu.backlog()), (&[5][..], 1));
        Ok(())
    });
}

#[test]
fn a_copy_goes_peer_to_peer_where_there_is_a_link() {
    on_each_backend(|gpu| {
        let (first, second) = (gpu.open()?, Device::open(&format!("{}:1", gpu.backend))?);
        let calls = |to: &Device, from: &Device| {
            let (mut to, from) = (to.alloc(2)?, from.upload(&[3u32, 4])?);
            let count = || [c"copy", c"copy_peer", c"read"].map(|call| gpu.calls(call));
            let before = count();
            first.copy(&mut to, &from)?;
            let after = count();
            assert_eq!(to.to_vec()?, [3, 4]);
            Result::Ok([0, 1, 2].map(|index| after[index] - before[index]))
        };
        gpu.fail(c"enable_peer", 0, 1, OUT_OF_RESOURCES);
        assert_eq!(calls(&first, &second)?, [0, 0, 1]);
        assert_eq!([calls(&first, &second)?, calls(&first, &second)?], [[0, 1, 0]; 2]);
        assert_eq!([calls(&second, &first)?, calls(&gpu.open()?, &first)?], [[0, 0, 1], [1, 0, 0]]);
        Ok(())
    });
}

fn use_streams(device: &Device) -> Result<Vec<u32>> {
    let (side, mut x, mut host) = (device.stream()?, device.zeros(3)?, device.pinned(3)?);
    device.launch(3, mark(&mut x))?;
    let (copied, profile) = device.profile(|| side.copy(&mut host, &x))?;
    copied?;
    assert_eq!(profile.spans().len(), 1);
    host.as_slice().map(Vec::from)
}

#[test]
fn each_call_that_fails_is_an_error_and_leaks_nothing() {
    on_each_backend(|gpu| {
        let calls = [c"stream_create", c"event_create", c"host_allocate", c"stream_follow", c"event_elapsed", c"read"];
        for (call, after) in
            calls.into_iter().map(|call| (call, 0)).chain([(c"event_create", 512), (c"host_allocate", 1)])
        {
            let device = gpu.open()?;
            // The tuner would do without an event that it can't have, so it takes its own first.
            device.launch(3, mark(&mut device.zeros(3)?))?;
            device.synchronize()?;
            gpu.fail(call, after, 1, OUT_OF_RESOURCES);
            let error = use_streams(&device).expect_err(&call.to_string_lossy());
            assert!(error.kind() == ErrorKind::Driver && error.to_string().contains("701"), "{error}");
            assert_eq!(use_streams(&device)?, [1; 3]);
            drop(device);
            assert_eq!(gpu.objects(), 0, "{call:?}");
        }
        Ok(())
    });
}

#[test]
fn a_kernel_runs_when_the_tuner_can_have_no_event() {
    on_each_backend(|gpu| {
        for after in [0, 1] {
            let device = gpu.open()?;
            let mut x = device.zeros(1 << 17)?;
            gpu.fail(c"event_create", after, 1, OUT_OF_RESOURCES);
            device.launch(x.len(), mark(&mut x))?;
            assert!(x.to_vec()?.iter().all(|&it| it == 1));
            drop((x, device));
            assert_eq!(gpu.objects(), 0);
        }
        Ok(())
    });
}

#[test]
fn work_stays_in_order_when_no_event_can_be_recorded() {
    on_each_backend(|gpu| {
        gpu.fail(c"event_record", 0, u32::MAX, OUT_OF_RESOURCES);
        let device = gpu.open()?;
        let (mut x, side, mut host) = (device.zeros(3)?, device.stream()?, device.pinned(3)?);
        device.launch(3, mark(&mut x))?;
        side.copy(&mut host, &x)?;
        assert_eq!(host.as_slice()?, [1; 3]);
        assert_eq!(device.record().unwrap_err().kind(), ErrorKind::Driver);
        Ok(())
    });
}

#[test]
fn pinned_memory_of_a_lost_device_is_not_shown() {
    on_each_backend(|gpu| {
        let device = gpu.open()?;
        let (side, x, mut host) = (device.stream()?, device.zeros::<u32>(3)?, device.pinned(3)?);
        side.copy(&mut host, &x)?;
        gpu.fail(c"event_wait", 0, 1, ILLEGAL_ADDRESS);
        let first = host.as_slice().unwrap_err();
        drop(side);
        let errors = [first, host.as_mut_slice().unwrap_err(), device.stream().unwrap_err()];
        assert_eq!(errors.map(|error| error.kind()), [ErrorKind::DeviceLost; 3]);
        Ok(())
    });
}
