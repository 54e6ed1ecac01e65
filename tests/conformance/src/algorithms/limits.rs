//! What the algorithms refuse, and what they cost. No backend has a part in these, so they use the interpreter.

use super::support::{assert_same, disguised, generate};
use ka::prelude::*;
use ka::{ErrorKind, algorithms, closure};
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn wrong_lengths_are_errors() -> ka::Result<()> {
    let device = &Device::open("interpreter")?;
    let (mut two, mut three, many) = (device.zeros::<u8>(2)?, device.zeros::<u8>(3)?, device.zeros::<u8>(257)?);
    let (plus, matrix) = (closure!(|a: u8, b: u8| a + b), many.slice(..6)?);
    let results = [
        (algorithms::map(device, &mut two, &three, closure!(|x| x)), "`out` has 2 elements, but needs 3"),
        (algorithms::reduce(device, &mut two, &three, 0, plus), "needs 1"),
        (algorithms::map_reduce(device, &mut two, 5, closure!(|_| 1), 0, plus), "needs 1"),
        (algorithms::dot(device, &two, &three).map(drop), "`y` has 3 elements, but needs 2"),
        (algorithms::reduce_axis(device, &mut two, matrix.view([2, 3])?, 0, 0, plus), "needs 3"),
        (algorithms::reduce_axis(device, &mut two, matrix.view([2, 3])?, 2, 0, plus), "no axis 2"),
        (algorithms::sort_pairs(device, &mut two, &mut three), "`values` has 3 elements, but needs 2"),
        (algorithms::sort_pairs(device, &mut two, &mut three.slice_mut(..0)?), "`values` has 0"),
        (algorithms::argsort(device, &mut two, &three), "`order` has 2"),
        (algorithms::argsort(device, &mut device.zeros::<u8>(257)?, &many), "up to 256, which `u8` can't hold"),
        (algorithms::lower_bounds(device, &mut two, &three, &three), "needs 3"),
        (algorithms::upper_bounds(device, &mut three, &many.slice(1..)?, &many.slice(..3)?), "up to 256"),
    ];
    for (result, words) in results {
        let error = result.expect_err(words);
        assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains(words), "{error:?}");
    }
    Ok(())
}

type InPlace = fn(&Device, &mut Buffer<u32>, &mut Buffer<u32>) -> ka::Result<()>;

const IN_PLACE: [InPlace; 7] = [
    |device, x, _| algorithms::sort(device, x),
    |device, x, y| algorithms::sort_pairs(device, x, y),
    |device, x, y| algorithms::argsort(device, y, x),
    |device, x, _| algorithms::sort_by(device, x, closure!(|a: u32, b: u32| a.cmp(&b))),
    |device, x, _| algorithms::inclusive_scan(device, x, closure!(|a, b| a ^ b)),
    |device, x, y| algorithms::reduce(device, &mut y.slice_mut(..1)?, x, 0, closure!(|a, b| a ^ b)),
    |device, x, _| algorithms::filter(device, x, closure!(|x| x % 2 == 0)).map(drop),
];

#[test]
fn running_out_of_memory_changes_nothing() -> ka::Result<()> {
    let ((device, allowance), mut rng) = (disguised("short of memory", |_| ())?, fastrand::Rng::with_seed(1));
    let elements = generate(4000, || rng.u32(..));
    for algorithm in IN_PLACE {
        allowance.store(usize::MAX, Relaxed);
        let (mut x, mut y) = (device.upload(&elements)?, device.upload(&elements)?);
        for granted in 0.. {
            allowance.store(granted, Relaxed);
            let Err(error) = algorithm(&device, &mut x, &mut y) else {
                assert!(granted > 0, "it allocated nothing");
                break;
            };
            assert_eq!(error.kind(), ErrorKind::OutOfMemory);
            assert_same(&x.to_vec()?, &elements);
            assert_same(&y.to_vec()?, &elements);
        }
    }
    Ok(())
}

#[test]
fn new_lengths_cause_no_new_compiles() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    let run = |len| {
        let (mut x, mut y) = (device.zeros(len)?, device.zeros(len)?);
        IN_PLACE.iter().try_for_each(|algorithm| algorithm(&device, &mut x, &mut y))
    };
    run(60_000)?;
    let compiles = device.stats().compiles;
    (1..5000).step_by(499).try_for_each(run)?;
    assert_eq!(device.stats().compiles, compiles);
    Ok(())
}

#[test]
fn a_short_input_takes_a_cpu_one_launch_and_no_allocation() -> ka::Result<()> {
    let change = |info: &mut ka::DeviceInfo| info.kind = ka::DeviceKind::Cpu;
    let (device, allowance) = disguised("as a CPU", change)?;
    let (mut x, mut y) = (device.upload(&[3; 1000])?, device.upload(&[4; 1000])?);
    allowance.store(0, Relaxed);
    // The last is `filter`, whose result is a new buffer.
    for algorithm in &IN_PLACE[..6] {
        let before = device.stats().launches;
        algorithm(&device, &mut x, &mut y)?;
        assert_eq!(device.stats().launches, before + 1);
    }
    Ok(())
}

#[test]
fn wide_integers_sort_on_a_device_without_f64() -> ka::Result<()> {
    let (device, _) = disguised("without f64", |info| info.features.clear())?;
    let (mut x, mut places) = (device.upload(&[1i64 << 40, -1, 0])?, device.alloc::<u8>(3)?);
    algorithms::sort(&device, &mut x)?;
    algorithms::upper_bounds(&device, &mut places, &x, &x)?;
    assert_eq!((x.to_vec()?, places.to_vec()?), (vec![-1, 0, 1 << 40], vec![1, 2, 3]));
    Ok(())
}
