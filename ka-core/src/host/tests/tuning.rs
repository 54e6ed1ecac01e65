//! The tuner's choices, by a stand-in's clock that only launches advance.

use super::handmade::*;
use super::stand_in::{Seen, StandIn};
use crate::backend::{DeviceInfo, DeviceKind};
use crate::reflect::with_hook;
use crate::{Device, Error, ErrorKind, Result};
use ka_ir::{Op, Param};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

const ITEMS: usize = 1 << 20;

/// Its name is new, so the disk has no choice for it.
fn info(kind: DeviceKind) -> DeviceInfo {
    DeviceInfo::new(format!("Stand-in {}", RandomState::new().hash_one(0)), kind)
}

/// A millisecond, or half that with a quarter of the threads.
fn likes_four(seen: &Seen) -> f64 {
    if seen.shape == [ITEMS as u64 / 4] { 0.5e-3 } else { 1e-3 }
}

fn has_constant_len(seen: &Seen) -> bool {
    !seen.kernel.values.iter().any(|(_, value)| value.op == Op::Param(Param::new(0)))
}

/// Launches `Plain`, which is told that its buffer has `len` elements, and gives the tuner's reason.
fn launch(device: &Device, items: usize, len: usize) -> Result<Option<String>> {
    let (mut to, from, mut reason) = (device.alloc(1)?, device.alloc(1)?, None);
    let mut kernel = kernel::<Plain>(&mut to, &from);
    kernel.scalars[0] = len as u64;
    with_hook(|job| reason = job.tuning().map(String::from), || device.launch(items, kernel))?;
    Ok(reason)
}

fn launch_until_tuned(device: &Device, len: usize) -> Result<String> {
    let start = Instant::now();
    loop {
        if let Some(reason) = launch(device, ITEMS, len)? {
            return Ok(reason);
        }
        assert!(start.elapsed() < Duration::from_secs(60), "the tuner never chose");
    }
}

fn count_compiles(driver: &StandIn) -> Arc<AtomicUsize> {
    let count = Arc::new(AtomicUsize::new(0));
    let counted = count.clone();
    driver.on_compile(move |_| Ok(_ = counted.fetch_add(1, SeqCst)));
    count
}

#[test]
fn the_fastest_candidate_takes_the_launches_that_it_was_made_for() -> Result<()> {
    let (device, driver) = StandIn::open_timed(info(DeviceKind::Gpu), likes_four);
    let reason = launch_until_tuned(&device, ITEMS)?;
    assert!(reason.contains("the range [1048576]") && reason.contains("merged 1×4, since"), "{reason}");
    assert!(reason.contains("1.000 ms  untuned") && reason.contains("0.500 ms"), "{reason}");
    assert!(has_constant_len(&driver.last()));
    assert_eq!((driver.last().shape, driver.last().scalars), (vec![1 << 18], vec![1 << 20, 1, 1 << 20]));
    assert_eq!(device.stats().compiles, 1);

    for (items, len) in [(ITEMS, ITEMS + 1), (ITEMS - 1, ITEMS)] {
        assert_eq!(launch(&device, items, len)?, None);
        assert!(!has_constant_len(&driver.last()) && driver.last().shape == [items as u64]);
    }
    Ok(())
}

#[test]
fn a_cpu_tries_only_constants() -> Result<()> {
    let cost = |seen: &Seen| if has_constant_len(seen) { 0.9e-3 } else { 1e-3 };
    let (device, driver) = StandIn::open_timed(info(DeviceKind::Cpu), cost);
    let compiles = count_compiles(&driver);
    launch_until_tuned(&device, ITEMS)?;
    assert!(has_constant_len(&driver.last()));
    assert_eq!(compiles.load(SeqCst), 2);
    Ok(())
}

#[test]
fn the_first_build_stays_if_no_other_is_faster_or_compiles() -> Result<()> {
    for do_compile in [true, false] {
        let (device, driver) = StandIn::open_timed(info(DeviceKind::Gpu), |_| 1e-3);
        launch(&device, ITEMS, ITEMS)?;
        driver.on_compile(move |_| if do_compile { Ok(()) } else { Err(Error::new(ErrorKind::Driver, "it broke")) });
        assert!(launch_until_tuned(&device, ITEMS)?.contains(": untuned, since"));
        assert!(!has_constant_len(&driver.last()));
    }
    Ok(())
}

