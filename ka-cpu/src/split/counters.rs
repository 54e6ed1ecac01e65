//! Keeps a loop's counter uniform, though the lanes that leave early keep the count that they had.
//!
//! In `while i < n && x[i] != key { i += 1 }`, every lane that is still in the loop has the same `i`. The loop
//! gets a variable of its own for that, and only writes the one that is read afterwards.

use ka_ir::{BinaryOp, Block, Kernel, Op, Stmt, StmtKind, Value, Var, walk, walk_mut};
use rustc_hash::FxHashMap;

/// The loops of a longer region are left as they are, which keeps the time linear.
const MAX_LOOPS: usize = 32;

pub fn separate(kernel: &mut Kernel, region: &mut Block) {
    let (mut reads, mut loops) = (FxHashMap::<Var, usize>::default(), 0);
    walk(region, &mut |stmt| {
        loops += usize::from(stmt.is_loop());
        if let Some(&Op::Get(var)) = kernel.op_of(stmt) {
            *reads.entry(var).or_default() += 1;
        }
    });
    if loops <= MAX_LOOPS {
        search(kernel, region, &reads);
    }
}

fn search(kernel: &mut Kernel, block: &mut Block, reads: &FxHashMap<Var, usize>) {
    // What the statements just before have set variables to.
    let mut starts = FxHashMap::default();
    for mut stmt in std::mem::take(block) {
        if let StmtKind::Loop { body, .. } | StmtKind::For { body, .. } = &mut stmt.kind {
            for var in Vec::from_iter(body.iter().filter_map(|it| stepped(kernel, it))) {
                if let Some((start, &reads)) = starts.remove(&var).zip(reads.get(&var))
                    && let Some(own) = give_own_var(kernel, body, var, reads)
                {
                    block.push(kernel.add_stmt(StmtKind::Set(own, start), stmt.at));
                }
            }
        }
        match stmt.kind {
            StmtKind::Set(var, value) => _ = starts.insert(var, value),
            StmtKind::Let(_) | StmtKind::Check { .. } | StmtKind::Store(..) => {}
            _ => starts.clear(),
        }
        stmt.kind.blocks_mut().for_each(|inner| search(kernel, inner, reads));
        block.push(stmt);
    }
}

/// The integer variable to which the statement adds a constant or an argument.
fn stepped(kernel: &Kernel, stmt: &Stmt) -> Option<Var> {
    let StmtKind::Set(var, value) = stmt.kind else { return None };
    let Op::Binary(BinaryOp::Add | BinaryOp::Sub, old, step) = *kernel.op(value) else { return None };
    let is_fixed = |step: Value| matches!(kernel.op(step), Op::Constant(_) | Op::Param(_));
    (kernel.ty(value).is_integer() && *kernel.op(old) == Op::Get(var) && is_fixed(step)).then_some(var)
}

/// Makes the loop read a new variable in place of `var`, if it sets that once and something else reads it.
fn give_own_var(kernel: &mut Kernel, body: &mut Block, var: Var, all_reads: usize) -> Option<Var> {
    let (mut sets, mut reads) = (0, 0);
    walk(body, &mut |stmt| {
        sets += usize::from(matches!(stmt.kind, StmtKind::Set(it, _) if it == var));
        reads += usize::from(kernel.op_of(stmt) == Some(&Op::Get(var)));
    });
    if sets > 1 || reads == all_reads {
        return None;
    }
    let own = kernel.vars.push(kernel.vars[var].clone());
    walk_mut(body, &mut |stmt| match stmt.kind {
        StmtKind::Let(value) if *kernel.op(value) == Op::Get(var) => kernel.values[value].op = Op::Get(own),
        _ => {}
    });
    let (position, value) = body.iter().enumerate().find_map(|(position, stmt)| match stmt.kind {
        StmtKind::Set(it, value) if it == var => Some((position, value)),
        _ => None,
    })?;
    body.insert(position, kernel.add_stmt(StmtKind::Set(own, value), body[position].at));
    Some(own)
}
