//! Kernels on `Complex`, on `num_traits::Float` and on the rows of views, each beside the same on arrays and indices.
//! The two must give the same bits.

#[path = "common/race.rs"]
mod race;

use ka::num_complex::{Complex, Complex32};
use ka::num_traits;
use ka::prelude::*;

const SIDE: usize = 512;
const TAPS: usize = 32;
const LAUNCHES: usize = 20;

type Pair = [f32; 2];

#[ka::device]
fn times([a, b]: Pair, [c, d]: Pair) -> Pair {
    [a * c - b * d, a * d + b * c]
}

#[ka::device]
fn plus([a, b]: Pair, [c, d]: Pair) -> Pair {
    [a + c, b + d]
}

#[ka::kernel]
fn cube_complex(out: &mut [Complex32], z: &[Complex32]) {
    out[global_id()] = z[global_id()].powu(3) + z[global_id()].conj();
}

#[ka::kernel]
fn cube_pairs(out: &mut [Pair], z: &[Pair]) {
    let z = z[global_id()];
    out[global_id()] = plus(times(z, times(z, z)), [z[0], -z[1]]);
}

#[ka::kernel]
fn filter_complex(out: &mut [Complex32], z: &[Complex32]) {
    out[global_id()] = (0..TAPS).map(|tap| z[global_id() + tap] * z[tap]).sum();
}

#[ka::kernel]
fn filter_pairs(out: &mut [Pair], z: &[Pair]) {
    out[global_id()] = (0..TAPS).fold([0.0; 2], |sum, tap| plus(sum, times(z[global_id() + tap], z[tap])));
}

#[ka::kernel]
fn escape_generic<T: num_traits::Float>(out: &mut [Complex<T>], c: &[Complex<T>])
where
    T: Element,
{
    let (c, mut z) = (c[global_id()], Complex::new(T::zero(), T::zero()));
    for _ in 0..24 {
        if z.norm_sqr() > T::from(4.0).unwrap() {
            break;
        }
        z = z * z + c;
    }
    out[global_id()] = z;
}

#[ka::kernel]
fn escape_pairs(out: &mut [Pair], c: &[Pair]) {
    let (c, mut z) = (c[global_id()], [0.0; 2]);
    for _ in 0..24 {
        if z[0] * z[0] + z[1] * z[1] > 4.0 {
            break;
        }
        z = plus(times(z, z), c);
    }
    out[global_id()] = z;
}

#[ka::kernel]
fn centre_rows(mut out: ViewMut<f32, 2>, x: View<f32, 2>) {
    let row = x.row(global_id());
    let mean = row.iter().sum::<f32>() / row.len() as f32;
    for (to, from) in out.row_mut(global_id()).iter_mut().zip(row) {
        *to = from - mean;
    }
}

#[ka::kernel]
fn centre_indices(mut out: ViewMut<f32, 2>, x: View<f32, 2>) {
    let (row, len) = (global_id(), x.shape()[1]);
    let mean = (0..len).map(|column| x[[row, column]]).sum::<f32>() / len as f32;
    for column in 0..len {
        out[[row, column]] = x[[row, column]] - mean;
    }
}

#[ka::kernel]
fn product_rows(mut out: ViewMut<f32, 2>, x: View<f32, 2>) {
    let [row, column] = global_index();
    out[[row, column]] = x.row(row).iter().zip(x.permute([1, 0]).unwrap().row(column)).map(|(a, b)| a * b).sum();
}

#[ka::kernel]
fn product_indices(mut out: ViewMut<f32, 2>, x: View<f32, 2>) {
    let [row, column] = global_index();
    out[[row, column]] = (0..x.shape()[0]).map(|k| x[[row, k]] * x[[k, column]]).sum();
}

#[ka::kernel]
fn blur_slices(mut out: ViewMut<f32, 2>, x: View<f32, 2>) {
    let [row, column] = global_index();
    out[[row, column]] = x.slice([row..row + 5, column..column + 5]).unwrap().iter().sum();
}

#[ka::kernel]
fn blur_indices(mut out: ViewMut<f32, 2>, x: View<f32, 2>) {
    let ([row, column], mut sum) = (global_index(), -0.0);
    for down in 0..5 {
        for right in 0..5 {
            sum += x[[row + down, column + right]];
        }
    }
    out[[row, column]] = sum;
}

/// `launch` is told which form to run, of which the second is the plain one.
fn row(device: &Device, name: &str, launch: impl Fn(usize, &mut DeviceSlice<f32>) -> ka::Result<()>) -> ka::Result<()> {
    let mut out = device.zeros(2 * SIDE * SIDE)?;
    let mut result = |form| {
        out.fill(0.0).and_then(|()| launch(form, &mut out))?;
        out.cast::<u32>()?.to_vec()
    };
    assert!(result(0)? == result(1)?, "{name}: the results differ");
    let seconds = race::race(|form| {
        (0..LAUNCHES).try_for_each(|_| launch(form, &mut out)).and_then(|()| device.synchronize()).unwrap();
    });
    let [this, plain] = seconds.map(|seconds| seconds * 1e6 / LAUNCHES as f64);
    println!("| {name} | {this:.0} | {plain:.0} | {:.2} |", plain / this);
    Ok(())
}

fn main() -> ka::Result<()> {
    let (device, mut rng, len) = (Device::open("cpu")?, fastrand::Rng::with_seed(1), SIDE * SIDE);
    let x = device.upload(&Vec::from_iter((0..2 * len).map(|_| 2.0 * rng.f32() - 1.0)))?;
    let square = x.slice(..len)?;
    let square = square.view([SIDE; 2])?;

    macro_rules! numbers {
        ($name:literal, $range:expr, $this:expr, $plain:expr) => {
            row(&device, $name, |form, out| match form {
                0 => device.launch($range, $this(out.cast_mut()?, x.cast()?)),
                _ => device.launch($range, $plain(out.cast_mut()?, x.cast()?)),
            })
        };
    }
    macro_rules! views {
        ($name:literal, $range:expr, $this:expr, $plain:expr) => {
            row(&device, $name, |form, out| match form {
                0 => device.launch($range, $this(out.slice_mut(..len)?.view_mut([SIDE; 2])?, square)),
                _ => device.launch($range, $plain(out.slice_mut(..len)?.view_mut([SIDE; 2])?, square)),
            })
        };
    }
    println!("| Kernel | µs | On arrays and indices, µs | Speed beside that |\n|---|--:|--:|--:|");
    numbers!("`powu` and `conj` of `Complex`", len, cube_complex, cube_pairs)?;
    numbers!("A complex filter of 32 taps", len - TAPS, filter_complex, filter_pairs)?;
    numbers!("Mandelbrot, generic over `Float`", len, escape_generic::<f32>, escape_pairs)?;
    views!("Centring rows, by `row` and `iter_mut`", SIDE, centre_rows, centre_indices)?;
    views!("A matrix product, by `row` and `permute`", [SIDE; 2], product_rows, product_indices)?;
    views!("A 5 × 5 blur, by `slice` and `iter`", [SIDE - 4; 2], blur_slices, blur_indices)
}
