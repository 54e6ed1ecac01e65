//! Times kernels against hand-written WGSL, on one wgpu device and the same buffers.
//!
//! The two forms take turns, and each is given its best time, from the first call to the end of the wait.

mod raw;

use ka::Result;
use ka::prelude::*;
use raw::Raw;
use std::time::{Duration, Instant};

const ROUNDS: usize = 25;

#[ka::kernel]
fn triad(a: &mut [f32], b: &[f32], c: &[f32], s: f32) {
    let i = global_id();
    a[i] = b[i] + s * c[i];
}

#[ka::kernel(group = 256)]
fn reduce(sums: &mut [f32], x: &[f32]) {
    let part = shared::<[f32; 256]>();
    let l = local_id();
    part[l] = x[global_id()];
    let mut step = 128;
    while step > 0 {
        barrier();
        if l < step {
            part[l] += part[l + step];
        }
        step /= 2;
    }
    if l == 0 {
        sums[group_id()] = part[0];
    }
}

#[ka::kernel]
fn matmul(mut c: ViewMut<f32, 2>, a: View<f32, 2>, b: View<f32, 2>) {
    let [i, j] = global_index();
    let mut sum = 0.0;
    for k in 0..a.shape()[1] {
        sum += a[[i, k]] * b[[k, j]];
    }
    c[[i, j]] = sum;
}

#[ka::kernel(group = [16, 16])]
fn matmul_tiled(mut c: ViewMut<f32, 2>, a: View<f32, 2>, b: View<f32, 2>) {
    let ta = shared::<[[f32; 16]; 16]>();
    let tb = shared::<[[f32; 16]; 16]>();
    let [i, j] = global_index();
    let [r, s] = local_index();
    let mut sum = 0.0;
    for t in 0..a.shape()[1] / 16 {
        ta[r][s] = a[[i, t * 16 + s]];
        tb[r][s] = b[[t * 16 + r, j]];
        barrier();
        for k in 0..16 {
            sum += ta[r][k] * tb[k][s];
        }
        barrier();
    }
    c[[i, j]] = sum;
}

type Floats = DeviceSlice<f32>;

/// One row of the table.
struct Workload<'a> {
    name: &'a str,
    entry_point: &'a str,
    /// The length of each buffer, and what the WGSL calls `n`.
    len: usize,
    n: usize,
    groups: [usize; 2],
    launches: usize,
    launch: &'a dyn Fn(&mut Floats, &Floats, &Floats) -> Result<()>,
}

fn main() -> Result<()> {
    let device = &Device::open(ka_metal::BACKEND.name())?;
    let (long, short, side) = (1 << 22, 256, 256);
    let square = [side, side];
    let of_triad = &|a: &mut Floats, b: &_, c: &_| device.launch(a.len(), triad(a, b, c, 3.0));
    let vector = |name, entry_point, len: usize, launches, launch| Workload {
        name,
        entry_point,
        len,
        n: len,
        groups: [len / 256, 1],
        launches,
        launch,
    };
    let matrix = |name, entry_point, launch| Workload {
        n: side,
        groups: [side / 16; 2],
        ..vector(name, entry_point, side * side, 1, launch)
    };

    println!("{device}\n\n| | ka, ms | WGSL, ms | ratio |\n|---|--:|--:|--:|");
    for workload in [
        vector("triad, 2^22", "triad", long, 1, of_triad),
        vector("reduce, 2^20", "reduce", long / 4, 1, &|sums, x, _| device.launch(x.len(), reduce(sums, x))),
        matrix("matmul, 256", "matmul", &|c, a, b| {
            device.launch(square, matmul(c.view_mut(square)?, a.view(square)?, b.view(square)?))
        }),
        matrix("tiled matmul, 256", "matmul_tiled", &|c, a, b| {
            device.launch(square, matmul_tiled(c.view_mut(square)?, a.view(square)?, b.view(square)?))
        }),
        vector("1,000 launches of triad, 256", "triad", short, 1000, of_triad),
    ] {
        let [ours, theirs] = measure(device, &workload)?.map(|time| time.as_secs_f64() * 1e3);
        println!("| {} | {ours:.2} | {theirs:.2} | {:.2} |", workload.name, ours / theirs);
    }
    Ok(())
}

/// The best time of the kernel and of the WGSL, which must agree.
fn measure(device: &Device, workload: &Workload<'_>) -> Result<[Duration; 2]> {
    // Small whole numbers, so that every sum is exact.
    let input = |period| device.upload(&Vec::from_iter((0..workload.len).map(|i| (i % period) as f32)));
    let (mut out, x, y) = (device.zeros(workload.len)?, input(7)?, input(11)?);
    let raw = Raw::new(device, workload.entry_point, [&out, &x, &y])?;
    let (mut best, mut results) = ([Duration::MAX; 2], Vec::new());
    for round in 0..ROUNDS {
        for (form, best) in best.iter_mut().enumerate() {
            out.fill(0.0)?;
            device.synchronize()?;
            let start = Instant::now();
            if form == 0 {
                (0..workload.launches).try_for_each(|_| (workload.launch)(&mut out, &x, &y))?;
                device.synchronize()?;
            } else {
                raw.run(workload.n, workload.groups, workload.launches);
            }
            *best = start.elapsed().min(*best);
            if round == 0 {
                results.push(out.to_vec()?);
            }
        }
    }
    assert!(results[0] == results[1] && results[0].iter().any(|&x| x != 0.0), "{} is wrong", workload.name);
    Ok(best)
}
