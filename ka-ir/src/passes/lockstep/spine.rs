//! Finds the statements that dead items must run too.

use crate::analysis::Uniformity;
use crate::{Access, Kernel, Op, Space, Stmt, StmtKind, SubgroupOp};

/// A statement's position in the order of [`walk`](crate::walk).
pub(super) type Position = usize;

/// Who runs a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Live items only.
    Work,
    /// Every item.
    Spine,
    /// A load that steers the spine: live items run it, and pass the result to the others. A shuffle that
    /// steers it is passed on too, since the dead have not worked out its lane.
    Broadcast,
}

/// What is known of one statement.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub role: Role,
    /// Whether it is in the spine for exchanges alone, so that each subgroup may run it differently.
    pub is_for_subgroup: bool,
    /// The position that follows the statements inside it.
    pub end: Position,
    /// Whether it is or holds a `Return` or a `Check`.
    pub has_exit: bool,
    parent: Option<Position>,
}

/// The barriers and exchanges, the statements round them, and all that decides whether and how often they run.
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
            spine: Self { entries: Vec::new(), last_use: vec![0; kernel.values.len()] },
            stmts: Vec::new(),
            definitions: vec![None; kernel.values.len()],
            sets: vec![Vec::new(); kernel.vars.len()],
            jumps: vec![Vec::new(); kernel.labels.len()],
        };
        let has_exit = index.add(&kernel.body, None);
        let barriers = index.positions(|kind| *kind == StmtKind::Barrier);
        index.mark(barriers, &Uniformity::of(kernel), has_exit, false);

        let exchanges = index.positions(|kind| kernel.is_exchange(kind));
        if !exchanges.is_empty() {
            // What is in the spine already may have jumps that only some subgroups take.
            let mut needs = Vec::from_iter(exchanges.iter().filter_map(|&at| index.spine.entries[at].parent));
            for (kind, entry) in index.stmts.iter().zip(&index.spine.entries) {
                needs.extend(
                    kind.label().filter(|_| entry.role == Role::Spine).iter().flat_map(|it| &index.jumps[it.index()]),
                );
            }
            index.mark(needs, &Uniformity::in_subgroups(kernel), has_exit, true);
            for at in exchanges {
                let entry = &mut index.spine.entries[at];
                entry.role = if entry.role == Role::Work { Role::Spine } else { entry.role };
            }
        }
        index.spine
    }
}

/// Leads from each statement to those that it depends on.
struct Index<'k> {
    kernel: &'k Kernel,
    spine: Spine,
    stmts: Vec<&'k StmtKind>,
    definitions: Vec<Option<Position>>,
    sets: Vec<Vec<Position>>,
    /// By label.
    jumps: Vec<Vec<Position>>,
}

impl<'k> Index<'k> {
    /// Returns whether the block has an exit.
    fn add(&mut self, block: &'k [Stmt], parent: Option<Position>) -> bool {
        let mut block_has_exit = false;
        for Stmt { kind, .. } in block {
            let here = self.stmts.len();
            self.stmts.push(kind);
            self.kernel.for_each_use(kind, |value| self.spine.last_use[value.index()] = here);
            match *kind {
                StmtKind::Let(value) => self.definitions[value.index()] = Some(here),
                StmtKind::Set(var, _) => self.sets[var.index()].push(here),
                StmtKind::Break(label) | StmtKind::Continue(label) => self.jumps[label.index()].push(here),
                _ => {}
            }
            let mut has_exit = matches!(kind, StmtKind::Return | StmtKind::Check { .. });
            let entry = Entry { role: Role::Work, is_for_subgroup: false, end: here, has_exit, parent };
            self.spine.entries.push(entry);
            kind.blocks().for_each(|inner| has_exit |= self.add(inner, Some(here)));
            self.spine.entries[here] = Entry { end: self.stmts.len(), has_exit, ..entry };
            block_has_exit |= has_exit;
        }
        block_has_exit
    }

    fn positions(&self, test: impl Fn(&StmtKind) -> bool) -> Vec<Position> {
        (0..self.stmts.len()).filter(|&at| test(self.stmts[at])).collect()
    }

    /// Adds the statements at `pending` to the spine, with all that they need.
    fn mark(&mut self, mut pending: Vec<Position>, uniformity: &Uniformity, has_exit: bool, is_for_subgroup: bool) {
        let is_uniform = Vec::from_iter(uniformity.control_flow());
        while let Some(here) = pending.pop() {
            let (kind, entry) = (self.stmts[here], &mut self.spine.entries[here]);
            // No spine can follow a jump that only some items take.
            if entry.role != Role::Work || (kind.is_jump() && !is_uniform[here]) {
                continue;
            }
            (entry.role, entry.is_for_subgroup) = (Role::Spine, is_for_subgroup);
            pending.extend(entry.parent);
            kind.for_each_operand(|value| pending.extend(self.definitions[value.index()]));
            match *kind {
                StmtKind::Let(value) => match *self.kernel.op(value) {
                    // A dead item has skipped the load's check, and a race may give each item its own value.
                    Op::Load(address) if has_exit || !is_read_only(&self.kernel.memories[address.memory].space) => {
                        entry.role = Role::Broadcast;
                    }
                    Op::Subgroup(SubgroupOp::Shuffle, _) => entry.role = Role::Broadcast,
                    Op::Subgroup(SubgroupOp::Ballot, _) => {}
                    Op::Get(var) => pending.append(&mut self.sets[var.index()]),
                    ref op => op.for_each_operand(|value| pending.extend(self.definitions[value.index()])),
                },
                _ => pending.extend(kind.label().iter().flat_map(|label| &self.jumps[label.index()])),
            }
        }
    }
}

fn is_read_only(space: &Space) -> bool {
    matches!(space, Space::Constant { .. } | Space::Buffer { access: Access::Read, .. })
}
