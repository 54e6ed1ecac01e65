use super::assert_error;
use super::stand_in::StandIn;
use crate::ErrorKind::{InvalidInput, OutOfMemory};
use crate::{Buffer, Device, DeviceSlice, Result};

#[test]
fn handles_cross_threads() {
    fn shareable<T: Send + Sync + ?Sized>() {}
    shareable::<(Device, Buffer<f32>, DeviceSlice<f32>)>();
}

#[test]
fn parts_of_parts_reach_the_right_elements() -> Result<()> {
    let (device, _) = StandIn::open();
    let mut x = device.zeros::<[u16; 3]>(6)?;
    let (mut low, mut high) = x.split_at_mut(2)?;
    low.write(&[[1; 3], [2; 3]])?;
    high.slice_mut(1..)?.slice_mut(..=1)?.copy_from(&low)?;
    high.slice_mut(3..)?.fill([7, 8, 9])?;
    assert_eq!((high.len(), high.read_at(2)?), (4, [2; 3]));
    assert_eq!(x.to_vec()?, [[1; 3], [2; 3], [0; 3], [1; 3], [2; 3], [7, 8, 9]]);
    assert_eq!(format!("{x:?}"), "[[u16; 3]; 6] on Stand-in (stand-in)");
    Ok(())
}

#[test]
fn empty_buffers_and_parts_never_reach_the_driver() -> Result<()> {
    let (device, _) = StandIn::open();
    let (mut none, some) = (device.upload::<u8>(&[])?, device.upload(&[1u8])?);
    none.fill(3)?;
    none.copy_from(&some.slice(1..)?)?;
    assert!(none.is_empty() && none.to_vec()?.is_empty() && !some.is_empty());
    Ok(())
}

#[test]
fn bad_ranges_and_lengths_are_errors() -> Result<()> {
    let (device, _) = StandIn::open();
    let (mut x, longer) = (device.upload(&[1u32, 2, 3])?, device.zeros::<u32>(4)?);
    assert_error(x.slice(2..4), InvalidInput, &["2..4", "3 elements"]);
    assert_error(x.slice(x.len()..1), InvalidInput, &["3..1"]);
    assert_error(x.slice(..=usize::MAX), InvalidInput, &[]);
    assert_error(x.split_at_mut(4), InvalidInput, &["0..4"]);
    assert_error(x.read_at(usize::MAX), InvalidInput, &["the len is 3"]);
    assert_error(x.read(&mut [0; 2]), InvalidInput, &["3 elements into 2"]);
    assert_error(x.write(&[0; 2]), InvalidInput, &["2 elements into 3"]);
    assert_error(x.copy_from(&longer), InvalidInput, &["4 elements into 3"]);
    assert_error(x.copy_from(&StandIn::open().0.zeros(3)?), InvalidInput, &["another device"]);
    assert_eq!(x.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn impossible_buffers_are_errors() {
    let (device, _) = StandIn::open();
    assert_error(device.zeros::<u64>(usize::MAX / 8 + 2), OutOfMemory, &["at most 134217728"]);
    assert_error(device.alloc::<u8>((1 << 27) + 1), OutOfMemory, &["134217729 bytes"]);
    assert_error(device.upload(&[(); 3]), InvalidInput, &["size 0"]);
    assert_eq!(device.stats().buffers, 0);
}

#[test]
fn a_failed_allocation_waits_for_queued_work_and_tries_once_more() -> Result<()> {
    let (device, driver) = StandIn::open();
    let _queued = device.zeros::<u8>(1)?;
    driver.controls.lock().failing_allocations = 3;
    assert_error(device.alloc::<u8>(1), OutOfMemory, &["stand-in is full"]);
    assert_eq!(driver.controls.lock().waits, 1);
    assert_eq!(device.upload(&[5u8])?.to_vec()?, [5]);
    Ok(())
}

#[test]
fn dropped_buffers_do_not_pile_up_behind_queued_work() -> Result<()> {
    let (device, driver) = StandIn::open();
    for (len, waits) in [(1 << 10, 0), (5 << 20, 1)] {
        (0..4).try_for_each(|_| device.zeros::<u8>(len).map(drop))?;
        assert_eq!(driver.controls.lock().waits, waits);
    }
    Ok(())
}

#[test]
fn a_buffer_keeps_its_device_and_is_counted() -> Result<()> {
    let x = StandIn::open().0.upload(&[1u32, 2])?;
    drop(x.device().zeros::<u64>(9)?);
    let stats = x.device().stats();
    assert_eq!((stats.buffers, stats.buffer_bytes, x.to_vec()?), (1, 8, vec![1, 2]));
    Ok(())
}

#[test]
fn what_is_not_overwritten_reads_as_zeros() -> Result<()> {
    let (device, _) = StandIn::open();
    let (mut x, mut y) = (device.alloc::<u8>(8)?, device.alloc::<u8>(3)?);
    x.slice_mut(2..4)?.fill(5)?;
    y.slice_mut(1..)?.copy_from(&x.slice(3..5)?)?;
    assert_eq!((x.read_at(6)?, y.to_vec()?), (0, vec![0, 5, 0]));
    assert_eq!(x.to_vec()?, [0, 0, 5, 5, 0, 0, 0, 0]);
    let mut host = device.pinned::<u8>(2)?;
    device.copy(&mut host, &device.alloc(2)?)?;
    StandIn::open().0.copy(&mut y, &StandIn::open().0.alloc(3)?)?;
    assert_eq!((host.as_slice()?, y.to_vec()?), (&[0; 2][..], vec![0; 3]));
    Ok(())
}

#[test]
fn what_is_overwritten_first_is_never_zeroed() -> Result<()> {
    let (device, _) = StandIn::open();
    let (mut x, from) = (device.alloc::<u8>(7)?, device.upload(&[3, 4])?);
    x.slice_mut(..2)?.write(&[1, 2])?;
    x.slice_mut(2..4)?.copy_from(&from)?;
    x.slice_mut(3..6)?.fill(9)?;
    assert_eq!((x.to_vec()?, device.stats().zeroed_bytes), (vec![1, 2, 3, 9, 9, 9, 0], 1));
    Ok(())
}
