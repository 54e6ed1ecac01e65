use crate::{Given, below, kernel, with};
use ka_ir::BinaryOp::{Add, Mul, Rem};
use ka_ir::analysis::{divergent_barrier, divergent_exchange};
use ka_ir::passes::{narrow_indices, optimise};
use ka_ir::{Builder, Builtin, CompareOp, Kernel, Label, Op, StmtKind, SubgroupOp, Type, validate};

fn diverges(write: impl FnOnce(&mut Builder<'_>, Given)) -> bool {
    divergent_barrier(&kernel(write)).is_some()
}

/// Whether a barrier diverges before, and after, a jump that only some items take; and after the loop.
fn around_varying(jump: fn(Label) -> StmtKind) -> [bool; 3] {
    [0, 1, 2].map(|place| {
        let barrier = |b: &mut Builder<'_>, here| (place == here).then(|| b.push(StmtKind::Barrier));
        diverges(|b, Given { n, local, .. }| {
            let zero = b.constant(0u64);
            b.count(zero, n, |b, label, _| {
                barrier(b, 0);
                let condition = below(b, local, 3);
                b.when(condition, |b| b.push(jump(label)));
                barrier(b, 1);
            });
            barrier(b, 2);
        })
    })
}

#[test]
fn a_jump_diverges_up_to_its_target() {
    assert_eq!(around_varying(StmtKind::Break), [true, true, false]);
    assert_eq!(around_varying(StmtKind::Continue), [false, true, false]);
    assert_eq!(around_varying(|_| StmtKind::Return), [false; 3]);
}

#[test]
fn a_load_is_as_uniform_as_its_address() {
    for varies in [false, true] {
        let found = diverges(|b, Given { out, n, local }| {
            let loaded = b.load(Type::U64, out, if varies { local } else { n });
            let condition = below(b, loaded, 3);
            b.when(condition, |b| b.push(StmtKind::Barrier));
        });
        assert_eq!(found, varies);
    }
}

#[test]
fn a_variable_varies_if_only_some_items_set_it() {
    for extent in [1, 64] {
        let found = diverges(|b, Given { n, local, .. }| {
            b.kernel.group = Some(vec![extent]);
            let (zero, condition) = (b.constant(0u64), below(b, local, 3));
            let trips = b.var("trips", zero);
            b.when(condition, |b| b.set(trips, n));
            let trips = b.get(trips);
            b.count(zero, trips, |b, _, _| b.push(StmtKind::Barrier));
        });
        assert_eq!(found, extent > 1);
    }
}

/// The kernel's barriers and exchanges are uniform as it is written, and must stay so.
#[track_caller]
fn assert_stays_uniform(write: impl FnOnce(&mut Builder<'_>, Given)) {
    let mut kernel = kernel(write);
    kernel.subgroup_size = Some(8);
    for pass in [|_: &mut Kernel| {}, optimise, narrow_indices] {
        pass(&mut kernel);
        validate(&kernel).unwrap();
        assert_eq!(divergent_barrier(&kernel).or(divergent_exchange(&kernel)), None, "{kernel}");
    }
}

#[test]
fn a_counter_does_not_move_into_a_branch_that_varies() {
    assert_stays_uniform(|b, Given { out, n, local }| {
        let [zero, one] = [0u64, 1].map(|value| b.constant(value));
        let (counter, tag) = (b.var("counter", one), b.var("tag", zero));
        b.repeat(|b, label| {
            let count = b.get(counter);
            let is_done = b.compare(CompareOp::Le, n, count);
            b.when(is_done, |b| b.push(StmtKind::Break(label)));
            let takes_part = b.compare(CompareOp::Lt, local, count);
            let give_some = |b: &mut Builder<'_>| {
                b.store(out, local, count);
                b.set(tag, one);
            };
            b.if_else(takes_part, give_some, |b| b.set(tag, zero));
            let next = with(b, count, Mul, 2);
            b.set(counter, next);
            let variant = b.get(tag);
            let is_some = b.compare(CompareOp::Eq, variant, one);
            b.when(is_some, |b| b.store(out, count, local));
            b.push(StmtKind::Barrier);
        });
    });
}

#[test]
fn a_loop_that_items_return_from_one_by_one_keeps_its_barrier() {
    assert_stays_uniform(|b, Given { local, .. }| {
        let zero = b.constant(0u64);
        let counter = b.var("counter", zero);
        b.repeat(|b, _| {
            let count = b.get(counter);
            let is_done = b.compare(CompareOp::Le, local, count);
            b.when(is_done, |b| b.push(StmtKind::Return));
            b.push(StmtKind::Barrier);
            let next = with(b, count, Add, 1);
            b.set(counter, next);
        });
    });
}

#[test]
fn narrowing_does_not_hide_that_an_index_lines_up_with_the_subgroups() {
    assert_stays_uniform(|b, Given { out, n, local }| {
        let row = with(b, n, Rem, 5);
        let (start, global) = (with(b, row, Mul, 8), b.builtin(Builtin::GlobalIndex(0)));
        let index = b.binary(Add, start, global);
        let is_early = below(b, index, 16);
        b.when(is_early, |b| {
            let everyone = b.constant(true);
            let live = b.value(Type::U64, Op::Subgroup(SubgroupOp::Ballot, vec![everyone]));
            b.store(out, local, live);
        });
    });
}
