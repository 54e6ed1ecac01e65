//! Random ballots and shuffles, and control flow that differs between subgroups.

use super::{Generator, with};
use ka_ir::BinaryOp::{And, Shr};
use ka_ir::{Builder, Builtin, CompareOp, Op, SubgroupOp, Type, UnaryOp, Value};

fn subgroup(b: &mut Builder<'_>, op: SubgroupOp, operand: Value) -> Value {
    b.value(Type::U64, Op::Subgroup(op, vec![operand]))
}

impl Generator {
    /// Shuffles a value from a lane that is live.
    pub fn shuffle(&mut self, b: &mut Builder<'_>) {
        let (ty, size) = (self.any_type(), self.options.subgroup_size.into());
        let (value, wanted) = (self.value(b, ty), self.index_below(b, size));
        let (local, everyone, zero) = (b.builtin(Builtin::LocalIndex(0)), b.constant(true), b.constant(0u64));
        let (lane, live) = (subgroup(b, SubgroupOp::Lane, local), subgroup(b, SubgroupOp::Ballot, everyone));
        let shifted = b.binary(Shr, live, wanted);
        let bit = with(b, shifted, And, 1);
        let is_empty = b.compare(CompareOp::Eq, bit, zero);
        let from = b.select(is_empty, lane, wanted);
        let shuffled = b.value(ty, Op::Subgroup(SubgroupOp::Shuffle, vec![value, from]));
        self.scope.values.extend([lane, shuffled]);
        self.report(b, shuffled);
    }

    /// Statements that are steered by what only the items of a subgroup agree on.
    pub fn by_subgroup(&mut self, b: &mut Builder<'_>) {
        let (holds, value) = (self.value(b, Type::Bool), self.value(b, Type::U64));
        let (local, everyone) = (b.builtin(Builtin::LocalIndex(0)), b.constant(true));
        let live = subgroup(b, SubgroupOp::Ballot, everyone);
        let first = b.unary(UnaryOp::TrailingZeros, live);
        let agreed = [
            subgroup(b, SubgroupOp::Id, local),
            subgroup(b, SubgroupOp::Ballot, holds),
            b.value(Type::U64, Op::Subgroup(SubgroupOp::Shuffle, vec![value, first])),
        ];
        self.scope.values.extend(agreed);
        self.nested(false, |this| {
            this.scope.is_by_subgroup = true;
            this.scope.uniform_values = agreed.into();
            // Those further out may have barriers.
            this.scope.targets.retain(|_| !this.options.barriers);
            (0..2).for_each(|_| this.stmts(b));
        });
    }
}
