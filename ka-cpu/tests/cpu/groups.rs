//! The patterns of kernels that were written for a GPU's groups.

use crate::drafts::{assert_has, hash, reading, run};
use crate::support::{case, memory, with};
use crate::{DRIVERS, assert_same};
use BinaryOp::*;
use ka_ir::*;

#[test]
fn atomics_on_neighbouring_scalars_leave_the_lanes_that_are_off() {
    let mut counting = case(192, Some(96), |b, out, id| {
        let (local, word) = (b.builtin(Builtin::LocalIndex(0)), hash(b, &[id]));
        let own = Address { memory: memory(b, Space::Shared { ty: Type::U32, len: 96 }), index: local };
        let totals = memory(b, Space::Buffer { slot: 1, access: Access::Write, element_size: 4 });
        let atomic =
            |b: &mut Builder<'_>, op, at, operands: &[Value]| b.value(Type::U32, Op::Atomic(op, at, operands.into()));
        atomic(b, AtomicOp::Store, own, &[word]);
        b.push(StmtKind::Barrier);
        let (bit, zero, other) = (with(b, And, word, 4), b.constant(0u32), with(b, Xor, word, 0xf0f0_f0f0));
        let is_chosen = b.compare(CompareOp::Eq, bit, zero);
        b.when(is_chosen, |b| {
            let old =
                [AtomicOp::Update(Max), AtomicOp::Update(Sub), AtomicOp::Swap].map(|op| atomic(b, op, own, &[other]));
            let mixed = hash(b, &old);
            b.store(out, id, mixed);
        });
        b.push(StmtKind::Barrier);
        let count = atomic(b, AtomicOp::Load, own, &[]);
        atomic(b, AtomicOp::Update(Add), Address { memory: totals, index: local }, &[count]);
    });
    assert_has(&counting, "__builtin_elementwise_max(v");
    // The longer is too long for a tally.
    for len in [96, 4000] {
        counting.buffers.truncate(1);
        counting.buffers.push(vec![1; 4 * len]);
        DRIVERS.iter().for_each(|driver| assert_same(&counting, &**driver, &format!("{len} totals")));
    }
}

#[test]
fn the_steps_of_a_scan_are_unrolled() {
    let scan = case(128, Some(64), |b, out, id| {
        let (local, word, one) = (b.builtin(Builtin::LocalIndex(0)), hash(b, &[id]), b.constant(1u64));
        let (part, sum, step) = (memory(b, Space::Shared { ty: Type::U32, len: 64 }), b.var("", word), b.var("", one));
        b.repeat(|b, label| {
            let (now, own, end) = (b.get(step), b.get(sum), b.constant(64u64));
            let is_done = b.compare(CompareOp::Le, end, now);
            b.when(is_done, |b| b.push(StmtKind::Break(label)));
            b.store(part, local, own);
            b.push(StmtKind::Barrier);
            let has_other = b.compare(CompareOp::Le, now, local);
            b.when(has_other, |b| {
                let index = b.binary(Sub, local, now);
                let other = b.load(Type::U32, part, index);
                let more = b.binary(Add, own, other);
                b.set(sum, more);
            });
            b.push(StmtKind::Barrier);
            let next = with(b, Mul, now, 2);
            b.set(step, next);
        });
        let total = b.get(sum);
        b.store(out, id, total);
    });
    assert!(crate::support::source(&scan).split_whitespace().collect::<String>().contains("#pragmaunrollfor(;;)"));
    DRIVERS.iter().for_each(|driver| assert_same(&scan, &**driver, "a scan"));
}

#[test]
fn each_lane_of_a_histogram_loads_its_own_bin_again() {
    for ty in [Type::U8, Type::I16, Type::U32] {
        let mut counting = reading(333, ty, |b, _, id, x| {
            let (bins, value) =
                (memory(b, Space::Buffer { slot: 2, access: Access::Write, element_size: 4 }), x.load(b, id));
            let high = with(b, Shr, value, 2);
            let (bits, word) = (with(b, And, high, 63), hash(b, &[id, id, value]));
            let (index, words) = (b.cast(bits, Type::U64), hash(b, &[word; 40]));
            b.value(Type::U32, Op::Atomic(AtomicOp::Update(Add), Address { memory: bins, index }, vec![words]));
        });
        counting.buffers.push(vec![0; 4 * 64]);
        assert_has(&counting, "const ulong lane = k");
        run(&mut counting, ty, 333, &[]);
    }
}
