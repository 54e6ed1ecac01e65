//! Statements and control flow.

use crate::{Address, Handle, Location, Site, Value, Var};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// Statements that run in order. Nothing follows a `Break`, `Continue` or `Return`.
pub type Block = Vec<Stmt>;

/// Names one `Block`, `Loop` or `For` statement.
pub type Label = Handle<LabelDef>;

/// What a [`Label`] is a handle of.
#[derive(Clone, Copy, Debug)]
pub struct LabelDef;

/// Names one statement, wherever it is moved to. It is the key of side tables.
pub type StmtId = Handle<StmtDef>;

/// What a [`StmtId`] is a handle of.
#[derive(Clone, Copy, Debug)]
pub struct StmtDef;

/// A statement, from [`Kernel::add_stmt`](crate::Kernel::add_stmt). A clone is the same statement, and a kernel
/// can't hold both: a [`Copier`](crate::Copier) makes new ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    /// Its name.
    pub id: StmtId,
    /// What it does.
    pub kind: StmtKind,
    /// Where it came from.
    pub at: Location,
}

impl Stmt {
    /// The value of a `Let`.
    pub fn value(&self) -> Option<Value> {
        if let StmtKind::Let(value) = self.kind { Some(value) } else { None }
    }

    /// Whether it is a `Loop` or a `For`.
    pub fn is_loop(&self) -> bool {
        matches!(self.kind, StmtKind::Loop { .. } | StmtKind::For { .. })
    }

    /// Whether it is of that kind, or a statement inside it is.
    pub fn has(&self, kind: &StmtKind) -> bool {
        contains(std::slice::from_ref(self), &|stmt| stmt.kind == *kind)
    }
}

/// What a statement does.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum StmtKind {
    /// Computes the value.
    Let(Value),
    /// Writes a variable.
    Set(Var, Value),
    /// Writes memory. The value's type says how many bytes are written.
    Store(Address, Value),
    /// Runs one of two blocks.
    If { condition: Value, then: Block, otherwise: Block },
    /// Runs `body` once. `Break` skips the rest of it.
    Block { label: Label, body: Block },
    /// Runs `body` again and again, until something leaves it.
    Loop { label: Label, body: Block },
    /// Runs `body` with `index` at each integer of `start..end`, so not at all if `start >= end`.
    For { label: Label, index: Value, start: Value, end: Value, body: Block },
    /// Goes on after an enclosing `Block`, `Loop` or `For`, however far out.
    Break(Label),
    /// Starts the next trip of an enclosing `Loop` or `For`, however far out.
    Continue(Label),
    /// Ends the item. It takes no part in later barriers.
    Return,
    /// Unless `holds`, reports a fault with `values` and ends the item as `Return` does. A loop
    /// with a barrier or an atomic in it must then end too, in every item.
    Check { holds: Value, site: Site, values: Vec<Value> },
    /// Waits for the group's live items, and orders their accesses to shared memory and buffers.
    Barrier,
    /// Orders this item's accesses, as the whole device sees them through atomics.
    Fence,
}

macro_rules! operands {
    ($kind:expr, $visit:expr) => {
        match $kind {
            StmtKind::Set(_, value) | StmtKind::If { condition: value, .. } => $visit(value),
            StmtKind::Store(Address { index: a, .. }, b) | StmtKind::For { start: a, end: b, .. } => {
                [a, b].into_iter().for_each($visit)
            }
            StmtKind::Check { holds, values, .. } => [holds].into_iter().chain(values).for_each($visit),
            _ => {}
        }
    };
}

