//! Jump threading: where a branch sets a tag that the next statement tests, the test's arms move into
//! the branch. This is what dissolves an `Option` from `next()`, or a `?`.

use crate::analysis::Uniformity;
use crate::{
    Block, Constant, Copier, Kernel, Label, Op, Stmt, StmtKind, Value, Var, contains, ends_in_jump, eval, size,
};

/// The most statements between the branch and the test.
const MAX_BETWEEN: usize = 24;
/// The most statements in a branch that is searched for its exits.
const MAX_BRANCH: usize = 500;
/// The most statements that copies of the test's arms may add.
const MAX_GROWTH: usize = 8;

/// Says whether it changed anything.
pub fn run(kernel: &mut Kernel) -> bool {
    let has_barriers = contains(&kernel.body, &|stmt| stmt.kind == StmtKind::Barrier);
    let has_exchanges = contains(&kernel.body, &|stmt| kernel.is_exchange(&stmt.kind));
    let uniformity =
        [has_barriers.then(|| Uniformity::of(kernel)), has_exchanges.then(|| Uniformity::in_subgroups(kernel))];
    let uses = kernel.count_uses();
    kernel.with_body(|kernel, body| {
        let mut threader = Threader { labels: kernel.labels.len(), kernel, uniformity, uses, changed: false };
        threader.block(body);
        threader.changed
    })
}

struct Threader<'k> {
    kernel: &'k mut Kernel,
    /// Given for barriers and for exchanges, which must stay in uniform control flow. They know this many labels.
    uniformity: [Option<Uniformity>; 2],
    labels: usize,
    /// At least the number of uses of each value.
    uses: Vec<usize>,
    changed: bool,
}

/// A way out of the branch.
#[derive(Clone, Copy)]
struct Exit {
    /// What the tag holds there.
    tag: Option<Constant>,
    /// The label that it breaks out of, if it does.
    label: Option<Label>,
    is_in_loop: bool,
}

