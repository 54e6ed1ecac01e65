//! Items that have returned or faulted neither hang their group nor do any more work.

use crate::support::*;
use BinaryOp::*;
use CompareOp::*;
use ka_ir::*;

fn barrier(b: &mut Builder<'_>) {
    b.push(StmtKind::Barrier);
}

fn return_if(b: &mut Builder<'_>, condition: Value) {
    b.when(condition, |b| b.push(StmtKind::Return));
}

#[test]
fn a_return_before_a_barrier() {
    let case = case(&[8], Some(&[8]), [Vec::from_iter(0..5)], |b, [x]| {
        let (tile, l) = (memory(b, Space::Shared { ty: Type::U32, len: 8 }), b.builtin(Builtin::LocalIndex(0)));
        let last = b.constant(4u64);
        let is_past = b.compare(Lt, last, l);
        return_if(b, is_past);
        let mine = b.load(Type::U32, x, l);
        b.store(tile, l, mine);
        barrier(b);
        let opposite = b.binary(Sub, last, l);
        let theirs = b.load(Type::U32, tile, opposite);
        let hundreds = with(b, theirs, Mul, 100);
        let sum = b.binary(Add, hundreds, mine);
        b.store(x, l, sum);
    });
    assert_eq!(output(&case), [400, 301, 202, 103, 4]);
}

#[test]
fn items_that_return_in_a_uniform_branch_skip_a_later_loop() {
    let case = case(&[32], Some(&[8]), [vec![0; 32]], |b, [out]| {
        let [i, l, group] = [Builtin::GlobalIndex, Builtin::LocalIndex, Builtin::GroupIndex].map(|at| b.builtin(at(0)));
        let (items, zero) = (b.builtin(Builtin::GlobalShape(0)), b.constant(0u64));
        add_to(b, out, i, 1);
        barrier(b);
        let is_large = is(b, items, Ne, 8);
        b.when(is_large, |b| {
            add_to(b, out, i, 10);
            let leaves = b.compare(Eq, l, group);
            b.when(leaves, |b| {
                add_to(b, out, i, 100);
                b.push(StmtKind::Return);
            });
        });
        b.count(zero, items, |b, _, _| {
            let old = b.load(Type::U32, out, i);
            let new = with(b, old, Mul, 3);
            b.store(out, i, new);
        });
    });
    let expected = (0..32).map(|i| if i % 8 == i / 8 { 111 } else { 3u32.wrapping_pow(32).wrapping_mul(11) });
    assert_eq!(output(&case), Vec::from_iter(expected));
}

#[test]
fn a_loaded_value_outlasts_later_writes_to_its_place() {
    let case = case(&[8], Some(&[8]), [Vec::from_iter(0..8)], |b, [x]| {
        let (tile, l) = (memory(b, Space::Shared { ty: Type::U8, len: 8 }), b.builtin(Builtin::LocalIndex(0)));
        let (other, byte, zero) = (with(b, l, Xor, 1), b.cast(l, Type::U8), b.constant(0u8));
        b.store(tile, l, byte);
        barrier(b);
        let (shared, global) = (b.load(Type::U8, tile, other), b.load(Type::U32, x, other));
        barrier(b);
        b.store(tile, l, zero);
        add_to(b, x, l, 1000);
        barrier(b);
        let (shared, tens) = (b.cast(shared, Type::U32), with(b, global, Mul, 10));
        let sum = b.binary(Add, tens, shared);
        b.store(x, l, sum);
    });
    assert_eq!(output(&case), [11, 0, 33, 22, 55, 44, 77, 66]);
}

#[test]
fn a_loop_ends_when_its_last_item_returns() {
    let case = case(&[8], Some(&[4]), [vec![0; 8]], |b, [rounds]| {
        let i = b.builtin(Builtin::GlobalIndex(0));
        b.repeat(|b, _| {
            let (done, wanted) = (b.load(Type::U32, rounds, i), b.cast(i, Type::U32));
            let is_done = b.compare(Eq, done, wanted);
            return_if(b, is_done);
            add_to(b, rounds, i, 1);
            barrier(b);
        });
    });
    assert_eq!(output(&case), Vec::from_iter(0..8));
}

