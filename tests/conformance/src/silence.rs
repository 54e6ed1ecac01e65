//! Mistakes that must not pass in silence, and memory that must not show.
use crate::streams::elsewhere;
use ka::prelude::*;
use ka::{algorithms, closure};

const SECRET: u32 = 0x5ec4e7;

#[ka::kernel]
fn add_one(x: &mut [u32]) {
    x[global_id()] += 1;
}

#[track_caller]
fn assert_fault<T: std::fmt::Debug>(result: ka::Result<T>) {
    assert_eq!(result.unwrap_err().kind(), ka::ErrorKind::Fault);
}

fn free_secrets(device: &Device, len: usize) -> ka::Result<()> {
    drop((vec![SECRET; len], device.upload(&vec![SECRET; len])?));
    device.synchronize()
}

#[test]
fn a_new_buffer_shows_nothing_that_was_freed() -> ka::Result<()> {
    let device = Device::best()?;
    for len in [10, 1000, 1 << 20] {
        free_secrets(&device, len)?;
        let mut x = device.alloc::<u32>(len)?;
        device.launch(len / 2, add_one(&mut x))?;
        assert!(x.to_vec()?.iter().enumerate().all(|(i, &x)| x == u32::from(i < len / 2)));
    }
    Ok(())
}

#[test]
fn nor_do_its_parts_on_other_streams() -> ka::Result<()> {
    let device = Device::best()?;
    let side = device.stream()?;
    free_secrets(&device, 3000)?;
    let mut x = device.alloc::<u32>(3000)?;
    side.launch(1000, add_one(&mut x.slice_mut(1000..2000)?))?;
    device.launch(500, add_one(&mut x.slice_mut(..500)?))?;
    assert!(x.to_vec()?.iter().enumerate().all(|(i, &x)| x == u32::from(i < 500 || i / 1000 == 1)));
    Ok(())
}

#[test]
fn an_algorithm_zeroes_a_temporary_only_if_its_closure_can_fault() -> ka::Result<()> {
    const LEN: usize = 5000;
    let device = Device::best()?;
    let (mut x, mut total) = (device.upload(&Vec::from_iter((0..LEN as u32).rev()))?, device.zeros(1)?);
    algorithms::reduce(&device, &mut total, &x, 0, closure!(|a: u32, b: u32| a + b))?;
    algorithms::sort(&device, &mut x)?;
    assert_eq!((total.read_at(0)?, device.stats().zeroed_bytes), (12_497_500, 0));

    free_secrets(&device, LEN)?;
    let faulty = closure!(|a: u32, b: u32| {
        assert!(a != 77);
        b.cmp(&a)
    });
    algorithms::sort_by(&device, &mut x, faulty)?;
    assert_fault(device.synchronize());
    assert!(!x.to_vec()?.contains(&SECRET));
    Ok(())
}

#[test]
fn the_fault_of_a_thread_that_has_ended_reaches_the_next_wait() -> ka::Result<()> {
    let device = Device::best()?;
    let mut x = device.zeros(4)?;
    elsewhere(|| device.launch(100, add_one(&mut x)))?;
    assert_fault(device.synchronize());
    device.synchronize()
}

#[test]
fn each_thread_that_reads_spoilt_data_hears_of_it() -> ka::Result<()> {
    let device = Device::best()?;
    let mut x = device.zeros(4)?;
    device.launch(100, add_one(&mut x))?;
    assert_fault(device.synchronize());
    assert_fault(elsewhere(|| x.to_vec()));
    Ok(())
}

#[test]
fn a_filter_that_changes_its_mind_shows_nothing_that_was_freed() -> ka::Result<()> {
    let device = Device::best()?;
    let x = device.upload(&[1u32; 5000])?;
    free_secrets(&device, 2500)?;
    // It may fault, at once or later, or not at all.
    if let Ok(kept) = algorithms::filter(&device, &x, closure!(|_x: u32| global_id() % 2 == 1)) {
        _ = device.synchronize();
        assert!(kept.to_vec()?.iter().all(|&x| x <= 1));
    }
    Ok(())
}