impl Threader<'_> {
    fn block(&mut self, block: &mut Block) {
        for stmt in std::mem::take(block) {
            let is_test = matches!(stmt.kind, StmtKind::If { .. });
            block.push(stmt);
            if is_test {
                self.changed |= self.thread(block).is_some();
            }
        }
        block.iter_mut().flat_map(|stmt| stmt.kind.blocks_mut()).for_each(|inner| self.block(inner));
    }

    /// Threads the `If` at the end of `block`, if it can.
    fn thread(&mut self, block: &mut Block) -> Option<()> {
        let is_plain = |stmt: &&Stmt| {
            matches!(stmt.kind, StmtKind::Let(_) | StmtKind::Set(..)) && !self.kernel.is_exchange(&stmt.kind)
        };
        let between = block.iter().rev().skip(1).take(MAX_BETWEEN).take_while(is_plain).count();
        let position = block.len().checked_sub(between + 2)?;
        let (before, rest) = block.split_at_mut(position);
        let (branch, tail) = rest.split_at_mut(1);
        let (between, StmtKind::If { condition, then, otherwise }) = (&tail[..between], &tail[between].kind) else {
            return None;
        };
        let (read, var) = self.tag_of(*condition, between)?;
        let is_branch = matches!(branch[0].kind, StmtKind::If { .. } | StmtKind::Block { .. });
        if !is_branch || sets(between, var) || !sets(branch, var) || size(branch) > MAX_BRANCH {
            return None;
        }
        let last_set = before.iter().rev().take(MAX_BETWEEN).take_while(is_plain).find_map(|stmt| match stmt.kind {
            StmtKind::Set(set, value) if set == var => Some(value),
            _ => None,
        });
        let tag = last_set.and_then(|value| self.kernel.constant(value));

        let mut exits = Vec::new();
        Exits::of(self.kernel, var, tag, &mut branch[0], &mut |_, exit| {
            exits.push(exit);
            Block::new()
        });
        if !self.keeps_uniformity(var, between, &exits) {
            return None;
        }
        let outcome = |kernel: &Kernel, exit: &Exit| Some(evaluate(kernel, *condition, read, exit.tag?)?.bits() != 0);
        let outcomes: Vec<_> = exits.iter().map(|exit| outcome(self.kernel, exit)).collect();
        outcomes.iter().flatten().next()?;

        // Code that moves into a loop counts as a copy: items that leave on different trips each run it.
        let is_cheap = |arm: &Block, holds: bool, stays: bool| {
            let takers = exits.iter().zip(&outcomes).filter(|(_, outcome)| **outcome != Some(!holds));
            let copies: usize = takers.map(|(exit, _)| 1 + usize::from(exit.is_in_loop)).sum();
            copies.saturating_sub(usize::from(!stays)) * size(arm) <= MAX_GROWTH
        };
        let is_decided = outcomes.iter().all(Option::is_some);
        let leaves = ends_in_jump(then) && is_cheap(then, true, !is_decided) && outcomes.contains(&Some(true));
        let moves_all = !leaves
            && is_cheap(then, true, false)
            && is_cheap(otherwise, false, false)
            && (exits.len() - 1) * between.len() <= 2 * MAX_BETWEEN
            && self.is_self_contained(between, tail);
        if !leaves && !moves_all {
            return None;
        }

        Exits::of(self.kernel, var, tag, &mut branch[0], &mut |kernel, exit| {
            let mut copier = Copier::default();
            let stmts = match outcome(kernel, &exit) {
                Some(true) => [between, then],
                Some(false) if moves_all => [between, otherwise],
                None if moves_all => [&*tail, &[]],
                _ => [&[][..]; 2],
            };
            let copy: Block = stmts.into_iter().flat_map(|stmts| copier.copy(kernel, stmts)).collect();
            self.uses.resize(kernel.values.len(), 0);
            kernel.for_each_use_in(&copy, |value| self.uses[value.index()] += 1);
            copy
        });
        if moves_all {
            block.truncate(position + 1);
        } else if is_decided && let Some(Stmt { kind: StmtKind::If { condition, then, .. }, .. }) = block.last_mut() {
            then.clear();
            *condition = self.kernel.add_constant(false);
            self.uses.resize(self.kernel.values.len(), 0);
        }
        Some(())
    }

    /// The read of a variable, among `between`, that the condition is computed from.
    fn tag_of(&self, condition: Value, between: &[Stmt]) -> Option<(Value, Var)> {
        let mut value = condition;
        while between.iter().any(|stmt| stmt.kind == StmtKind::Let(value)) {
            value = match *self.kernel.op(value) {
                Op::Get(var) => return Some((value, var)),
                Op::Compare(_, a, b) if self.kernel.constant(a).is_some() => b,
                Op::Unary(_, a) | Op::Cast(a) | Op::Compare(_, a, _) => a,
                _ => return None,
            };
        }
        None
    }

    /// Neither a uniform test nor the setting of a uniform variable may move to an exit that only some items take.
    fn keeps_uniformity(&self, tag: Var, between: &[Stmt], exits: &[Exit]) -> bool {
        self.uniformity.iter().flatten().all(|uniformity| {
            if uniformity.is_uniform_var(tag) {
                let mut labels = exits.iter().filter_map(|exit| exit.label);
                labels.all(|label| label.index() < self.labels && uniformity.has_uniform_jumps(label))
            } else {
                !contains(between, &|stmt| matches!(stmt.kind, StmtKind::Set(var, _) if uniformity.is_uniform_var(var)))
            }
        })
    }

    /// Whether the values of `between` are used in `tail` alone.
    fn is_self_contained(&self, between: &[Stmt], tail: &[Stmt]) -> bool {
        let values: Vec<_> = between.iter().filter_map(Stmt::value).collect();
        let mut inside = 0;
        self.kernel.for_each_use_in(tail, |value| inside += usize::from(values.contains(&value)));
        inside == values.iter().map(|value| self.uses[value.index()]).sum::<usize>()
    }
}

