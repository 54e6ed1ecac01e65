//! Hand-written kernels with known results, and planted bugs that the checker must find.

use ka_core::backend::Cause;
use ka_fuzz::{Case, Outcome};
use ka_ir::BinaryOp::{Add, Div, Mul, Rem, Sub};
use ka_ir::CompareOp::{Eq, Lt};
use ka_ir::{
    Access, Address, AtomicOp, BinaryOp, Builder, Builtin, Kernel, Location, Memory, MemoryDef, Op, Space, StmtKind,
    Type, Value,
};

const ITEMS: u64 = 512;
const GROUP: u64 = 8;

/// What each test's kernel starts with: a buffer of one `u64` for each item, and shared memory likewise.
#[derive(Clone, Copy)]
struct Setting {
    out: Memory,
    tile: Memory,
    global: Value,
    local: Value,
}

fn run(write: impl FnOnce(&mut Builder<'_>, Setting)) -> Outcome {
    let mut kernel = Kernel { rank: 1, group: Some(vec![GROUP as u32]), ..Kernel::default() };
    let buffer = Space::Buffer { slot: 0, access: Access::Write, element_size: 8 };
    let out = kernel.memories.push(MemoryDef { space: buffer, name: "out".into() });
    let shared = Space::Shared { ty: Type::U64, len: GROUP as u32 };
    let tile = kernel.memories.push(MemoryDef { space: shared, name: "tile".into() });
    let mut b = Builder::new(&mut kernel);
    let (global, local) = (b.builtin(Builtin::GlobalIndex(0)), b.builtin(Builtin::LocalIndex(0)));
    line(&mut b, 1);
    write(&mut b, Setting { out, tile, global, local });
    kernel.body = b.finish();
    let buffers = vec![vec![0; ITEMS as usize * 8]];
    Case { kernel, shape: vec![ITEMS], scalars: Vec::new(), buffers }.interpret().unwrap()
}

fn line(b: &mut Builder<'_>, line: u32) {
    b.at = Location { file: "k.rs", line };
}

fn with(b: &mut Builder<'_>, a: Value, op: BinaryOp, constant: u64) -> Value {
    let constant = b.constant(constant);
    b.binary(op, a, constant)
}

#[track_caller]
fn assert_gives(outcome: Outcome, expected: impl Fn(u64) -> u64) {
    assert_eq!(outcome.fault, None);
    assert_eq!(outcome.buffers[0], (0..ITEMS).flat_map(|item| expected(item).to_le_bytes()).collect::<Vec<_>>());
}

#[track_caller]
fn assert_finds(outcome: Outcome, parts: &[&str]) {
    let Some(Cause::Found { message, .. }) = outcome.fault.map(|fault| fault.cause) else { panic!("nothing found") };
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

fn reverse_in_group(has_barrier: bool) -> Outcome {
    run(|b, Setting { out, tile, global, local }| {
        b.store(tile, local, global);
        if has_barrier {
            b.push(StmtKind::Barrier);
        }
        line(b, 2);
        let last = b.constant(GROUP - 1);
        let mirror = b.binary(Sub, last, local);
        let value = b.load(Type::U64, tile, mirror);
        b.store(out, global, value);
    })
}

#[test]
fn a_barrier_orders_shared_memory() {
    assert_gives(reverse_in_group(true), |item| item ^ (GROUP - 1));
}

#[test]
fn a_missing_barrier_is_found() {
    let parts = ["`tile`", "item 7 wrote it at k.rs:1", "item 0 read it at k.rs:2", "barrier()"];
    assert_finds(reverse_in_group(false), &parts);
}

#[test]
fn lanes_leave_loops_on_their_own() {
    let outcome = run(|b, Setting { out, global, .. }| {
        let zero = b.constant(0u64);
        let sum = b.var("sum", zero);
        b.count(zero, global, |b, label, index| {
            let rest = with(b, index, Rem, 3);
            let skips = b.compare(Eq, rest, zero);
            b.when(skips, |b| b.push(StmtKind::Continue(label)));
            let old = b.get(sum);
            let new = b.binary(Add, old, index);
            b.set(sum, new);
        });
        let sum = b.get(sum);
        b.store(out, global, sum);
    });
    assert_gives(outcome, |item| (0..item).filter(|index| index % 3 != 0).sum());
}

#[test]
fn items_that_returned_do_not_hold_up_a_barrier() {
    let outcome = run(|b, Setting { out, tile, global, local }| {
        let (zero, three) = (b.constant(0u64), b.constant(3u64));
        let leaves = b.compare(Lt, three, local);
        b.when(leaves, |b| b.push(StmtKind::Return));
        b.store(tile, local, global);
        b.push(StmtKind::Barrier);
        let first = b.load(Type::U64, tile, zero);
        b.store(out, global, first);
    });
    assert_gives(outcome, |item| if item % GROUP > 3 { 0 } else { item / GROUP * GROUP });
}

#[test]
fn an_item_may_wait_for_a_later_one() {
    let outcome = run(|b, Setting { out, global, .. }| {
        let (zero, last, one) = (b.constant(0u64), b.constant(ITEMS - 1), b.constant(1u64));
        let waits = b.compare(Lt, global, last);
        b.when(waits, |b| {
            b.repeat(|b, label| {
                let index = with(b, global, Add, 1);
                let flag = b.value(Type::U64, Op::Atomic(AtomicOp::Load, Address { memory: out, index }, vec![]));
                let is_set = b.compare(Lt, zero, flag);
                b.when(is_set, |b| b.push(StmtKind::Break(label)));
            });
        });
        b.value(Type::U64, Op::Atomic(AtomicOp::Store, Address { memory: out, index: global }, vec![one]));
    });
    assert_gives(outcome, |_| 1);
}

#[test]
fn stores_race_only_if_they_differ() {
    let store_in_pairs = |differ: bool| {
        run(|b, Setting { out, global, .. }| {
            let pair = with(b, global, Div, 2);
            b.store(out, pair, if differ { global } else { pair });
        })
    };
    assert_gives(store_in_pairs(false), |index| if index < ITEMS / 2 { index } else { 0 });
    assert_finds(store_in_pairs(true), &["buffer `out`", "item 0 wrote", "item 1 wrote"]);
}

#[test]
fn a_barrier_does_not_order_different_groups() {
    let outcome = run(|b, Setting { out, global, .. }| {
        let next = with(b, global, Add, GROUP);
        let next = with(b, next, Rem, ITEMS);
        let value = b.load(Type::U64, out, next);
        b.push(StmtKind::Barrier);
        line(b, 2);
        b.store(out, global, value);
    });
    assert_finds(outcome, &["item 0 read it at k.rs:1", "item 8 wrote it at k.rs:2"]);
}

#[test]
fn a_write_races_with_the_reads_of_others_even_after_its_own() {
    for writer in [0, 3, GROUP - 1] {
        let outcome = run(|b, Setting { out, global, local, .. }| {
            let first = b.binary(Sub, global, local);
            b.load(Type::U64, out, first);
            let writer = b.constant(writer);
            let writes = b.compare(Eq, local, writer);
            b.when(writes, |b| b.store(out, first, global));
        });
        assert_finds(outcome, &["read it", &format!("item {writer} wrote it")]);
    }
}

#[test]
fn shared_memory_is_unwritten_in_each_group() {
    let outcome = run(|b, Setting { tile, global, local, .. }| {
        let is_first_group = b.compare(Eq, global, local);
        b.when(is_first_group, |b| b.store(tile, local, global));
        b.load(Type::U64, tile, local);
    });
    assert_eq!(outcome.fault.as_ref().unwrap().item, GROUP);
    assert_finds(outcome, &["never written"]);
}

#[test]
fn unchecked_mistakes_are_faults() {
    for factor in [2, u64::MAX] {
        let outcome = run(|b, Setting { out, global, .. }| {
            let index = with(b, global, Mul, factor);
            b.store(out, index, global);
        });
        assert_finds(outcome, &["out of bounds", "holds 512 scalars"]);
    }
    assert_finds(run(|b, Setting { global, .. }| _ = b.binary(Div, global, global)), &["division by zero"]);
}

#[test]
fn a_plain_load_races_with_an_atomic_write() {
    let outcome = run(|b, Setting { out, global, local, .. }| {
        let (index, one) = (b.binary(Sub, global, local), b.constant(1u64));
        b.load(Type::U64, out, index);
        line(b, 2);
        b.value(Type::U64, Op::Atomic(AtomicOp::Update(Add), Address { memory: out, index }, vec![one]));
    });
    assert_finds(outcome, &["item 7 read it at k.rs:1", "item 0 atomically accessed it at k.rs:2"]);
}
