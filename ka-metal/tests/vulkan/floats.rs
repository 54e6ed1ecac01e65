//! The functions on floats that the backend brings itself.

use crate::device;
use ka::prelude::*;
use ka::{Feature, Result};

macro_rules! tests {
    ($module:ident, $float:ident, $tolerance:expr, $is_there:expr) => {
        mod $module {
            use super::*;

            #[ka::device]
            #[rustfmt::skip]
            fn transcendentals(x: $float, y: $float) -> [$float; 23] {
                [
                    x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.log2(), x.log10(), x.ln_1p(), x.cbrt(), x.asin(), x.acos(),
                    x.atan(), x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(), x.powf(y), x.atan2(y),
                    x.hypot(y), x.sin(), x.cos(), x.tan(),
                ]
            }

            #[ka::device]
            fn exact(x: $float, y: $float) -> ([$float; 9], [i64; 9]) {
                let floats = [x % y, x.min(y), x.max(y), x.copysign(y), x.round(), x.round_ties_even(), x.trunc(), x.floor(), x.ceil()];
                let narrow = [x as u8 as i64, x as i8 as i64, x as i16 as i64, x as u32 as i64, x as i32 as i64];
                let [a, b, c, d, e] = narrow;
                (floats, [a, b, c, d, e, x as i64, x as u64 as i64, x.is_nan() as i64, (x != y) as i64])
            }

            #[ka::kernel]
            fn apply_transcendentals(out: &mut [[$float; 23]], pairs: &[[$float; 2]]) {
                let [x, y] = pairs[global_id()];
                out[global_id()] = transcendentals(x, y);
            }

            #[ka::kernel]
            fn apply_exact(floats: &mut [[$float; 9]], integers: &mut [[i64; 9]], pairs: &[[$float; 2]]) {
                let [x, y] = pairs[global_id()];
                (floats[global_id()], integers[global_id()]) = exact(x, y);
            }

            #[ka::device]
            #[allow(clippy::neg_cmp_op_on_partial_ord, clippy::eq_op)]
            fn taken_for_finite(x: $float, y: $float) -> [u32; 12] {
                let compared = [x < y, !(x < y), x <= y, !(x <= y), x == y, !(x.abs() >= 0.0), x < $float::INFINITY];
                let [a, b, c, d, e, f, g] = compared;
                let least = if x < y { x } else { y };
                let [h, i, j, k] = [x * 0.0, x / x, x - x, least].map(|result| result.is_nan());
                [a, b, c, d, e, f, g, h, i, j, k, x * x >= 0.0].map(|holds| holds as u32)
            }

            #[ka::kernel]
            fn apply_taken_for_finite(out: &mut [[u32; 12]], pairs: &[[$float; 2]]) {
                let [x, y] = pairs[global_id()];
                out[global_id()] = taken_for_finite(x, y);
            }

            #[test]
            fn no_float_is_taken_for_finite() -> Result<()> {
                let Some(device) = $is_there(device()?) else { return Ok(()) };
                let pairs = pairs(&[0.0, 1.0, $float::INFINITY]);
                let mut out = device.zeros(pairs.len())?;
                device.launch(pairs.len(), apply_taken_for_finite(&mut out, &device.upload(&pairs)?))?;
                for (&[x, y], found) in pairs.iter().zip(out.to_vec()?) {
                    assert_eq!(found, taken_for_finite(x, y), "for {x} and {y}");
                }
                Ok(())
            }

            /// Each pair of these numbers, their negations, and NaN.
            fn pairs(magnitudes: &[$float]) -> Vec<[$float; 2]> {
                let all = Vec::from_iter(magnitudes.iter().flat_map(|&x| [x, -x]).chain([$float::NAN]));
                all.iter().flat_map(|&x| all.iter().map(move |&y| [x, y])).collect()
            }

            #[test]
            fn transcendentals_are_near_and_keep_special_values() -> Result<()> {
                let Some(device) = $is_there(device()?) else { return Ok(()) };
                let pairs = pairs(&[0.0, 1e-7, 0.01, 0.3, 0.5, 0.75, 0.999, 1.0, 1.3, 2.0, 3.0, 7.7, 21.0, $float::INFINITY]);
                let mut out = device.zeros(pairs.len())?;
                device.launch(pairs.len(), apply_transcendentals(&mut out, &device.upload(&pairs)?))?;
                for (&[x, y], found) in pairs.iter().zip(out.to_vec()?) {
                    for (index, (found, expected)) in found.into_iter().zip(transcendentals(x, y)).enumerate() {
                        let error = $tolerance * expected.abs() + $float::MIN_POSITIVE;
                        let is_near = expected.is_finite() && (found - expected).abs() <= error;
                        let is_right = is_near || found == expected || (found.is_nan() && expected.is_nan());
                        assert!(is_right, "function {index} of {x} and {y} is {expected:e}, and not {found:e}");
                    }
                }
                Ok(())
            }

            #[test]
            fn casts_and_remainders_are_exact() -> Result<()> {
                let Some(device) = $is_there(device()?) else { return Ok(()) };
                let below_half = $float::from_bits((0.5 as $float).to_bits() - 1);
                let edges = [1e9 + 0.5, 1e15 + 1.5, 2147483648.0, 4294967296.0, 9.3e18, 1.9e19, $float::MAX, $float::MIN_POSITIVE, $float::INFINITY];
                let pairs = pairs(&[&[0.0, 0.1, below_half, 2.5, 3.0, 127.5, 256.0, 4e4, 1e30][..], &edges].concat());
                let (mut floats, mut integers) = (device.zeros(pairs.len())?, device.zeros(pairs.len())?);
                device.launch(pairs.len(), apply_exact(&mut floats, &mut integers, &device.upload(&pairs)?))?;
                for (&[x, y], found) in pairs.iter().zip(floats.to_vec()?.into_iter().zip(integers.to_vec()?)) {
                    let expected = exact(x, y);
                    let is_same = |(a, b): (&$float, $float)| *a == b || (a.is_nan() && b.is_nan());
                    let is_right = found.0.iter().zip(expected.0).all(is_same) && found.1 == expected.1;
                    assert!(is_right, "for {x:e} and {y:e}\n  device: {found:?}\n    host: {expected:?}");
                }
                Ok(())
            }
        }
    };
}

