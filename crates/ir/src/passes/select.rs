//! Turns small branches that only set variables into selects, and `if a { if b { jump } }` into one test.

use crate::{BinaryOp, Block, Builder, Kernel, Op, Stmt, StmtKind, Type, Value, Var, ends_in_jump};

/// The most statements in the two arms together.
const MAX_STMTS: usize = 12;

/// Which branches to convert.
#[derive(Clone, Copy, PartialEq)]
pub enum Branches {
    /// Those of `&&` and `||`. The others are left for jump threading to see.
    Logical,
    /// Every one that is small enough.
    All,
}

/// Says whether it changed anything.
pub fn run(kernel: &mut Kernel, branches: Branches) -> bool {
    let mut changed = false;
    kernel.rewrite(|builder, stmt| match stmt.kind {
        StmtKind::If { condition, then, otherwise }
            if then.len() + otherwise.len() <= MAX_STMTS
                && suits(builder.kernel, &then, branches)
                && suits(builder.kernel, &otherwise, branches) =>
        {
            convert(builder, condition, [then, otherwise]);
            changed = true;
        }
        StmtKind::If { condition, mut then, otherwise }
            if otherwise.is_empty() && is_nested_guard(builder.kernel, &then) =>
        {
            let mut guard = then.pop().expect("a guard ends the arm");
            builder.extend(then);
            guard.kind.for_each_operand_mut(|inner| *inner = builder.binary(BinaryOp::And, condition, *inner));
            builder.keep(guard);
            changed = true;
        }
        _ => builder.keep(stmt),
    });
    changed
}

/// Whether the arm only computes a cheap condition, and leaves if that holds.
fn is_nested_guard(kernel: &Kernel, arm: &[Stmt]) -> bool {
    let [before @ .., Stmt { kind: StmtKind::If { then, otherwise, .. }, .. }] = arm else { return false };
    let can_run_anyway = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let(value) if is_cheap(kernel, value));
    ends_in_jump(then) && otherwise.is_empty() && arm.len() <= MAX_STMTS && before.iter().all(can_run_anyway)
}

/// Whether items that have no need of the value may as well compute it.
fn is_cheap(kernel: &Kernel, value: Value) -> bool {
    kernel.is_speculable(value) && !kernel.is_slow(value)
}

fn suits(kernel: &Kernel, arm: &[Stmt], branches: Branches) -> bool {
    arm.iter().enumerate().all(|(position, stmt)| match stmt.kind {
        StmtKind::Set(var, _) => branches == Branches::All || kernel.vars[var].ty == Type::Bool,
        StmtKind::Let(value) => match *kernel.op(value) {
            Op::Get(var) => {
                !arm[..position].iter().any(|stmt| matches!(stmt.kind, StmtKind::Set(set, _) if set == var))
            }
            _ => is_cheap(kernel, value),
        },
        _ => false,
    })
}

fn convert(builder: &mut Builder<'_>, condition: Value, arms: [Block; 2]) {
    let mut outcomes: Vec<(Var, [Option<Value>; 2])> = Vec::new();
    for (side, arm) in arms.into_iter().enumerate() {
        for stmt in arm {
            let StmtKind::Set(var, value) = stmt.kind else {
                builder.keep(stmt);
                continue;
            };
            let position = outcomes.iter().position(|outcome| outcome.0 == var).unwrap_or_else(|| {
                outcomes.push((var, [None; 2]));
                outcomes.len() - 1
            });
            outcomes[position].1[side] = Some(value);
        }
    }
    for (var, values) in outcomes {
        let [a, b] = values.map(|value| value.unwrap_or_else(|| builder.get(var)));
        let chosen = builder.select(condition, a, b);
        builder.set(var, chosen);
    }
}
