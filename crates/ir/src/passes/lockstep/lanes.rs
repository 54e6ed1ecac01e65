//! What a subgroup's items tell one another, so that the dead among them stay in step.

use super::group::Group;
use crate::{BinaryOp, Builder, CompareOp, Label, Op, StmtKind, SubgroupOp, Type, UnaryOp, Value};

fn ballot(b: &mut Builder<'_>, holds: Value) -> Value {
    b.value(Type::U64, Op::Subgroup(SubgroupOp::Ballot, vec![holds]))
}

/// Makes the dead vote against, if the value is a ballot.
pub(super) fn silence_the_dead(b: &mut Builder<'_>, group: &Group, value: Value) {
    if let Op::Subgroup(SubgroupOp::Ballot, operands) = b.kernel.op(value).clone() {
        let is_live = group.is_live(b);
        let vote = b.binary(BinaryOp::And, operands[0], is_live);
        b.kernel.values[value].op = Op::Subgroup(SubgroupOp::Ballot, vec![vote]);
    }
}

/// Computes a load or a shuffle, and gives every item the result of the subgroup's first live one.
pub(super) fn broadcast(b: &mut Builder<'_>, group: &Group, value: Value) -> Value {
    let (ty, is_live) = (b.kernel.ty(value), group.is_live(b));
    let own = if b.kernel.op(value).is_exchange() {
        b.push(StmtKind::Let(value));
        value
    } else {
        let loaded = b.kernel.add_var("", ty);
        b.when(is_live, |b| {
            b.push(StmtKind::Let(value));
            b.set(loaded, value);
        });
        b.get(loaded)
    };
    let live = ballot(b, is_live);
    let (none, everyone) = (b.constant(0u64), b.constant(true));
    // With none live, the dead must still agree, and lane 0 may be padding.
    let (is_empty, present) = (b.compare(CompareOp::Eq, live, none), ballot(b, everyone));
    let sources = b.select(is_empty, present, live);
    let first = b.unary(UnaryOp::TrailingZeros, sources);
    b.value(ty, Op::Subgroup(SubgroupOp::Shuffle, vec![own, first]))
}

/// Leaves a loop if no item of the subgroup is live, or one has faulted. Its items are then all dead.
pub(super) fn leave_if_finished(b: &mut Builder<'_>, group: &Group, label: Label) {
    let (is_live, has_faulted, none) = (group.is_live(b), group.has_faulted(b), b.constant(0u64));
    let (live, faulted) = (ballot(b, is_live), ballot(b, has_faulted));
    let (is_empty, has_fault) = (b.compare(CompareOp::Eq, live, none), b.compare(CompareOp::Ne, faulted, none));
    let is_finished = b.binary(BinaryOp::Or, is_empty, has_fault);
    b.when(is_finished, |b| {
        b.when(is_live, |b| group.mark_faulted(b));
        b.push(StmtKind::Break(label));
    });
}
