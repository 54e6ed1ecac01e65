//! Small questions about the IR that several steps ask.

use ka_ir::{Kernel, Memory, Op, Stmt, StmtKind};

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
