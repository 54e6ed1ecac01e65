//! The slice round barriers, and the pass that keeps items in step.

use ka_fuzz::small::{Given, after, assert_count, below, check, jump_if_below, kernel};
use ka_ir::analysis::{Slice, Uniformity};
use ka_ir::passes::keep_in_step;
use ka_ir::{Address, AtomicOp, BinaryOp, Op, StmtKind, SubgroupOp, Type};

#[test]
fn a_slice_holds_what_steers_a_barrier_and_nothing_else() {
    let kernel = kernel(|b, Given { out, n, local }| {
        let [steers, other] = ["steers", "other"].map(|name| b.var(name, n));
        b.repeat(|b, label| {
            let (count, value) = (b.get(steers), b.get(other));
            jump_if_below(b, count, 1, StmtKind::Break(label));
            b.push(StmtKind::Barrier);
            b.store(out, local, value);
        });
    });
    let mut slice = Slice::empty(&kernel);
    slice.grow(slice.select(|stmt| stmt.kind == StmtKind::Barrier), &Uniformity::of(&kernel), |_| true);
    let members = String::from_iter(slice.select(|_| true).iter().map(|it| if slice.contains(it) { 'x' } else { '.' }));
    // Two sets, the loop, two reads, the test with its branch and its break, the barrier and the store.
    assert_eq!(members, "x.xx.xxxx.");
}

#[test]
fn an_item_leaves_only_after_the_last_barrier() {
    let kernel = after(keep_in_step, |b, Given { local, .. }| {
        for _ in 0..2 {
            b.push(StmtKind::Barrier);
            jump_if_below(b, local, 3, StmtKind::Return);
            let holds = below(b, local, 9);
            check(b, holds);
        }
    });
    let text = kernel.to_string();
    let (before, after) = text.rsplit_once("barrier").unwrap();
    let exits = |part: &str| ["return", "check", "report_fault"].map(|word| part.matches(word).count());
    assert_eq!([exits(before), exits(after)], [[0, 0, 1], [1, 1, 0]], "{text}");
}

#[test]
fn only_a_long_loop_asks_whether_its_group_is_dead() {
    for (trips, censuses) in [(8u64, 0), (1 << 20, 1)] {
        let kernel = after(keep_in_step, |b, Given { local, .. }| {
            let [start, end] = [0, trips].map(|bound| b.constant(bound));
            b.count(start, end, |b, _, _| {
                jump_if_below(b, local, 3, StmtKind::Return);
                b.push(StmtKind::Barrier);
            });
        });
        assert_count(&kernel, "shared @census", censuses);
    }
}

#[test]
fn a_load_is_passed_round_only_if_it_steers_a_barrier() {
    for steers in [true, false] {
        let kernel = after(keep_in_step, |b, Given { out, n, .. }| {
            let loaded = b.load(Type::U64, out, n);
            let condition = below(b, if steers { loaded } else { n }, 3);
            b.when(condition, |b| b.push(StmtKind::Barrier));
        });
        assert_count(&kernel, "shared @", steers.into());
    }
}

#[test]
fn a_counted_loop_watches_the_mailbox_only_if_it_reads_an_atomic() {
    for is_read in [true, false] {
        let kernel = after(keep_in_step, |b, Given { out, n, local }| {
            let holds = below(b, local, 9);
            check(b, holds);
            b.count(local, n, |b, label, index| {
                let add = Op::Atomic(AtomicOp::Update(BinaryOp::Add), Address { memory: out, index }, vec![n]);
                let old = b.value(Type::U64, add);
                jump_if_below(b, if is_read { old } else { n }, 1, StmtKind::Break(label));
            });
        });
        assert_count(&kernel, "KA_FAULTED", is_read.into());
    }
}

#[test]
fn a_shuffle_goes_word_by_word() {
    for (ty, words) in [(Type::U8, 1), (Type::F64, 2)] {
        let kernel = after(keep_in_step, |b, Given { n, local, .. }| {
            b.kernel.subgroup_size = Some(8);
            let value = b.cast(local, ty);
            b.value(ty, Op::Subgroup(SubgroupOp::Shuffle, vec![value, n]));
        });
        assert_count(&kernel, "ka_shuffle", words);
        assert_count(&kernel, "subgroup_shuffle", 0);
    }
}
