//! Moves values that are the same on every trip out of loops, and the checks that a loop starts with.

use crate::{Block, Builder, CompareOp, Kernel, Stmt, StmtKind, Value};

/// Runs the pass.
pub fn run(kernel: &mut Kernel) {
    kernel.with_body(|kernel, body| {
        Hoister { levels: vec![0; kernel.values.len()], kernel, hoisted: Vec::new() }.block(body, 0);
    });
}

struct Hoister<'k> {
    kernel: &'k mut Kernel,
    /// The number of loops round each value.
    levels: Vec<usize>,
    /// For each enclosing loop, what will stand before it.
    hoisted: Vec<Block>,
}

impl Hoister<'_> {
    /// The innermost enclosing `If` is inside `branch_level` loops.
    fn block(&mut self, block: &mut Block, branch_level: usize) {
        let level = self.hoisted.len();
        for mut stmt in std::mem::take(block) {
            match &mut stmt.kind {
                &mut StmtKind::Let(value) => {
                    let mut target = if self.kernel.is_slow(value) { branch_level } else { 0 };
                    self.kernel.op(value).for_each_operand(|operand| target = target.max(self.levels[operand.index()]));
                    self.levels[value.index()] = if self.kernel.is_speculable(value) { target } else { level };
                    if let Some(before_loop) = self.hoisted.get_mut(self.levels[value.index()]) {
                        before_loop.push(stmt);
                        continue;
                    }
                }
                StmtKind::Loop { body, .. } => self.repeat(body, branch_level, block),
                &mut StmtKind::For { index, start, end, ref mut body, .. } => {
                    self.levels[index.index()] = level + 1;
                    self.repeat(body, branch_level, block);
                    let checks = self.take_first_checks(body);
                    if !checks.is_empty() {
                        let mut builder = Builder::new(self.kernel);
                        builder.at = stmt.at;
                        let runs = builder.compare(CompareOp::Lt, start, end);
                        builder.when(runs, |builder| builder.extend(checks));
                        block.extend(builder.finish());
                    }
                }
                StmtKind::Block { body, .. } => self.block(body, branch_level),
                kind => kind.blocks_mut().for_each(|arm| self.block(arm, level)),
            }
            block.push(stmt);
        }
    }

    fn repeat(&mut self, body: &mut Block, branch_level: usize, out: &mut Block) {
        self.hoisted.push(Block::new());
        self.block(body, branch_level);
        out.extend(self.hoisted.pop().into_iter().flatten());
    }

    /// Takes the invariant checks that nothing observable comes before, so that the same fault is reported.
    fn take_first_checks(&self, body: &mut Block) -> Block {
        let is_invariant =
            |value: Value| self.levels.get(value.index()).is_some_and(|&level| level <= self.hoisted.len());
        let can_move = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Check { holds, values, .. } => values.iter().chain([holds]).all(|value| is_invariant(*value)),
            _ => false,
        };
        let is_silent = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let(value) if !self.kernel.op(value).has_effect());
        let first = body.iter().take_while(|stmt| can_move(stmt) || is_silent(stmt)).count();
        body.extract_if(..first, |stmt| can_move(stmt)).collect()
    }
}
