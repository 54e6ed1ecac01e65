//! Checks that the host can make once for a whole launch.
//!
//! In a kernel as small as `y[i] = a * x[i]`, the checks and the code that reports them are much of the work.

use ka_ir::{BinaryOp, Builtin, CompareOp, Kernel, Op, Param, StmtKind, Value, walk};

/// Each item's index in a dimension is below a parameter.
pub struct Precondition {
    dimension: u8,
    bound: Param,
}

impl Precondition {
    pub fn holds(&self, shape: &[u64], scalars: &[u64]) -> bool {
        shape[usize::from(self.dimension)] <= scalars[self.bound.index()]
    }
}

/// Takes out the checks that every item reaches, and that pass whenever the result holds. So a launch
/// needs the kernel as it was only if it is going to fault.
pub fn take(kernel: &mut Kernel) -> Vec<Precondition> {
    let (mut all, mut may_have_left) = (Vec::new(), false);
    let mut body = std::mem::take(&mut kernel.body);
    body.retain(|stmt| {
        walk(std::slice::from_ref(stmt), &mut |stmt| may_have_left |= stmt.kind == StmtKind::Return);
        let StmtKind::Check { holds, .. } = stmt.kind else { return true };
        let found = if may_have_left { None } else { implying(kernel, holds, ka_ir::MAX_RANK) };
        found.map(|found| all.extend(found)).is_none()
    });
    kernel.body = body;
    all
}

/// What makes `condition` true in every item. It looks `depth` operations deep.
fn implying(kernel: &Kernel, condition: Value, depth: usize) -> Option<Vec<Precondition>> {
    match *kernel.op(condition) {
        Op::Compare(CompareOp::Lt, index, bound) => match (kernel.op(index), kernel.op(bound)) {
            (&Op::Builtin(Builtin::GlobalIndex(dimension)), &Op::Param(bound)) => {
                Some(vec![Precondition { dimension, bound }])
            }
            _ => None,
        },
        Op::Binary(BinaryOp::And, a, b) if depth > 0 => {
            let mut both = implying(kernel, a, depth - 1)?;
            both.extend(implying(kernel, b, depth - 1)?);
            Some(both)
        }
        _ => None,
    }
}
