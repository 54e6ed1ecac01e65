//! Times `ka::algorithms` on the CPU beside `rayon`. `docs/algorithms.md` has the method and the results.
//!
//! `cargo bench --bench algorithms -- sort scan` runs only the rows whose names contain those words.

mod table;

fn main() -> table::Result<()> {
    let filters = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    let device = ka::Device::open("cpu")?;
    let threads = device.info().compute_units as usize;
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    println!("{}, {threads} threads\n", device.name());
    table::print(&device, 1 << 24, &filters)
}
