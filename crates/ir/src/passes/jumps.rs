//! Removes jumps to where control would go anyway, and labels that nothing names.
//!
//! `if c { a; break } b`, at the end of the block that the break leaves, becomes `if c { a } else { b }`.

use crate::{Block, Kernel, Label, Stmt, StmtKind, ends_in_jump, walk};
use rustc_hash::FxHashMap;

/// Past these, nesting would read worse than the jumps do, and could overwhelm a vendor's parser.
const MAX_NESTED_JUMPS: usize = 8;
const MAX_DEPTH: usize = 32;

/// Runs the pass.
pub fn run(kernel: &mut Kernel) {
    let mut tidier = Tidier::default();
    walk(&kernel.body, &mut |stmt| {
        if let Some(jump) = Jump::of(&stmt.kind) {
            *tidier.counts.entry(jump).or_default() += 1;
        }
    });
    tidier.block(&mut kernel.body, Some(Jump::Return), 0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Jump {
    Break(Label),
    Continue(Label),
    Return,
}

impl Jump {
    fn of(kind: &StmtKind) -> Option<Self> {
        match *kind {
            StmtKind::Break(label) => Some(Self::Break(label)),
            StmtKind::Continue(label) => Some(Self::Continue(label)),
            StmtKind::Return => Some(Self::Return),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Tidier {
    counts: FxHashMap<Jump, usize>,
    /// Jumps that come to the same as leaving a statement further in.
    shortcuts: FxHashMap<Jump, Label>,
}

impl Tidier {
    fn count(&self, jump: Jump) -> usize {
        self.counts.get(&jump).copied().unwrap_or(0)
    }

    fn shortest(&self, mut jump: Jump) -> Jump {
        while let Some(&label) = self.shortcuts.get(&jump) {
            jump = Jump::Break(label);
        }
        jump
    }

    fn final_jump(&self, block: &[Stmt]) -> Option<Jump> {
        Some(self.shortest(Jump::of(&block.last()?.kind)?))
    }

    /// Reaching the block's end comes to the same as the jump `end`.
    fn block(&mut self, block: &mut Block, mut end: Option<Jump>, depth: usize) {
        self.nest(block, end, depth);
        let mut last = None;
        if let Some(written) = block.last().and_then(|stmt| Jump::of(&stmt.kind))
            && let Some(mut stmt) = block.pop()
        {
            let jump = self.shortest(written);
            *self.counts.entry(written).or_default() -= 1;
            if end.replace(jump) != Some(jump) {
                if let Jump::Break(label) = jump {
                    stmt.kind = StmtKind::Break(label);
                }
                *self.counts.entry(jump).or_default() += 1;
                last = Some(stmt);
            }
        }
        if last.is_some() {
            self.nest(block, end, depth);
        }
        let stmts = std::mem::take(block);
        let len = stmts.len();
        for (position, stmt) in stmts.into_iter().enumerate() {
            self.stmt(stmt, end.filter(|_| position + 1 == len), depth + 1, block);
            if ends_in_jump(block) {
                return;
            }
        }
        block.extend(last);
    }

    /// Moves what follows the first `If` with an arm that jumps to `end` into its other arm.
    fn nest(&self, block: &mut Block, end: Option<Jump>, depth: usize) {
        // Items that return cause no divergence, but those that skip an arm do.
        let pays = |&end: &Jump| end != Jump::Return && self.count(end) <= MAX_NESTED_JUMPS && depth < MAX_DEPTH;
        let Some(end) = end.filter(pays) else { return };
        let leaves = |arm: &Block| self.final_jump(arm) == Some(end);
        let is_guard = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::If { .. })
                && stmt.kind.blocks().any(leaves)
                && !stmt.kind.blocks().all(|arm| ends_in_jump(arm))
        };
        if let Some(position) = block.iter().position(is_guard) {
            let rest = block.split_off(position + 1);
            if let Some(arm) = block[position].kind.blocks_mut().find(|arm| !ends_in_jump(arm)) {
                arm.extend(rest);
            }
        }
    }

    fn stmt(&mut self, mut stmt: Stmt, end: Option<Jump>, depth: usize, out: &mut Block) {
        let is_block = matches!(stmt.kind, StmtKind::Block { .. });
        match &mut stmt.kind {
            StmtKind::If { then, otherwise, .. } => {
                self.block(then, end, depth);
                self.block(otherwise, end, depth);
            }
            StmtKind::Block { label, body } | StmtKind::Loop { label, body } | StmtKind::For { label, body, .. } => {
                let outer = end.filter(|&end| end != Jump::Return);
                self.shortcuts.extend(outer.map(|outer| (outer, *label)));
                self.block(body, Some(if is_block { Jump::Break(*label) } else { Jump::Continue(*label) }), depth);
                if let Some(outer) = outer {
                    self.shortcuts.remove(&outer);
                }
            }
            _ => {}
        }
        match stmt.kind {
            StmtKind::Block { label, body } if self.count(Jump::Break(label)) == 0 => out.extend(body),
            StmtKind::Loop { label, body } if ends_in_jump(&body) && self.count(Jump::Continue(label)) == 0 => {
                out.push(Stmt { kind: StmtKind::Block { label, body }, ..stmt });
            }
            _ => out.push(stmt),
        }
    }
}
