//! Cuts a very long region into *pieces*, each of which is written as a function of its own. LLVM's time grows much
//! faster than a function does.
//!
//! A piece is a `Block` that nothing jumps out of, and it shares only variables and memory with the rest.

use super::Split;
use crate::lanes::Lifetimes;
use ka_ir::{Block, Kernel, Op, Stmt, StmtKind, Value, Var, is_longer, jumps_out, size, walk, walk_mut};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most statements of a region that stays whole.
const MAX_WHOLE: usize = 1200;

/// The most statements of a piece, and the fewest that are worth a call.
const LONGEST: usize = 400;
const SHORTEST: usize = 40;

pub fn cut(split: &mut Split) {
    let (uses, mut pieces) = (split.kernel.count_uses(), Vec::new());
    split.for_each_region(|split, _, body, _| {
        if is_longer(body, MAX_WHOLE) {
            let mut cutter =
                Cutter { split, uses: &uses, holders: FxHashMap::default(), renamed: FxHashMap::default() };
            cutter.block(body);
        }
    });
    let all = accesses(&split.kernel, &split.kernel.body);
    walk(&split.kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Block { label, ref body } if split.pieces.contains_key(&label) => {
            let (own, lifetimes) = (accesses(&split.kernel, body), Lifetimes::of(&split.kernel, body));
            let early = FxHashSet::from_iter(lifetimes.read_before_set());
            pieces.push((label, lifetimes.vars().filter(|var| own[var] < all[var] || early.contains(var)).collect()));
        }
        _ => {}
    });
    split.pieces.extend(pieces);
}

/// How often each variable is set or read.
fn accesses(kernel: &Kernel, block: &[Stmt]) -> FxHashMap<Var, usize> {
    let mut counts = FxHashMap::default();
    walk(block, &mut |stmt| kernel.var_of(stmt).into_iter().for_each(|var| *counts.entry(var).or_default() += 1));
    counts
}

struct Cutter<'a> {
    split: &'a mut Split,
    /// How often each value was used before any cut.
    uses: &'a [usize],
    /// The variable that has each result of a piece.
    holders: FxHashMap<Value, Var>,
    /// What stands for such a result outside the pieces.
    renamed: FxHashMap<Value, Value>,
}

impl Cutter<'_> {
    fn block(&mut self, block: &mut Block) {
        let (mut run, mut len) = (Block::new(), 0);
        for mut stmt in std::mem::take(block) {
            let (alone, is_long) = (std::slice::from_ref(&stmt), is_longer(std::slice::from_ref(&stmt), LONGEST));
            let own_len = (!is_long && !jumps_out(alone)).then(|| size(alone));
            if own_len.is_none_or(|own| len + own > LONGEST) {
                self.end_run(std::mem::take(&mut run), block);
                len = 0;
            }
            if let Some(own) = own_len {
                run.push(stmt);
                len += own;
            } else if is_long {
                self.rename(&mut stmt);
                stmt.kind.blocks_mut().for_each(|inner| self.block(inner));
                block.push(stmt);
            } else {
                self.keep(vec![stmt], block);
            }
        }
        self.end_run(run, block);
    }

    fn rename(&mut self, stmt: &mut Stmt) {
        self.split.kernel.replace_uses(&mut stmt.kind, |_, it| self.renamed.get(&it).copied().unwrap_or(it));
    }

    fn keep(&mut self, mut run: Block, block: &mut Block) {
        walk_mut(&mut run, &mut |stmt| self.rename(stmt));
        block.extend(run);
    }

    fn end_run(&mut self, mut run: Block, block: &mut Block) {
        if !is_longer(&run, SHORTEST) {
            return self.keep(run, block);
        }
        let (at, mut defined, mut uses) = (run[0].at, FxHashSet::default(), FxHashMap::<Value, usize>::default());
        walk(&run, &mut |stmt| match stmt.kind {
            StmtKind::Let(value) | StmtKind::For { index: value, .. } => _ = defined.insert(value),
            _ => {}
        });
        let mut inputs = Vec::new();
        self.split.kernel.for_each_use_in(&run, |value| {
            let count = uses.entry(value).or_default();
            *count += 1;
            let is_input = !defined.contains(&value) && !self.split.kernel.op(value).is_ambient();
            inputs.extend((is_input && *count == 1).then_some(value));
        });
        let is_result = |value: &Value| uses.get(value).copied().unwrap_or(0) < self.uses[value.index()];
        let results = Vec::from_iter(run.iter().filter_map(Stmt::value).filter(is_result));

        let (mut body, mut copies) = (Block::new(), FxHashMap::default());
        for value in inputs {
            let var = self.holders.get(&value).copied().unwrap_or_else(|| self.hold(value, at, block));
            copies.insert(value, self.read(var, value, at, &mut body));
        }
        let kernel = &mut self.split.kernel;
        walk_mut(&mut run, &mut |stmt| kernel.replace_uses(&mut stmt.kind, |_, it| *copies.get(&it).unwrap_or(&it)));
        body.extend(run);
        for &value in &results {
            let var = self.hold(value, at, &mut body);
            self.holders.insert(value, var);
        }
        let label = self.split.kernel.add_label();
        self.split.pieces.insert(label, Vec::new());
        block.push(self.split.kernel.add_stmt(StmtKind::Block { label, body }, at));
        for value in results {
            let outside = self.read(self.holders[&value], value, at, block);
            self.renamed.insert(value, outside);
        }
    }

    fn hold(&mut self, value: Value, at: ka_ir::Location, block: &mut Block) -> Var {
        let kernel = &mut self.split.kernel;
        let var = kernel.add_var("held", kernel.ty(value));
        block.push(kernel.add_stmt(StmtKind::Set(var, value), at));
        var
    }

    /// A copy of `value` from the variable that holds it.
    fn read(&mut self, var: Var, value: Value, at: ka_ir::Location, block: &mut Block) -> Value {
        let kernel = &mut self.split.kernel;
        let copy = kernel.add_value(kernel.ty(value), Op::Get(var));
        self.split.bounds.add_copy(copy, value);
        block.push(kernel.add_stmt(StmtKind::Let(copy), at));
        copy
    }
}
