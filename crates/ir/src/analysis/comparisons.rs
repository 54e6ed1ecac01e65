//! Conditions taken apart into comparisons.

use crate::{BinaryOp, CompareOp, Kernel, Op, UnaryOp, Value};

/// The most parts of one condition that are looked at.
const MAX_TERMS: usize = 32;

/// Comparisons of integers that follow from the outcome of a condition, and whether it follows from them.
pub fn comparisons(kernel: &Kernel, condition: Value, holds: bool) -> (Vec<(CompareOp, Value, Value)>, bool) {
    let (mut terms, mut are_all, mut pending) = (Vec::new(), true, vec![(condition, holds)]);
    for _ in 0..MAX_TERMS {
        let Some((condition, holds)) = pending.pop() else { break };
        match (kernel.op(condition), holds) {
            (&Op::Unary(UnaryOp::Not, a), _) => pending.push((a, !holds)),
            (&Op::Binary(BinaryOp::And, a, b), true) | (&Op::Binary(BinaryOp::Or, a, b), false) => {
                pending.extend([(b, holds), (a, holds)]);
            }
            (&Op::Compare(op, a, b), _) if kernel.ty(a).is_integer() => terms.push(match op {
                _ if holds => (op, a, b),
                CompareOp::Lt => (CompareOp::Le, b, a),
                CompareOp::Le => (CompareOp::Lt, b, a),
                CompareOp::Eq => (CompareOp::Ne, a, b),
                CompareOp::Ne => (CompareOp::Eq, a, b),
            }),
            _ => are_all = false,
        }
    }
    (terms, are_all && pending.is_empty())
}
