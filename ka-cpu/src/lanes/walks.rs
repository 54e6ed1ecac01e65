//! Finds the accesses with which each lane walks along a row of its own, as in `for k in 0..n { a[i * n + k] }`.
//!
//! One trip's elements lie far apart, but each lane's next few are neighbours. So `emit::window` moves
//! those as blocks, and turns them round. It loads early and stores late, which only the item itself could notice.

use super::{Shape, Shapes};
use ka_ir::{Address, BinaryOp, Kernel, Label, Memory, Op, Space, Stmt, StmtId, StmtKind, Type, Value, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most windows of one loop. Each adds code, and as many streams through memory as there are lanes.
const MAX_WINDOWS: usize = 6;

/// A longer loop is not searched, which keeps the time linear however deep loops nest.
const MAX_STATEMENTS: usize = 600;

/// A loop with fewer trips is too short to be made into vectors along its row.
const SHORTEST_MAP: i128 = 32;

#[derive(Default)]
pub struct Walks {
    /// The loads and stores that can go through a window. Each stands in the body of its `For` itself.
    pub accesses: FxHashSet<StmtId>,
    /// The loops whose trips are independent, so that one item's can be the lanes of a vector.
    pub maps: FxHashSet<Label>,
}

impl Walks {
    pub fn of(kernel: &Kernel, shapes: &Shapes, region: &[Stmt]) -> Self {
        let mut walks = Self::default();
        walk(region, &mut |stmt| {
            // A window's offsets have 32 bits, and can't wrap on the way through a buffer.
            if let StmtKind::For { label, index, end, ref body, .. } = stmt.kind
                && kernel.narrow
                && let Some(survey) = Survey::of(kernel, index, body)
            {
                let is_long = kernel.constant(end).is_none_or(|end| end.as_int() >= SHORTEST_MAP);
                walks.maps.extend((is_long && survey.is_map(shapes, body)).then_some(label));
                walks.accesses.extend(survey.walks(shapes, label, body));
            }
        });
        walks
    }
}

/// What the body of a loop does.
struct Survey<'k> {
    kernel: &'k Kernel,
    /// By how much each of its values grows in a trip, if that is known. Those from outside don't change.
    steps: FxHashMap<Value, Option<i64>>,
    memories: FxHashMap<Memory, Accesses>,
}

#[derive(Default)]
struct Accesses {
    writes: usize,
    indices: FxHashSet<Value>,
    is_read_after_write: bool,
}

impl<'k> Survey<'k> {
    /// There is none of a loop in which items may see one another's writes.
    fn of(kernel: &'k Kernel, counter: Value, body: &[Stmt]) -> Option<Self> {
        let is_ordering = |stmt: &Stmt| stmt.kind == StmtKind::Fence || kernel.op_of(stmt).is_some_and(Op::is_exchange);
        if ka_ir::is_longer(body, MAX_STATEMENTS) || ka_ir::contains(body, &is_ordering) {
            return None;
        }
        let mut survey =
            Self { kernel, steps: [(counter, Some(1))].into_iter().collect(), memories: Default::default() };
        walk(body, &mut |stmt| survey.stmt(stmt));
        Some(survey)
    }

    fn stmt(&mut self, stmt: &Stmt) {
        if let StmtKind::Let(value) | StmtKind::For { index: value, .. } = stmt.kind {
            self.steps.insert(value, self.new_step(value));
        }
        if let Some(Address { memory, index }) = self.kernel.address_of(stmt) {
            let (accesses, op) = (self.memories.entry(memory).or_default(), self.kernel.op_of(stmt));
            accesses.is_read_after_write |= op.is_some() && accesses.writes > 0 || matches!(op, Some(Op::Atomic(..)));
            accesses.writes += usize::from(!matches!(op, Some(Op::Load(_))));
            accesses.indices.insert(index);
        }
    }

    fn step(&self, value: Value) -> Option<i64> {
        self.steps.get(&value).copied().unwrap_or(Some(0))
    }

    fn new_step(&self, value: Value) -> Option<i64> {
        let is_wide = |value| self.kernel.ty(value).is_integer() && self.kernel.ty(value).size() >= 4;
        match *self.kernel.op(value) {
            Op::Binary(BinaryOp::Add, a, b) if is_wide(value) => self.step(a)?.checked_add(self.step(b)?),
            Op::Binary(BinaryOp::Sub, a, b) if is_wide(value) => self.step(a)?.checked_sub(self.step(b)?),
            Op::Cast(a) if is_wide(a) && is_wide(value) => self.step(a),
            ref op => {
                let mut is_fixed = self.kernel.is_speculable(value);
                op.for_each_operand(|operand| is_fixed &= self.step(operand) == Some(0));
                is_fixed.then_some(0)
            }
        }
    }

    fn walks(&self, shapes: &Shapes, label: Label, body: &[Stmt]) -> Vec<StmtId> {
        // A trip that skipped an access could skip the filling of its window. An early end would lose stores.
        let is_skip = |stmt: &Stmt| stmt.kind == StmtKind::Continue(label);
        let always_run = body.iter().take_while(|stmt| !ka_ir::contains(std::slice::from_ref(stmt), &is_skip));
        let may_store = !ka_ir::jumps_out(body) && !shapes.jumps(label).is_masked();
        let is_walk = |stmt: &&Stmt| match (&stmt.kind, self.kernel.op_of(stmt)) {
            (&StmtKind::Let(value), Some(&Op::Load(from))) => self.is_walk(shapes, from, self.kernel.ty(value)),
            (&StmtKind::Store(to, value), _) => {
                may_store && self.kernel.ty(value).size() >= 4 && self.is_walk(shapes, to, self.kernel.ty(value))
            }
            _ => false,
        };
        always_run.filter(is_walk).take(MAX_WINDOWS).map(|stmt| stmt.id).collect()
    }

    fn is_map(&self, shapes: &Shapes, body: &[Stmt]) -> bool {
        body.iter().all(|stmt| match (&stmt.kind, self.kernel.op_of(stmt)) {
            (&StmtKind::Store(to, value), _) => self.is_walk(shapes, to, self.kernel.ty(value)),
            (&StmtKind::Let(value), Some(&Op::Load(from))) => {
                self.is_walk(shapes, from, self.kernel.ty(value)) || shapes.value(from.index) == Shape::Uniform
            }
            (_, Some(op)) => !op.has_effect() && !matches!(op, Op::Math(..)),
            (kind, None) => matches!(kind, StmtKind::Check { .. }),
        })
    }

    fn is_walk(&self, shapes: &Shapes, Address { memory, index }: Address, ty: Type) -> bool {
        let is_scattered = match shapes.value(index) {
            Shape::Uniform | Shape::Linear(-1 | 1) => false,
            Shape::Linear(_) | Shape::Strided => true,
            Shape::Varying => !shapes.is_often_consecutive(index),
        };
        let Accesses { writes, ref indices, is_read_after_write } = self.memories[&memory];
        is_scattered
            && self.step(index) == Some(1)
            && (writes == 0 || (writes == 1 && indices.len() == 1 && !is_read_after_write))
            && ty != Type::Bool
            && matches!(self.kernel.memories[memory].space, Space::Buffer { .. } | Space::Shared { .. })
    }
}
