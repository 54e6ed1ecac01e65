//! A launch that proves its checks does what the kernel with those checks does.

use ka_fuzz::{Case, Options, generate, seeds};
use ka_ir::ParamRole;
use ka_ir::passes::{ProofScratch, optimise, prove_checks_at_launch};

#[test]
fn a_proof_that_holds_changes_no_result() {
    let (mut proved, mut refuted, mut scratch) = (0, 0, ProofScratch::default());
    for seed in seeds(200) {
        let mut checked = generate(seed, Options::default());
        optimise(&mut checked.kernel);
        let mut kernel = checked.kernel.clone();
        let Some(proof) = prove_checks_at_launch(&mut kernel) else { continue };

        // Each length shrinks to the least that the proof allows, where a proof that is too lax shows.
        let mut holds = |scalars: &[u64]| proof.holds(&checked.shape, scalars, &mut scratch);
        if !holds(&checked.scalars) {
            continue;
        }
        for (param, _) in kernel.params.iter().filter(|(_, def)| def.role == ParamRole::Extent) {
            while checked.scalars[param.index()] > 0 {
                checked.scalars[param.index()] -= 1;
                if !holds(&checked.scalars) {
                    checked.scalars[param.index()] += 1;
                    refuted += 1;
                    break;
                }
            }
        }
        proved += 1;
        let lighter = Case { kernel, ..checked.clone() };
        if let Some(problem) = lighter.interpret().unwrap().difference(&checked.interpret().unwrap()) {
            panic!("{}\n{}\nseed {seed}: {problem}", checked.kernel, lighter.kernel);
        }
    }
    assert!(proved > 0 && refuted > 0, "{proved} proofs held, and {refuted} lengths had a least value");
}
