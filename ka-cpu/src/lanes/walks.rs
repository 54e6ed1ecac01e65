//! Finds the accesses with which each lane walks along a row of its own, as in `for k in 0..n { a[i * n + k] }`.
//!
//! One trip's elements lie far apart, but each lane's next few are neighbours. So `emit::window` moves
//! those as blocks, and turns them round. It loads early and stores late, which only the item itself could notice.

use super::flow::is_private;
use super::{Along, Carried, Context, Search, Shape, Shapes};
use ka_ir::analysis::Affine;
use ka_ir::passes::LoopTest;
use ka_ir::{Access, Address, Kernel, Label, Memory, Op, Space, Stmt, StmtId, StmtKind, Type, Value, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most windows of one loop. Each adds code, and as many streams through memory as there are lanes.
const MAX_WINDOWS: usize = 6;

/// The most repeated walks of a region. Each takes up to 128 KiB of the stack.
const MAX_REPEATED: usize = 4;

/// The most loops of a region that are written both turned and not.
const MAX_DOUBLED: usize = 8;

/// A longer loop is not searched, which keeps the time linear however deep loops nest.
const MAX_STATEMENTS: usize = 600;

/// A loop with fewer trips is too short to be made into vectors along its row.
const SHORTEST_MAP: i128 = 32;

#[derive(Default)]
pub struct Walks {
    /// The loads and stores that can go through a window. Each stands in the body of its `For` itself.
    pub accesses: FxHashSet<StmtId>,
    /// The loads that would walk along the same rows in each trip of an outer loop, and find the same there.
    pub repeated: FxHashSet<StmtId>,
    /// The loops in which one item's trips can be the lanes of a vector, with the shapes that they then have.
    pub turned: FxHashMap<Label, Shapes>,
    /// Those of them that set variables. All lanes have the same trips.
    pub carried: FxHashMap<Label, Carried>,
    /// Those of them that the C compiler would turn by itself in scalar code.
    pub maps: FxHashSet<Label>,
    /// The loops that a scan can look ahead in, with the shapes along its trips.
    pub searches: FxHashMap<Label, (Search, Shapes)>,
}

impl Walks {
    pub fn of(context: &Context<'_>, shapes: &Shapes, region: &[Stmt]) -> Self {
        let (kernel, mut walks) = (context.kernel, Self::default());
        walk(region, &mut |stmt| {
            // A window's offsets have 32 bits, and can't wrap on the way through a buffer.
            if let StmtKind::For { label, index, start, end, ref body, .. } = stmt.kind
                && kernel.narrow
                && kernel.long_buffers.is_empty()
                && let Some(survey) = Survey::of(kernel, index, body)
            {
                let is_long = kernel.constant(end).is_none_or(|end| end.as_int() >= SHORTEST_MAP);
                let accesses = survey.walks(shapes, label, body);
                let context = Context { along: Along::Trips(index), may_guess: false, ..*context };
                if is_long && survey.keeps_to_rows(shapes, body) {
                    let turned = Shapes::of(&context, body);
                    if ka_ir::vars_set_in(body).is_empty() {
                        let is_math = |stmt: &Stmt| matches!(kernel.op_of(stmt), Some(Op::Math(..)));
                        walks.maps.extend((!body.iter().any(is_math)).then_some(label));
                        walks.turned.insert(label, turned);
                    } else if [start, end].iter().all(|&it| shapes.value(it) == Shape::Uniform)
                        && walks.may_double(kernel, &turned, body)
                        && let Some(carried) = Carried::of(kernel, shapes, body, accesses.len())
                    {
                        walks.carried.insert(label, carried);
                        walks.turned.insert(label, turned);
                    }
                } else if is_long && !accesses.is_empty() && walks.has_room_for(body) {
                    let search = Search::of(kernel, shapes, label, index, body)
                        .filter(|search| survey.keeps_to_rows(shapes, &search.scan))
                        .map(|search| (Shapes::of(&context, &search.scan), search))
                        .filter(|(turned, search)| walks.may_double(kernel, turned, &search.scan));
                    walks.searches.extend(search.map(|(turned, search)| (label, (search, turned))));
                }
                walks.accesses.extend(accesses);
                let repeated = survey.repeated_loads(body);
                walks.repeated.extend(repeated.into_iter().take(MAX_REPEATED - walks.repeated.len()));
            }
        });
        walks
    }

    fn has_room_for(&self, body: &[Stmt]) -> bool {
        self.carried.len() + self.searches.len() < MAX_DOUBLED && LoopTest::may_double(body)
    }

    /// Whether a turned copy of a loop is worth its code: no load would become a gather, or lose a window that is kept.
    fn may_double(&self, kernel: &Kernel, turned: &Shapes, body: &[Stmt]) -> bool {
        let is_plain = |at: Address| match turned.value(at.index) {
            Shape::Linear(1) => kernel.ty(at.index) == Type::U64,
            shape => shape == Shape::Uniform,
        };
        self.has_room_for(body)
            && body.iter().all(|stmt| !self.repeated.contains(&stmt.id) && kernel.address_of(stmt).is_none_or(is_plain))
    }
}

/// What the body of a loop does.
struct Survey<'k> {
    kernel: &'k Kernel,
    counter: Value,
    /// The values that may differ from trip to trip.
    changing: FxHashSet<Value>,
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
            Self { kernel, counter, changing: [counter].into_iter().collect(), memories: Default::default() };
        walk(body, &mut |stmt| survey.stmt(stmt));
        Some(survey)
    }

    fn stmt(&mut self, stmt: &Stmt) {
        if let StmtKind::Let(value) | StmtKind::For { index: value, .. } = stmt.kind {
            let mut changes = !self.kernel.is_speculable(value);
            self.kernel.op(value).for_each_operand(|operand| changes |= self.changing.contains(&operand));
            self.changing.extend(changes.then_some(value));
        }
        if let Some(Address { memory, index }) = self.kernel.address_of(stmt) {
            let (accesses, op) = (self.memories.entry(memory).or_default(), self.kernel.op_of(stmt));
            accesses.is_read_after_write |= op.is_some() && accesses.writes > 0 || matches!(op, Some(Op::Atomic(..)));
            accesses.writes += usize::from(!matches!(op, Some(Op::Load(_))));
            accesses.indices.insert(index);
        }
    }

    /// By how much the low 32 bits of an index grow in each trip.
    fn step(&self, index: Value) -> Option<i64> {
        let is_fixed = |value| !self.changing.contains(&value);
        let step = |value| if is_fixed(value) { Some(0) } else { (value == self.counter).then_some(1) };
        Affine::of_low_bits(self.kernel, index, 32, is_fixed).growth(step)?.into_constant()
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

    fn repeated_loads(&self, body: &[Stmt]) -> Vec<StmtId> {
        let (is_fixed, mut loads) = (|value| !self.changing.contains(&value), Vec::new());
        walk(body, &mut |inner| {
            let StmtKind::For { index, start, ref body, .. } = inner.kind else { return };
            let is_repeated = |stmt: &&Stmt| {
                let Some(Op::Load(from)) = self.kernel.op_of(stmt) else { return false };
                let terms = Affine::of_low_bits(self.kernel, from.index, 32, is_fixed).terms;
                matches!(self.kernel.memories[from.memory].space, Space::Buffer { access: Access::Read, .. })
                    && terms.iter().flat_map(|term| &term.1).all(|&it| it == index || is_fixed(it))
            };
            loads.extend(body.iter().filter(|_| is_fixed(start)).filter(is_repeated).map(|stmt| stmt.id));
        });
        loads
    }

    /// Whether the body is straight, and each access is a walk or the same for all items.
    fn keeps_to_rows(&self, shapes: &Shapes, body: &[Stmt]) -> bool {
        body.iter().all(|stmt| match (&stmt.kind, self.kernel.op_of(stmt)) {
            (&StmtKind::Store(to, value), _) => self.is_walk(shapes, to, self.kernel.ty(value)),
            (&StmtKind::Let(value), Some(&Op::Load(from))) => {
                let is_shared = shapes.value(from.index) == Shape::Uniform && !is_private(self.kernel, from.memory);
                is_shared || self.is_walk(shapes, from, self.kernel.ty(value))
            }
            (_, Some(op)) => !op.has_effect() && !matches!(op, Op::Subgroup(..)),
            (kind, None) => matches!(kind, StmtKind::Check { .. } | StmtKind::Set(..)),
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
