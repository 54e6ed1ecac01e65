//! Times kernels on glam's types beside the same on arrays, and molecular dynamics beside safe `rayon`, on the CPU.
//!
//! `cargo bench --features glam --bench glam -- dynamics` runs only the rows whose names contain that word.
//! `docs/other-crates.md` has the results.

mod arrays;
mod dynamics;
#[path = "../../examples/molecular_dynamics/fluid.rs"]
mod fluid;
#[path = "../common/race.rs"]
mod turns;

use ka::Device;
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// It compares the results of its two forms, and gives their times.
type Workload = fn(&Device) -> Result<[f64; 2]>;

const WORKLOADS: [(&str, &str, Workload); 6] = [
    ("gravity, Vec3", "arrays", arrays::gravity),
    ("projection, Mat4", "arrays", arrays::projection),
    ("rotation, Quat and Vec3A", "arrays", arrays::rotation),
    ("inverse, Mat3", "arrays", arrays::inverse),
    ("cells, IVec3", "arrays", arrays::cells),
    ("molecular dynamics", "rayon", dynamics::steps),
];

/// The median milliseconds of each form. The tuner first has a second for each, which also sizes the rounds.
fn race(mut forms: [&mut dyn FnMut() -> ka::Result<()>; 2]) -> Result<[f64; 2]> {
    let mut runs = [0; 2];
    for (form, runs) in forms.iter_mut().zip(&mut runs) {
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(1) {
            form()?;
            *runs += 1;
        }
    }
    let (runs, mut outcome) = (runs.map(|runs| runs / 25 + 1), Ok(()));
    let seconds = turns::race(|form| {
        if outcome.is_ok() {
            outcome = (0..runs[form]).try_for_each(|_| forms[form]());
        }
    });
    outcome?;
    Ok([0, 1].map(|form| seconds[form] * 1e3 / f64::from(runs[form])))
}

fn main() -> Result<()> {
    let filters = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    let device = Device::open("cpu")?;
    let threads = device.info().compute_units;
    rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build_global()?;
    println!("{}, {threads} threads\n", device.name());
    println!("| Kernel                   | glam ms | Peer   | Its ms | × peer |");
    println!("|--------------------------|--------:|--------|-------:|-------:|");
    for (name, peer, workload) in WORKLOADS {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            let [ours, theirs] = workload(&device).map_err(|error| format!("{name}: {error}"))?;
            println!("| {name:24} | {ours:7.3} | {peer:6} | {theirs:6.3} | {:6.2} |", theirs / ours);
        }
    }
    Ok(())
}
