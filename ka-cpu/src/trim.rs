//! Finds regions in which only the first items of a row do anything, as in `if l < step { .. }`.

use ka_ir::{Builtin, CompareOp, Kernel, Op, Stmt, StmtKind, Value};

/// The items of a row from `bound` on do nothing, or those past it if `is_inclusive`.
#[derive(Clone, Copy)]
pub struct Trim {
    pub bound: Value,
    pub is_inclusive: bool,
}

impl Trim {
    pub fn of(kernel: &Kernel, axis: u8, region: &[Stmt]) -> Option<Self> {
        let (last, before) = region.split_last()?;
        let StmtKind::If { condition, ref otherwise, .. } = last.kind else { return None };
        let Op::Compare(op, index, bound) = *kernel.op(condition) else { return None };
        let has_effect = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let(value) => kernel.op(value).has_effect() || value == bound,
            StmtKind::Set(..) | StmtKind::If { .. } | StmtKind::Break(_) => false,
            _ => true,
        };
        let applies = op != CompareOp::Ne
            && otherwise.is_empty()
            && *kernel.op(index) == Op::Builtin(Builtin::LocalIndex(axis))
            && !matches!(kernel.op(bound), Op::Builtin(_))
            && !ka_ir::contains(before, &has_effect);
        applies.then_some(Self { bound, is_inclusive: op != CompareOp::Lt })
    }
}