fn sets(block: &[Stmt], var: Var) -> bool {
    contains(block, &|stmt| matches!(stmt.kind, StmtKind::Set(set, _) if set == var))
}

/// What `value` is if `read` gives `tag`.
fn evaluate(kernel: &Kernel, value: Value, read: Value, tag: Constant) -> Option<Constant> {
    let operand = |value| kernel.constant(value).or_else(|| evaluate(kernel, value, read, tag));
    let leaf = |value| kernel.constant(value);
    Some(match *kernel.op(value) {
        _ if value == read => tag,
        Op::Unary(op, a) => eval::unary(op, operand(a)?),
        Op::Cast(a) => eval::cast(operand(a)?, kernel.ty(value)),
        Op::Compare(op, a, b) if leaf(a).is_some() => eval::compare(op, leaf(a)?, operand(b)?).into(),
        Op::Compare(op, a, b) => eval::compare(op, operand(a)?, leaf(b)?).into(),
        _ => return None,
    })
}

/// Finds the exits of a statement, and adds to each what `visit` gives.
struct Exits<'a> {
    kernel: &'a mut Kernel,
    var: Var,
    /// The labels whose ends are the statement's end.
    labels: Vec<Label>,
    loops: usize,
    visit: &'a mut dyn FnMut(&mut Kernel, Exit) -> Block,
}

impl<'a> Exits<'a> {
    fn of(
        kernel: &'a mut Kernel,
        var: Var,
        tag: Option<Constant>,
        stmt: &mut Stmt,
        visit: &'a mut dyn FnMut(&mut Kernel, Exit) -> Block,
    ) {
        let mut exits = Self { kernel, var, labels: Vec::new(), loops: 0, visit };
        if let StmtKind::Block { label, .. } = stmt.kind {
            exits.labels.push(label);
        }
        stmt.kind.blocks_mut().for_each(|inner| exits.block(inner, tag, true));
    }

    /// The block's end is an exit if `is_last`.
    fn block(&mut self, block: &mut Block, mut tag: Option<Constant>, is_last: bool) {
        let len = block.len();
        for position in 0..len {
            let changes_tag = sets(&block[position..=position], self.var);
            let is_last = is_last && position + 1 == len && changes_tag;
            match &mut block[position].kind {
                StmtKind::Set(_, value) if changes_tag => {
                    tag = self.kernel.constant(*value);
                    continue;
                }
                &mut StmtKind::Break(label) if self.labels.contains(&label) => {
                    let stmts = self.exit(tag, Some(label));
                    let jump = block.pop().filter(|_| !ends_in_jump(&stmts));
                    return block.extend(stmts.into_iter().chain(jump));
                }
                kind if kind.is_jump() => return,
                StmtKind::If { then, otherwise, .. } => {
                    // An arm that jumps away leaves the tag as it was for what follows.
                    let keeps_tag = [&*then, otherwise].iter().all(|arm| ends_in_jump(arm) || !sets(arm, self.var));
                    self.block(then, tag, is_last);
                    self.block(otherwise, tag, is_last);
                    if is_last {
                        return;
                    }
                    if keeps_tag {
                        continue;
                    }
                }
                StmtKind::Block { label, body } => {
                    self.labels.extend(is_last.then_some(*label));
                    self.block(body, tag, is_last);
                    if is_last {
                        return;
                    }
                }
                StmtKind::Loop { body, .. } | StmtKind::For { body, .. } => {
                    self.loops += 1;
                    self.block(body, tag.filter(|_| !changes_tag), false);
                    self.loops -= 1;
                }
                _ => {}
            }
            tag = tag.filter(|_| !changes_tag);
        }
        if is_last {
            let stmts = self.exit(tag, None);
            block.extend(stmts);
        }
    }

    fn exit(&mut self, tag: Option<Constant>, label: Option<Label>) -> Block {
        (self.visit)(self.kernel, Exit { tag, label, is_in_loop: self.loops > 0 })
    }
}
