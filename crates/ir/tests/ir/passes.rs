//! Each pass by itself: what it changes, and beside that something like it which it must leave.

use ka_fuzz::small::{Given, after, assert_count, assert_reads, below, check, jump_if_below, memory};
use ka_ir::BinaryOp::{Add, Div, Mul};
use ka_ir::passes::select::Branches;
use ka_ir::passes::{
    arrays, counted_loops, dead_code, hoist, jumps, prove_checks_at_launch, reloads, select, set_subgroup_size,
    simplify, thread, unroll,
};
use ka_ir::{Access, Builtin, CompareOp, Kernel, Op, Space, StmtKind, SubgroupOp, Type};

#[test]
fn only_an_array_with_constant_indices_becomes_variables() {
    let kernel = after(arrays::run, |b, Given { out, n, local }| {
        for (name, index) in [("fixed", b.constant(1u64)), ("moving", n)] {
            let array = memory(b, name, Space::Private { ty: Type::U64, len: 4 });
            b.store(array, index, local);
            let value = b.load(Type::U64, array, index);
            b.store(out, local, value);
        }
    });
    assert_reads(
        &kernel,
        "private @moving: [u64; 4]
        $fixed_1 = local_index(0)  %0: u64 = $fixed_1  @out[local_index(0)] = %0
        @moving[#n] = local_index(0)  %1: u64 = @moving[#n]  @out[local_index(0)] = %1",
    );
}

#[test]
fn only_a_loop_that_steps_by_one_is_counted() {
    for (step, counted) in [(1, 1), (2, 0)] {
        let kernel = after(counted_loops::run, |b, Given { out, n, local }| {
            let counter = b.var("i", local);
            b.repeat(|b, label| {
                let index = b.get(counter);
                let is_done = b.compare(CompareOp::Le, n, index);
                b.when(is_done, |b| b.push(StmtKind::Break(label)));
                b.store(out, index, n);
                let next = b.with(Add, index, step);
                b.set(counter, next);
            });
        });
        assert_count(&kernel, "in %0..#n {", counted);
        assert_count(&kernel, "loop {", 1 - counted);
    }
}

#[test]
fn dead_code_goes_and_what_is_observed_stays() {
    let kernel = after(dead_code::run, |b, Given { out, n, local }| {
        let unused = b.load(Type::U64, out, n);
        let x = b.var("x", unused);
        b.set(x, n);
        b.count(local, n, |b, _, index| _ = b.with(Add, index, 1));
        b.value(Type::U64, Op::Native("effect", Vec::new()));
        let value = b.get(x);
        b.store(out, local, value);
    });
    assert_reads(&kernel, "$x = #n  %0: u64 = native effect()  %1: u64 = $x  @out[local_index(0)] = %1");
}

#[test]
fn what_may_not_run_early_is_not_hoisted() {
    let kernel = after(hoist::run, |b, Given { out, n, local }| {
        b.count(local, n, |b, _, index| {
            let holds = below(b, n, 9);
            check(b, holds);
            let (product, quotient) = (b.with(Mul, n, 3), b.binary(Div, local, n));
            let sum = b.binary(Add, product, quotient);
            b.store(out, index, sum);
        });
    });
    assert_reads(
        &kernel,
        r#"%0: bool = #n < 9  %1: u64 = #n * 3
        %2: bool = local_index(0) < #n  if %2 { check %0 else "bad" }
        '0: for %3: u64 in local_index(0)..#n {
            %4: u64 = local_index(0) / #n  %5: u64 = %1 + %4  @out[%3] = %5
        }"#,
    );
}

#[test]
fn a_break_becomes_an_arm_but_a_return_stays() {
    let kernel = after(jumps::run, |b, Given { out, n, local }| {
        jump_if_below(b, n, 1, StmtKind::Return);
        b.block(|b, label| {
            jump_if_below(b, n, 2, StmtKind::Break(label));
            b.store(out, local, n);
        });
        b.push(StmtKind::Fence);
        b.push(StmtKind::Return);
    });
    assert_reads(
        &kernel,
        "%0: bool = #n < 1  if %0 { return }
        %1: bool = #n < 2  if %1 { } else { @out[local_index(0)] = #n }
        fence",
    );
}

#[test]
fn only_a_cheap_arm_becomes_a_select() {
    for (branches, op, selects) in [(Branches::All, Add, 1), (Branches::All, Div, 0), (Branches::Logical, Add, 0)] {
        let kernel = after(
            |kernel| select::run(kernel, branches),
            |b, Given { n, local, .. }| {
                let (x, condition) = (b.var("x", n), below(b, local, 3));
                b.when(condition, |b| {
                    let value = b.binary(op, local, n);
                    b.set(x, value);
                });
            },
        );
        assert_count(&kernel, "select(%0, %1, %2)", selects);
        assert_count(&kernel, "if %0", 1 - selects);
    }
}

