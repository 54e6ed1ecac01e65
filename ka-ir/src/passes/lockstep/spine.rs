//! Finds the statements that dead items must run too.

use crate::analysis::Uniformity;
use crate::{Access, Kernel, Op, Space, Stmt, StmtKind, Value};

/// A statement's position in the order of [`walk`](crate::walk).
pub(super) type Position = usize;

/// Who runs a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Live items only.
    Work,
    /// Every item.
    Spine,
    /// A load that steers the spine: live items run it, and pass the result to the whole group.
    Broadcast,
}

/// What is known of one statement.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub role: Role,
    /// The position that follows the statements inside it.
    pub end: Position,
    /// Whether it is or holds a `Return` or a `Check`.
    pub has_exit: bool,
    parent: Option<Position>,
}

/// The barriers, the statements round them, and all that decides whether and how often they run.
pub(super) struct Spine {
    /// By position.
    pub entries: Vec<Entry>,
    /// For each value, the last statement that uses it.
    pub last_use: Vec<Position>,
}

impl Spine {
    pub fn of(kernel: &Kernel) -> Self {
        let mut index = Index {
            kernel,
            is_uniform: Uniformity::of(kernel).control_flow().collect(),
            spine: Self { entries: Vec::new(), last_use: vec![0; kernel.values.len()] },
            stmts: Vec::new(),
            definitions: vec![None; kernel.values.len()],
            sets: vec![Vec::new(); kernel.vars.len()],
            jumps: vec![Vec::new(); kernel.labels.len()],
        };
        let has_exit = index.add(&kernel.body, None);
        index.mark(has_exit)
    }
}

/// Leads from each statement to those that it depends on.
struct Index<'k> {
    kernel: &'k Kernel,
    /// Of the control flow, by position.
    is_uniform: Vec<bool>,
    spine: Spine,
    stmts: Vec<&'k StmtKind>,
    definitions: Vec<Option<Position>>,
    sets: Vec<Vec<Position>>,
    /// By label. No spine can follow a jump that only some items take, so those are left out.
    jumps: Vec<Vec<Position>>,
}

impl<'k> Index<'k> {
    /// Returns whether the block has an exit.
    fn add(&mut self, block: &'k [Stmt], parent: Option<Position>) -> bool {
        let mut block_has_exit = false;
        for Stmt { kind, .. } in block {
            let here = self.stmts.len();
            self.stmts.push(kind);
            let mut used = |value: Value| self.spine.last_use[value.index()] = here;
            kind.for_each_operand(&mut used);
            match *kind {
                StmtKind::Let(value) => {
                    self.kernel.op(value).for_each_operand(used);
                    self.definitions[value.index()] = Some(here);
                }
                StmtKind::Set(var, _) => self.sets[var.index()].push(here),
                StmtKind::Break(label) | StmtKind::Continue(label) if self.is_uniform[here] => {
                    self.jumps[label.index()].push(here);
                }
                _ => {}
            }
            let mut has_exit = matches!(kind, StmtKind::Return | StmtKind::Check { .. });
            self.spine.entries.push(Entry { role: Role::Work, end: here, has_exit, parent });
            kind.blocks().for_each(|inner| has_exit |= self.add(inner, Some(here)));
            self.spine.entries[here] = Entry { role: Role::Work, end: self.stmts.len(), has_exit, parent };
            block_has_exit |= has_exit;
        }
        block_has_exit
    }

    fn mark(mut self, has_exit: bool) -> Spine {
        let mut pending: Vec<_> = (0..self.stmts.len()).filter(|&at| *self.stmts[at] == StmtKind::Barrier).collect();
        while let Some(here) = pending.pop() {
            let entry = &mut self.spine.entries[here];
            if entry.role != Role::Work {
                continue;
            }
            entry.role = Role::Spine;
            pending.extend(entry.parent);
            let kind = self.stmts[here];
            kind.for_each_operand(|value| pending.extend(self.definitions[value.index()]));
            match *kind {
                StmtKind::Let(value) => match *self.kernel.op(value) {
                    // A dead item has skipped the load's check, and a race may give each item its own value.
                    Op::Load(address) if has_exit || !is_read_only(&self.kernel.memories[address.memory].space) => {
                        entry.role = Role::Broadcast;
                    }
                    Op::Get(var) => pending.append(&mut self.sets[var.index()]),
                    ref op => op.for_each_operand(|value| pending.extend(self.definitions[value.index()])),
                },
                StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } | StmtKind::For { label, .. } => {
                    pending.append(&mut self.jumps[label.index()]);
                }
                _ => {}
            }
        }
        self.spine
    }
}

fn is_read_only(space: &Space) -> bool {
    matches!(space, Space::Constant { .. } | Space::Buffer { access: Access::Read, .. })
}
