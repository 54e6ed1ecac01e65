use super::handmade::*;
use super::stand_in::StandIn;
use super::{assert_error, elsewhere};
use crate::ErrorKind::{DeviceLost, Driver, Fault};
use crate::backend::MAILBOX_SLOTS;
use crate::{Buffer, Device, DeviceSlice, Result};

fn buffers<const N: usize>(device: &Device) -> [Buffer<u32>; N] {
    [(); N].map(|()| device.zeros(4).unwrap())
}

fn launch(to: &mut DeviceSlice<u32>, from: &DeviceSlice<u32>) -> Result<()> {
    from.device().launch(9, kernel::<Plain>(to, from))
}

/// Makes `to` depend on a fault at `item` that another thread launched.
fn spoil(driver: &StandIn, item: u64, to: &mut DeviceSlice<u32>, from: &DeviceSlice<u32>) {
    driver.fault_next(item);
    elsewhere(|| launch(to, from)).unwrap();
}

#[test]
fn a_fault_names_its_kernel_line_and_item_once() -> Result<()> {
    let (device, driver) = StandIn::open();
    let [mut to, from] = buffers(&device);
    driver.fault_next(2 * 20 + 3 * 5 + 1);
    device.launch([0..3, 10..14, 100..105], kernel::<Plain>(&mut to, &from))?;
    device.clear_cache();
    assert_eq!(
        device.synchronize().unwrap_err().to_string(),
        "kernel `Plain` panicked at made.rs:3, item [2, 13, 101]: index out of bounds: the len is 4 but the index is 70"
    );
    to.to_vec()?;
    device.synchronize()
}

#[test]
fn each_thread_that_reads_hears_once_for_as_long_as_the_data_lasts() -> Result<()> {
    let (device, driver) = StandIn::open();
    let [mut first, mut second, from] = buffers(&device);
    driver.fault_next(1);
    launch(&mut first, &from)?;
    assert_error(device.synchronize(), Fault, &["item [1]"]);
    second.copy_from(&first)?;
    for _ in 0..2 {
        elsewhere(|| {
            assert_error(second.to_vec(), Fault, &["item [1]"]);
            first.to_vec().and(second.to_vec())
        })?;
    }
    first.fill(0)?;
    drop(second);
    elsewhere(|| first.to_vec())?;
    assert!(device.context().faults.lock().is_empty());
    Ok(())
}

#[test]
fn faults_that_were_heard_leave_room_for_a_new_one() -> Result<()> {
    let (device, driver) = StandIn::open();
    let [mut old, mut new, from] = buffers(&device);
    for item in 0..20 {
        spoil(&driver, item % 8, &mut old, &from);
        assert_error(old.to_vec(), Fault, &[]);
    }
    spoil(&driver, 8, &mut new, &from);
    launch(&mut new, &old)?;
    assert_error(new.to_vec(), Fault, &["item [8]"]);
    Ok(())
}

#[test]
fn a_scope_that_joins_nothing_still_hands_its_faults_on() -> Result<()> {
    let (device, driver) = StandIn::open();
    let [mut to, from] = buffers(&device);
    for _ in 0..100 {
        driver.fault_next(2);
        std::thread::scope(|scope| _ = scope.spawn(|| launch(&mut to, &from).unwrap()));
        assert_error(device.synchronize(), Fault, &["item [2]"]);
        device.synchronize()?;
    }
    Ok(())
}

#[test]
fn the_launching_thread_hears_at_any_read() -> Result<()> {
    let (device, driver) = StandIn::open();
    let [mut to, from, unrelated] = buffers(&device);
    driver.fault_next(1);
    launch(&mut to, &from)?;
    elsewhere(|| device.synchronize().and(unrelated.to_vec()).and(from.to_vec()))?;
    assert_error(unrelated.slice(..0)?.to_vec(), Fault, &["item [1]"]);
    to.to_vec().map(drop)
}

