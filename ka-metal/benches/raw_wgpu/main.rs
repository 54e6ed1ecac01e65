//! Times kernels against hand-written WGSL, on one wgpu device and the same buffers.
//!
//! The two forms take turns, and each is given its best time, from the first call to the end of the wait.

#[allow(dead_code, clippy::needless_range_loop, reason = "it has the kernels of other benchmarks too")]
#[path = "../../../benches/kernels/kernels.rs"]
mod kernels;
mod raw;

use ka::Result;
use ka::prelude::*;
use kernels::{matmul, matmul_tiled, reduce, triad};
use raw::Raw;
use std::time::{Duration, Instant};

const ROUNDS: usize = 25;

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
