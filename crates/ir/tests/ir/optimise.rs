use crate::{Given, assert_reads, below, check, kernel, with};
use ka_ir::BinaryOp::{Add, Div, Mul, Rem, Sub};
use ka_ir::passes::{narrow_indices, optimise};
use ka_ir::{Builder, CompareOp, Kernel, MemoryDef, Op, Space, StmtKind, Type, VarDef, validate};

fn optimised(write: impl FnOnce(&mut Builder<'_>, Given)) -> Kernel {
    let mut kernel = kernel(write);
    validate(&kernel).unwrap();
    optimise(&mut kernel);
    kernel
}

#[test]
fn an_iterator_becomes_a_counted_loop() {
    let kernel = optimised(|b, Given { out, n, local }| {
        let [none, some] = [0u32, 1].map(|tag| b.constant(tag));
        let zero = b.constant(0u64);
        let next = b.var("next", zero);
        let [tag, item] = [Type::U32, Type::U64].map(|ty| b.kernel.vars.push(VarDef { ty, name: "".into() }));
        b.repeat(|b, label| {
            let index = b.get(next);
            let has_more = b.compare(CompareOp::Lt, index, n);
            let advance = |b: &mut Builder<'_>| {
                let after = with(b, index, Add, 1);
                [(next, after), (item, index), (tag, some)].into_iter().for_each(|(var, value)| b.set(var, value));
            };
            b.if_else(has_more, advance, |b| b.set(tag, none));
            let variant = b.get(tag);
            let is_some = b.compare(CompareOp::Eq, variant, some);
            let body = |b: &mut Builder<'_>| {
                let index = b.get(item);
                let is_inside = b.compare(CompareOp::Lt, index, n);
                check(b, is_inside);
                b.store(out, index, local);
            };
            b.if_else(is_some, body, |b| b.push(StmtKind::Break(label)));
        });
    });
    assert_reads(
        &kernel,
        "'0: for %0: u64 in 0..#n {
            @out[%0] = local_index(0)
        }",
    );
}

#[test]
fn a_match_becomes_a_chain_of_branches() {
    let kernel = optimised(|b, Given { out, n, local }| {
        b.block(|b, done| {
            for limit in [3, 9] {
                b.block(|b, skip| {
                    for fails in [below(b, n, limit), below(b, local, limit)] {
                        b.when(fails, |b| b.push(StmtKind::Break(skip)));
                    }
                    let value = b.constant(limit);
                    b.store(out, local, value);
                    b.push(StmtKind::Break(done));
                });
            }
            b.store(out, local, n);
        });
    });
    let text = kernel.to_string();
    assert!(!text.contains("break") && text.matches("if ").count() == 2, "{text}");
}

#[test]
fn a_variable_that_was_set_on_one_path_only_is_set_again() {
    let kernel = optimised(|b, Given { out, n, local }| {
        let x = b.kernel.vars.push(VarDef { ty: Type::U64, name: "x".into() });
        let [zero, five] = [0u64, 5].map(|value| b.constant(value));
        let condition = below(b, local, 3);
        b.when(condition, |b| {
            b.store(out, n, n);
            b.set(x, five);
        });
        b.set(x, five);
        b.count(zero, n, |b, _, _| {
            let old = b.get(x);
            b.store(out, old, n);
            let new = b.binary(Mul, old, n);
            b.set(x, new);
        });
    });
    assert!(kernel.to_string().contains("\n    $x = 5\n"), "{kernel}");
}

#[test]
fn a_short_array_dissolves() {
    let kernel = optimised(|b, Given { out, n, local }| {
        let array =
            b.kernel.memories.push(MemoryDef { space: Space::Private { ty: Type::U64, len: 8 }, name: "a".into() });
        let [zero, five, len] = [0u64, 5, 8].map(|value| b.constant(value));
        b.count(zero, len, |b, _, index| {
            let value = b.binary(Mul, index, n);
            b.store(array, index, value);
        });
        let value = b.load(Type::U64, array, five);
        b.store(out, local, value);
    });
    assert_reads(&kernel, "%0: u64 = #n * 5\n@out[local_index(0)] = %0");
}

#[test]
fn only_checks_that_cannot_fail_go() {
    for (len, checks) in [(64, 0), (63, 1)] {
        let kernel = optimised(|b, Given { out, local, .. }| {
            let half = b.constant(32u64);
            let step = b.var("step", half);
            b.repeat(|b, label| {
                let size = b.get(step);
                let is_done = below(b, size, 1);
                b.when(is_done, |b| b.push(StmtKind::Break(label)));
                let takes_part = b.compare(CompareOp::Lt, local, size);
                b.when(takes_part, |b| {
                    let index = b.binary(Add, local, size);
                    let is_inside = below(b, index, len);
                    check(b, is_inside);
                    b.store(out, index, local);
                });
                let next = with(b, size, Div, 2);
                b.set(step, next);
            });
        });
        assert_eq!(kernel.to_string().matches("check").count(), checks, "{kernel}");
    }
}

