//! Statements and control flow.

use crate::{Address, Handle, Site, Value, Var};
use std::fmt;

/// Statements that run in order. Nothing follows a `Break`, `Continue` or `Return`.
pub type Block = Vec<Stmt>;

/// Names one `Block`, `Loop` or `For` statement.
pub type Label = Handle<LabelDef>;

/// What a [`Label`] is a handle of.
#[derive(Clone, Copy, Debug)]
pub struct LabelDef;

/// A line of the user's Rust.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// As `file!()` gives it. This is users' text: it never goes into generated code unescaped.
    pub file: &'static str,
    /// From 1.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A statement, and the line that it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    /// What it does.
    pub kind: StmtKind,
    /// Where it came from.
    pub at: Location,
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

/// Whether a statement at any depth passes the test.
pub fn contains(block: &[Stmt], test: &dyn Fn(&Stmt) -> bool) -> bool {
    block.iter().any(|stmt| test(stmt) || stmt.kind.blocks().any(|inner| contains(inner, test)))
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
