//! Ballots and shuffles.
//!
//! A driver may give a shader larger subgroups than the least that it reports. Each then holds several of the
//! kernel's, side by side.

use super::{Emitter, Expr};
use ka_ir::{Type, Value};
use naga::{BinaryOperator, Binding, BuiltIn, Expression, GatherMode, Scalar, Statement};

const LANE: Binding = Binding::BuiltIn(BuiltIn::SubgroupInvocationId);

impl Emitter<'_> {
    fn subgroup_size(&self) -> i128 {
        self.kernel.subgroup_size.expect("a kernel with exchanges has it").into()
    }

    /// Where the kernel's subgroup starts among the device's lanes.
    fn first_lane(&mut self) -> Expr {
        let (ty, arguments) = (self.scalar_type(Type::U32), &mut self.function.arguments);
        let position = arguments.iter().position(|argument| argument.binding == Some(LANE)).unwrap_or_else(|| {
            arguments.push(naga::FunctionArgument { name: Some("lane".into()), ty, binding: Some(LANE) });
            arguments.len() - 1
        });
        let lane = self.declare(Expression::FunctionArgument(position as u32));
        self.with(BinaryOperator::And, lane, Type::U32, (1 << 32) - self.subgroup_size())
    }

    pub(super) fn shuffle(&mut self, word: Value, lane: Value) -> Expr {
        let (argument, lane, first) = (self.value(word), self.value(lane), self.first_lane());
        let (mode, ty) =
            (GatherMode::Shuffle(self.binary(BinaryOperator::Add, first, lane)), self.scalar_type(Type::U32));
        let result = self.declare(Expression::SubgroupOperationResult { ty });
        self.push(Statement::SubgroupGather { mode, argument, result });
        result
    }

    pub(super) fn ballot(&mut self, holds: Value) -> Expr {
        let (predicate, first) = (Some(self.value(holds)), self.first_lane());
        let words = self.declare(Expression::SubgroupBallotResult);
        self.push(Statement::SubgroupBallot { result: words, predicate });
        let widen = |this: &mut Self, expr| this.eval(Expression::As { expr, target: Scalar::U64 });

        let index = self.with(BinaryOperator::ShiftRight, first, Type::U32, 5);
        let word = self.eval(Expression::Access { base: words, index });
        if self.subgroup_size() <= 32 {
            let shift = self.with(BinaryOperator::And, first, Type::U32, 31);
            let bits = self.binary(BinaryOperator::ShiftRight, word, shift);
            let own = self.with(BinaryOperator::And, bits, Type::U32, (1 << self.subgroup_size()) - 1);
            return widen(self, own);
        }
        let index = self.with(BinaryOperator::Add, index, Type::U32, 1);
        let high = self.eval(Expression::Access { base: words, index });
        let [low, high] = [word, high].map(|word| widen(self, word));
        let high = self.with(BinaryOperator::ShiftLeft, high, Type::U32, 32);
        self.binary(BinaryOperator::InclusiveOr, low, high)
    }
}
