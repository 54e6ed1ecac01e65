//! Keeps a GPU and its compiler from changing the bits of floats.

use crate::Intrinsic::{Erf, Erfc, Gamma, LnGamma};
use crate::{BinaryOp, Builder, Kernel, Op, UnaryOp, Value, walk};

/// Gives a `U32` that is 0. If a compiler can see that, it may undo what these passes do.
pub type Zero<'a> = &'a mut dyn FnMut(&mut Builder<'_>) -> Value;

/// Spells `Neg`, `Abs` and `CopySign` as operations on bits, unless only arithmetic uses them, where they cost nothing.
///
/// A GPU changes a sign by adding to zero, so a NaN comes out as the GPU's own, and a subnormal may as 0.
pub fn set_signs_by_bits(kernel: &mut Kernel, zero: Zero<'_>) {
    let mut shows_bits = vec![false; kernel.values.len()];
    walk(&kernel.body, &mut |stmt| {
        let is_arithmetic = kernel.op_of(stmt).is_some_and(|op| {
            let rounds = matches!(op, Op::Unary(..) | Op::Binary(..) | Op::Math(..) | Op::MulAdd(..) | Op::Cast(_));
            (rounds || matches!(op, Op::Compare(..))) && !sets_sign(op)
        });
        kernel.for_each_use(&stmt.kind, |value| shows_bits[value.index()] |= !is_arithmetic);
    });
    kernel.rewrite(|b, stmt| {
        let is_seen = |&value: &Value| b.kernel.ty(value).is_float() && shows_bits[value.index()];
        if let Some(value) = stmt.value().filter(is_seen).filter(|&value| sets_sign(b.kernel.op(value))) {
            let ty = b.kernel.ty(value).unsigned();
            let zero = zero(b);
            let zero = b.convert(zero, ty);
            let sign = b.with(BinaryOp::Or, zero, 1 << (ty.bits() - 1));
            let (x, flips) = match *b.kernel.op(value) {
                Op::Unary(UnaryOp::Neg, x) => (b.bits(x, ty), sign),
                Op::Unary(_, x) => {
                    let x = b.bits(x, ty);
                    (x, b.binary(BinaryOp::And, x, sign))
                }
                Op::Binary(_, x, signed) => {
                    let (x, signed) = (b.bits(x, ty), b.bits(signed, ty));
                    let differences = b.binary(BinaryOp::Xor, x, signed);
                    (x, b.binary(BinaryOp::And, differences, sign))
                }
                _ => unreachable!("no other sets a sign"),
            };
            let bits = b.binary(BinaryOp::Xor, x, flips);
            b.kernel.values[value].op = Op::Bitcast(bits);
        }
        b.keep(stmt);
    });
}

fn sets_sign(op: &Op) -> bool {
    matches!(op, Op::Unary(UnaryOp::Neg | UnaryOp::Abs, _) | Op::Binary(BinaryOp::CopySign, ..))
}

/// Takes zero from the first operand of each transcendental function.
///
/// NVIDIA's compilers work out a function of a constant by themselves, and their last bit may not be the GPU's. So a
/// result would depend on what had been unrolled, or made a constant by tuning.
pub fn hide_constant_operands(kernel: &mut Kernel, zero: Zero<'_>) {
    kernel.rewrite(|b, stmt| {
        if let Some(value) = stmt.value()
            && let mut op @ (Op::Math(..) | Op::Intrinsic(Erf | Erfc | Gamma | LnGamma, _)) = b.kernel.op(value).clone()
            && let Op::Math(_, operands) | Op::Intrinsic(_, operands) = &mut op
        {
            let (zero, ty) = (zero(b), b.kernel.ty(value));
            let zero = b.value_of_bits(zero, ty);
            operands[0] = b.binary(BinaryOp::Sub, operands[0], zero);
            b.kernel.values[value].op = op;
        }
        b.keep(stmt);
    });
}
