use super::{loop_guards, one_barrier};
use ka_fuzz::Case;
use ka_fuzz::small::{Given, after, assert_count, assert_reads};
use ka_ir::{BinaryOp, Builder, Kernel, StmtKind, Type};

/// Each item takes a neighbour's element, `#n` times over, and adds the number of the trip.
fn rotate(b: &mut Builder<'_>, Given { out, n, local }: Given) {
    let (zero, neighbour) = (b.constant(0u64), b.with(BinaryOp::Xor, local, 1));
    b.count(zero, n, |b, _, trip| {
        let value = b.load(Type::U64, out, neighbour);
        b.push(StmtKind::Barrier);
        let sum = b.binary(BinaryOp::Add, value, trip);
        b.store(out, local, sum);
        b.push(StmtKind::Barrier);
    });
}

#[test]
fn nested_barriers_become_one_and_mean_the_same() {
    let (before, rewritten) = (after(|_| (), rotate), after(one_barrier::rewrite, rotate));
    assert_count(&before, "barrier", 2);
    assert_count(&rewritten, "barrier", 1);
    let run = |kernel: Kernel| {
        let buffers = vec![Vec::from_iter((0..64u64).flat_map(u64::to_le_bytes))];
        Case { kernel, shape: vec![64], scalars: vec![3], buffers }.interpret().unwrap()
    };
    let outcome = run(rewritten);
    assert_eq!((outcome.buffers[0][0], &outcome.fault), (1 + 1 + 2, &None));
    assert_eq!(outcome, run(before));
}

#[test]
fn barriers_in_a_row_stay_as_they_are() {
    let kernel = after(one_barrier::rewrite, |b, _| (0..2).for_each(|_| b.push(StmtKind::Barrier)));
    assert_reads(&kernel, "barrier barrier");
}

#[test]
fn only_the_outermost_loop_with_no_barrier_is_guarded() {
    let kernel = after(loop_guards::insert, |b, _| {
        b.repeat(|b, _| {
            b.push(StmtKind::Barrier);
            b.repeat(|b, _| b.repeat(|b, _| b.push(StmtKind::Fence)));
        });
    });
    assert_reads(
        &kernel,
        "'0: loop { barrier  %0: bool = native KA_ALWAYS()  if %0 { '1: loop { '2: loop { fence } } } }",
    );
}