#[test]
fn a_short_program_and_short_launches_pay_for_no_compile() -> Result<()> {
    for (launches, cost) in [(250, likes_four as fn(&Seen) -> f64), (60_000, |_| 10e-6)] {
        let (device, driver) = StandIn::open_timed(info(DeviceKind::Gpu), cost);
        let compiles = count_compiles(&driver);
        (0..launches).try_for_each(|_| launch(&device, ITEMS, ITEMS).map(drop))?;
        std::thread::sleep(Duration::from_millis(50));
        assert_eq!(compiles.load(SeqCst), 1);
    }
    Ok(())
}

#[test]
fn numbers_that_keep_changing_cost_a_bounded_number_of_compiles() -> Result<()> {
    let (device, driver) = StandIn::open_timed(info(DeviceKind::Cpu), likes_four);
    let compiles = count_compiles(&driver);
    (0..20).try_for_each(|phase| launch_until_tuned(&device, ITEMS + phase).map(drop))?;
    assert_eq!(compiles.load(SeqCst), 1 + 6);
    Ok(())
}

#[test]
fn no_launch_waits_for_a_candidate() -> Result<()> {
    let (device, driver) = StandIn::open_timed(info(DeviceKind::Cpu), likes_four);
    launch(&device, ITEMS, ITEMS)?;
    let (has_started, gate) = (Arc::new(AtomicUsize::new(0)), Arc::new(parking_lot::Mutex::new(())));
    let (closed, shared) = (gate.lock(), (has_started.clone(), gate.clone()));
    driver.on_compile(move |_| {
        shared.0.store(1, SeqCst);
        drop(shared.1.lock());
        Ok(())
    });
    while has_started.load(SeqCst) == 0 {
        assert_eq!(launch(&device, ITEMS, ITEMS)?, None);
    }
    for _ in 0..100 {
        assert_eq!(launch(&device, ITEMS, ITEMS)?, None);
    }
    drop(closed);
    launch_until_tuned(&device, ITEMS).map(drop)
}

#[test]
fn a_later_run_compiles_only_the_winner() -> Result<()> {
    if ka_cache::folder().is_none() {
        eprintln!("skipped: the disk cache is off");
        return Ok(());
    }
    let info = info(DeviceKind::Gpu);
    launch_until_tuned(&StandIn::open_timed(info.clone(), likes_four).0, ITEMS)?;
    let (device, driver) = StandIn::open_timed(info, likes_four);
    let compiles = count_compiles(&driver);
    let reason = launch_until_tuned(&device, ITEMS)?;
    assert!(reason.ends_with("merged 1×4, since an earlier run found it fastest"), "{reason}");
    assert_eq!((compiles.load(SeqCst), driver.last().shape), (2, vec![1 << 18]));
    Ok(())
}

#[test]
fn no_thread_uses_a_gpus_driver_once_its_device_is_dropped() -> Result<()> {
    let (device, driver) = StandIn::open_timed(info(DeviceKind::Gpu), likes_four);
    launch(&device, ITEMS, ITEMS)?;
    let started = Arc::new(AtomicUsize::new(0));
    let counted = started.clone();
    driver.on_compile(move |_| {
        counted.fetch_add(1, SeqCst);
        std::thread::sleep(Duration::from_millis(100));
        Ok(())
    });
    while started.load(SeqCst) == 0 {
        launch(&device, ITEMS, ITEMS)?;
    }
    drop(device);
    assert_eq!(Arc::strong_count(&driver.controls), 1);
    Ok(())
}

#[test]
fn a_candidate_that_is_far_slower_gets_only_two_launches() -> Result<()> {
    let cost = |seen: &Seen| if has_constant_len(seen) { 9e-3 } else { 1e-3 };
    let (device, driver) = StandIn::open_timed(info(DeviceKind::Cpu), cost);
    let (start, mut slow_launches) = (Instant::now(), 0);
    while launch(&device, ITEMS, ITEMS)?.is_none() && start.elapsed() < Duration::from_secs(60) {
        slow_launches += usize::from(has_constant_len(&driver.last()));
    }
    assert_eq!(slow_launches, 2);
    Ok(())
}
