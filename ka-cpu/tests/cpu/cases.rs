//! Cases that random programs seldom reach: huge arrays, waiting loops, native calls, fields and rows at once.

use crate::support::{case, check, memory, source, words};
use crate::{DRIVERS, assert_same};
use ka_core::ErrorKind;
use ka_core::backend::Cause;
use ka_fuzz::Case;
use ka_ir::*;

fn atomic(b: &mut Builder<'_>, op: AtomicOp, memory: Memory, index: u64, operands: &[u32]) -> Value {
    let (index, operands) = (b.constant(index), operands.iter().map(|&it| b.constant(it)).collect());
    b.value(Type::U32, Op::Atomic(op, Address { memory, index }, operands))
}

/// Repeats an atomic operation until it gives `wanted`.
fn spin(b: &mut Builder<'_>, op: AtomicOp, memory: Memory, operands: &[u32], wanted: u32) {
    b.repeat(|b, label| {
        let (found, wanted) = (atomic(b, op, memory, 0, operands), b.constant(wanted));
        let is_done = b.compare(CompareOp::Eq, found, wanted);
        b.when(is_done, |b| b.push(StmtKind::Break(label)));
    });
}

/// Each item of two groups of 1,024 keeps an array of `len` words across a barrier.
fn arrays_across_a_barrier(len: u32) -> Case {
    case(2048, Some(1024), |b, out, id| {
        let array = memory(b, Space::Private { ty: Type::U32, len });
        let (last, word) = (b.constant(u64::from(len) - 1), b.cast(id, Type::U32));
        let index = b.binary(BinaryOp::Sub, last, id);
        b.store(array, index, word);
        b.push(StmtKind::Barrier);
        let kept = b.load(Type::U32, array, index);
        b.store(out, id, kept);
    })
}