macro_rules! blocks {
    ($kind:expr) => {{
        let (first, second) = match $kind {
            StmtKind::If { then, otherwise, .. } => (Some(then), Some(otherwise)),
            StmtKind::Block { body, .. } | StmtKind::Loop { body, .. } | StmtKind::For { body, .. } => {
                (Some(body), None)
            }
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }};
}

impl StmtKind {
    /// Visits the values that the statement itself uses. Those of a `Let` are its [`Op`](crate::Op)'s.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        operands!(self, &mut visit);
    }

    /// As [`for_each_operand`](Self::for_each_operand), so that they can be replaced.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        operands!(self, &mut visit);
    }

    /// The blocks directly inside.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        blocks!(self)
    }

    /// The blocks directly inside.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        blocks!(self)
    }

    /// The label of a `Block`, `Loop` or `For`.
    pub fn label(&self) -> Option<Label> {
        match *self {
            Self::Block { label, .. } | Self::Loop { label, .. } | Self::For { label, .. } => Some(label),
            _ => None,
        }
    }

    /// Whether it is `Break`, `Continue` or `Return`, which end their block.
    pub fn is_jump(&self) -> bool {
        matches!(self, Self::Break(_) | Self::Continue(_) | Self::Return)
    }
}

/// Whether the block's last statement is a jump.
pub fn ends_in_jump(block: &[Stmt]) -> bool {
    block.last().is_some_and(|stmt| stmt.kind.is_jump())
}

/// The first statement, in the order of [`walk`], that passes the test.
pub fn find<'a>(block: &'a [Stmt], test: &dyn Fn(&Stmt) -> bool) -> Option<&'a Stmt> {
    block.iter().find_map(|stmt| if test(stmt) { Some(stmt) } else { stmt.kind.blocks().find_map(|it| find(it, test)) })
}

/// Whether a statement at any depth passes the test.
pub fn contains(block: &[Stmt], test: &dyn Fn(&Stmt) -> bool) -> bool {
    find(block, test).is_some()
}

/// The number of statements, at every depth.
pub fn size(block: &[Stmt]) -> usize {
    block.iter().map(|stmt| 1 + stmt.kind.blocks().map(|inner| size(inner)).sum::<usize>()).sum()
}

/// Whether the block's [`size`] is over `limit`. It looks at no more statements than that.
pub fn is_longer(block: &[Stmt], limit: usize) -> bool {
    let seen = std::cell::Cell::new(0);
    contains(block, &|_| {
        seen.set(seen.get() + 1);
        seen.get() > limit
    })
}

/// Whether the block has a jump to a label outside it.
pub fn jumps_out(block: &[Stmt]) -> bool {
    let (mut inside, mut jumps_out) = (FxHashSet::default(), false);
    walk(block, &mut |stmt| match stmt.kind {
        StmtKind::Break(label) | StmtKind::Continue(label) => jumps_out |= !inside.contains(&label),
        _ => inside.extend(stmt.kind.label()),
    });
    jumps_out
}

/// The variables that the block sets, at every depth.
pub fn vars_set_in(block: &[Stmt]) -> BTreeSet<Var> {
    let mut vars = BTreeSet::new();
    walk(block, &mut |stmt| vars.extend(if let StmtKind::Set(var, _) = stmt.kind { Some(var) } else { None }));
    vars
}

/// The number of statements up to and including the last that has a barrier.
pub fn barriers_end(block: &[Stmt]) -> usize {
    block.iter().rposition(|stmt| stmt.has(&StmtKind::Barrier)).map_or(0, |last| last + 1)
}

/// A barrier that the loop of this label and body can't go round without passing.
pub(crate) fn barrier_of_every_trip(label: Label, body: &[Stmt]) -> Option<StmtId> {
    let mut always_run = body.iter().take_while(|stmt| !stmt.has(&StmtKind::Continue(label)));
    always_run.find(|stmt| stmt.kind == StmtKind::Barrier).map(|stmt| stmt.id)
}

/// Visits every statement, each before those inside it.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.kind.blocks().for_each(|inner| walk(inner, visit));
    }
}

/// As [`walk`], so that they can be changed.
pub fn walk_mut(block: &mut [Stmt], visit: &mut dyn FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.kind.blocks_mut().for_each(|inner| walk_mut(inner, visit));
    }
}
