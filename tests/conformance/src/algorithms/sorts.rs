//! Sorts and searches, against std.

use super::support::{Affine, LENGTHS, assert_same, each_case, generate};
use fastrand::Rng;
use ka::prelude::*;
use ka::{algorithms, closure};
use std::cmp::Ordering;

/// Keys with any bits at all: for floats that includes NaNs of both signs.
fn any_keys<K: Number>(len: usize, rng: &mut Rng) -> Vec<K> {
    let mut keys = vec![K::ZERO; len];
    rng.fill(bytemuck::cast_slice_mut(&mut keys));
    keys
}

/// Sorts the keys, and then looks for each of them and for as many others.
fn check_keys<K: Number>(
    device: &Device,
    mut keys: Vec<K>,
    rng: &mut Rng,
    order: fn(&K, &K) -> Ordering,
) -> ka::Result<()> {
    let queries = [&keys[..keys.len().min(300)], &any_keys(300, rng)].concat();
    let (mut x, mut places) = (device.upload(&keys)?, device.alloc::<u32>(queries.len())?);
    algorithms::sort(device, &mut x)?;
    keys.sort_by(order);
    assert_same(&x.to_vec()?, &keys);

    let expected = |counts: fn(Ordering) -> bool| {
        Vec::from_iter(queries.iter().map(|query| keys.partition_point(|key| counts(order(key, query))) as u32))
    };
    algorithms::lower_bounds(device, &mut places, &x, &device.upload(&queries)?)?;
    assert_same(&places.to_vec()?, &expected(Ordering::is_lt));
    algorithms::upper_bounds(device, &mut places, &x, &device.upload(&queries)?)?;
    assert_same(&places.to_vec()?, &expected(Ordering::is_le));
    Ok(())
}

#[test]
fn floats_sort_as_by_total_cmp() -> ka::Result<()> {
    each_case(&[0, 1, 33, 3840, 3841, 9000], |device, len, rng| {
        let mut keys = any_keys::<f32>(len, rng);
        let special = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-45, -1e-45];
        keys.iter_mut().step_by(5).for_each(|key| *key = special[rng.usize(..special.len())]);
        check_keys(device, keys, rng, f32::total_cmp)
    })
}

/// A compile for each type is slow, so only the interpreter takes more than a narrow one and a wide one.
#[test]
fn every_type_of_key_sorts() -> ka::Result<()> {
    each_case(&[200, 4100], |device, len, rng| {
        check_keys(device, any_keys(len, rng), rng, i8::cmp)?;
        check_keys(device, any_keys(len, rng), rng, i64::cmp)?;
        if device.backend() == "interpreter" {
            check_keys(device, any_keys(len, rng), rng, u16::cmp)?;
            check_keys(device, any_keys(len, rng), rng, i32::cmp)?;
            check_keys(device, any_keys(len, rng), rng, usize::cmp)?;
            check_keys(device, any_keys(len, rng), rng, f64::total_cmp)?;
            check_keys(device, any_keys(300, rng), rng, i128::cmp)?;
            check_keys(device, any_keys(len, rng), rng, ka::half::f16::total_cmp)?;
            check_keys(device, any_keys(len, rng), rng, ka::half::bf16::total_cmp)?;
        }
        Ok(())
    })
}

#[test]
fn equal_keys_keep_their_order_and_their_values() -> ka::Result<()> {
    each_case(&[0, 1, 257, 4500], |device, len, rng| {
        for mask in [0x8100_0300, u32::MAX] {
            let (keys, values) = (generate(len, || rng.u32(..) & mask), generate(len, || [rng.u32(..); 12]));
            let mut expected = Vec::from_iter(0..len as u32);
            expected.sort_by_key(|&at| keys[at as usize]);

            let (mut x, mut y, mut order) = (device.upload(&keys)?, device.upload(&values)?, device.alloc(len)?);
            algorithms::argsort(device, &mut order, &x)?;
            assert_same(&order.to_vec()?, &expected);
            algorithms::sort_pairs(device, &mut x, &mut y)?;
            assert_same(&x.to_vec()?, &Vec::from_iter(expected.iter().map(|&at| keys[at as usize])));
            assert_same(&y.to_vec()?, &Vec::from_iter(expected.iter().map(|&at| values[at as usize])));
        }
        Ok(())
    })
}

