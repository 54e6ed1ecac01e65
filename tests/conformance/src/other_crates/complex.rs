//! `Complex`, and generic code on `num-traits`.

use ka::num_complex::{Complex, Complex32, c32};
use ka::prelude::*;
use ka::{algorithms, closure, num_traits};

/// As a numeric library has it today, but for the attribute.
#[ka::device]
fn rotate<T: num_traits::Float>(z: Complex<T>, angle: T) -> Complex<T> {
    let half = T::one() / (T::one() + T::one());
    z * Complex::from_polar(T::from(2.0).unwrap(), angle.abs().sqrt()) * half
        + z.conj() / Complex::new(z.norm(), T::one())
}

#[ka::kernel]
fn rotate_all<T: num_traits::Float + Element>(z: &mut [Complex<T>], angle: T) {
    z[global_id()] = rotate(z[global_id()], angle);
}

#[test]
fn generic_code_on_num_traits_and_complex_numbers_runs() -> ka::Result<()> {
    let device = Device::best()?;
    let numbers = Vec::from_iter((0..21).map(|i| Complex32::new(i as f32 - 7.5, 0.25 * i as f32)));
    let (mut z, mut total) = (device.upload(&numbers)?, device.alloc(1)?);
    device.launch(21, rotate_all(&mut z, -2.0))?;
    algorithms::reduce(&device, &mut total, &z, Complex32::ZERO, closure!(|a: Complex32, b: Complex32| a + b))?;
    let (got, want) = (total.read_at(0)?, numbers.iter().map(|&z| rotate(z, -2.0)).sum::<Complex32>());
    assert!((got - want).norm() < 1e-4 * want.norm(), "{got} != {want}");
    Ok(())
}

#[derive(Clone, Copy, ka::Value)]
struct Map {
    factor: Complex32,
    shift: Option<Complex32>,
}

const ROOTS: [Complex32; 4] = [Complex32::ONE, Complex32::I, Complex32::new(-1.0, 0.0), Complex32::new(0.0, -1.0)];

#[ka::kernel(group = 4)]
fn apply(z: &mut [Complex32], map: Map, extra: Complex32) {
    let (i, others) = (global_id(), shared::<[Complex32; 4]>());
    others[i] = z[i] * ROOTS[i];
    barrier();
    z[i] = others[3 - i] * map.factor + map.shift.unwrap_or(extra);
    z[i].im += extra.re;
    assert!(z[i].re < 100.0, "{} is too far", z[i]);
}

#[test]
fn complex_numbers_are_elements_arguments_fields_constants_and_shown_in_messages() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut z, map) = (device.upload(&[c32(1.0, 2.0); 4])?, Map { factor: c32(2.0, 0.0), shift: Some(Complex32::I) });
    device.launch(4, apply(&mut z, map, c32(10.0, 0.0)))?;
    assert_eq!(z.cast::<f32>()?.to_vec()?, [4.0, 9.0, -2.0, 7.0, -4.0, 13.0, 2.0, 15.0]);
    device.launch(4, apply(&mut z, Map { factor: Complex32::ZERO, shift: None }, c32(100.0, 0.5)))?;
    let error = device.synchronize().unwrap_err().to_string();
    assert!(error.contains("100+100.5i is too far"), "{error}");
    Ok(())
}
