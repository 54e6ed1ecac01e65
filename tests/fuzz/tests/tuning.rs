//! Constants and merged groups change no result and no fault.

use ka_core::backend::Backend;
use ka_fuzz::{Options, Tuned, generate, seeds};
use ka_interpreter::Interpreter;
use ka_ir::analysis::Usage;

#[test]
fn a_tuned_program_does_the_same() {
    let (driver, mut merged, mut with_barriers, mut with_faults) = (Interpreter.open(0).unwrap(), 0, 0, 0);
    for seed in seeds(200) {
        let case = generate(seed, Options::default());
        let (tuned, expected) = (Tuned::new(&case, seed, usize::MAX), case.interpret().unwrap());
        // The interpreter runs the kernel as lowered, so it is given the optimised one as that.
        let mut again = Tuned::new(&case, seed, usize::MAX);
        ka_ir::passes::optimise(&mut again.case.kernel);
        for form in [&tuned, &again] {
            // SAFETY: the interpreter relies on nothing that the kernel promises.
            if let Some(problem) = unsafe { form.run(&*driver) }.unwrap().difference(&expected) {
                panic!("{}\n{}\nseed {seed}: {problem}", case.kernel, form.case.kernel);
            }
        }
        if tuned.case.shape != case.shape {
            merged += 1;
            with_barriers += usize::from(Usage::of(&tuned.case.kernel).has_barriers);
            with_faults += usize::from(expected.fault.is_some());
        }
    }
    assert!(with_barriers > 0 && with_faults > 0, "of {merged} merged, {with_barriers} meet and {with_faults} fault");
}
