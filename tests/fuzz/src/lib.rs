//! Tests of backends and passes: runs IR on any driver, makes random programs, and compares what a
//! driver makes of them with the interpreter.
//!
//! ```
//! use ka_core::backend::Backend;
//!
//! let driver = ka_interpreter::Interpreter.open(0)?;
//! for seed in ka_fuzz::seeds(3) {
//!     ka_fuzz::compare(&*driver, seed, ka_fuzz::Options::for_device(driver.info()))?;
//! }
//! # Ok::<(), ka_core::Error>(())
//! ```

mod affine_loop;
mod case;
mod generate;
mod seeds;
pub mod small;
mod tuned;
mod versioning;

pub use affine_loop::affine_loops;
pub use case::{Case, Outcome};
pub use generate::{Options, generate};
pub use seeds::seeds;
pub use tuned::Tuned;
pub use versioning::version_loops;

use ka_core::backend::{Cause, DeviceKind, Driver};
use ka_core::{Error, ErrorKind, Result};

/// Runs the random program of `seed` on `driver` and on the interpreter. A difference is an error.
pub fn compare(driver: &dyn Driver, seed: u64, options: Options) -> Result<()> {
    // SAFETY: generated programs check each index that may be out of bounds, and their launches are small.
    compare_by(seed, options, |case| Ok(vec![unsafe { case.run(driver) }?]))
}

/// The same for [tuned](Tuned) forms of that program: each of a CPU's candidates, or a random one of a GPU's.
pub fn compare_tuned(driver: &dyn Driver, seed: u64, options: Options) -> Result<()> {
    let tuned = |case: &Case| match driver.info().kind {
        DeviceKind::Cpu => Tuned::in_each_style(case, seed, driver),
        _ => vec![Tuned::new(case, seed, driver.info().max_shared_memory)],
    };
    // SAFETY: as above.
    compare_by(seed, options, |case| tuned(case).iter().map(|form| unsafe { form.run(driver) }).collect())
}

fn compare_by(seed: u64, options: Options, run: impl FnOnce(&Case) -> Result<Vec<Outcome>>) -> Result<()> {
    let case = generate(seed, options);
    let fail = |why: String| Error::new(ErrorKind::Internal, format!("random program {seed}: {why}"));
    let expected = case.interpret().map_err(|error| fail(error.to_string()))?;
    if let Some(Cause::Found { message, .. }) = expected.fault.as_ref().map(|fault| &fault.cause) {
        return Err(fail(format!("the generator made a bad program: {message}")));
    }
    let actual = run(&case).map_err(|error| fail(error.to_string()))?;
    actual.iter().find_map(|it| it.difference(&expected)).map_or(Ok(()), |difference| Err(fail(difference)))
}
