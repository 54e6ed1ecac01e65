//! What merged groups share, and what each has of its own. Each count has one more for the group that runs alone.

use ka_fuzz::small::{Given, after, assert_count, memory};
use ka_ir::passes::interleave;
use ka_ir::{Address, AtomicOp, BinaryOp, Builder, Builtin, CompareOp, Kernel, Op, Space, StmtKind, Type};

fn in_threes(write: impl FnOnce(&mut Builder<'_>, Given)) -> Kernel {
    after(|kernel| interleave(kernel, 0, 3).expect("its groups can be merged"), write)
}

#[test]
fn what_is_the_same_in_each_group_is_done_once() {
    for (index, copies) in [(Builtin::LocalIndex(0), 1), (Builtin::GlobalIndex(0), 3)] {
        let kernel = in_threes(|b, Given { out, local, .. }| {
            let (tile, index) = (memory(b, "tile", Space::Shared { ty: Type::U64, len: 64 }), b.builtin(index));
            let loaded = b.load(Type::U64, out, index);
            b.store(tile, local, loaded);
            b.push(StmtKind::Barrier);
        });
        assert_count(&kernel, "barrier", 1 + 1);
        assert_count(&kernel, "= @out[", copies + 1);
        assert_eq!(kernel.memories.len(), 1 + copies, "{kernel}");
    }
}

#[test]
fn a_loop_is_shared_unless_the_groups_may_leave_it_apart() {
    for (index, copies) in [(Builtin::LocalIndex(0), 1), (Builtin::GroupIndex(0), 3)] {
        let kernel = in_threes(|b, Given { n, local, .. }| {
            b.count(local, n, |b, label, trip| {
                let index = b.builtin(index);
                let leaves = b.compare(CompareOp::Eq, trip, index);
                b.when(leaves, |b| b.push(StmtKind::Break(label)));
            });
        });
        assert_count(&kernel, " in ", copies + 1);
    }
}

#[test]
fn groups_that_may_wait_for_one_another_stay_apart() {
    let kernel = after(
        |kernel| assert!(interleave(kernel, 0, 3).is_none()),
        |b, Given { out, n, local }| {
            b.repeat(|b, label| {
                let add = AtomicOp::Update(BinaryOp::Add);
                let seen = b.value(Type::U64, Op::Atomic(add, Address { memory: out, index: local }, vec![n]));
                let has_come = b.compare(CompareOp::Eq, seen, n);
                b.when(has_come, |b| b.push(StmtKind::Break(label)));
            });
        },
    );
    assert_count(&kernel, "loop", 1);
}