/// A CPU finds these out first, and leaves passes out. The slices are the host's, which some devices mirror.
#[test]
fn keys_that_are_in_order_or_reversed_or_alike_sort() -> ka::Result<()> {
    let is_interpreter = Device::best()?.backend() == "interpreter";
    each_case(&[70, if is_interpreter { 4201 } else { 40_001 }], |device, len, _| {
        let last = len as u32 - 1;
        let patterns: [&dyn Fn(u32) -> u32; 7] = [
            &|at| at,
            &|at| last - at,
            &|at| (last - at) / 3,
            &|at| if at == last { 0 } else { at + 1 },
            &|at| if at == last { last } else { last - at },
            &|at| ((at * 77 % 251) << 16) + 5,
            &|_| 9,
        ];
        // The interpreter is slow, and its other forms sort every input alike.
        let count = if is_interpreter && device.info().kind != ka::DeviceKind::Cpu { 1 } else { patterns.len() };
        for pattern in patterns.iter().cycle().skip(2).take(count) {
            let (keys, positions) = (Vec::from_iter((0..=last).map(pattern)), Vec::from_iter(0..=last));
            let mut order = positions.clone();
            order.sort_by_key(|&at| keys[at as usize]);
            let sorted = Vec::from_iter(order.iter().map(|&at| keys[at as usize]));

            let (mut alone, mut paired, mut values) = (keys.clone(), keys.clone(), positions.clone());
            algorithms::sort(device, &mut device.wrap_mut(&mut alone)?)?;
            algorithms::sort_pairs(device, &mut device.wrap_mut(&mut paired)?, &mut device.wrap_mut(&mut values)?)?;
            let mut records = Vec::from_iter(keys.iter().zip(positions).map(|(&key, at)| [key, at]));
            let by_key = closure!(|a: [u32; 2], b: [u32; 2]| a[0].cmp(&b[0]));
            algorithms::sort_by(device, &mut device.wrap_mut(&mut records)?, by_key)?;
            let by_comparator = Vec::from_iter(records.iter().map(|record| record[1]));
            assert_same(
                &[alone, paired, values, by_comparator].concat(),
                &[&sorted[..], &sorted, &order, &order].concat(),
            );
        }
        Ok(())
    })
}

#[test]
fn a_comparator_sorts_stably_and_an_inconsistent_one_loses_nothing() -> ka::Result<()> {
    each_case(&LENGTHS, |device, len, rng| {
        // With `noise`, that many sixteenths of the answers are reversed.
        for (mask, noise) in [(0xff0, 0), (u32::MAX, rng.u32(1..=8))] {
            let compare = closure!(|a: Affine, b: Affine| {
                let is_less = ((a.shift & mask) < (b.shift & mask)) != (a.then(b).shift >> 28 < noise);
                if is_less { Ordering::Less } else { Ordering::Equal }
            });
            let mut elements = generate(len, || Affine::random(rng));
            let mut x = device.upload(&elements)?;
            algorithms::sort_by(device, &mut x, compare)?;
            let mut found = x.to_vec()?;
            if noise == 0 {
                elements.sort_by_key(|element| element.shift & mask);
            } else {
                found.sort_by_key(|element| (element.shift, element.scale));
                elements.sort_by_key(|element| (element.shift, element.scale));
            }
            assert_same(&found, &elements);
        }
        Ok(())
    })
}

/// Longer than a CPU's runs, and with more than one level of totals on a GPU.
#[test]
fn a_long_array_sorts() -> ka::Result<()> {
    each_case(&[70_000], |device, len, rng| {
        let (keys, mut values) = (generate(len, || rng.i8(..)), Vec::from_iter(0..len as u32));
        let mut order = device.alloc(len)?;
        algorithms::argsort(device, &mut order, &device.upload(&keys)?)?;
        values.sort_by_key(|&at| keys[at as usize]);
        assert_same(&order.to_vec()?, &values);
        Ok(())
    })
}

#[test]
fn wide_keys_keep_their_order() -> ka::Result<()> {
    each_case(&[100], |device, len, rng| {
        let (keys, mut expected) = (generate(len, || (rng.i64(-9..9) << 40) + 3), Vec::from_iter(0..len as u32));
        let mut order = device.alloc(len)?;
        algorithms::argsort(device, &mut order, &device.upload(&keys)?)?;
        expected.sort_by_key(|&at| keys[at as usize]);
        assert_same(&order.to_vec()?, &expected);
        Ok(())
    })
}

#[test]
fn a_comparator_sorts_large_elements() -> ka::Result<()> {
    each_case(&[0, 31, 33, 700], |device, len, rng| {
        let mut elements = generate(len, || [(); 10].map(|()| rng.u32(..50)));
        let mut x = device.upload(&elements)?;
        algorithms::sort_by(device, &mut x, closure!(|a: [u32; 10], b: [u32; 10]| b[9].cmp(&a[9])))?;
        elements.sort_by(|a, b| b[9].cmp(&a[9]));
        assert_same(&x.to_vec()?, &elements);
        Ok(())
    })
}
