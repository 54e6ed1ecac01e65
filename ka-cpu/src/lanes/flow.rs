//! Follows a region's control flow until the shapes of its variables and jumps settle.

use super::lifetime::{Lifetimes, Position};
use super::rules::Rules;
use super::{Along, Context, Shape, Shapes};
use ka_ir::{Address, CompareOp, Kernel, Label, Memory, Op, Space, Stmt, StmtKind, SubgroupOp, Value, Var, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// After this many rounds every variable is taken to vary, which keeps the time near-linear.
const MAX_HOPEFUL_ROUNDS: usize = 12;

/// Where shapes are guessed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guessing {
    Never,
    /// Wherever the vector could still start again.
    WhileHarmless,
    /// Everywhere, which tells only what is likely.
    Always,
}

pub fn analyse(context: &Context<'_>, body: &[Stmt], guessing: Guessing) -> Shapes {
    let kernel = context.kernel;
    let mut flow = Flow {
        context,
        guessing,
        kernel,
        lifetimes: Lifetimes::of(kernel, body),
        uses: Uses::of(kernel, body),
        shapes: Shapes::default(),
        open: Vec::new(),
        waits_from: FxHashMap::default(),
        spoilt_loops: FxHashSet::default(),
        trips: FxHashMap::default(),
        is_spoilt: false,
        has_spoilt_waiters: false,
        changed: true,
    };
    if let Along::Trips(index) = context.along {
        flow.shapes.values.insert(index, Shape::Linear(1));
    }
    for round in 0.. {
        if !std::mem::take(&mut flow.changed) {
            break;
        }
        if round == MAX_HOPEFUL_ROUNDS {
            flow.shapes.vars.extend(flow.uses.set.iter().map(|&var| (var, Shape::Varying)));
            flow.shapes.varying_arrays.extend(flow.uses.read.iter().filter(|&&it| is_private(kernel, it)));
        }
        flow.shapes.guessed.clear();
        flow.shapes.restarts.clear();
        (flow.is_spoilt, flow.has_spoilt_waiters) = (guessing == Guessing::Never, false);
        flow.block(body, 0);
    }
    let is_final = |stmt: &Stmt| match stmt.kind {
        StmtKind::Store(to, _) => !flow.may_write_twice(to.memory),
        _ => kernel.op_of(stmt).is_some_and(Op::has_effect),
    };
    let is_repeatable = !ka_ir::contains(body, &is_final);
    Shapes { is_repeatable, ..flow.shapes }
}

pub fn is_private(kernel: &Kernel, memory: Memory) -> bool {
    matches!(kernel.memories[memory].space, Space::Private { .. })
}

/// What a region does with its values, variables and memories.
#[derive(Default)]
struct Uses {
    /// The values that something other than a check's condition uses.
    beyond_checks: FxHashSet<Value>,
    read: FxHashSet<Memory>,
    set: FxHashSet<Var>,
    /// The values that come from the lane's number. They would prove a guess wrong in every vector.
    by_lane: FxHashSet<Value>,
}

impl Uses {
    fn of(kernel: &Kernel, body: &[Stmt]) -> Self {
        let mut uses = Self::default();
        walk(body, &mut |stmt| {
            match &stmt.kind {
                StmtKind::Check { values, .. } => uses.beyond_checks.extend(values),
                _ => kernel.for_each_use(&stmt.kind, |value| _ = uses.beyond_checks.insert(value)),
            }
            match stmt.kind {
                StmtKind::Let(value) => {
                    uses.read.extend(kernel.memory_of(stmt));
                    let mut is_by_lane = matches!(kernel.op(value), Op::Subgroup(SubgroupOp::Lane, _));
                    kernel.op(value).for_each_operand(|operand| is_by_lane |= uses.by_lane.contains(&operand));
                    uses.by_lane.extend(is_by_lane.then_some(value));
                }
                StmtKind::Set(var, _) => _ = uses.set.insert(var),
                _ => {}
            }
        });
        uses
    }
}

/// A statement round the current one.
struct Open {
    /// A branch that only some lanes take has none.
    label: Option<Label>,
    is_loop: bool,
    start: Position,
    /// Where the lanes that left it, or did not enter it, go on.
    resume: Position,
    /// Whether a vector could not start again at one of the jumps to its end.
    is_spoilt_after: bool,
}

/// How a value changes from one trip of a loop to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Trips {
    #[default]
    Fixed,
    Counted,
    Unknown,
}

struct Flow<'a> {
    context: &'a Context<'a>,
    guessing: Guessing,
    kernel: &'a Kernel,
    lifetimes: Lifetimes,
    uses: Uses,
    shapes: Shapes,
    open: Vec<Open>,
    /// The first position at which lanes may be waiting after a label, or (if true) at its next trip.
    waits_from: FxHashMap<(Label, bool), Position>,
    spoilt_loops: FxHashSet<Label>,
    trips: FxHashMap<Value, Trips>,
    /// Whether the vector may have done something that must not be done twice.
    is_spoilt: bool,
    /// Whether lanes that are waiting at a label may have done so.
    has_spoilt_waiters: bool,
    changed: bool,
}

