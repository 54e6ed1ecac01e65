use super::Split;
use ka_fuzz::small::{Given, assert_count, assert_reads, jump_if_below, kernel, memory};
use ka_ir::BinaryOp::Add;
use ka_ir::{Access, Address, AtomicOp, Builder, Builtin, Op, Space, StmtKind, Type};

fn split(write: impl FnOnce(&mut Builder<'_>, Given)) -> Split {
    let kernel = kernel(write);
    let split = Split::of(&kernel, kernel.rank - 1);
    split.validate().unwrap();
    split
}

#[test]
fn a_loop_with_a_barrier_is_in_the_skeleton_and_any_other_in_a_region() {
    let split = split(|b, Given { out, n, local }| {
        let zero = b.constant(0u64);
        b.count(zero, n, |b, _, _| {
            b.push(StmtKind::Barrier);
            b.count(zero, n, |b, _, index| b.store(out, local, index));
        });
    });
    assert_reads(
        &split.kernel,
        "'0: for %0: u64 in 0..#n {
            barrier
            '1: { '2: for %1: u64 in 0..#n { @out[local_index(0)] = %1 } }
        }",
    );
    assert_eq!(split.regions.len(), 1);
}

#[test]
fn a_load_is_carried_over_a_barrier_and_a_sum_is_computed_again() {
    let split = split(|b, Given { out, local, .. }| {
        let (loaded, next) = (b.load(Type::U64, out, local), b.with(Add, local, 1));
        b.push(StmtKind::Barrier);
        b.store(out, next, loaded);
    });
    assert_eq!(split.carried.len(), 1);
    let text = split.kernel.to_string();
    let (before, after) = text.split_once("barrier").unwrap();
    let has = |part: &str| ["= @out[", "local_index(0) + 1"].map(|text| part.contains(text));
    assert_eq!([has(before), has(after)], [[true, false], [false, true]], "{text}");
}

#[test]
fn items_have_a_status_only_if_some_return_before_a_barrier() {
    for is_uniform in [false, true] {
        let split = split(|b, Given { out, n, local }| {
            jump_if_below(b, if is_uniform { n } else { local }, 3, StmtKind::Return);
            b.push(StmtKind::Barrier);
            b.store(out, local, n);
        });
        assert_count(&split.kernel, "private @status", (!is_uniform).into());
    }
}

#[test]
fn a_loop_gets_its_own_counter_only_if_that_is_read_afterwards() {
    for is_read in [true, false] {
        let split = split(|b, Given { out, n, local }| {
            let counter = b.var("i", n);
            b.repeat(|b, label| {
                let index = b.get(counter);
                jump_if_below(b, local, 3, StmtKind::Break(label));
                let next = b.with(Add, index, 1);
                b.set(counter, next);
            });
            let value = if is_read { b.get(counter) } else { n };
            b.store(out, local, value);
        });
        assert_count(&split.kernel, "var $i", 1 + usize::from(is_read));
    }
}

#[test]
fn rows_run_at_once_only_if_they_share_a_load() {
    for is_shared in [true, false] {
        let split = split(|b, Given { out, n, .. }| {
            (b.kernel.rank, b.kernel.group) = (2, None);
            let table = memory(b, "table", Space::Buffer { slot: 1, access: Access::Read, element_size: 8 });
            let [row, column] = [0, 1].map(|d| b.builtin(Builtin::GlobalIndex(d)));
            let zero = b.constant(0u64);
            b.count(zero, n, |b, _, trip| {
                let index = b.binary(Add, column, if is_shared { trip } else { row });
                let value = b.load(Type::U64, table, index);
                b.store(out, row, value);
            });
        });
        assert_eq!(split.rows_at_once.len(), is_shared.into());
        for body in split.rows_at_once.into_values() {
            let combined = ka_ir::Kernel { body, ..split.kernel.clone() };
            assert_count(&combined, "@table[", 1);
            assert_count(&combined, "@out[", super::ROWS);
        }
    }
}

#[test]
fn a_buffer_is_tallied_only_if_nothing_looks_at_it() {
    for is_read in [false, true] {
        let split = split(|b, Given { out, n, local }| {
            let old =
                b.value(Type::U64, Op::Atomic(AtomicOp::Update(Add), Address { memory: out, index: local }, vec![n]));
            jump_if_below(b, if is_read { old } else { n }, 3, StmtKind::Return);
        });
        assert_eq!(split.tallies.len(), (!is_read).into());
    }
}
