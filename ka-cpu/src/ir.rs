//! Small questions about the IR that several steps ask.

use ka_ir::{Address, Kernel, Memory, Op, Stmt, StmtKind, Type, Value};
use rustc_hash::FxHashSet;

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

/// Where a statement reads or writes.
pub fn address_of(kernel: &Kernel, stmt: &Stmt) -> Option<Address> {
    match (&stmt.kind, op_of(kernel, stmt)) {
        (StmtKind::Store(address, _), _) | (_, Some(Op::Load(address) | Op::Atomic(_, address, _))) => Some(*address),
        _ => None,
    }
}

pub fn memory_of(kernel: &Kernel, stmt: &Stmt) -> Option<Memory> {
    address_of(kernel, stmt).map(|address| address.memory)
}

/// Whether a vector of `ty` does this integer division with floats. Else the C compiler multiplies or shifts.
pub fn divides_as_floats(kernel: &Kernel, division: Value, ty: Type) -> bool {
    let Op::Binary(_, _, divisor) = *kernel.op(division) else { return false };
    let is_shift = kernel.constant(divisor).is_some_and(|divisor| divisor.bits().is_power_of_two());
    !kernel.is_speculable(division) || (ty.is_integer() && ty.size() == 8 && !is_shift)
}

/// Whether the block has more than `limit` statements, at any depth. It looks at no more than that.
pub fn is_longer(block: &[Stmt], limit: usize) -> bool {
    let seen = std::cell::Cell::new(0);
    ka_ir::contains(block, &|_| seen.replace(seen.get() + 1) == limit)
}

/// Whether the block has a jump to a label outside it.
pub fn jumps_out(block: &[Stmt]) -> bool {
    let (mut inside, mut jumps_out) = (FxHashSet::default(), false);
    ka_ir::walk(block, &mut |stmt| match stmt.kind {
        StmtKind::Break(label) | StmtKind::Continue(label) => jumps_out |= !inside.contains(&label),
        _ => inside.extend(stmt.kind.label()),
    });
    jumps_out
}