#[test]
fn simplifying_shares_a_load_until_its_memory_is_written() {
    let kernel = after(
        |kernel| simplify::run(kernel, None),
        |b, Given { out, n, local }| {
            let x = b.var("x", n);
            let index = b.get(x);
            let index = b.with(Mul, index, 1);
            let [first, second] = [index, n].map(|index| b.load(Type::U64, out, index));
            b.store(out, local, second);
            let third = b.load(Type::U64, out, n);
            b.store(out, first, third);
        },
    );
    assert_reads(&kernel, "$x = #n  %0: u64 = @out[#n]  @out[local_index(0)] = %0  %1: u64 = @out[#n]  @out[%0] = %1");
}

#[test]
fn a_loop_forgets_only_the_variables_that_it_sets_on_the_way_round() {
    for exit in 0..5 {
        let kernel = after(
            |kernel| simplify::run(kernel, None),
            |b, Given { out, n, local }| {
                b.block(|b, outer| {
                    let x = b.var("x", n);
                    b.count(local, n, |b, own, index| {
                        let read = b.get(x);
                        b.store(out, index, read);
                        b.block(|b, inner| {
                            let is_found = below(b, index, 3);
                            b.when(is_found, |b| {
                                b.set(x, index);
                                let first = [StmtKind::Break(own), StmtKind::Break(outer), StmtKind::Continue(own)];
                                match exit {
                                    0..3 => b.push(first[exit].clone()),
                                    3 => b.push(StmtKind::Break(inner)),
                                    _ => jump_if_below(b, local, 2, StmtKind::Break(own)),
                                }
                            });
                        });
                    });
                });
            },
        );
        assert_count(&kernel, "@out[%0] = #n", usize::from(exit < 2));
    }
}

#[test]
fn a_search_keeps_its_best_element_if_the_trip_has_it_and_nothing_writes_it() {
    for (access, offset, is_kept) in [(Access::Read, 0, true), (Access::Write, 0, false), (Access::Read, 1, false)] {
        let kernel = after(reloads::run, |b, Given { n, local, .. }| {
            let (x, best) = (memory(b, "x", Space::Buffer { slot: 1, access, element_size: 8 }), b.var("best", n));
            b.count(local, n, |b, _, k| {
                let old = b.get(best);
                let holds = below(b, old, 9);
                check(b, holds);
                let [so_far, this] = [old, k].map(|column| {
                    let index = b.binary(Add, local, column);
                    b.load(Type::U64, x, index)
                });
                let (is_better, chosen) = (b.compare(CompareOp::Lt, so_far, this), [k, n][offset]);
                let new = b.select(is_better, chosen, old);
                b.set(best, new);
            });
        });
        if !is_kept {
            assert_count(&kernel, "kept", 0);
            continue;
        }
        assert_reads(
            &kernel,
            r#"$best = #n  %0: bool = local_index(0) < #n
            if %0 {
                %1: u64 = $best  %2: bool = %1 < 9  check %2 else "bad"
                %3: u64 = local_index(0) + %1  %4: u64 = @x[%3]  $kept = %4
            }
            '0: for %5: u64 in local_index(0)..#n {
                %6: u64 = $best  %7: bool = %6 < 9  check %7 else "bad"
                %8: u64 = local_index(0) + %6  %9: u64 = $kept
                %10: u64 = local_index(0) + %5  %11: u64 = @x[%10]
                %12: bool = %9 < %11  %13: u64 = select(%12, %5, %6)
                %14: u64 = select(%12, %11, %9)  $kept = %14  $best = %13
            }"#,
        );
    }
}

#[test]
fn a_test_moves_into_the_branch_that_decides_it() {
    for is_known in [true, false] {
        let kernel = after(thread::run, |b, Given { out, n, local }| {
            let (tag, condition) = (b.kernel.add_var("tag", Type::U64), below(b, local, 3));
            let [some, none] = if is_known { [1u64, 0].map(|tag| b.constant(tag)) } else { [n, local] };
            b.if_else(condition, |b| b.set(tag, some), |b| b.set(tag, none));
            let read = b.get(tag);
            let is_some = b.test(CompareOp::Eq, read, 1);
            b.when(is_some, |b| b.store(out, local, n));
        });
        assert_count(&kernel, "if ", if is_known { 1 } else { 2 });
        let text = kernel.to_string();
        assert_eq!(text.find("@out[") < text.find("else"), is_known, "{text}");
    }
}

