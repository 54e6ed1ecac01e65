//! Compares random IR on devices with the interpreter, and tuned forms of it on those that tune.
//!
//! The arguments name the backends.
//! `KA_FUZZ_SEEDS` picks the programs.

use ka_core::backend::registered;
use ka_fuzz::Options;
use ka_sample_backend as _;
use std::error::Error;
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut status = ExitCode::SUCCESS;
    for name in std::env::args().skip(1) {
        let backend = registered().find(|backend| backend.name() == name);
        let driver = backend.ok_or_else(|| format!("there is no backend `{name}`"))?.open(0)?;
        let (seeds, options) = (ka_fuzz::seeds(10), Options::for_device(driver.info()));
        let mut same = 0;
        for seed in seeds.clone() {
            let tuned = || if driver.is_tunable() { ka_fuzz::compare_tuned(&*driver, seed, options) } else { Ok(()) };
            let tuned = || tuned().map_err(|error| ka::Error::new(error.kind(), format!("once tuned, {error}")));
            match ka_fuzz::compare(&*driver, seed, options).and_then(|()| tuned()) {
                Ok(()) => same += 1,
                Err(error) => {
                    println!("on {name}, {error}");
                    status = ExitCode::FAILURE;
                }
            }
        }
        println!("random IR on {name} ({}): {same} of {} match the interpreter", driver.info().name, seeds.count());
    }
    Ok(status)
}
