//! Data that fences and atomics hand from item to item. Each kernel is right until one of its steps is left out.

use ka::fence;
use ka::prelude::*;

#[ka::device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Omit {
    Nothing,
    GiversFence,
    TakersFence,
    /// The taker reads the flag, and goes on whatever it says.
    Condition,
    Barrier,
}

const FENCES: [Omit; 2] = [Omit::GiversFence, Omit::TakersFence];

#[ka::device]
fn fence_unless(is_omitted: bool) {
    if !is_omitted {
        fence();
    }
}

/// `launch` gets a buffer of data and one of flags, each of `len` zeros. It must race with each of `mistakes`, and with
/// none it gives the data.
#[track_caller]
fn check(
    len: usize,
    mistakes: &[Omit],
    launch: impl Fn(&Device, &mut Buffer<u32>, &mut Buffer<u32>, Omit) -> ka::Result<()>,
) -> Vec<u32> {
    let device = Device::open("interpreter").unwrap();
    let run = |omit| {
        let mut data = device.zeros(len)?;
        launch(&device, &mut data, &mut device.zeros(len)?, omit).and_then(|()| data.to_vec())
    };
    for &omit in mistakes {
        let Err(error) = run(omit) else { panic!("nothing is found without {omit:?}") };
        assert!(error.to_string().contains("data race"), "{error}");
    }
    run(Omit::Nothing).unwrap()
}

#[ka::kernel]
fn message(data: &mut [u32], flags: &[Atomic<u32>], [giver, taker]: [usize; 2], omit: Omit) {
    if global_id() == giver {
        data[0] = 42;
        fence_unless(omit == Omit::GiversFence);
        flags[0].store(1);
    } else if global_id() == taker {
        while flags[0].load() == 0 && omit != Omit::Condition {}
        fence_unless(omit == Omit::TakersFence);
        data[1] = data[0];
    }
}

#[test]
fn a_flag_hands_data_to_any_item() {
    for pair in [[0, 1], [1, 0], [3, 999], [999, 3]] {
        let mistakes = [Omit::GiversFence, Omit::TakersFence, Omit::Condition];
        let data =
            check(2, &mistakes, |device, data, flags, omit| device.launch(1000, message(data, flags, pair, omit)));
        assert_eq!(data, [42, 42]);
    }
}

#[ka::kernel]
fn misplaced(data: &mut [u32], flags: &[Atomic<u32>], mistake: u32) {
    if global_id() == 0 {
        data[0] = 1;
        flags[1].store(1);
        fence();
        if mistake == 1 {
            data[0] = 2;
        }
        flags[0].store(1);
    } else if global_id() == 200 && mistake == 2 {
        // This replaces the giver's update, where a `fetch_add` would pass it on.
        while flags[0].load() == 0 {}
        flags[0].store(2);
    } else if global_id() == 200 {
        while flags[0].load() == 0 {}
        flags[0].fetch_add(1);
    } else if global_id() == 400 {
        fence();
        while flags[usize::from(mistake == 3)].load() != if mistake == 3 { 1 } else { 2 } {}
        fence_unless(mistake == 4);
        data[1] = data[0];
    }
}

#[test]
fn a_fence_orders_only_what_is_on_its_two_sides() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    for mistake in 0..5 {
        device.launch(500, misplaced(&mut device.zeros(2)?, &mut device.zeros(2)?, mistake))?;
        let is_found = device.synchronize().is_err_and(|error| error.to_string().contains("calls `fence()`"));
        assert_eq!(is_found, mistake > 0, "{mistake}");
    }
    Ok(())
}

/// The group that finishes last adds up what all wrote, and clears it. Either its leaders fence, or all its items do.
#[ka::kernel(group = 8)]
fn last_group(data: &mut [u32], flags: &[Atomic<u32>], all_fence: bool, omit: Omit) {
    let (is_last, is_leader) = (shared::<[bool; 1]>(), local_id() == 0);
    data[global_id()] = 1 + data[global_size()];
    fence_unless(!all_fence || omit == Omit::GiversFence);
    if omit != Omit::Barrier {
        barrier();
    }
    if is_leader {
        fence_unless(all_fence || omit == Omit::GiversFence);
        let done = flags[0].fetch_add(1) as usize;
        is_last[0] = group_count() - 1 == if omit == Omit::Condition { group_id() } else { done };
        fence_unless(all_fence || omit == Omit::TakersFence);
    }
    barrier();
    fence_unless(!all_fence || omit == Omit::TakersFence);
    if is_last[0] && local_id() == 5 {
        data[global_size()] = data[..global_size()].iter().sum();
        data[..global_size()].fill(0);
    }
}