#[test]
fn big_arrays_in_a_big_group_work_or_are_refused() {
    let (fits, too_big) = (arrays_across_a_barrier(4 << 10), arrays_across_a_barrier(64 << 10));
    // SAFETY: each index is inside its memory. The optimiser is left out, as it would drop the arrays.
    let [fits, too_big] = [fits, too_big].map(|case| unsafe { case.run_as(&*DRIVERS[1], &case.kernel) });
    assert_eq!(words(&fits.unwrap().buffers[0]), Vec::from_iter(0..2048));
    assert_eq!(too_big.unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn a_fault_ends_the_loops_that_wait_for_its_item() {
    let waiting = case(4096, None, |b, out, id| {
        let setter = b.constant(3u64);
        let holds = b.compare(CompareOp::Ne, id, setter);
        check(b, holds);
        spin(b, AtomicOp::Load, out, &[], 1);
    });
    // SAFETY: the buffer has a first word.
    let fault = unsafe { waiting.run(&*DRIVERS[1]) }.unwrap().fault.unwrap();
    assert!(fault.item == 3 && matches!(fault.cause, Cause::Check { .. }), "{fault:?}");
}

#[test]
fn a_lock_is_not_held_against_other_lanes() {
    let locking = case(1000, None, |b, out, _| {
        spin(b, AtomicOp::Swap, out, &[1], 0);
        atomic(b, AtomicOp::Update(BinaryOp::Add), out, 1, &[1]);
        atomic(b, AtomicOp::Store, out, 0, &[0]);
    });
    // SAFETY: the buffer has two words.
    assert_eq!(words(&unsafe { locking.run(&*DRIVERS[1]) }.unwrap().buffers[0])[..2], [0, 1000]);
}

#[test]
fn a_native_call_runs_in_each_lane() {
    let rotating = case(37, None, |b, out, id| {
        let (word, by) = (b.cast(id, Type::U32), b.constant(31u32));
        let mut rotated = b.value(Type::U32, Op::Native("rotate", vec![word, by]));
        // Enough arithmetic for vectors to be worth their while.
        for _ in 0..10 {
            rotated = b.binary(BinaryOp::Mul, rotated, word);
        }
        b.store(out, id, rotated);
    });
    // SAFETY: the buffer has a word for each item.
    let found = words(&unsafe { rotating.run(&*DRIVERS[1]) }.unwrap().buffers[0]);
    assert_eq!(found, Vec::from_iter((0..37u32).map(|i| i.rotate_left(31).wrapping_mul(i.wrapping_pow(10)))));
}

#[test]
fn the_fields_of_elements_of_each_size_are_loaded_and_stored() {
    for (fields, ty) in (2..=8u64).map(|it| (it, Type::U32)).chain([2, 3, 5].map(|it| (it, Type::U64))) {
        // Each item turns its element's fields round, and overwrites some that it never read.
        let mut turning = case(75, None, |b, out, id| {
            b.kernel.memories[out].space = Space::Buffer { slot: 0, access: Access::Write, element_size: ty.size() };
            let size = b.constant(fields);
            let first = b.binary(BinaryOp::Mul, id, size);
            let indices = Vec::from_iter((0..fields).map(|field| {
                let field = b.constant(field);
                b.binary(BinaryOp::Add, first, field)
            }));
            let read = &indices[(fields % 2) as usize..(fields - fields / 4) as usize];
            let values = Vec::from_iter(read.iter().map(|&index| b.load(ty, out, index)));
            for (&index, &value) in indices.iter().zip(values.iter().rev().cycle()) {
                let square = b.binary(BinaryOp::Mul, value, value);
                b.store(out, index, square);
            }
        });
        turning.buffers[0] = (0..75 * fields as u32 * ty.size() / 4).flat_map(u32::to_le_bytes).collect();
        // Registers of 8 lanes have a way of their own.
        for driver in [&DRIVERS[1], &DRIVERS[fields as usize % 3]] {
            assert_same(&turning, &**driver, &format!("{fields} fields of {ty}"));
        }
    }
}

/// Item `[r, c]` of 11 × 75 adds `x[7r + k] * x[75k + c]` over 7 values of `k`, unless it is in row 6.
fn products(len: u64) -> Case {
    let mut products = case(11 * 75, None, |b, out, row| {
        let x = memory(b, Space::Buffer { slot: 1, access: Access::Read, element_size: 4 });
        let site = b.kernel.sites.push(FaultSite { message: vec![Piece::Display(Type::U64)], at: b.at });
        let param = b.kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Extent, name: "".into() });
        let (column, depth) = (b.builtin(Builtin::GlobalIndex(1)), b.value(Type::U64, Op::Param(param)));
        let ([zero, skipped, columns, len], nothing) =
            ([0, 6, 75, len].map(|it: u64| b.constant(it)), b.constant(0u32));
        let index = |b: &mut Builder<'_>, outer, pitch, inner| {
            let start = b.binary(BinaryOp::Mul, outer, pitch);
            b.binary(BinaryOp::Add, start, inner)
        };
        let (is_skipped, sum) = (b.compare(CompareOp::Eq, row, skipped), b.var("", nothing));
        b.when(is_skipped, |b| b.push(StmtKind::Return));
        b.count(zero, depth, |b, _, k| {
            let (left, right) = (index(b, row, depth, k), index(b, k, columns, column));
            let holds = b.compare(CompareOp::Lt, left, len);
            b.push(StmtKind::Check { holds, site, values: vec![left] });
            let ([left, right], before) = ([left, right].map(|at| b.load(Type::U32, x, at)), b.get(sum));
            let after = index(b, left, right, before);
            b.set(sum, after);
        });
        let at = index(b, row, columns, column);
        let (old, sum) = (b.load(Type::U32, out, at), b.get(sum));
        let new = b.binary(BinaryOp::Add, old, sum);
        b.store(out, at, new);
    });
    (products.kernel.rank, products.shape, products.scalars) = (2, vec![11, 75], vec![7]);
    products.buffers.push((0..7 * 75u32).flat_map(u32::to_le_bytes).collect());
    products
}

#[test]
fn rows_that_run_at_once_keep_their_own_branches_and_faults() {
    let (sound, faulty) = (products(77), products(76));
    assert!(source(&sound).contains("by_row"), "the case no longer runs rows at once");
    assert_same(&sound, &*DRIVERS[1], "products");

    // SAFETY: the check keeps one index inside the buffer, and the other never leaves it.
    let fault = unsafe { faulty.run(&*DRIVERS[1]) }.unwrap().fault.unwrap();
    assert_eq!((fault.item / 75, fault.cause), (10, Cause::Check { site: Site::new(0), values: [76, 0, 0, 0] }));
}

#[test]
fn a_fault_among_many_checks_is_the_first() {
    for (failing, from) in [(0u64, 0), (37, 69), (98, 99), (1000, 0)] {
        let long = case(99, None, |b, out, id| {
            let zero = b.load(Type::U32, out, id);
            let (step, mut item) = (b.cast(zero, Type::U64), id);
            for k in 0..100 {
                // This changes nothing, but it is a scatter, which makes scalars the better choice.
                item = b.binary(BinaryOp::Add, item, step);
                b.store(out, item, zero);
                let bad = b.constant(if k >= from { failing } else { 2000 + k });
                let holds = b.compare(CompareOp::Ne, item, bad);
                check(b, holds);
            }
            let word = b.cast(item, Type::U32);
            b.store(out, id, word);
        });
        assert_eq!(source(&long).matches("ka_post(ka_thread").count(), 1, "the checks no longer share an exit");
        for driver in DRIVERS.iter() {
            assert_same(&long, &**driver, &format!("item {failing}, from check {from}"));
        }
    }
}
