use crate::{Given, below, kernel, with};
use ka_ir::BinaryOp::{Add, Div, Mul, Shr};
use ka_ir::analysis::divergent_exchange;
use ka_ir::{Builder, Builtin, Op, SubgroupOp, Type, Value};

/// Whether a ballot under `value < limit` is refused, with subgroups of 8 in a group of `items`.
fn diverges(items: u32, limit: u64, value: impl FnOnce(&mut Builder<'_>, Given) -> Value) -> bool {
    let mut kernel = kernel(|b, given| {
        let value = value(b, given);
        let holds = below(b, value, limit);
        b.when(holds, |b| _ = subgroup(b, SubgroupOp::Ballot, &[holds]));
    });
    (kernel.group, kernel.subgroup_size) = (Some(vec![items]), Some(8));
    divergent_exchange(&kernel).is_some()
}

fn subgroup(b: &mut Builder<'_>, op: SubgroupOp, operands: &[Value]) -> Value {
    b.value(Type::U64, Op::Subgroup(op, operands.into()))
}

#[test]
fn an_index_is_uniform_once_the_lane_is_divided_out_of_it() {
    for (op, by, is_refused) in [(Div, 8, false), (Div, 24, false), (Div, 12, true), (Shr, 3, false), (Shr, 2, true)] {
        assert_eq!(diverges(60, 3, |b, given| with(b, given.local, op, by)), is_refused, "{op:?} {by}");
    }
    assert_eq!([16, 17].map(|limit| diverges(60, limit, |_, given| given.local)), [false, true]);
}

#[test]
fn an_index_must_line_up_with_the_subgroups() {
    let global = |b: &mut Builder<'_>, _| b.builtin(Builtin::GlobalIndex(0));
    assert_eq!([64, 60].map(|items| diverges(items, 16, global)), [false, true]);
    let offset = |factor, of: fn(Given) -> Value| {
        diverges(64, 16, |b, given| {
            let start = with(b, of(given), Mul, factor);
            b.binary(Add, start, given.local)
        })
    };
    assert_eq!([offset(8, |it| it.n), offset(4, |it| it.n), offset(8, |it| it.local)], [false, true, true]);
}

#[test]
fn a_shuffle_is_as_uniform_as_its_lane() {
    let from = |op| {
        diverges(64, 3, |b, given| {
            let lane = subgroup(b, op, &[given.local]);
            subgroup(b, SubgroupOp::Shuffle, &[given.local, lane])
        })
    };
    assert_eq!([SubgroupOp::Id, SubgroupOp::Lane].map(from), [false, true]);
}
