//! Changes the signs of floats as Rust does, which leaves every other bit alone.
//!
//! A GPU negates a float by adding it to zero, so a NaN comes out as the GPU's own, and a subnormal may as 0.

use crate::{BinaryOp, Kernel, Op, StmtKind, UnaryOp, walk};

/// Spells `Neg` and `Abs` of floats as operations on bits, unless only arithmetic uses them, where they cost nothing.
pub fn set_signs_by_bits(kernel: &mut Kernel) {
    let mut shows_bits = vec![false; kernel.values.len()];
    walk(&kernel.body, &mut |stmt| {
        let is_arithmetic = match kernel.op_of(stmt) {
            Some(Op::Unary(UnaryOp::Neg | UnaryOp::Abs, _) | Op::Binary(BinaryOp::CopySign, ..)) => false,
            op => matches!(
                op,
                Some(Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Math(..) | Op::MulAdd(..) | Op::Cast(_))
            ),
        };
        kernel.for_each_use(&stmt.kind, |value| shows_bits[value.index()] |= !is_arithmetic);
    });
    kernel.rewrite(|b, stmt| {
        if let StmtKind::Let(value) = stmt.kind
            && let Op::Unary(op @ (UnaryOp::Neg | UnaryOp::Abs), float) = *b.kernel.op(value)
            && b.kernel.ty(value).is_float()
            && shows_bits[value.index()]
        {
            let ty = b.kernel.ty(value).unsigned();
            let (bits, sign) = (b.bits(float, ty), 1 << (ty.bits() - 1));
            let (op, mask) = if op == UnaryOp::Neg { (BinaryOp::Xor, sign) } else { (BinaryOp::And, sign - 1) };
            let bits = b.with(op, bits, mask);
            b.kernel.values[value].op = Op::Bitcast(bits);
        }
        b.keep(stmt);
    });
}
