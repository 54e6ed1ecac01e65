use super::assert_error;
use super::handmade::*;
use super::stand_in::StandIn;
use crate::host::compile::cache::Cache;
use crate::{Device, Error, ErrorKind, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier};
use std::thread;

fn launch<B: Body>(device: &Device, items: usize) -> Result<()> {
    device.launch(items, kernel::<B>(&mut device.zeros(items)?, &device.zeros(1)?))
}

#[test]
fn sizes_share_one_compile_until_the_cache_is_cleared() -> Result<()> {
    let (device, _) = StandIn::open();
    (1..200).try_for_each(|items| launch::<Observer>(&device.clone(), items))?;
    let stats = device.stats();
    assert_eq!((stats.compiles, stats.cached_kernels, stats.launches), (1, 1, 199));
    device.clear_cache();
    assert_eq!(device.stats().cached_kernels, 0);
    launch::<Observer>(&device, 1)?;
    assert_eq!(device.stats().compiles, 2);
    Ok(())
}

#[test]
fn threads_share_a_compile_that_blocks_no_other_kernel() -> Result<()> {
    let (device, driver) = StandIn::open();
    let gate = Arc::new(Barrier::new(2));
    let compiler = gate.clone();
    driver.on_compile(move |kernel| {
        if kernel.name == Observer::NAME {
            compiler.wait();
            compiler.wait();
        }
        Ok(())
    });
    thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(|| launch::<Observer>(&device, 1)));
        gate.wait();
        let meanwhile = launch::<Plain>(&device, 1).and_then(|()| device.synchronize());
        gate.wait();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap()).and(meanwhile)
    })?;
    assert_eq!((device.stats().compiles, device.stats().launches), (2, 9));
    Ok(())
}

#[test]
fn a_compile_that_fails_or_panics_is_tried_again() -> Result<()> {
    let (device, driver) = StandIn::open();
    driver.on_compile(|_| Err(Error::new(ErrorKind::Driver, "the disk is full")));
    assert_error(launch::<Plain>(&device, 1), ErrorKind::Driver, &["disk"]);
    driver.on_compile(|_| panic!("the compiler crashed"));
    assert!(catch_unwind(AssertUnwindSafe(|| launch::<Plain>(&device, 1))).is_err());
    assert_eq!(device.stats().cached_kernels, 0);
    driver.on_compile(|_| Ok(()));
    launch::<Plain>(&device, 1)
}

#[test]
fn a_full_cache_evicts_what_has_rested_longest() {
    let cache = Cache::new(3);
    let is_made = |key: u32| {
        let mut is_made = false;
        let value = cache.get_or_make(&key, || {
            is_made = true;
            Ok::<_, ()>(Arc::new(key))
        });
        assert_eq!(value, Ok(Arc::new(key)));
        is_made
    };
    assert!(is_made(0));
    for key in 1..50 {
        assert!(is_made(key) && !is_made(0));
    }
    assert_eq!(cache.len(), 3);
    assert!(!is_made(49) && is_made(1));
}