#[test]
fn a_fault_ends_a_loop_that_waits_for_the_faulting_item() {
    for faults in [false, true] {
        let case = case(&[32], Some(&[32]), [vec![u32::from(faults)]], |b, [x]| {
            let (done, l) = (memory(b, Space::Shared { ty: Type::Bool, len: 1 }), b.builtin(Builtin::LocalIndex(0)));
            let (zero, no, is_three) = (b.constant(0u64), b.constant(false), is(b, l, Eq, 3));
            b.when(is_three, |b| b.store(done, zero, no));
            barrier(b);
            b.repeat(|b, label| {
                let is_done = b.load(Type::Bool, done, zero);
                b.when(is_done, |b| b.push(StmtKind::Break(label)));
                barrier(b);
                b.when(is_three, |b| {
                    let input = b.load(Type::U32, x, zero);
                    let holds = is(b, input, Eq, 0);
                    check(b, holds, &[]);
                    b.store(done, zero, holds);
                });
                barrier(b);
            });
        });
        assert_eq!(run(&case).fault.map(|fault| fault.item), faults.then_some(3));
    }
}

#[test]
fn a_dead_group_neither_loads_nor_divides_nor_counts_for_ever() {
    let case = case(&[12], Some(&[4]), [vec![0; 12], vec![0, 6, 3]], |b, [out, table]| {
        let (i, group) = (b.builtin(Builtin::GlobalIndex(0)), b.builtin(Builtin::GroupIndex(0)));
        let is_first = is(b, group, Eq, 0);
        return_if(b, is_first);
        // In the first group these would be far out of bounds, a division by zero, and a huge count.
        let (before, two, zero) = (with(b, group, Sub, 1), b.constant(2u64), b.constant(0u64));
        let far = with(b, before, Shr, 20);
        let index = b.binary(Add, far, group);
        let loaded = b.load(Type::U32, table, index);
        let (loaded, quotient) = (b.cast(loaded, Type::U64), b.binary(Div, two, group));
        for (trips, weight) in [(loaded, 1), (quotient, 10), (before, 100)] {
            b.count(zero, trips, |b, _, _| {
                add_to(b, out, i, weight);
                barrier(b);
            });
        }
    });
    assert_eq!(output(&case), [[0; 4], [26; 4], [113; 4]].concat());
}

#[test]
fn variables_that_steer_barriers_stay_right_in_dead_items() {
    let case = case(&[8], Some(&[8]), [vec![0; 8]], |b, [out]| {
        let (l, items, one) = (b.builtin(Builtin::LocalIndex(0)), b.builtin(Builtin::GlobalShape(0)), b.constant(1u64));
        let is_first = is(b, l, Eq, 0);
        return_if(b, is_first);
        let step = b.var("step", one);
        b.repeat(|b, label| {
            let now = b.get(step);
            let (is_enough, twice) = (b.compare(Le, items, now), with(b, now, Mul, 2));
            b.if_else(is_enough, |b| b.push(StmtKind::Break(label)), |b| b.set(step, twice));
        });
        b.repeat(|b, label| {
            let now = b.get(step);
            let (half, is_done, is_four) = (with(b, now, Div, 2), is(b, now, Eq, 0), is(b, now, Eq, 4));
            b.set(step, half);
            b.when(is_done, |b| b.push(StmtKind::Break(label)));
            b.when(is_four, |b| b.push(StmtKind::Continue(label)));
            barrier(b);
            let is_idle = b.compare(Lt, now, l);
            b.when(is_idle, |b| b.push(StmtKind::Continue(label)));
            add_to(b, out, l, 1);
        });
    });
    assert_eq!(output(&case), [0, 3, 2, 1, 1, 1, 1, 1]);
}

#[test]
fn checks_in_a_counted_loop_add_no_barrier_to_it() {
    let mut kernel = case(&[8], Some(&[8]), [], |b, []| {
        let (l, zero, end) = (b.builtin(Builtin::LocalIndex(0)), b.constant(0u64), b.builtin(Builtin::GlobalShape(0)));
        b.count(zero, end, |b, _, _| {
            let holds = is(b, l, Lt, 8);
            check(b, holds, &[]);
            barrier(b);
        });
    })
    .kernel;
    passes::keep_in_step(&mut kernel);
    validate(&kernel).unwrap();
    let mut in_loop = Vec::new();
    let last = kernel.body.last().unwrap().kind.blocks().next().unwrap();
    walk(last, &mut |stmt| in_loop.push(&stmt.kind));
    assert_eq!(in_loop.iter().filter(|kind| matches!(kind, StmtKind::Barrier)).count(), 1);
    assert!(!in_loop.iter().any(|kind| matches!(kind, StmtKind::Check { .. })));
}
