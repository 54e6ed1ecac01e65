//! Finds the statements that run once for the whole group.

use crate::ir::{self, StmtId};
use ka_ir::analysis::Uniformity;
use ka_ir::{Kernel, Label, Memory, Op, Space, Stmt, StmtKind, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// The barriers, the control flow round them, and all that decides that control flow.
///
/// Barriers stand in uniform control flow, so everything here is the same for every item.
pub struct Skeleton {
    stmts: FxHashSet<StmtId>,
    /// The variables and private memories that the group keeps one copy of.
    pub state: FxHashSet<Source>,
}

/// Something that a statement of the skeleton depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Value(Value),
    Var(Var),
    Memory(Memory),
    /// The uniform jumps to a label.
    Jumps(Label),
}

impl Skeleton {
    pub fn of(kernel: &Kernel) -> Self {
        let mut skeleton = Self { stmts: FxHashSet::default(), state: FxHashSet::default() };
        let uniformity = Uniformity::of(kernel);
        let mut index = Index::default();
        index.add(kernel, &kernel.body, None, &mut uniformity.control_flow());
        if index.barriers.is_empty() {
            return skeleton;
        }
        skeleton.grow(kernel, &index, index.barriers.clone());

        // These need not be in the skeleton, but it spares a copy for each item.
        let mut welcome = index.uniform_returns.clone();
        for (position, &(stmt, parent)) in index.stmts.iter().enumerate() {
            if let (StmtKind::Set(var, _), Some(parent)) = (&stmt.kind, parent)
                && uniformity.is_uniform_var(*var)
                && ir::is_loop(index.stmts[parent].0)
                && skeleton.contains(index.stmts[parent].0)
            {
                welcome.push(position);
            }
        }
        skeleton.grow(kernel, &index, welcome);
        skeleton
    }

    pub fn contains(&self, stmt: &Stmt) -> bool {
        self.stmts.contains(&StmtId::of(stmt))
    }

    /// Adds the statements at `pending`, and whatever they need.
    fn grow(&mut self, kernel: &Kernel, index: &Index<'_>, mut pending: Vec<usize>) {
        while let Some(position) = pending.pop() {
            let (stmt, parent) = index.stmts[position];
            if !self.stmts.insert(StmtId::of(stmt)) {
                continue;
            }
            pending.extend(parent);
            let mut need = |source| {
                if self.state.insert(source) {
                    pending.extend(index.writers.get(&source).into_iter().flatten());
                }
            };
            kernel.for_each_use(&stmt.kind, |value| need(Source::Value(value)));
            match stmt.kind {
                StmtKind::Let(value) => match *kernel.op(value) {
                    Op::Get(var) => need(Source::Var(var)),
                    Op::Load(address) if is_private(kernel, address.memory) => need(Source::Memory(address.memory)),
                    _ => {}
                },
                StmtKind::Set(var, _) => need(Source::Var(var)),
                StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } | StmtKind::For { label, .. } => {
                    need(Source::Jumps(label));
                }
                _ => {}
            }
        }
    }
}

fn is_private(kernel: &Kernel, memory: Memory) -> bool {
    matches!(kernel.memories[memory].space, Space::Private { .. })
}

/// The kernel's statements by position.
#[derive(Default)]
struct Index<'k> {
    /// Each statement, and the position of the one round it.
    stmts: Vec<(&'k Stmt, Option<usize>)>,
    writers: FxHashMap<Source, Vec<usize>>,
    barriers: Vec<usize>,
    uniform_returns: Vec<usize>,
}

impl<'k> Index<'k> {
    fn add(
        &mut self,
        kernel: &Kernel,
        block: &'k [Stmt],
        parent: Option<usize>,
        control_flow: &mut impl Iterator<Item = bool>,
    ) {
        for stmt in block {
            let position = self.stmts.len();
            self.stmts.push((stmt, parent));
            let is_uniform = control_flow.next() == Some(true);
            let mut writes = |source| self.writers.entry(source).or_default().push(position);
            match stmt.kind {
                StmtKind::Let(value) => writes(Source::Value(value)),
                StmtKind::Set(var, _) => writes(Source::Var(var)),
                StmtKind::Store(to, _) if is_private(kernel, to.memory) => writes(Source::Memory(to.memory)),
                StmtKind::Break(label) | StmtKind::Continue(label) if is_uniform => writes(Source::Jumps(label)),
                StmtKind::Return if is_uniform => self.uniform_returns.push(position),
                StmtKind::Barrier => self.barriers.push(position),
                _ => {}
            }
            for inner in stmt.kind.blocks() {
                self.add(kernel, inner, Some(position), control_flow);
            }
        }
    }
}
