//! The data and the range of each kernel, in each of its forms.

use crate::measure::{Agreement, Bench, Result, Times, Workload};
use crate::more_kernels::Particle;
use crate::{kernels, more_kernels, peers};
use bytemuck::{Pod, cast_slice as bytes};
use ka::NdRange;
use std::hint::black_box;

type Run = fn(&Bench, &'static str) -> Result<Times>;

pub const ALL: [(&str, Run); 19] = [
    ("triad", triad),
    ("reduce", reduce),
    ("scan", scan),
    ("histogram", histogram),
    ("stencil", stencil),
    ("transpose", transpose),
    ("matmul", matmul),
    ("matmul_tiled", matmul_tiled),
    ("mandelbrot", mandelbrot),
    ("nbody", nbody),
    ("black_scholes", black_scholes),
    ("stencil_3d", stencil_3d),
    ("particles", particles),
    ("gather", gather),
    ("sparse_rows", sparse_rows),
    ("blur_bytes", blur_bytes),
    ("hash", hash),
    ("haversine", haversine),
    ("bitonic", bitonic),
];

fn random<T>(seed: u64, len: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Vec::from_iter((0..len).map(|_| draw(&mut rng)))
}

fn floats(seed: u64, len: usize) -> Vec<f32> {
    random(seed, len, |rng| 0.5 + rng.f32())
}

fn words(len: usize) -> Vec<u32> {
    random(0, len, |rng| rng.u32(..))
}

/// A workload with an item for each element of its output, and no tuned form.
fn over<'a, T: Pod>(name: &'static str, range: &[usize], inputs: Vec<&'a [u8]>, scalars: &[u32]) -> Workload<'a, T> {
    let (output, scalars) = (vec![T::zeroed(); range.iter().product()], scalars.to_vec());
    Workload {
        name,
        output,
        inputs,
        scalars,
        range: range.to_vec(),
        group: None,
        tuned: None,
        agreement: Agreement::Exact,
    }
}

/// As `over`, with a tuned form in which each work-item does a run of 256 items.
fn in_runs<'a, T: Pod>(name: &'static str, range: &[usize], inputs: Vec<&'a [u8]>, scalars: &[u32]) -> Workload<'a, T> {
    Workload { tuned: Some([&[range[0] / 256], &range[1..]].concat()), ..over(name, range, inputs, scalars) }
}

/// As `in_runs`, where the run is a group.
fn in_groups<'a, T: Pod>(name: &'static str, items: usize, input: &'a [u8]) -> Workload<'a, T> {
    Workload { group: Some(vec![256]), ..in_runs(name, &[items], vec![input], &[]) }
}

/// An `n` × `n` workload in groups of 16 × 16.
fn in_tiles<'a>(name: &'static str, n: usize, inputs: Vec<&'a [u8]>) -> Workload<'a, f32> {
    Workload { group: Some(vec![16; 2]), tuned: Some(vec![n / 16; 2]), ..over(name, &[n, n], inputs, &[n as u32]) }
}

fn triad(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let (n, s) = (1 << 24, 3.0f32);
    let (b, c) = (floats(1, n), floats(2, n));
    let (db, dc) = (device.upload(&b)?, device.upload(&c)?);
    in_runs(name, &[n], vec![bytes(&b), bytes(&c)], &[s.to_bits()]).measure(
        bench,
        |a| device.launch(n, kernels::triad(a, &db, &dc, s)),
        |a| peers::triad(a, &b, &c, s),
    )
}

fn reduce(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let n = 1 << 24;
    let x = floats(1, n);
    let dx = device.upload(&x)?;
    Workload { output: vec![0.0; n / 256], agreement: Agreement::F32(1e-5), ..in_groups(name, n, bytes(&x)) }.measure(
        bench,
        |sums| device.launch(n, kernels::reduce(sums, &dx)),
        |sums| peers::reduce(sums, &x),
    )
}

fn scan(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let x = words(1 << 22);
    let dx = device.upload(&x)?;
    in_groups(name, x.len(), bytes(&x)).measure(
        bench,
        |out| device.launch(x.len(), kernels::scan(out, &dx)),
        |out| peers::scan(out, &x),
    )
}

fn histogram(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let x = words(1 << 22);
    let (dx, groups) = (device.upload(&x)?, x.len() / 4096);
    Workload { output: vec![0; 256], ..in_groups(name, groups * 256, bytes(&x)) }.measure(
        bench,
        |bins| device.launch(NdRange::groups(groups), kernels::histogram(bins, &dx)),
        |bins| peers::histogram(bins, &x),
    )
}

fn stencil(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let n = 2048;
    let u = floats(1, n * n);
    let du = device.upload(&u)?;
    in_runs(name, &[n, n], vec![bytes(&u)], &[n as u32]).measure(
        bench,
        |out| device.launch([n, n], kernels::stencil(out.view_mut([n, n])?, du.view([n, n])?)),
        |out| peers::stencil(out, &u, n),
    )
}

fn transpose(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let n = 2048;
    let a = floats(1, n * n);
    let da = device.upload(&a)?;
    in_tiles(name, n, vec![bytes(&a)]).measure(
        bench,
        |out| device.launch([n, n], kernels::transpose(out.view_mut([n, n])?, da.view([n, n])?)),
        |out| peers::transpose(out, &a, n),
    )
}

fn matmul(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let n = 512;
    let (a, b) = (floats(1, n * n), floats(2, n * n));
    let (da, db) = (device.upload(&a)?, device.upload(&b)?);
    in_runs(name, &[n, n], vec![bytes(&a), bytes(&b)], &[n as u32]).measure(
        bench,
        |c| device.launch([n, n], kernels::matmul(c.view_mut([n, n])?, da.view([n, n])?, db.view([n, n])?)),
        |c| peers::matmul(c, &a, &b, n),
    )
}

fn matmul_tiled(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let n = 512;
    let (a, b) = (floats(1, n * n), floats(2, n * n));
    let (da, db) = (device.upload(&a)?, device.upload(&b)?);
    in_tiles(name, n, vec![bytes(&a), bytes(&b)]).measure(
        bench,
        |c| device.launch([n, n], kernels::matmul_tiled(c.view_mut([n, n])?, da.view([n, n])?, db.view([n, n])?)),
        |c| peers::matmul(c, &a, &b, n),
    )
}

fn mandelbrot(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let (n, pitch, limit) = (1024, 3.0f32 / 1024.0, 256);
    in_runs(name, &[n, n], vec![], &[pitch.to_bits(), limit, n as u32]).measure(
        bench,
        |out| device.launch([n, n], kernels::mandelbrot(out.view_mut([n, n])?, pitch, limit)),
        |out| peers::mandelbrot(out, pitch, limit, n),
    )
}

fn nbody(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let n = 4096;
    let bodies: Vec<[f32; 4]> = bytes(&floats(1, 4 * n)).to_vec();
    let on_device = device.upload(&bodies)?;
    in_runs(name, &[n], vec![bytes(&bodies)], &[n as u32]).measure(
        bench,
        |force| device.launch(n, kernels::nbody(force, &on_device)),
        |force| peers::nbody(force, &bodies),
    )
}

fn black_scholes(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let n = 1 << 20;
    let [spot, strike, years] = [1, 2, 3].map(|seed| floats(seed, n));
    let (ds, dx, dt) = (device.upload(&spot)?, device.upload(&strike)?, device.upload(&years)?);
    let inputs = vec![bytes(&spot), bytes(&strike), bytes(&years)];
    Workload { agreement: Agreement::F32(1e-5), ..in_runs(name, &[n], inputs, &[]) }.measure(
        bench,
        |call| device.launch(n, kernels::black_scholes(call, &ds, &dx, &dt)),
        |call| peers::black_scholes(call, &spot, &strike, &years),
    )
}

fn stencil_3d(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let shape @ [planes, n, _] = [64, 256, 256];
    let u = floats(1, planes * n * n);
    let du = device.upload(&u)?;
    over(name, &[n, n, planes], vec![bytes(&u)], &[n as u32]).measure(
        bench,
        |out| device.launch(shape, more_kernels::stencil_3d(out.view_mut(shape)?, du.view(shape)?)),
        |out| peers::stencil_3d(out, &u, n),
    )
}

fn particles(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let (n, dt) = (1 << 20, 0.01f32);
    let now: Vec<Particle> = bytes(&floats(1, 4 * n)).to_vec();
    let on_device = device.upload(&now)?;
    over(name, &[n], vec![bytes(&now)], &[dt.to_bits()]).measure(
        bench,
        |next| device.launch(n, more_kernels::particles(next, &on_device, dt)),
        |next| peers::particles(next, &now, dt),
    )
}

fn gather(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let (n, table) = (1 << 22, 1 << 16);
    let (x, at) = (floats(1, table), random(2, n, |rng| rng.u32(..table as u32)));
    let (dx, dat) = (device.upload(&x)?, device.upload(&at)?);
    over(name, &[n], vec![bytes(&x), bytes(&at)], &[]).measure(
        bench,
        |out| device.launch(n, more_kernels::gather(out, &dx, &dat)),
        |out| peers::gather(out, &x, &at),
    )
}

fn sparse_rows(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let (rows, width, mut end) = (1 << 19, 1 << 16, 0);
    let starts = random(1, rows + 1, |rng| {
        let start = end;
        end += rng.u32(1..=8);
        start
    });
    let columns = random(2, starts[rows] as usize, |rng| rng.u32(..width as u32));
    let (values, x) = (floats(3, columns.len()), floats(4, width));
    let (ds, dc) = (device.upload(&starts)?, device.upload(&columns)?);
    let (dv, dx) = (device.upload(&values)?, device.upload(&x)?);
    over(name, &[rows], vec![bytes(&starts), bytes(&columns), bytes(&values), bytes(&x)], &[]).measure(
        bench,
        |y| device.launch(rows, more_kernels::sparse_rows(y, &ds, &dc, &dv, &dx)),
        |y| peers::sparse_rows(y, &starts, &columns, &values, &x),
    )
}

fn blur_bytes(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let n = 2048;
    let image = random(1, n * n, |rng| rng.u8(..));
    let on_device = device.upload(&image)?;
    over(name, &[n, n], vec![&image], &[n as u32]).measure(
        bench,
        |out| device.launch([n, n], more_kernels::blur_bytes(out.view_mut([n, n])?, on_device.view([n, n])?)),
        |out| peers::blur_bytes(out, &image, n),
    )
}

fn hash(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    // The other forms take the rounds as an argument, so rustc must not see them either.
    let (keys, rounds) = (words(1 << 21), black_box(16));
    let on_device = device.upload(&keys)?;
    over(name, &[keys.len()], vec![bytes(&keys)], &[rounds]).measure(
        bench,
        |out| device.launch(keys.len(), more_kernels::hash(out, &on_device, rounds)),
        |out| peers::hash(out, &keys, rounds),
    )
}

fn haversine(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let n = 1 << 20;
    let [north, east] = [1, 2].map(|seed| random(seed, n, |rng| 3.0 * rng.f64() - 1.5));
    let (dn, de) = (device.upload(&north)?, device.upload(&east)?);
    Workload { agreement: Agreement::F64(1e-12), ..over(name, &[n], vec![bytes(&north), bytes(&east)], &[]) }.measure(
        bench,
        |out| device.launch(n, more_kernels::haversine(out, &dn, &de)),
        |out| peers::haversine(out, &north, &east),
    )
}

fn bitonic(bench @ Bench { device, .. }: &Bench, name: &'static str) -> Result<Times> {
    let keys = words(1 << 19);
    let on_device = device.upload(&keys)?;
    Workload { tuned: None, ..in_groups(name, keys.len(), bytes(&keys)) }.measure(
        bench,
        |out| device.launch(keys.len(), more_kernels::bitonic(out, &on_device)),
        |out| peers::bitonic(out, &keys),
    )
}
