//! Constants and merged groups change no result and no fault.

use ka_core::backend::Backend;
use ka_fuzz::small::check;
use ka_fuzz::{Case, Options, Tuned, generate, seeds};
use ka_interpreter::Interpreter;
use ka_ir::analysis::Usage;
use ka_ir::{Builder, Builtin, CompareOp, Kernel, Op, ParamDef, ParamRole, StmtKind, Type};

#[test]
fn a_tuned_program_does_the_same() {
    let (driver, mut merged, mut with_barriers) = (Interpreter.open(0).unwrap(), 0, 0);
    for seed in seeds(100) {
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
        }
    }
    assert!(with_barriers > 0, "none of the {merged} that were merged has a barrier");
}

/// Few random programs fault in a merged group.
#[test]
fn each_item_is_blamed_for_its_own_fault() {
    const SHAPE: [u64; 2] = [7, 13];
    let mut kernel = Kernel { rank: 2, group: Some(vec![1, 2]), narrow: true, ..Kernel::default() };
    let mut b = Builder::new(&mut kernel);
    let [in_other_row, in_other_column] = [0, 1].map(|d| {
        let param = b.kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Plain, name: "".into() });
        let (chosen, index) = (b.value(Type::U64, Op::Param(param)), b.builtin(Builtin::GlobalIndex(d)));
        b.compare(CompareOp::Ne, index, chosen)
    });
    b.when(in_other_row, |b| b.push(StmtKind::Return));
    check(&mut b, in_other_column);
    kernel.body = b.finish();
    let (driver, mut merges) = (Interpreter.open(0).unwrap(), 0);
    for (position, seed) in (0..SHAPE[0] * SHAPE[1]).flat_map(|position| (0..8).map(move |seed| (position, seed))) {
        let scalars = vec![position / SHAPE[1], position % SHAPE[1]];
        let case = Case { kernel: kernel.clone(), shape: SHAPE.into(), scalars, buffers: Vec::new() };
        let tuned = Tuned::new(&case, seed, 0);
        // SAFETY: it has no memory.
        let outcome = unsafe { tuned.run(&*driver) }.unwrap();
        assert_eq!(outcome.fault.as_ref().map(|fault| fault.item), Some(position), "{:?}", tuned.merges);
        assert_eq!(outcome, case.interpret().unwrap());
        merges = merges.max(tuned.merges.len());
    }
    assert_eq!(merges, 2);
}
