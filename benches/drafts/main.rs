//! Times kernels that are written as first drafts, on the CPU beside safe `rayon`.
//!
//! `cargo bench --bench drafts -- life fft` runs only the kernels whose names contain those words. Each runs for 3 s
//! before it is timed, and `WARM_S=0` times its first launches. `docs/performance.md` has the results.

#![allow(clippy::needless_range_loop, reason = "first drafts index")]

mod grids;
mod inputs;
mod irregular;
mod kernels;
mod measure;
mod rows;

use measure::{Bench, Result, Times};
use std::time::Duration;

type Workload = fn(&Bench) -> Result<Times>;

const WORKLOADS: [(&str, Workload); 14] = [
    ("lbm_soa", grids::lbm_soa),
    ("lbm_aos", grids::lbm_aos),
    ("warp", grids::warp),
    ("conv2d", grids::conv2d),
    ("life", grids::life),
    ("softmax", rows::softmax),
    ("kmeans", rows::kmeans),
    ("bvh", irregular::bvh),
    ("sparse", irregular::sparse),
    ("pic_scatter", irregular::pic_scatter),
    ("fft", rows::fft),
    ("prolong", grids::prolong),
    ("times_transpose", rows::times_transpose),
    ("bias", rows::bias),
];

fn main() -> Result<()> {
    let filters = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    let warm_up = Duration::try_from_secs_f64(std::env::var("WARM_S").map_or(Ok(3.0), |it| it.parse())?)?;
    let bench = Bench { device: ka::Device::open("cpu")?, warm_up };
    println!("{}, {} threads\n", bench.device.name(), bench.device.info().compute_units);
    println!("| Kernel          |  ka ms | rayon ms | × rayon |");
    println!("|-----------------|-------:|---------:|--------:|");
    let mut speedups = Vec::new();
    for (name, workload) in WORKLOADS {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            let Times { ka, rayon } = workload(&bench).map_err(|error| format!("{name}: {error}"))?;
            println!("| {name:15} | {ka:6.2} | {rayon:8.2} | {:7.2} |", rayon / ka);
            speedups.push((rayon / ka, name));
        }
    }
    let worst = speedups.iter().min_by(|a, b| a.0.total_cmp(&b.0));
    let (worst, name) = worst.ok_or_else(|| format!("no kernel's name contains any of {filters:?}"))?;
    let mean = (speedups.iter().map(|it| it.0.ln()).sum::<f64>() / speedups.len() as f64).exp();
    println!("\nGeometric mean ({}): {mean:.2}× rayon. Worst: {worst:.2}×, {name}", speedups.len());
    Ok(())
}