#[test]
fn the_last_group_to_finish_may_use_what_all_accessed() {
    let mistakes = [Omit::GiversFence, Omit::TakersFence, Omit::Condition, Omit::Barrier];
    for all_fence in [false, true] {
        let data = check(801, &mistakes, |device, data, flags, omit| {
            device.launch(800, last_group(data, flags, all_fence, omit))
        });
        assert_eq!(data, [&[0; 800][..], &[800]].concat());
    }
}

/// All read a scalar, and the last to say so writes it. `silent` says so with no fence.
#[ka::kernel]
fn many_readers(data: &mut [u32], flags: &[Atomic<u32>], silent: usize) {
    let old = data[0];
    fence_unless(global_id() == silent);
    if flags[0].fetch_add(1) as usize == global_size() - 1 {
        fence();
        data[0] = old + 1;
    }
}

#[test]
fn a_write_must_come_after_every_read() {
    for silent in [0, 1, 2, 77, 298, 299] {
        let data = check(1, &[Omit::GiversFence], |device, data, flags, omit| {
            device.launch(300, many_readers(data, flags, if omit == Omit::Nothing { 300 } else { silent }))
        });
        assert_eq!(data, [1]);
    }
}

#[ka::device]
fn locked(lock: &Atomic<u32>, count: &mut u32, omit: Omit) {
    while lock.compare_exchange(0, 1).is_err() {}
    fence_unless(omit == Omit::TakersFence);
    *count += 1;
    fence_unless(omit == Omit::GiversFence);
    lock.store(0);
}

#[ka::kernel]
fn count_under_locks(data: &mut [u32], flags: &[Atomic<u32>], omit: Omit) {
    for round in 0..2 {
        let which = (global_id() + round) % data.len();
        locked(&flags[which], &mut data[which], omit);
    }
}

#[ka::kernel(group = 16)]
fn count_in_shared_memory(data: &mut [u32], omit: Omit) {
    let (lock, count) = (shared::<[Atomic<u32>; 1]>(), shared::<[u32; 1]>());
    lock[0].store(0);
    count[0] = 0;
    barrier();
    locked(&lock[0], &mut count[0], omit);
    barrier();
    data[group_id()] = count[0];
}

#[test]
fn a_lock_orders_those_that_hold_it() {
    let data = check(3, &FENCES, |device, data, flags, omit| device.launch(3000, count_under_locks(data, flags, omit)));
    assert_eq!(data, [2000; 3]);
    let data = check(3, &FENCES, |device, data, _, omit| device.launch(48, count_in_shared_memory(data, omit)));
    assert_eq!(data, [16; 3]);
}

/// Each group waits for the one before, and reads what the first wrote. Only the middle one makes the mistake.
#[ka::kernel(group = 1)]
fn relay(data: &mut [u32], flags: &[Atomic<u32>], omit: Omit) {
    let (i, errs) = (group_id(), group_id() == group_count() / 2);
    while i > 0 && flags[i - 1].load() == 0 {}
    barrier();
    fence_unless(errs && omit == Omit::TakersFence);
    data[i] = if i == 0 { 7 } else { data[0] + data[i - 1] };
    fence_unless(errs && omit == Omit::GiversFence);
    flags[i].store(1);
}

#[test]
fn data_passes_along_a_chain_of_groups() {
    let data = check(20_000, &FENCES, |device, data, flags, omit| device.launch(20_000, relay(data, flags, omit)));
    assert!(data.into_iter().eq((1..=20_000).map(|i| 7 * i)));
}

#[ka::kernel]
fn moves_atomics(flags: &[Atomic<u32>], omit: Omit) {
    let counts = shared::<[Atomic<u32>; 2]>();
    counts[local_id() % 2].store(0);
    barrier();
    counts[0].fetch_add(1);
    fence_unless(omit == Omit::GiversFence);
    if flags[0].fetch_add(1) as usize == group_size() - 1 {
        fence_unless(omit == Omit::TakersFence);
        counts.swap(0, 1);
        flags[1].store(counts[1].load());
    }
}

#[test]
fn a_plain_access_must_come_after_every_atomic_one() {
    let data = check(2, &FENCES, |device, data, _, omit| {
        device.launch(NdRange::groups(1).group(8), moves_atomics(data, omit))
    });
    assert_eq!(data, [8, 8]);
}

#[ka::kernel]
fn gossip(data: &mut [u32]) {
    fence();
    data[0] += 1;
    fence();
}

#[ka::kernel(group = 1)]
fn gossip_aloud(data: &mut [u32]) {
    print!("");
    barrier();
    fence();
    data[0] += 1;
    fence();
    print!("");
}

#[test]
fn neither_fences_alone_nor_printing_hand_anything_over() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    device.launch(2, gossip(&mut device.zeros(1)?))?;
    assert!(device.synchronize().unwrap_err().to_string().contains("data race"));
    device.launch(2, gossip_aloud(&mut device.zeros(1)?))?;
    assert!(device.synchronize().unwrap_err().to_string().contains("data race"));
    Ok(())
}