#[test]
fn a_loop_is_unrolled_if_it_is_tiny_and_within_the_budget() {
    let unrolled = |trips: u64, mut budget| {
        after(
            |kernel| unroll::run(kernel, &mut budget),
            |b, Given { out, n, .. }| {
                let [start, end] = [0, trips].map(|bound| b.constant(bound));
                b.count(start, end, |b, _, index| b.store(out, index, n));
            },
        )
    };
    assert_reads(&unrolled(2, 2), "'0: { '1: { @out[0] = #n } '2: { @out[1] = #n } }");
    assert_count(&unrolled(2, 1), "for ", 1);
    assert_count(&unrolled(5, 100), "for ", 1);
}

#[test]
fn a_subgroup_of_one_exchanges_nothing() {
    for (size, ballots) in [(1, 0), (8, 1)] {
        let kernel = after(
            |kernel| set_subgroup_size(kernel, size),
            |b, Given { local, .. }| {
                let holds = below(b, local, 3);
                b.value(Type::U64, Op::Subgroup(SubgroupOp::Size, Vec::new()));
                b.value(Type::U64, Op::Subgroup(SubgroupOp::Ballot, vec![holds]));
            },
        );
        assert_count(&kernel, &format!("%1: u64 = cast({size})"), 1);
        assert_count(&kernel, "subgroup_ballot", ballots);
    }
}

#[test]
fn a_launch_proves_no_check_of_a_loaded_index() {
    let prove = |kernel: &mut Kernel| prove_checks_at_launch(kernel).expect("one check can go");
    let kernel = after(prove, |b, Given { out, n, .. }| {
        let own = b.builtin(Builtin::GlobalIndex(0));
        let is_inside = b.compare(CompareOp::Lt, own, n);
        check(b, is_inside);
        let loaded = b.load(Type::U64, out, own);
        let is_inside = b.compare(CompareOp::Lt, loaded, n);
        check(b, is_inside);
    });
    assert_reads(&kernel, r#"%0: u64 = @out[global_index(0)]  %1: bool = %0 < #n  check %1 else "bad""#);
}

#[test]
fn a_loop_must_end_only_if_each_trip_counts_towards_its_limit() {
    use ka_ir::{BinaryOp, CompareOp, StmtKind, UnaryOp};
    let cases = [
        (CompareOp::Lt, BinaryOp::And, 1, true),
        (CompareOp::Le, BinaryOp::And, 1, false),
        (CompareOp::Lt, BinaryOp::Or, 1, false),
        (CompareOp::Lt, BinaryOp::And, 2, false),
    ];
    for (compare, join, step, ends) in cases {
        let kernel = after(
            |_| (),
            |b, Given { n, local, .. }| {
                let counter = b.var("counter", local);
                b.repeat(|b, label| {
                    let count = b.get(counter);
                    let (is_below, other) = (b.compare(compare, count, n), b.compare(CompareOp::Ne, local, n));
                    let stays = b.binary(join, is_below, other);
                    let leaves = b.unary(UnaryOp::Not, stays);
                    b.when(leaves, |b| b.push(StmtKind::Break(label)));
                    let next = b.with(BinaryOp::Add, count, step);
                    b.set(counter, next);
                });
            },
        );
        let Some(StmtKind::Loop { label, body }) = kernel.body.last().map(|stmt| &stmt.kind) else {
            panic!("{kernel}")
        };
        assert_eq!(ka_ir::passes::counted_loops::must_end(&kernel, *label, body), ends, "{kernel}");
    }
}

#[test]
fn a_launch_proves_that_a_plain_size_is_narrow() {
    use ka_ir::{ParamDef, ParamRole};
    let prove = |kernel: &mut Kernel| {
        let proof = prove_checks_at_launch(kernel).expect("a size can be narrow");
        let holds = |stride| proof.holds(&[64], &[1, stride, u64::MAX], &mut Default::default());
        assert!(holds((1 << 31) - 1) && !holds(1 << 31));
    };
    let kernel = after(prove, |b, Given { out, local, .. }| {
        b.kernel.narrow = true;
        let [stride, seed] = [(); 2].map(|()| {
            let param = b.kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Plain, name: "".into() });
            b.value(Type::U64, Op::Param(param))
        });
        let index = b.binary(Mul, local, stride);
        b.store(out, index, seed);
    });
    let roles = Vec::from_iter(kernel.params.iter().skip(1).map(|(_, def)| def.role));
    assert_eq!(roles, [ParamRole::Extent, ParamRole::Plain]);
}
