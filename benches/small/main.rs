//! Times `ka` on the CPU at small sizes, and its algorithms, beside the better of a serial loop and `rayon`.
//! `docs/algorithms.md` has the results.
//!
//! ```sh
//! RUSTFLAGS="-C target-cpu=native" cargo bench --bench small -- [MEAN WORST [name...]]
//! ```
//!
//! The flag is for the host's loops. A name is a row, or its start up to a `_`, such as `saxpy`.
//!
//! It prints `name ka_ms host_ms ratio winner`, where a ratio above 1 means that `ka` is faster, and then the geometric
//! mean and the worst. It exits with 1 if either is below its bar, and with 2 on a wrong result or an error.
//! Each call of `ka`'s ends with a wait.

mod arrays;
mod measure;
mod vectors;

use arrays::{run_filter, run_scan, run_sort, run_sum};
use ka::Device;
use measure::{Times, fail};
use std::hint::black_box;
use vectors::{run_cg, run_dot, run_saxpy};

/// Checks and times one row, at a size.
type Run = fn(&Device, usize) -> Times;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let bar = |k: usize| {
        arguments.get(k).map_or(0.0, |a| a.parse().unwrap_or_else(|_| fail("usage: small [MEAN WORST [name...]]")))
    };
    let (want_mean, want_worst): (f64, f64) = (bar(0), bar(1));
    let mut rows: Vec<(String, Run, usize)> = Vec::new();
    let mut add = |name: &str, run, powers: &[u32]| {
        rows.extend(powers.iter().map(|&p| (format!("{name}_1e{p}"), run, 10usize.pow(p))))
    };
    add("saxpy", run_saxpy, &[2, 3, 4, 5, 6]);
    add("dot", run_dot, &[2, 3, 4, 5, 6]);
    add("sum", run_sum, &[3, 5, 7]);
    add("scan", run_scan, &[3, 5, 7]);
    add("filter", run_filter, &[3, 5, 7]);
    add("sort", run_sort, &[3, 5, 7]);
    rows.extend([64, 256].map(|side| (format!("cg_{side}"), run_cg as _, side)));
    let is = |row: &str, name: &str| row == name || row.split('_').next() == Some(name);
    if let Some(names @ [_, ..]) = arguments.get(2..) {
        if let Some(name) = names.iter().find(|name| !rows.iter().any(|row| is(&row.0, name))) {
            fail(format!("no row {name}"));
        }
        rows.retain(|row| names.iter().any(|name| is(&row.0, name)));
    }
    let device = Device::open("cpu").unwrap_or_else(|error| fail(error));
    let mut ratios = Vec::new();
    for (name, run, n) in rows {
        let [ours, serial, parallel] =
            run(&device, black_box(n)).unwrap_or_else(|error| fail(format!("{name}: {error}")));
        let (theirs, winner) = if serial <= parallel { (serial, "serial") } else { (parallel, "rayon") };
        println!(
            "{name:<11} {ours:11.6} {theirs:11.6} {:8.4}  {winner} (serial {serial:.6}, rayon {parallel:.6})",
            theirs / ours
        );
        ratios.push((theirs / ours, name));
    }
    let mean = (ratios.iter().map(|r| r.0.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let (worst, name) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("geomean {mean:.3} (want {want_mean}) worst {worst:.4} {name} (want {want_worst})");
    std::process::exit((mean < want_mean || *worst < want_worst) as i32);
}