#[test]
fn a_fault_follows_launches_and_copies_through_dropped_buffers() -> Result<()> {
    for wait_between in [false, true] {
        let (device, driver) = StandIn::open();
        let [from, mut early, mut first, mut second, mut last] = buffers(&device);
        launch(&mut early, &first)?;
        spoil(&driver, 5, &mut first, &from);
        if wait_between {
            from.to_vec()?;
        }
        launch(&mut second, &first)?;
        last.slice_mut(1..)?.copy_from(&second.slice(1..)?)?;
        drop((first, second));
        early.to_vec()?;
        assert_error(last.read_at(3), Fault, &["item [5]"]);
        last.to_vec()?;
    }
    Ok(())
}

#[test]
fn only_overwriting_all_of_a_buffer_frees_it_of_a_fault() -> Result<()> {
    let (device, driver) = StandIn::open();
    let [from, mut whole, mut part] = buffers(&device);
    spoil(&driver, 1, &mut whole, &from);
    spoil(&driver, 2, &mut part, &from);
    whole.fill(7)?;
    part.slice_mut(1..)?.fill(7)?;
    assert_eq!(whole.to_vec()?, [7; 4]);
    assert_error(part.to_vec(), Fault, &["item [2]"]);
    Ok(())
}

#[test]
fn each_buffer_reports_its_own_fault() {
    let (device, driver) = StandIn::open();
    let [from, mut spoiled @ ..] = buffers::<101>(&device);
    elsewhere(|| {
        for (item, to) in spoiled.iter_mut().enumerate() {
            driver.fault_next(item as u64);
            device.launch(100, kernel::<Plain>(to, &from)).unwrap();
        }
    });
    for (item, to) in spoiled.iter().enumerate().rev() {
        let error = to.to_vec().unwrap_err().to_string();
        assert!(error.contains(&format!("item [{item}]")) && !error.contains("later"), "{error}");
    }
}

#[test]
fn faults_that_nobody_waits_for_are_counted_in_bounded_memory() -> Result<()> {
    let (device, driver) = StandIn::open();
    let [from, mut sum] = buffers(&device);
    let rounds = 2 * u64::from(MAILBOX_SLOTS) + 17;
    for round in 0..rounds {
        let mut term = device.alloc(0)?;
        driver.fault_next(if round == 0 { 8 } else { 0 });
        launch(&mut term, &from)?;
        launch(&mut sum, &term)?;
        assert!(device.context().faults.lock().len() < 50);
    }
    assert_eq!(driver.controls.lock().waits, 4, "it waits only when the mailbox is full");
    assert_error(device.synchronize(), Fault, &["item [8]", &format!("({} later launches", rounds - 1)]);
    sum.to_vec().map(drop)
}

#[test]
fn a_failed_wait_loses_no_fault() -> Result<()> {
    let (device, driver) = StandIn::open();
    let [mut to, from] = buffers(&device);
    driver.fault_next(1);
    launch(&mut to, &from)?;
    driver.controls.lock().wait_error = Some(Driver);
    assert_error(device.synchronize(), Driver, &["stand-in broke"]);
    driver.controls.lock().wait_error = None;
    assert_error(device.synchronize(), Fault, &[]);
    Ok(())
}

#[test]
fn a_lost_device_fails_every_call_and_is_not_waited_for() {
    let (device, driver) = StandIn::open();
    let [mut to, from] = buffers(&device);
    driver.controls.lock().wait_error = Some(DeviceLost);
    let results = [
        device.synchronize(),
        launch(&mut to, &from),
        to.fill(1),
        to.to_vec().map(drop),
        device.alloc::<u8>(1).map(drop),
    ];
    results.into_iter().for_each(|result| assert_error(result, DeviceLost, &["stand-in broke"]));
    drop((device, to, from));
    assert_eq!(driver.controls.lock().waits, 1);
}

#[test]
fn the_last_handle_waits_for_queued_work() {
    let (device, driver) = StandIn::open();
    let queued = buffers::<1>(&device);
    drop(device);
    assert_eq!(driver.controls.lock().waits, 0);
    drop(queued);
    assert_eq!(driver.controls.lock().waits, 1);
}