impl Flow<'_> {
    fn rules(&self) -> Rules<'_> {
        Rules { context: self.context, shapes: &self.shapes }
    }

    fn block(&mut self, block: &[Stmt], mut position: Position) {
        for stmt in block {
            self.builtins(stmt);
            self.stmt(stmt, position);
            position = self.lifetimes.after(position);
        }
    }

    fn builtins(&mut self, stmt: &Stmt) {
        self.kernel.for_each_use(&stmt.kind, |value| {
            if let Op::Builtin(_) = self.kernel.op(value) {
                self.shapes.values.insert(value, self.rules().proved(value));
            }
        });
    }

    /// The values of the test before a loop. They get no guess but that a cast doesn't wrap, as the loop's own would.
    fn test(&mut self, of_loop: &Stmt) {
        for stmt in self.context.tests.of_loops.get(&of_loop.id).into_iter().flat_map(|test| &test.values) {
            self.builtins(stmt);
            match stmt.kind {
                StmtKind::Let(value) if matches!(self.kernel.op(value), Op::Cast(_)) => self.value(value),
                _ => self.shapes.values.extend(stmt.value().map(|value| (value, self.rules().proved(value)))),
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt, position: Position) {
        self.shapes.restarts.extend((!self.is_spoilt).then_some(stmt.id));
        match stmt.kind {
            StmtKind::Let(value) => self.value(value),
            StmtKind::Set(var, value) => self.set(stmt, var, value, position),
            StmtKind::Store(to, value) => self.store(to, value),
            StmtKind::If { condition, ref then, ref otherwise } => {
                let diverges = self.shapes.value(condition) != Shape::Uniform;
                let (before, mut after, mut start) = (self.is_spoilt, false, position + 1);
                for branch in [then, otherwise] {
                    let resume = self.lifetimes.after_block(branch, start);
                    let depth = self.open.len();
                    self.open.extend(diverges.then_some(Open {
                        label: None,
                        is_loop: false,
                        start,
                        resume,
                        is_spoilt_after: false,
                    }));
                    self.is_spoilt = before || (diverges && after);
                    self.block(branch, start);
                    after |= self.is_spoilt && (diverges || !branch.last().is_some_and(|last| last.kind.is_jump()));
                    self.open.truncate(depth);
                    start = resume;
                }
                self.is_spoilt = before || after || self.has_spoilt_waiters;
            }
            StmtKind::Block { label, ref body } => self.labelled(label, body, position, false),
            StmtKind::Loop { label, ref body } => self.labelled(label, body, position, true),
            StmtKind::For { label, index, start, end, ref body } => {
                self.test(stmt);
                self.counter(label, index, [start, end], position);
                self.labelled(label, body, position, true);
            }
            StmtKind::Break(label) => self.jump(label, false, position),
            StmtKind::Continue(label) => self.jump(label, true, position),
            StmtKind::Check { .. } | StmtKind::Return | StmtKind::Barrier | StmtKind::Fence => {}
        }
    }

    fn store(&mut self, to: Address, value: Value) {
        self.is_spoilt |= !self.may_write_twice(to.memory);
        let is_masked = self.open.iter().any(|open| open.label.is_none_or(|it| self.shapes.jumps(it).is_masked()));
        let differs = is_masked || [to.index, value].iter().any(|&it| self.shapes.value(it) != Shape::Uniform);
        if differs && is_private(self.kernel, to.memory) {
            self.changed |= self.shapes.varying_arrays.insert(to.memory);
        }
    }

    /// Whether the region gives the same result if it finds its own writes already made.
    fn may_write_twice(&self, memory: Memory) -> bool {
        !self.uses.read.contains(&memory)
            || (is_private(self.kernel, memory) && !self.context.carried.contains_key(&memory))
    }

    fn value(&mut self, value: Value) {
        let op = self.kernel.op(value);
        let mut trips = match op {
            Op::Get(var) if self.uses.set.contains(var) && self.open.iter().any(|it| it.is_loop) => Trips::Unknown,
            _ => Trips::Fixed,
        };
        op.for_each_operand(|operand| trips = trips.max(self.trips(operand)));
        self.trips.insert(value, trips);

        let mut shape = self.rules().proved(value);
        if shape == Shape::Varying
            && self.may_guess()
            && self.is_worth_a_guess(value)
            && !self.uses.by_lane.contains(&value)
            && let Some(guess) = self.rules().guessed(value)
        {
            shape = guess;
            self.shapes.guessed.insert(value);
        }
        self.shapes.values.insert(value, shape);
        self.is_spoilt |= op.has_effect();
    }

    fn may_guess(&self) -> bool {
        !self.is_spoilt || self.guessing == Guessing::Always
    }

    fn trips(&self, value: Value) -> Trips {
        self.trips.get(&value).copied().unwrap_or_default()
    }

    /// A loop that sweeps a comparison's bound past the lanes would prove a guess wrong in every vector.
    fn is_worth_a_guess(&self, value: Value) -> bool {
        let Op::Compare(op, a, b) = *self.kernel.op(value) else { return true };
        let stays = |side| match self.trips(side) {
            Trips::Fixed => true,
            Trips::Counted => matches!(op, CompareOp::Lt | CompareOp::Le) && self.shapes.value(side) != Shape::Uniform,
            Trips::Unknown => false,
        };
        self.uses.beyond_checks.contains(&value) && stays(a) && stays(b)
    }

    fn set(&mut self, stmt: &Stmt, var: Var, value: Value, position: Position) {
        let life = self.lifetimes.var(var);
        let waits = |label, is_continue| self.waits_from.get(&(label, is_continue)).is_some_and(|&it| it <= position);
        let blends = self.open.iter().any(|open| {
            let is_read_after = life.last_read >= open.resume;
            let is_read_again = life.last_read > open.start && life.first_set.is_none_or(|set| set < open.start);
            open.label
                .map_or(is_read_after, |it| (is_read_after && waits(it, false)) || (is_read_again && waits(it, true)))
        });
        if blends {
            self.shapes.blends.insert(stmt.id);
        }
        let shape = match self.shapes.value(value) {
            shape @ (Shape::Uniform | Shape::Linear(_)) if !blends => shape,
            _ => Shape::Varying,
        };
        // What a read before every `Set` finds is unspecified, so it may have any shape.
        let old = self.shapes.vars.get(&var).copied();
        let new = if old.is_none_or(|old| old == shape) { shape } else { Shape::Varying };
        self.changed |= old != Some(new);
        self.shapes.vars.insert(var, new);
    }

    /// Finds the shape of a `For`'s index, and whether its lanes finish together.
    fn counter(&mut self, label: Label, index: Value, bounds: [Value; 2], position: Position) {
        let [first, last] = bounds.map(|bound| self.shapes.value(bound));
        self.shapes.values.insert(index, if first == Shape::Strided { Shape::Varying } else { first });
        self.trips.insert(index, Trips::Counted);
        if first == last && self.may_guess() && self.rules().is_near(bounds[0]) {
            self.shapes.guessed.insert(index);
        } else if [first, last] != [Shape::Uniform; 2] {
            self.lanes_wait(label, false, position);
        }
    }

    fn labelled(&mut self, label: Label, body: &[Stmt], start: Position, is_loop: bool) {
        let resume = self.lifetimes.after(start);
        self.open.push(Open { label: Some(label), is_loop, start, resume, is_spoilt_after: false });
        let before = self.is_spoilt;
        self.is_spoilt |= self.spoilt_loops.contains(&label);
        self.block(body, start + 1);
        self.is_spoilt |= self.open.pop().is_some_and(|open| open.is_spoilt_after);
        if is_loop && self.is_spoilt && !before {
            self.changed |= self.spoilt_loops.insert(label);
        }
    }

    fn jump(&mut self, target: Label, is_continue: bool, position: Position) {
        let depth = self.open.iter().rposition(|open| open.label == Some(target)).expect("a jump is inside its label");
        self.open[depth].is_spoilt_after |= self.is_spoilt;
        let between = &self.open[depth + 1..];
        let leaves_lanes_behind =
            between.iter().any(|open| open.label.is_none_or(|it| self.shapes.jumps(it).is_masked()))
                || self.shapes.jumps(target).masked_continue;
        if !leaves_lanes_behind {
            return;
        }
        self.has_spoilt_waiters |= self.is_spoilt;
        // The lanes wait through every later trip of the loops that they leave.
        let left = &self.open[depth + usize::from(is_continue)..];
        let from = left.iter().find(|open| open.is_loop).map_or(position, |open| open.start);
        for label in between.iter().filter_map(|open| open.label) {
            self.shapes.labels.entry(label).or_default().leaks = true;
        }
        self.lanes_wait(target, is_continue, from);
    }

    fn lanes_wait(&mut self, label: Label, is_continue: bool, from: Position) {
        let jumps = self.shapes.labels.entry(label).or_default();
        *(if is_continue { &mut jumps.masked_continue } else { &mut jumps.masked_break }) = true;
        let first = self.waits_from.entry((label, is_continue)).or_insert(Position::MAX);
        self.changed |= from < *first;
        *first = from.min(*first);
    }
}
