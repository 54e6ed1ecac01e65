//! Times kernels that are written as first drafts, on the CPU beside safe `rayon` and ISPC.
//!
//! `cargo bench --bench drafts -- life fft` runs only the kernels whose names contain those words. Each runs for 3 s
//! before it is timed, and `WARM_S=0` times its first launches. `docs/performance.md` has the results.
//!
//! ISPC takes part only with `ISPC_DRAFTS=$(scripts/ispc-drafts)`.

#![allow(clippy::needless_range_loop, reason = "first drafts index")]

mod fields;
mod grids;
mod inputs;
mod irregular;
mod ispc;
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
    ("bvh", irregular::bvh::<false>),
    ("sparse", irregular::sparse),
    ("pic_scatter", irregular::pic_scatter),
    ("fft", rows::fft),
    ("prolong", grids::prolong),
    ("times_transpose", rows::times_transpose),
    ("bias", rows::bias),
];

/// A second draft, which is no part of any mean.
const REWRITTEN: [(&str, Workload); 1] = [("bvh_packet", irregular::bvh::<true>)];

fn main() -> Result<()> {
    let filters = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    let warm_up = Duration::try_from_secs_f64(std::env::var("WARM_S").map_or(Ok(3.0), |it| it.parse())?)?;
    let widths = std::env::var_os("ISPC_DRAFTS").map_or(Ok(Vec::new()), |folder| ispc::widths(folder.as_ref()))?;
    let bench = Bench { device: ka::Device::open("cpu")?, warm_up, widths };
    let threads = bench.device.info().compute_units;
    rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build_global()?;
    println!("{}, {threads} threads", bench.device.name());
    let is_wanted = |(name, _): &&(&str, Workload)| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    let batches = [&WORKLOADS[..], &fields::WORKLOADS, &fields::SEARCHES, &REWRITTEN]
        .map(|batch| Vec::from_iter(batch.iter().filter(is_wanted)));
    if batches.iter().all(Vec::is_empty) {
        return Err(format!("no kernel's name contains any of {filters:?}").into());
    }
    batches.iter().filter(|batch| !batch.is_empty()).try_for_each(|batch| print_table(&bench, batch))
}

fn print_table(bench: &Bench, workloads: &[&(&str, Workload)]) -> Result<()> {
    let if_ispc = |columns: &str| if bench.widths.is_empty() { String::new() } else { columns.into() };
    println!(
        "\n| Kernel          |  ka ms | rayon ms | × rayon |{}",
        if_ispc(" ISPC ms | × ISPC | Its best target  |")
    );
    println!("|-----------------|-------:|---------:|--------:|{}", if_ispc("--------:|-------:|------------------|"));
    let (mut over_rayon, mut over_ispc) = (Vec::new(), Vec::new());
    for &&(name, workload) in workloads {
        let Times { ka, rayon, ispc } = workload(bench).map_err(|error| format!("{name}: {error}"))?;
        let columns = match &ispc {
            Some((ispc, target)) => format!(" {ispc:7.2} | {:6.2} | {target:16} |", ispc / ka),
            None => if_ispc("         |        |                  |"),
        };
        println!("| {name:15} | {ka:6.2} | {rayon:8.2} | {:7.2} |{columns}", rayon / ka);
        over_rayon.push((rayon / ka, name));
        over_ispc.extend(ispc.map(|(ispc, _)| (ispc / ka, name)));
    }
    println!();
    summarise("rayon", &over_rayon);
    summarise("ISPC", &over_ispc);
    Ok(())
}

fn summarise(peer: &str, speedups: &[(f64, &str)]) {
    let Some((worst, name)) = speedups.iter().min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
    let mean = (speedups.iter().map(|it| it.0.ln()).sum::<f64>() / speedups.len() as f64).exp();
    println!("Geometric mean ({}): {mean:.2}× {peer}. Worst: {worst:.2}×, {name}", speedups.len());
}
