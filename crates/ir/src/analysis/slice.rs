//! All that some statements depend on.

use super::Uniformity;
use crate::{Kernel, Label, Memory, Space, Stmt, StmtId, StmtKind, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// Something that statements write, and others depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Source {
    Value(Value),
    Var(Var),
    /// A private memory. Other items write the rest, so a slice can't account for them.
    Memory(Memory),
    /// The jumps to a label.
    Jumps(Label),
}

/// Some statements in uniform control flow, such as the barriers, with the statements round them and all that
/// decides whether and how often they run.
pub struct Slice<'k> {
    kernel: &'k Kernel,
    stmts: Vec<&'k Stmt>,
    parents: FxHashMap<StmtId, &'k Stmt>,
    writers: FxHashMap<Source, Vec<&'k Stmt>>,
    members: FxHashSet<StmtId>,
    needs: FxHashSet<Source>,
}

impl<'k> Slice<'k> {
    /// A slice with nothing in it.
    pub fn empty(kernel: &'k Kernel) -> Self {
        let (stmts, parents, writers, members, needs) = Default::default();
        let mut slice = Self { kernel, stmts, parents, writers, members, needs };
        slice.index(&kernel.body, None);
        slice
    }

    fn index(&mut self, block: &'k [Stmt], parent: Option<&'k Stmt>) {
        for stmt in block {
            self.stmts.push(stmt);
            self.parents.extend(parent.map(|parent| (stmt.id, parent)));
            stmt.kind.blocks().for_each(|inner| self.index(inner, Some(stmt)));
            let written = match stmt.kind {
                StmtKind::Let(value) => Source::Value(value),
                StmtKind::Set(var, _) => Source::Var(var),
                StmtKind::Store(to, _) if self.is_private(to.memory) => Source::Memory(to.memory),
                StmtKind::Break(label) | StmtKind::Continue(label) => Source::Jumps(label),
                _ => continue,
            };
            self.writers.entry(written).or_default().push(stmt);
        }
    }

    fn is_private(&self, memory: Memory) -> bool {
        matches!(self.kernel.memories[memory].space, Space::Private { .. })
    }

    /// The kernel's statements that pass the test, whether or not they are in the slice.
    pub fn select(&self, test: impl Fn(&Stmt) -> bool) -> Vec<&'k Stmt> {
        self.stmts.iter().copied().filter(|stmt| test(stmt)).collect()
    }

    /// The statement directly round this one.
    pub fn parent(&self, stmt: &Stmt) -> Option<&'k Stmt> {
        self.parents.get(&stmt.id).copied()
    }

    /// Whether the statement is in the slice.
    pub fn contains(&self, stmt: &Stmt) -> bool {
        self.members.contains(&stmt.id)
    }

    /// Whether the slice depends on that, and so holds what writes it.
    pub fn needs(&self, source: Source) -> bool {
        self.needs.contains(&source)
    }

    /// Adds the `pending` statements, and all that they need but for jumps that only some items take. `follow` sees
    /// each new member, and says whether what that reads is needed.
    pub fn grow(&mut self, mut pending: Vec<&'k Stmt>, uniformity: &Uniformity, mut follow: impl FnMut(&Stmt) -> bool) {
        while let Some(stmt) = pending.pop() {
            if (stmt.kind.is_jump() && !uniformity.is_uniform_at(stmt)) || !self.members.insert(stmt.id) {
                continue;
            }
            pending.extend(self.parent(stmt));
            if !follow(stmt) {
                continue;
            }
            let array = self.kernel.memory_of(stmt).filter(|&it| self.is_private(it) && stmt.value().is_some());
            let state = [
                self.kernel.var_of(stmt).map(Source::Var),
                array.map(Source::Memory),
                stmt.kind.label().map(Source::Jumps),
            ];
            let mut need = |source| {
                if self.needs.insert(source) {
                    pending.extend(self.writers.get(&source).into_iter().flatten());
                }
            };
            self.kernel.for_each_use(&stmt.kind, |value| need(Source::Value(value)));
            state.into_iter().flatten().for_each(need);
        }
    }
}
