//! The passes keep the meaning of random programs.

use ka_core::backend::Cause;
use ka_fuzz::{Case, Options, generate, seeds, version_loops};
use ka_ir::passes::{narrow_indices, optimise};

#[test]
fn optimising_and_narrowing_change_no_result() {
    let (mut faults, mut finishes) = (0, 0);
    for seed in seeds(600) {
        let original = generate(seed, Options::default());
        let expected = original.interpret().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let cause = expected.fault.as_ref().map(|fault| &fault.cause);
        assert!(!matches!(cause, Some(Cause::Found { .. })), "seed {seed} is a bad program: {cause:?}");
        *if expected.fault.is_some() { &mut faults } else { &mut finishes } += 1;
        let mut case = original.clone();
        for (name, pass) in
            [("optimise", optimise as fn(&mut _)), ("version_loops", version_loops), ("narrow_indices", narrow_indices)]
        {
            pass(&mut case.kernel);
            let problem = Case::interpret(&case)
                .map_or_else(|error| Some(error.to_string()), |actual| actual.difference(&expected));
            if let Some(problem) = problem {
                panic!("{}\n{}\nseed {seed}, after {name}: {problem}", original.kernel, case.kernel);
            }
        }
    }
    assert!(finishes > faults, "most programs should run to their end, but {faults} faulted and {finishes} did not");
}
