//! A kernel that runs for long may be compiled again, and must then give the same results and faults.

use ka::prelude::*;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// A device that tunes nothing never says so, and is left after this long.
const PATIENCE: Duration = Duration::from_secs(4);

/// A launch of this long is worth tuning anywhere.
const LONG_LAUNCH: Duration = Duration::from_micros(300);

const TABLE: [u32; 5] = [3, 1, 4, 1, 5];

#[ka::kernel]
fn open(mut sums: ViewMut<u32, 2>, keys: View<u32, 2>, table: &[u32], taps: usize) {
    let [r, c] = global_index();
    if c == 1 {
        return;
    }
    for tap in 0..taps {
        sums[[r, c]] += table[keys[[r, c]] as usize] * (r + 2 * c + tap) as u32;
    }
}

#[ka::kernel(group = [2, 16])]
fn mirrored(mut sums: ViewMut<u32, 2>, keys: View<u32, 2>, table: &[u32], taps: usize) {
    let (tile, [r, c], [y, x]) = (shared::<[[u32; 16]; 2]>(), global_index(), local_index());
    tile[1 - y][15 - x] = table[keys[[r, c]] as usize];
    barrier();
    for tap in 0..taps {
        sums[[r, c]] += if c == 1 { 0 } else { tile[1 - y][15 - x] * (r + 2 * c + tap) as u32 };
    }
}

type Launch = fn(&Device, [usize; 2], ViewMut<u32, 2>, View<u32, 2>, &Buffer<u32>) -> ka::Result<()>;

fn stays_the_same(launch: Launch) -> ka::Result<()> {
    let (device, is_tuned) = (Device::best()?, Cell::new(false));
    let table = device.upload(&TABLE)?;
    // An odd number of groups each way, so that some are left over whatever is merged.
    let mut shape = [2 * 3, 16 * 3];
    let (mut keys, mut sums) = loop {
        let len = shape[0] * shape[1];
        let (keys, mut sums) = (device.upload(&Vec::from_iter((0..len as u32).map(|i| i % 5)))?, device.zeros(len)?);
        let mut time = || {
            let start = Instant::now();
            launch(&device, shape, sums.view_mut(shape)?, keys.view(shape)?, &table)?;
            device.synchronize().map(|()| start.elapsed())
        };
        if time()?.min(time()?).min(time()?) >= LONG_LAUNCH {
            break (keys, sums);
        }
        shape = [shape[0] * 3, shape[1] * 3];
    };

    let (start, mut launches) = (Instant::now(), 3u32);
    let watch = |job: &ka::reflect::Job| is_tuned.set(job.tuning().is_some());
    ka::reflect::with_hook(watch, || {
        while !is_tuned.get() && start.elapsed() < PATIENCE {
            launch(&device, shape, sums.view_mut(shape)?, keys.view(shape)?, &table)?;
            device.synchronize()?;
            launches += 1;
        }
        ka::Result::Ok(())
    })?;
    for (i, sum) in sums.to_vec()?.into_iter().enumerate() {
        let (r, c) = (i / shape[1], i % shape[1]);
        let each = if c == 1 { 0 } else { TABLE[i % 5] * (2 * (r + 2 * c) as u32 + 1) };
        assert_eq!(sum, each.wrapping_mul(launches), "at [{r}, {c}] of {shape:?}");
    }

    for [r, c] in [[shape[0] / 2, shape[1] / 2 + 7], [3, shape[1] - 1], [shape[0] - 1, 17]] {
        keys.fill(0)?;
        keys.slice_mut(r * shape[1] + c..)?.slice_mut(..1)?.fill(9)?;
        launch(&device, shape, sums.view_mut(shape)?, keys.view(shape)?, &table)?;
        let fault = device.synchronize().unwrap_err().to_string();
        assert!(
            fault.contains(&format!("item [{r}, {c}]: index out of bounds: the len is 5 but the index is 9")),
            "{fault}"
        );
    }
    Ok(())
}

#[test]
fn with_its_groups_left_open() -> ka::Result<()> {
    stays_the_same(|device, shape, sums, keys, table| device.launch(shape, open(sums, keys, table, 2)))
}

#[test]
fn with_shared_memory() -> ka::Result<()> {
    stays_the_same(|device, shape, sums, keys, table| device.launch(shape, mirrored(sums, keys, table, 2)))
}
