//! Jumps, faults, and users' text.

use crate::support::*;
use ka_core::backend::{Cause, Fault};
use ka_ir::*;

#[test]
fn jumps_leave_any_number_of_loops() {
    let mut case = case(&[40], None, [vec![0; 40]], |b, [out]| {
        let (i, zero, ten) = (b.builtin(Builtin::GlobalIndex(0)), b.constant(0u64), b.constant(10u64));
        b.block(|b, block| {
            b.count(zero, ten, |b, outer, row| {
                b.count(zero, ten, |b, inner, column| {
                    let product = b.binary(BinaryOp::Mul, row, column);
                    let sum = b.binary(BinaryOp::Add, product, i);
                    let jumps =
                        [(5, StmtKind::Continue(inner)), (7, StmtKind::Break(inner)), (11, StmtKind::Continue(outer))];
                    for (divisor, jump) in
                        jumps.into_iter().chain([(29, StmtKind::Break(outer)), (31, StmtKind::Break(block))])
                    {
                        let rest = with(b, sum, BinaryOp::Rem, divisor);
                        let divides = is(b, rest, CompareOp::Eq, 0);
                        b.when(divides, |b| b.push(jump));
                    }
                    add_to(b, out, i, 1);
                });
                add_to(b, out, i, 100);
            });
            add_to(b, out, i, 10_000);
        });
    });
    // Deep code is written without braces: at first only the inner loop, and then both.
    for blocks in [0, 21, 179] {
        for _ in 0..blocks {
            let (label, body) = (case.kernel.add_label(), std::mem::take(&mut case.kernel.body));
            case.kernel.body = vec![case.kernel.add_stmt(StmtKind::Block { label, body }, case.kernel.at)];
        }
        assert_eq!(run(&case), case.interpret().unwrap());
    }
}

#[test]
fn a_fault_reports_its_item_site_and_values() {
    let case = case(&[5, 7], None, [], |b, []| {
        let always = b.constant(true);
        check(b, always, &[]);
        let [row, column] = [0, 1].map(|d| b.builtin(Builtin::GlobalIndex(d)));
        let product = b.binary(BinaryOp::Mul, row, column);
        let (holds, byte, float) = (is(b, product, CompareOp::Ne, 15), b.constant(-2i8), b.constant(1.5f32));
        check(b, holds, &[column, byte, float, always]);
    });
    let cause = Cause::Check { site: Site::new(1), values: [5, 0xFE, 1.5f32.to_bits().into(), 1] };
    assert_eq!(run(&case).fault, Some(Fault { slot: 1, item: 3 * 7 + 5, cause }));
}

#[test]
fn a_loop_that_polls_an_atomic_ends_at_a_fault() {
    let case = case(&[8], None, [vec![0]], |b, [memory]| {
        let (i, index) = (b.builtin(Builtin::GlobalIndex(0)), b.constant(0u64));
        let holds = is(b, i, CompareOp::Ne, 0);
        check(b, holds, &[]);
        b.repeat(|b, label| {
            let flag = b.value(Type::U32, Op::Atomic(AtomicOp::Load, Address { memory, index }, Vec::new()));
            b.push(StmtKind::Fence);
            let is_set = is(b, flag, CompareOp::Ne, 0);
            b.when(is_set, |b| b.push(StmtKind::Break(label)));
        });
    });
    assert_eq!(run(&case).fault.map(|fault| fault.item), Some(0));
}

#[test]
fn users_text_stays_text() {
    let mut case = mark(3);
    case.kernel.name = format!("../größe(){{}}\n#error \0{}", "x".repeat(500));
    walk_mut(&mut case.kernel.body, &mut |stmt| stmt.at = Location { file: "a*/\n#error b\\\n??/", line: 1 });
    assert_eq!(output(&case), [1; 3]);
}

#[test]
fn a_long_chain_of_else_ifs_compiles() {
    fn arms(b: &mut Builder<'_>, out: Memory, i: Value, arm: i128) {
        if arm >= 0 {
            let matches = is(b, i, CompareOp::Eq, arm);
            b.if_else(matches, |b| add_to(b, out, i, arm * 2), |b| arms(b, out, i, arm - 1));
        }
    }
    let case = case(&[300], None, [vec![0; 300]], |b, [out]| {
        let i = b.builtin(Builtin::GlobalIndex(0));
        arms(b, out, i, 299);
    });
    assert_eq!(output(&case), Vec::from_iter((0..300).map(|i| 2 * i)));
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let driver = driver();
    for seed in ka_fuzz::seeds(16) {
        println!("seed {seed}");
        ka_fuzz::compare(&*driver, seed, ka_fuzz::Options::for_device(driver.info())).unwrap();
    }
}