#[test]
fn whole_tiles_need_no_check() {
    for (counted, stride, checks) in [(64, 64, 0), (96, 96, 0), (32, 32, 1), (64, 128, 1), (63, 63, 1)] {
        let kernel = optimised(|b, Given { out, n, local }| {
            b.kernel.narrow = true;
            let (zero, tiles) = (b.constant(0u64), with(b, n, Div, counted));
            b.count(zero, tiles, |b, _, tile| {
                let first = with(b, tile, Mul, stride);
                let index = b.binary(Add, first, local);
                let is_inside = b.compare(CompareOp::Lt, index, n);
                check(b, is_inside);
                b.store(out, index, local);
            });
        });
        assert_eq!(kernel.to_string().matches("check").count(), checks, "{kernel}");
    }
}

#[test]
fn a_check_that_wrapping_may_fail_stays() {
    let kernel = optimised(|b, Given { local, .. }| {
        let before = with(b, local, Sub, 1);
        let is_inside = below(b, before, 64);
        check(b, is_inside);
    });
    assert_reads(&kernel, "%0: u64 = local_index(0) - 1\n%1: bool = %0 < 64\ncheck %1 else \"bad\"");
}

#[test]
fn a_loop_that_may_not_end_stays() {
    let kernel = optimised(|b, Given { n, .. }| {
        b.repeat(|b, label| {
            let ends = below(b, n, 3);
            b.when(ends, |b| b.push(StmtKind::Break(label)));
        });
    });
    assert_reads(&kernel, "%0: bool = #n < 3\n'0: loop {\nif %0 {\nbreak '0\n}\n}");
}

#[test]
fn floats_keep_their_signed_zeros_and_rounding() {
    let kernel = optimised(|b, Given { out, local, .. }| {
        let mut x = b.load(Type::F64, out, local);
        for (op, constant) in [(Mul, 1.0), (Add, -0.0), (Add, 0.0), (Div, 4.0), (Div, 3.0), (Mul, 0.0)] {
            let constant = b.constant(constant);
            x = b.binary(op, x, constant);
        }
        b.store(out, local, x);
    });
    assert_reads(
        &kernel,
        "%0: f64 = @out[local_index(0)]
        %1: f64 = %0 + 0.0
        %2: f64 = %1 * 0.25
        %3: f64 = %2 / 3.0
        %4: f64 = %3 * 0.0
        @out[local_index(0)] = %4",
    );
}

#[test]
fn a_bool_from_shared_memory_is_0_or_1_whatever_the_byte() {
    let kernel = optimised(|b, Given { out, n, local }| {
        let space = Space::Shared { ty: Type::Bool, len: 64 };
        let flags = b.kernel.memories.push(MemoryDef { space, name: "flags".into() });
        let own = below(b, local, 3);
        b.store(flags, local, own);
        b.push(StmtKind::Barrier);
        let flag = b.load(Type::Bool, flags, n);
        let index = b.cast(flag, Type::U64);
        b.store(out, index, local);
    });
    assert_reads(
        &kernel,
        "shared @flags: [u8; 64]
        %0: bool = local_index(0) < 3
        %1: u8 = cast(%0)
        @flags[local_index(0)] = %1
        barrier
        %2: u8 = @flags[#n]
        %3: bool = %2 != 0
        %4: u64 = cast(%3)
        @out[%4] = local_index(0)",
    );
}

#[test]
fn only_a_pure_native_leaves_a_loop() {
    for leaves in [true, false] {
        let kernel = optimised(|b, Given { out, n, local }| {
            b.count(local, n, |b, _, index| {
                let x = vec![b.cast(n, Type::F64)];
                let value = b.value(
                    Type::F64,
                    if leaves { Op::Intrinsic(ka_ir::Intrinsic::Erf, x) } else { Op::Native("f", x) },
                );
                b.store(out, index, value);
            });
        });
        let text = kernel.to_string();
        assert_eq!(text.find("native").unwrap() < text.find("for ").unwrap(), leaves, "{text}");
    }
}

#[test]
fn indices_narrow_only_with_the_promise() {
    for narrow in [true, false] {
        let mut kernel = optimised(|b, Given { out, n, local }| {
            b.kernel.narrow = narrow;
            let (row, column) = (b.binary(Mul, n, n), with(b, n, Rem, 3));
            let index = b.binary(Add, row, column);
            b.store(out, index, local);
        });
        narrow_indices(&mut kernel);
        validate(&kernel).unwrap();
        let text = kernel.to_string();
        assert_eq!(text.contains(": u64 ="), !narrow, "{text}");
        assert_eq!(text.contains(": u32 ="), narrow, "{text}");
    }
}

#[test]
fn the_length_of_a_row_is_the_same_for_each_item() {
    let kernel = optimised(|b, Given { out, n, local }| {
        let next = with(b, local, Add, 1);
        let [start, end] = [local, next].map(|row| b.binary(Mul, row, n));
        let len = b.binary(Sub, end, start);
        b.store(out, local, len);
    });
    assert_reads(&kernel, "@out[local_index(0)] = #n");
}
