//! The reductions that return their answer, against std.

use super::support::{LENGTHS, assert_same, devices, each_case, generate};
use ka::algorithms::{argmax, argmin, dot, fold, max, min, sum};
use ka::closure;
use ka::half::{bf16, f16};
use ka::prelude::*;

/// The first least and the first greatest element must be at these positions.
#[track_caller]
fn check_extremes<T: Number>(device: &Device, elements: &[T], [least, most]: [Option<usize>; 2]) -> ka::Result<()> {
    let x = device.upload(elements)?;
    assert_eq!([argmin(device, &x)?, argmax(device, &x)?], [least, most], "of {:?}", elements.first_chunk::<3>());
    assert_same(min(device, &x)?.as_slice(), least.map(|at| elements[at]).as_slice());
    assert_same(max(device, &x)?.as_slice(), most.map(|at| elements[at]).as_slice());
    Ok(())
}

fn check_integers<T: Int + Ord>(device: &Device, elements: &[T]) -> ka::Result<()> {
    let first = |wanted: Option<&T>| elements.iter().position(|element| Some(element) == wanted);
    check_extremes(device, elements, [first(elements.iter().min()), first(elements.iter().max())])
}

#[test]
fn sums_of_integers_wrap_and_the_first_of_equal_extremes_wins() -> ka::Result<()> {
    each_case(&LENGTHS, |device, len, rng| {
        let (a, b) = (generate(len, || rng.i8(..)), generate(len, || rng.i8(..)));
        let (x, y) = (device.upload(&a)?, device.upload(&b)?);
        assert_eq!(sum(device, &x)?, a.iter().copied().fold(0, i8::wrapping_add));
        assert_eq!(dot(device, &x, &y)?, a.iter().zip(&b).map(|(a, b)| a.wrapping_mul(*b)).fold(0, i8::wrapping_add));
        check_integers(device, &a)
    })
}

/// A compile for each type is slow, so only the interpreter takes more than one.
#[test]
fn the_ends_of_an_integer_type_are_extremes_like_any_other() -> ka::Result<()> {
    fn check<T: Int + Ord>(device: &Device) -> ka::Result<()> {
        let cases = [&[T::MAX; 3], &[T::MIN; 3], &[T::ONE, T::MAX, T::MIN], &[T::ONE, T::ZERO, T::ONE]];
        cases.iter().try_for_each(|elements| check_integers(device, *elements))
    }
    let device = &Device::best()?;
    if device.backend() == "interpreter" {
        check::<u16>(device).and(check::<i32>(device)).and(check::<usize>(device)).and(check::<i128>(device))?;
    }
    check::<i64>(device)
}

#[test]
fn a_nan_loses_and_zeros_have_signs() -> ka::Result<()> {
    fn check<T: Float>(device: &Device) -> ka::Result<()> {
        let (nan, zero, infinity) = (T::NAN, T::ZERO, T::INFINITY);
        check_extremes(device, &[nan, T::ONE, -nan, -T::ONE, nan], [Some(3), Some(1)])?;
        check_extremes(device, &[-nan, infinity, nan], [Some(1), Some(1)])?;
        check_extremes(device, &[nan, -infinity, T::MIN], [Some(1), Some(2)])?;
        check_extremes(device, &[zero, -zero, zero, -zero], [Some(1), Some(0)])?;
        let nans = device.upload(&[nan, -nan])?;
        assert!([min(device, &nans)?, max(device, &nans)?].iter().all(|found| found.is_some_and(T::is_nan)));
        assert_eq!([argmin(device, &nans)?, argmax(device, &nans)?], [Some(0); 2]);
        assert_same(&[sum(device, &nans.slice(..0)?)?], &[zero]);
        if device.info().has(ka::Feature::StrictFloats) {
            assert!(sum(device, &device.upload(&[T::ONE, nan])?)?.is_nan());
            assert_same(&[sum(device, &device.upload(&[-zero; 2])?)?], &[-zero]);
        }
        Ok(())
    }
    let device = &Device::best()?;
    if device.backend() == "interpreter" {
        check::<f64>(device).and(check::<f16>(device)).and(check::<bf16>(device))?;
    }
    check::<f32>(device)
}

#[test]
fn halves_are_added_up_in_f32() -> ka::Result<()> {
    for device in &devices()? {
        // In `f16` the first two would make infinity, and each product too.
        let x = device.upload(&[60_000.0, 60_000.0, -60_000.0, -60_000.0, 0.5].map(f16::from_f32))?;
        let y = device.upload(&[f16::from_f32(4.0); 5])?;
        assert_eq!([sum(device, &x)?, dot(device, &x, &y)?], [0.5, 2.0].map(f16::from_f32));
    }
    Ok(())
}

#[test]
fn fold_returns_an_element_or_a_tuple_of_any_numbers() -> ka::Result<()> {
    for device in devices()? {
        let numbers = Vec::from_iter((0..9217).map(|i| ((i * 7919) % 1009) as f32 - 500.0));
        let x = device.upload(&numbers)?;
        let (x, len) = (x.as_view(), numbers.len());
        let greater = closure!(|a: (f32, u32), b: (f32, u32)| if b.0 > a.0 { b } else { a });
        let best = fold(&device, len, closure!(|i| (x[i], i as u32)), (f32::MIN, 0), greater)?;
        assert_eq!(best, (508.0, numbers.iter().position(|&x| x == 508.0).unwrap() as u32));

        type Mixed = (i8, f16, i64);
        let (item, start) = (closure!(|i| (x[i] as i8, f16::from_f32(x[i]), -(i as i64) << 30)), (0, f16::ZERO, 1));
        let join = closure!(|a: Mixed, b: Mixed| (a.0.min(b.0), a.1.min(b.1), a.2 + b.2));
        assert_eq!(fold(&device, len, item, start, join)?, (-128, f16::from_f32(-500.0), 1 - ((9217 * 4608) << 30)));
        assert_eq!(fold(&device, 0, item, start, join)?, start);
        assert_eq!(fold(&device, 5, closure!(|i| i as u32), 100, closure!(|a, b| a + b))?, 110);
    }
    Ok(())
}
