//! Reductions, scans and filters, against std.

use super::support::{Affine, LENGTHS, as_a_cpu, assert_same, devices, each_case, generate};
use fastrand::Rng;
use ka::prelude::*;
use ka::{Closure, algorithms, closure};
use std::fmt::Debug;

fn compose() -> Closure<impl Fn(Affine, Affine) -> Affine> {
    closure!(|a: Affine, b: Affine| a.then(b))
}

/// Reduces and scans random elements, from a start that is no identity.
fn check_folds<T: Element + Debug, F: Fn(T, T) -> T>(
    lengths: &[usize],
    random: impl Fn(&mut Rng) -> T,
    op: impl Fn() -> Closure<F>,
) -> ka::Result<()> {
    each_case(lengths, |device, len, rng| {
        let (start, elements) = (random(rng), generate(len, || random(rng)));
        let running = |first: T, rest: &[T]| {
            let mut totals = vec![first];
            for (at, &next) in rest.iter().enumerate() {
                totals.push(op()(totals[at], next));
            }
            totals
        };
        let (mut x, mut total, from_start) = (device.upload(&elements)?, device.alloc(1)?, running(start, &elements));
        algorithms::reduce(device, &mut total, &x, start, op())?;
        assert_same(&total.to_vec()?, &from_start[len..]);
        algorithms::exclusive_scan(device, &mut x, start, op())?;
        assert_same(&x.to_vec()?, &from_start[..len]);
        x.write(&elements)?;
        algorithms::inclusive_scan(device, &mut x, op())?;
        assert_same(&x.to_vec()?, &elements.split_first().map_or(vec![], |(&first, rest)| running(first, rest)));
        Ok(())
    })
}

#[test]
fn folds_keep_the_order_of_an_operator_that_does_not_commute() -> ka::Result<()> {
    // The last is more than a CPU takes as one run.
    check_folds(&[&LENGTHS[..], &[66_001]].concat(), Affine::random, compose)
}

#[test]
fn folds_take_large_elements() -> ka::Result<()> {
    type Five = [Affine; 5];
    let op = || closure!(|a: Five, b: Five| std::array::from_fn::<_, 5, _>(|at| a[at].then(b[at])));
    check_folds(&[0, 1, 32, 33, 1025, 2100], |rng| [(); 5].map(|()| Affine::random(rng)), op)
}

#[test]
fn a_sum_of_floats_is_accurate_and_the_same_each_time() -> ka::Result<()> {
    each_case(&[50_000], |device, len, rng| {
        let elements = generate(len, || rng.f32());
        let (x, mut sums) = (device.upload(&elements)?, device.alloc(3)?);
        for at in 0..3 {
            super::dot(device, &mut sums.slice_mut(at..=at)?, x.as_view(), x.as_view())?;
        }
        let (sums, exact) = (sums.to_vec()?, elements.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>());
        assert_same(&sums, &[sums[0]; 3]);
        assert!((f64::from(sums[0]) / exact - 1.0).abs() < 1e-6, "{} is not {exact}", sums[0]);
        Ok(())
    })
}

#[test]
fn floats_give_the_same_bits_on_any_number_of_cores() -> ka::Result<()> {
    let mut rng = Rng::with_seed(1);
    let (elements, plus) = (generate(70_000, || rng.f64() - 0.5), closure!(|a: f64, b: f64| a + b));
    let results = |device: &Device| {
        let (mut x, mut columns) = (device.upload(&elements)?, device.alloc(100)?);
        let sums = vec![algorithms::sum(device, &x)?, algorithms::dot(device, &x, &x)?];
        algorithms::reduce_axis(device, &mut columns, x.view([700, 100])?, 0, 0.0, plus)?;
        algorithms::inclusive_scan(device, &mut x, plus)?;
        ka::Result::Ok([sums, columns.to_vec()?, x.to_vec()?].concat())
    };
    assert_same(&results(&as_a_cpu(1)?)?, &results(&as_a_cpu(48)?)?);
    Ok(())
}

#[test]
fn filter_keeps_numbers_in_any_pattern() -> ka::Result<()> {
    each_case(&[0, 5, 64, 9001], |device, len, rng| {
        let elements = generate(len, || rng.u32(..1000));
        let x = device.upload(&elements)?;
        for bound in [0, 30, 500, 970, 1000] {
            let expected = Vec::from_iter(elements.iter().copied().filter(|&x| x < bound));
            assert_same(&algorithms::filter(device, &x, closure!(|x: u32| x < bound))?.to_vec()?, &expected);
        }
        Ok(())
    })
}

#[test]
fn any_axis_of_any_view_is_reduced() -> ka::Result<()> {
    let shapes = [[2, 3, 4], [1100, 2, 3], [3, 70, 5], [2, 1, 9000], [2, 0, 3], [135, 2, 70], [35, 1, 2070]];
    for (device, shape) in devices()?.iter().flat_map(|device| shapes.map(|shape| (device, shape))) {
        let mut rng = Rng::with_seed(1);
        let (start, elements) =
            (Affine::random(&mut rng), generate(shape.iter().product(), || Affine::random(&mut rng)));
        let x = device.upload(&elements)?;
        for (order, axis) in [([0, 1, 2], 0), ([0, 1, 2], 1), ([0, 1, 2], 2), ([2, 0, 1], 0)] {
            let host = View::new(&elements, shape)?.permute(order)?;
            let mut lines = host.shape();
            let len = std::mem::replace(&mut lines[axis], 1);
            let expected = Vec::from_iter((0..lines.iter().product()).map(|line: usize| {
                let mut index = [line / lines[2] / lines[1], line / lines[2] % lines[1], line % lines[2]];
                (0..len).fold(start, |total, at| {
                    index[axis] = at;
                    total.then(host[index])
                })
            }));
            let mut out = device.alloc(expected.len())?;
            algorithms::reduce_axis(device, &mut out, x.view(shape)?.permute(order)?, axis, start, compose())?;
            assert_same(&out.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn filter_any_and_all_agree_with_iterators() -> ka::Result<()> {
    each_case(&LENGTHS, |device, len, rng| {
        let elements = generate(len, || Affine::random(rng));
        let (x, shifts) = (device.upload(&elements)?, elements.iter().map(|element| element.shift));
        let (least, most) = (shifts.clone().min().unwrap_or(0), shifts.max().unwrap_or(0));
        // About half pass. And then none, one, all but one, and all.
        let extremes = [least, least + 1, most, most + 1].into_iter().filter(|_| len < 3 || len == 3841);
        for bound in [u32::MAX / 2].into_iter().chain(extremes) {
            let is_below = closure!(|element: Affine| element.shift < bound);
            let expected = Vec::from_iter(elements.iter().copied().filter(|&element| is_below(element)));
            assert_same(&algorithms::filter(device, &x, is_below)?.to_vec()?, &expected);
            assert_eq!(algorithms::any(device, &x, is_below)?, !expected.is_empty());
            assert_eq!(algorithms::all(device, &x, is_below)?, expected.len() == len);
        }
        Ok(())
    })
}

#[test]
fn an_operator_that_checks_its_operands_sees_them_in_order() -> ka::Result<()> {
    let device = Device::best()?;
    let x = device.upload(&Vec::from_iter((0..1000).map(|at| (1 - at % 2 * 2) << 30)))?;
    let mut total = device.upload(&[7])?;
    let add = closure!(|a: i32, b: i32| {
        assert!(a.checked_add(b).is_some());
        a + b
    });
    algorithms::reduce(&device, &mut total, &x, 0, add)?;
    assert_eq!(total.read_at(0)?, 0);
    Ok(())
}