fn with_f64(device: Device) -> Option<Device> {
    if !device.info().has(Feature::F64) {
        eprintln!("skipped: a test of f64 ({device} lacks the feature F64)");
        return None;
    }
    Some(device)
}

tests!(single, f32, 2e-5, Some);
tests!(double, f64, 1e-13, with_f64);

#[ka::kernel]
fn sines<T: Float>(out: &mut [[T; 3]], x: &[T]) {
    let x = x[global_id()];
    out[global_id()] = [x.sin(), x.cos(), x.tan()];
}

#[test]
fn the_sine_of_a_single_of_any_size_is_near() -> Result<()> {
    let device = device()?;
    let every_size = (-9..127).flat_map(|exponent| [1.0, -1.234_567, 1.9].map(|x| x * 2f32.powi(exponent)));
    let near_zeros = (1..1000).map(|quarters| (f64::from(quarters) * std::f64::consts::FRAC_PI_2) as f32);
    // Of all singles, this is the nearest to a multiple of a quarter turn.
    let x = Vec::from_iter(every_size.chain(near_zeros).chain([16_367_173.0 * 2f32.powi(72), f32::MAX]));
    let mut out = device.zeros(x.len())?;
    device.launch(x.len(), sines(&mut out, &device.upload(&x)?))?;
    for (x, found) in x.into_iter().zip(out.to_vec()?) {
        let is_near =
            found.iter().zip([x.sin(), x.cos(), x.tan()]).all(|(found, host)| (found / host - 1.0).abs() < 1e-6);
        assert!(is_near, "for {x:e}: {found:?}");
    }
    Ok(())
}

#[test]
fn the_sine_of_a_double_of_any_size_is_near() -> Result<()> {
    let Some(device) = with_f64(device()?) else { return Ok(()) };
    // Of all doubles, this is the nearest to a multiple of a quarter turn.
    let hardest = 6_381_956_970_095_103.0 * 2f64.powi(797);
    let every_size =
        (20..1024).flat_map(|exponent| [1.0, -1.234_567_890_123_456, 1.9].map(|x| x * 2f64.powi(exponent)));
    let x = Vec::from_iter(every_size.chain([hardest, f64::MAX]));
    let mut out = device.zeros(x.len())?;
    device.launch(x.len(), sines(&mut out, &device.upload(&x)?))?;
    for (x, found) in x.into_iter().zip(out.to_vec()?) {
        let expected = [x.sin(), x.cos(), x.tan()];
        let is_near = found.iter().zip(expected).all(|(found, expected)| (found / expected - 1.0).abs() < 1e-13);
        assert!(is_near, "for {x:e}\n  device: {found:?}\n    host: {expected:?}");
    }
    Ok(())
}
