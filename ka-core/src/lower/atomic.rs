//! Atomic operations. The IR has a 16-bit float as its bits, so one that computes is a loop of compare-exchanges.

use super::{Flow, Lowering, Place, Val};
use crate::description::{Half, NumberType};
use ka_ir::{AtomicOp, BinaryOp, CompareOp, Op, Value};

impl Lowering {
    /// What the atomic of this type held before.
    pub(crate) fn atomic(&mut self, op: AtomicOp, atomic: Val, operands: &[Val], ty: NumberType) -> Flow<Val> {
        let place = self.referent(atomic)?;
        let NumberType::Half(format) = ty else { return self.atomic_on(op, &place, operands).map(Val::from) };
        let bits = self.field(&place, 0)?;
        match op {
            AtomicOp::Update(update) => self.update_half(update, &bits, &operands[0], format),
            _ => self.atomic_on(op, &bits, operands).map(|old| Val::half(format, old)),
        }
    }

    /// The scalar that a number is in memory.
    pub(crate) fn stored_bits(&mut self, number: Val) -> Flow<Value> {
        number.as_half().map_or_else(|| self.scalar(number), |(_, bits)| Ok(bits))
    }

    fn atomic_on(&mut self, op: AtomicOp, place: &Place, operands: &[Val]) -> Flow<Value> {
        let operands = operands.iter().map(|operand| self.stored_bits(operand.clone())).collect::<Flow<Vec<_>>>()?;
        let old =
            self.with_address(place, |cx, address, ty| cx.value(ty, Op::Atomic(op, address, operands.clone())))?;
        self.scalar(old)
    }

    fn update_half(&mut self, update: BinaryOp, bits: &Place, operand: &Val, format: Half) -> Flow<Val> {
        let first = self.atomic_on(AtomicOp::Load, bits, &[])?;
        let seen = self.variable("seen", &first.into())?;
        self.repeat(|cx, done| {
            let expected = cx.load(&seen).and_then(|val| cx.scalar(val))?;
            let old = Val::half(format, expected);
            let new = cx.operator(update, old.clone(), operand.clone())?;
            let found = cx.atomic_on(AtomicOp::CompareExchange, bits, &[old.clone(), new])?;
            cx.assign(seen.clone(), &found.into())?;
            let is_done = cx.compare(CompareOp::Eq, found, expected);
            cx.branch(is_done, |cx| cx.jump(done, &old), |_| Ok(Val::unit())).map(drop)
        })
    }
}
