//! Times `algorithms::matmul` on the CPU beside OpenBLAS.
//!
//! `OPENBLAS=$(scripts/openblas) cargo bench --bench matmul -- f32 1024` runs only the rows whose names contain all those
//! words. `docs/algorithms.md` has the results.

mod blas;

use blas::{Blas, Real};
use ka::prelude::*;
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Each is m, k and n.
const SQUARES: [usize; 8] = [16, 64, 100, 256, 500, 1024, 2048, 4096];
const SKINNY: [[usize; 3]; 6] =
    [[4000, 64, 64], [64, 4000, 64], [64, 64, 4000], [2000, 2000, 8], [8, 2000, 2000], [2000, 32, 2000]];
const TRANSPOSED: [usize; 2] = [200, 1024];

/// Each form runs for this long at a time.
const TURN: Duration = Duration::from_millis(60);

/// OpenBLAS's threads spin for a while after a call, and would take a core from `ka`.
const PAUSE: Duration = Duration::from_millis(150);
const ROUNDS: usize = 3;

#[derive(Clone, Copy)]
struct Case {
    shape: [usize; 3],
    are_transposed: [bool; 2],
}

fn main() -> Result<()> {
    let device = Device::open("cpu")?;
    let blas = Blas::open(device.info().compute_units)?;
    println!("{}, {} threads, beside {}\n", device.name(), device.info().compute_units, blas.description());
    println!("| Product                 | ka GFLOP/s | OpenBLAS | Ratio |\n|---|--:|--:|--:|");
    let plain =
        SQUARES.map(|n| [n; 3]).into_iter().chain(SKINNY).map(|shape| Case { shape, are_transposed: [false; 2] });
    let forms = [[true, false], [false, true], [true, true]];
    let transposed =
        TRANSPOSED.into_iter().flat_map(|n| forms.map(|are_transposed| Case { shape: [n; 3], are_transposed }));
    let cases = Vec::from_iter(plain.chain(transposed));
    table::<f32>(&device, &blas, &cases)?;
    table::<f64>(&device, &blas, &cases)
}

fn table<T: Real>(device: &Device, blas: &Blas, cases: &[Case]) -> Result<()> {
    let (filters, mut ratios) =
        (Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-'))), Vec::new());
    for &case in cases {
        let ([m, k, n], [a, b]) = (case.shape, case.are_transposed.map(|it| if it { 'T' } else { 'N' }));
        let name = format!("{} {m}×{k}×{n} {a}{b}", std::any::type_name::<T>());
        if filters.iter().all(|filter| name.contains(filter)) {
            let [ours, theirs] = race::<T>(device, blas, case)?.map(|seconds| 2e-9 * (m * k * n) as f64 / seconds);
            println!("| {name:23} | {ours:10.1} | {theirs:8.1} | {:5.2} |", ours / theirs);
            ratios.push(ours / theirs);
        }
    }
    if let Some(worst) = ratios.iter().copied().reduce(f64::min) {
        let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("| Geometric mean, worst   | | | {mean:.2}, {worst:.2} |");
    }
    Ok(())
}

/// The best seconds of `ka` and of OpenBLAS. The numbers are small and whole, so both must give the same.
fn race<T: Real>(device: &Device, blas: &Blas, Case { shape: [m, k, n], are_transposed }: Case) -> Result<[f64; 2]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let [a, b] = [m * k, k * n].map(|len| Vec::from_iter((0..len).map(|_| T::from_f64(rng.i8(-4..=4).into()))));
    let (our_a, our_b, mut ours, mut theirs) =
        (device.upload(&a)?, device.upload(&b)?, device.zeros(m * n)?, vec![T::ZERO; m * n]);
    let (left, right) = (view(&our_a, [m, k], are_transposed[0])?, view(&our_b, [k, n], are_transposed[1])?);
    let mut best = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        std::thread::sleep(PAUSE);
        best[0] = best[0].min(seconds(m * k * n, || {
            ka::algorithms::matmul(device, ours.view_mut([m, n])?, left, right)?;
            Ok(device.synchronize()?)
        })?);
        best[1] = best[1].min(seconds(m * k * n, || blas.multiply(&mut theirs, &a, &b, [m, k, n], are_transposed))?);
        if ours.to_vec()? != theirs {
            return Err(format!("the results of {m}×{k}×{n} differ").into());
        }
    }
    Ok(best)
}

fn view<T>(x: &DeviceSlice<T>, [rows, columns]: [usize; 2], is_transposed: bool) -> ka::Result<View<'_, T, 2>> {
    if is_transposed { x.view([columns, rows])?.permute([1, 0]) } else { x.view([rows, columns]) }
}

/// Short calls are timed many at once.
fn seconds(work: usize, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let (calls, first, mut best) = (((1 << 22) / work).max(1), Instant::now(), f64::INFINITY);
    while first.elapsed() < TURN {
        let start = Instant::now();
        (0..calls).try_for_each(|_| run())?;
        best = best.min(start.elapsed().as_secs_f64() / calls as f64);
    }
    Ok(best)
}
