//! Times safe `ka` kernels on the CPU beside plain OpenCL, hand-tuned OpenCL and `rayon`.
//!
//! `cargo bench --bench kernels -- matmul scan` runs only the kernels whose names contain those words.
//! `PEER_PLATFORM=Intel` runs the OpenCL forms on that platform in place of PoCL.
//! `KA_CHART=file.svg` draws the results too. `docs/performance.md` has the method and the results.

mod chart;
#[allow(clippy::needless_range_loop, reason = "the kernels index, as their OpenCL twins do")]
mod kernels;
mod measure;
mod more_kernels;
mod opencl;
mod peers;
#[path = "../common/platform.rs"]
mod platform;
mod workloads;

use measure::{Bench, Result, Times};

fn main() -> Result<()> {
    let filters = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    let peer = std::env::var("PEER_PLATFORM").unwrap_or(platform::POCL.into());
    let programs = opencl::Programs::build(platform::Platform::open(&peer)?)?;
    let bench = Bench { device: ka::Device::open("cpu")?, programs };
    println!("{}, {} threads, beside {peer}\n", bench.device.name(), bench.device.info().compute_units);
    println!("| Kernel         |  ka ms | plain ms | tuned ms | rayon ms | × plain | × tuned | × rayon |");
    println!("|----------------|-------:|---------:|---------:|---------:|--------:|--------:|--------:|");
    let (mut rows, mut bars) = (Vec::new(), Vec::new());
    for (name, workload) in workloads::ALL {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            let times @ Times { ka, plain, tuned, rayon } = workload(&bench, name)?;
            let [by_plain, by_tuned, by_rayon] = speedups(&times).map(cell);
            let tuned = cell(tuned);
            println!(
                "| {name:14} | {ka:6.2} | {plain:8.2} | {tuned:>8} | {rayon:8.2} | {by_plain:>7} | {by_tuned:>7} | {by_rayon:>7} |"
            );
            rows.push(times);
            bars.push((name, [plain / ka, rayon / ka]));
        }
    }
    if rows.is_empty() {
        return Err(format!("no kernel's name contains any of {filters:?}").into());
    }
    println!();
    print_means("those with a tuned form", &Vec::from_iter(rows.iter().filter(|row| row.tuned.is_some())));
    print_means("all", &Vec::from_iter(&rows));
    if let Some(path) = std::env::var_os("KA_CHART") {
        std::fs::write(path, chart::svg(&bars))?;
    }
    Ok(())
}

/// How many times faster `ka` is than the plain, tuned and `rayon` forms.
fn speedups(times: &Times) -> [Option<f64>; 3] {
    [Some(times.plain), times.tuned, Some(times.rayon)].map(|other| Some(other? / times.ka))
}

fn cell(number: Option<f64>) -> String {
    number.map(|number| format!("{number:.2}")).unwrap_or_default()
}

fn print_means(title: &str, rows: &[&Times]) {
    let means = ["plain", "tuned", "rayon"].into_iter().enumerate().filter_map(|(column, form)| {
        let logs: Option<f64> = rows.iter().map(|row| speedups(row)[column].map(f64::ln)).sum();
        Some(format!("{:.2}× {form}", (logs? / rows.len() as f64).exp()))
    });
    if !rows.is_empty() {
        println!("Geometric mean of {title} ({}): {}", rows.len(), Vec::from_iter(means).join(", "));
    }
}
