//! A loop without its checks runs only where none would have failed.

use ka_fuzz::{Case, affine_loops, seeds, version_loops};
use ka_ir::passes::optimise;
use ka_ir::{Stmt, StmtKind, walk_mut};

#[test]
fn a_versioned_loop_faults_exactly_when_it_would_have() {
    let (mut unchecked, mut faults) = (0, 0);
    for seed in seeds(150) {
        let cases = affine_loops(seed);
        let mut kernel = cases[0].kernel.clone();
        if seed % 2 == 0 {
            optimise(&mut kernel);
        }
        version_loops(&mut kernel);
        // The same, but an item gives up where its test fails.
        let (mut hopeful, mut is_versioned) = (kernel.clone(), false);
        walk_mut(&mut hopeful.body, &mut |stmt| {
            if let StmtKind::If { otherwise, .. } = &mut stmt.kind
                && otherwise.first().is_some_and(Stmt::is_loop)
            {
                (otherwise[0].kind, is_versioned) = (StmtKind::Return, true);
            }
        });
        for case in cases {
            let expected = case.interpret().unwrap();
            let [found, hoped] =
                [&kernel, &hopeful].map(|it| Case { kernel: it.clone(), ..case.clone() }.interpret().unwrap());
            if let Some(problem) = found.difference(&expected) {
                panic!("{}\n{kernel}\nseed {seed}, with {:?}: {problem}", case.kernel, case.scalars);
            }
            faults += usize::from(is_versioned && expected.fault.is_some());
            unchecked += usize::from(is_versioned && expected.fault.is_none() && hoped.buffers == expected.buffers);
        }
    }
    assert!(unchecked > 0 && faults > 0, "{unchecked} launches ran with no check, and {faults} faulted");
}
