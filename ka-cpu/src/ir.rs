//! Small questions about the IR that several steps ask.

use ka_ir::{BinaryOp, Kernel, Label, Memory, Op, Stmt, StmtKind, Value};

/// Names a statement in side tables, for as long as its kernel stays as it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StmtId(*const Stmt);

impl StmtId {
    pub fn of(stmt: &Stmt) -> Self {
        Self(stmt)
    }
}

pub fn is_loop(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Loop { .. } | StmtKind::For { .. })
}

pub fn label_of(stmt: &Stmt) -> Option<Label> {
    match stmt.kind {
        StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } | StmtKind::For { label, .. } => Some(label),
        _ => None,
    }
}

/// Visits the values that a statement uses, with those of a `Let`'s operation.
pub fn for_each_use(kernel: &Kernel, stmt: &Stmt, visit: impl FnMut(Value)) {
    match stmt.kind {
        StmtKind::Let(value) => kernel.op(value).for_each_operand(visit),
        ref kind => kind.for_each_operand(visit),
    }
}

/// The operation of a `Let`.
pub fn op_of<'k>(kernel: &'k Kernel, stmt: &Stmt) -> Option<&'k Op> {
    if let StmtKind::Let(value) = stmt.kind { Some(kernel.op(value)) } else { None }
}

/// The memory that a statement reads or writes.
pub fn memory_of(kernel: &Kernel, stmt: &Stmt) -> Option<Memory> {
    match (&stmt.kind, op_of(kernel, stmt)) {
        (StmtKind::Store(address, _), _) | (_, Some(Op::Load(address) | Op::Atomic(_, address, _))) => {
            Some(address.memory)
        }
        _ => None,
    }
}

/// Whether a value depends on its operands alone, and computing it can do no harm anywhere.
pub fn is_pure(kernel: &Kernel, value: Value) -> bool {
    match *kernel.op(value) {
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) if kernel.ty(value).is_integer() => {
            kernel.constant(divisor).is_some_and(|divisor| divisor.as_int() > 0)
        }
        ref op if op.is_pure_native() => true,
        Op::LoopIndex | Op::Get(_) | Op::Load(_) | Op::Atomic(..) | Op::Native(..) => false,
        ref op => !op.is_exchange(),
    }
}

/// Whether any statement of the block, at any depth, passes `test`.
pub fn contains(block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    block.iter().any(|stmt| test(stmt) || stmt.kind.blocks().any(|inner| contains(inner, test)))
}
