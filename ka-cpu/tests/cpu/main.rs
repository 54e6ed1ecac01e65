//! Compares the compiler with the interpreter, at each vector width.

mod cases;
mod drafts;
mod groups;
mod index_programs;
mod math;
mod rows;
mod searches;
mod shortcuts;
mod support;

use ka_core::backend::{Backend, Driver};
use ka_cpu::Cpu;
use ka_fuzz::{Case, Options, seeds};
use std::sync::LazyLock;

static DRIVERS: LazyLock<[Box<dyn Driver>; 3]> =
    LazyLock::new(|| Cpu::EACH_WIDTH.map(|backend| backend.open(0).expect("these tests need PoCL")));

/// Runs a case whose every access is checked, and compares it with the interpreter.
fn assert_same(case: &Case, driver: &dyn Driver, name: &str) {
    let expected = case.interpret().unwrap();
    // SAFETY: each access follows its check.
    let found = unsafe { case.run(driver) }.unwrap_or_else(|error| panic!("{name}: {error}"));
    assert_eq!(found.fault, expected.fault, "{name}\n{}", case.kernel);
    if expected.fault.is_none() {
        for (slot, (found, expected)) in found.buffers.iter().zip(&expected.buffers).enumerate() {
            let first = found.iter().zip(expected).position(|(a, b)| a != b);
            assert_eq!(first, None, "{name}: a byte of buffer {slot} differs\n{}", case.kernel);
        }
    }
}

#[test]
fn index_programs_match_the_interpreter() {
    for seed in seeds(12) {
        assert_same(&index_programs::generate(seed), &*DRIVERS[seed as usize % 3], &format!("seed {seed}"));
    }
}

#[test]
fn affine_loops_fault_exactly_when_they_would_have() {
    for seed in seeds(3) {
        for case in ka_fuzz::affine_loops(seed) {
            // SAFETY: each item accesses only its own element.
            let (found, expected) =
                (unsafe { case.run(&*DRIVERS[seed as usize % 3]) }.unwrap(), case.interpret().unwrap());
            let agree = found.fault.is_some() == expected.fault.is_some()
                && (found.fault.is_some() || found.buffers == expected.buffers);
            assert!(agree, "{}\nseed {seed}, with {:?}", case.kernel, case.scalars);
        }
    }
}

#[test]
fn random_programs_match_the_interpreter() {
    for seed in seeds(9) {
        let driver = &*DRIVERS[seed as usize % 3];
        ka_fuzz::compare(driver, seed, Options::for_device(driver.info())).unwrap();
    }
}

#[test]
fn long_random_programs_match_the_interpreter_in_pieces() {
    let mut pieces = 0;
    for seed in seeds(4) {
        let driver = &*DRIVERS[seed as usize % 3];
        let options = Options { size: 600, barriers: false, ..Options::for_device(driver.info()) };
        ka_fuzz::compare(driver, seed, options).unwrap();
        let mut kernel = ka_fuzz::generate(seed, options).kernel;
        ka_ir::passes::optimise(&mut kernel);
        let generated = ka_cpu::generate(&kernel, 8, 0, &mut Default::default()).unwrap();
        pieces += generated.source.matches("void piece").count();
    }
    assert!(pieces > 0);
}
