//! A rough model of what a region costs, as vectors and as scalars.

use crate::huddle::Huddle;
use crate::lanes::{Shape, Shapes};
use crate::split::Split;
use crate::style::Style;
use ka_ir::{Address, AtomicOp, BinaryOp, Kernel, Op, Space, Stmt, StmtKind, Type, UnaryOp, Value};
use rustc_hash::FxHashSet;

/// Two estimates that are within this factor may be the wrong way round.
const DOUBT: f64 = 3.0;

/// The trips that a loop is taken to make.
const TRIPS: f64 = 8.0;

/// What a scalar branch that depends on data loses by being mispredicted, on average.
const MISPREDICTION: f64 = 3.0;

/// How much longer a loop runs when each vector waits for its slowest lane.
const IDLE_LANES: f64 = 1.7;

/// How much faster the C compiler makes an item's loop that it can turn into vectors itself.
const MAP_SPEED: f64 = 5.0;

/// What the masks of a vector that is not whole cost.
const PARTIAL_VECTOR: f64 = 40.0;

/// How much cheaper than a vector the scalars at an edge must be, since the vector may have to run after all.
const EDGE_MARGIN: f64 = 3.0;

/// What a byte costs that goes through a window.
const WINDOW: f64 = 0.12;

/// What a transcendental function costs, and a division or a square root.
const TRANSCENDENTAL: f64 = 25.0;
const DIVISION: f64 = 8.0;

/// What a comparison costs, or a branch that is predicted. The two are fused into one instruction.
const HALF_A_BRANCH: f64 = 0.5;

/// What a vector pays to test a uniform condition, and to keep the masks of one that varies.
const VECTOR_TEST: f64 = 2.0;
const MASKED_BRANCH: f64 = 6.0;

/// How long each trip of a loop waits for a float from the trip before.
const FLOAT_LATENCY: f64 = 2.5;

/// An atomic operation on one place, for which a vector first combines its lanes.
const CONTENDED_ATOMIC: Cost = Cost { scalar: 8.0, lane: 3.0 };

/// Any other atomic operation or native call, which a vector makes lane by lane.
const LANE_BY_LANE: Cost = Cost { scalar: 3.0, lane: 4.0 };

/// The upper half of a product of 64-bit integers, for which vectors have no instruction.
const LONG_MUL_HIGH: Cost = Cost { scalar: 1.0, lane: 4.0 };

/// A division of 64-bit integers: as a scalar by a constant, as one by anything else, and as a vector.
const LONG_DIVISION_BY_CONSTANT: f64 = 6.0;
const LONG_DIVISION: f64 = 16.0;
const VECTOR_LONG_DIVISION: f64 = 40.0;

/// What a vector pays to count bits, for each byte of a lane.
const BIT_COUNT: f64 = 3.0;

/// How many plain accesses one to interleaved fields costs, and one that first tests whether its lanes are consecutive.
const INTERLEAVED: f64 = 4.0;
const OFTEN_CONSECUTIVE: f64 = 3.0;

/// What a vector pays to load a huddle.
const HUDDLE: f64 = 3.0;

/// What a lane of an access costs if the lanes are a fixed way apart, and if they are anywhere.
const STRIDED: f64 = 1.5;
const GATHER: f64 = 2.5;
const SCATTER: f64 = 5.0;

/// In a loop each lane of a strided store is a stream of its own through memory, where a scalar would have one.
const STREAM_STORE: f64 = 6.0;

/// A scalar loop hides its loads behind its own sum, however long a row is.
const GATHER_IN_UNEVEN_LOOP: f64 = 6.5;

/// A statement is heavy if a vector of it costs more than this.
const HEAVY: f64 = 3.0;

/// How much faster vectors must be in a large region, to make up for their time to compile.
const LARGE_MARGIN: f64 = 1.5;

/// The streams through memory that the prefetcher follows.
const MAX_STREAMS: f64 = 16.0;

/// The registers that the variables of a loop may fill, which leaves some for its values.
const STATE_REGISTERS: u32 = 12;

/// The most bytes of an item's arrays for which a vector spans several registers.
const MAX_PRIVATE_BYTES: u64 = 1024;

/// The statements of a region that PoCL takes a second or so to compile.
const LARGE: usize = 300;

/// What a statement costs one item, in simple instructions: as a scalar, and as a lane of a vector.
#[derive(Clone, Copy, Default)]
struct Cost {
    scalar: f64,
    lane: f64,
}

/// What a region costs one item.
pub struct Estimate<'a> {
    split: &'a Split,
    shapes: &'a Shapes,
    is_at_edge: bool,
    lanes: f64,
    scalar: f64,
    vector: f64,
    statements: usize,
    /// The registers that its varying values fill, if a vector of 32-bit lanes fills one. Only their code grows with the lanes.
    registers: f64,
    /// The bytes of the widest scalar that it loads or stores as a vector.
    widest_access: u32,
    /// The statements that cost far more than one instruction, in time and in code.
    heavy_statements: usize,
    /// The most 32-bit vectors that the variables of one loop fill.
    loop_state: u32,
    /// Whether the lanes of some access to a buffer are each in a cache line of their own.
    pub has_far_lanes: bool,
    pub has_windows: bool,
    /// Whether it loads from a buffer lane by lane, outside any loop.
    pub has_gathers: bool,
    /// Whether some window is filled on each walk through it.
    has_streams: bool,
    loop_depth: usize,
    /// Whether each lane counts through a range of its own in the innermost loop.
    is_in_uneven_loop: bool,
    has_divergent_loop: bool,
    has_lock: bool,
    has_polling: bool,
    statement_costs: Vec<(&'a Stmt, f64)>,
}

/// How often a statement runs for one item.
#[derive(Clone, Copy)]
struct Weight {
    scalar: f64,
    vector: f64,
}

impl<'a> Estimate<'a> {
    pub fn of(split: &'a Split, region: &'a [Stmt], shapes: &'a Shapes, lanes: u32) -> Self {
        Self::new(split, region, shapes, lanes, false)
    }

    /// What each statement costs a lane, for the ranking of warnings. A loop has the share that its idle lanes lose.
    pub fn by_statement(split: &'a Split, region: &'a [Stmt], shapes: &'a Shapes, lanes: u32) -> Vec<(&'a Stmt, f64)> {
        Self::of(split, region, shapes, lanes).statement_costs
    }

    /// For the vectors at a row's end, whose indices wrap round or stop.
    pub fn at_edge(split: &'a Split, region: &'a [Stmt], shapes: &'a Shapes, lanes: u32) -> Self {
        Self::new(split, region, shapes, lanes, true)
    }

    fn new(split: &'a Split, region: &'a [Stmt], shapes: &'a Shapes, lanes: u32, is_at_edge: bool) -> Self {
        let mut estimate = Self {
            split,
            shapes,
            is_at_edge,
            lanes: lanes.into(),
            scalar: 0.0,
            vector: 0.0,
            statements: 0,
            registers: 0.0,
            widest_access: 0,
            heavy_statements: 0,
            loop_state: 0,
            has_far_lanes: false,
            has_windows: false,
            has_gathers: false,
            has_streams: false,
            loop_depth: 0,
            is_in_uneven_loop: false,
            has_divergent_loop: false,
            has_lock: false,
            has_polling: false,
            statement_costs: Vec::new(),
        };
        estimate.block(region, Weight { scalar: 1.0, vector: 1.0 });
        estimate
    }

    /// Lanes in lock step would wait for ever for a lock that one of them holds, while a scalar would
    /// wait for ever for a flag that the next item sets.
    pub fn prefers_scalars(&self) -> bool {
        let margin = match (self.heavy_statements, self.statements) {
            // These would take many seconds to compile, so any doubt is left to the tuner.
            (LARGE.., _) => DOUBT,
            (_, ..=LARGE) => 1.0,
            _ => LARGE_MARGIN,
        };
        let is_near = self.scalar.max(self.vector) < DOUBT * self.scalar.min(self.vector);
        let is_overruled = is_near && Style::Contrary.is_of(&self.split.kernel);
        self.has_lock || (!self.has_polling && (self.scalar < margin * self.vector) != is_overruled)
    }

    /// Rows of fewer items than this are faster as scalars than as a vector that is mostly off.
    pub fn shortest_vector(&self) -> u32 {
        if self.statements > LARGE / 2 {
            return 1;
        }
        self.scalars_for_a_vector().ceil().min(self.lanes) as u32
    }

    /// How many items at a row's end may run as scalars, in the hope of sparing a vector. It is less than the lanes.
    pub fn widest_scalar_edge(&self) -> u32 {
        if self.statements > LARGE { 0 } else { (self.scalars_for_a_vector().min(self.lanes) / EDGE_MARGIN) as u32 }
    }

    fn scalars_for_a_vector(&self) -> f64 {
        (self.vector * self.lanes + PARTIAL_VECTOR) / self.scalar.max(1.0)
    }

    /// Whether a second version of the region is worth the time that it takes to compile.
    pub fn affords_two_versions(&self) -> bool {
        self.statements <= if self.shapes.has_guesses() { 3 * LARGE } else { LARGE }
    }

    pub fn affords_three_versions(&self) -> bool {
        self.statements <= LARGE / 2
    }

    /// Whether its code stays short even where it can't guess.
    pub fn is_light(&self) -> bool {
        self.statements < LARGE / 6
    }

    /// How many registers one vector should span. More hide the latency of a chain of operations and
    /// share the cost of scalar tests, until they spill or slow the compiler down.
    pub fn registers_in_flight(&self, private_bytes: u64) -> u32 {
        let (usual, kernel) = (self.usual_registers(private_bytes), &self.split.kernel);
        let may_grow = usual < 8 && self.statements <= 2 * LARGE && private_bytes <= MAX_PRIVATE_BYTES;
        match (Style::Narrow.is_of(kernel), Style::Wide.is_of(kernel) && may_grow) {
            (true, _) => usual.div_ceil(2),
            (_, true) => 2 * usual,
            _ => usual,
        }
    }

    fn usual_registers(&self, private_bytes: u64) -> u32 {
        let size = self.registers as usize + self.statements / 4 + 10 * self.heavy_statements;
        // A row that is shorter than a vector is left to the careful version.
        let has_long_rows = self.split.kernel.rank == 1 && self.split.kernel.group.is_none();
        let is_plain = self.heavy_statements == 0 && !self.has_divergent_loop;
        match self.loop_state {
            _ if size > LARGE
                || self.statements > 2 * LARGE
                || private_bytes > MAX_PRIVATE_BYTES
                || self.has_far_lanes =>
            {
                1
            }
            // Each lane is a stream through memory.
            _ if self.has_streams && self.lanes >= MAX_STREAMS => 1,
            0..=6 if self.has_windows => 2,
            0 if size < LARGE / 3 && is_plain && self.widest_access == 1 => 8,
            1 if size < LARGE / 12 && is_plain && has_long_rows => 8,
            0 | 1 if size < LARGE / 2 && self.heavy_statements < 3 => 4,
            0..=6 => 2,
            _ => 1,
        }
    }

    /// As `registers_in_flight`, for a region that does several rows at once, if they fit the registers.
    pub fn registers_for_rows(&self) -> Option<u32> {
        [2, 1].into_iter().find(|registers| registers * self.loop_state <= STATE_REGISTERS && !self.prefers_scalars())
    }

    fn block(&mut self, block: &'a [Stmt], weight: Weight) {
        for stmt in block {
            self.statements += 1;
            let Cost { scalar, lane } = self.stmt(stmt);
            let is_scalar = matches!(stmt.kind, StmtKind::Let(value) if !self.varies(value));
            self.heavy_statements +=
                usize::from(lane * self.lanes > HEAVY && !is_scalar && stmt.kind.blocks().next().is_none());
            self.registers += match stmt.kind {
                StmtKind::Let(value) | StmtKind::Store(_, value) if !is_scalar => {
                    let ty = self.split.kernel.ty(value);
                    if ty == Type::Bool { 1.0 } else { f64::from(ty.size()) / 4.0 }
                }
                _ => 0.0,
            };
            self.scalar += weight.scalar * scalar;
            self.vector += weight.vector * lane;
            let before_inner = self.vector;
            let inner = match stmt.kind {
                StmtKind::Loop { label, ref body } | StmtKind::For { label, ref body, .. } => {
                    self.survey_loop(stmt, body);
                    self.has_divergent_loop |= self.shapes.jumps(label).masked_break;
                    let idle = if self.shapes.jumps(label).masked_break { IDLE_LANES } else { 1.0 };
                    let speed = if self.shapes.is_map(label) { MAP_SPEED } else { 1.0 };
                    Weight { scalar: weight.scalar * TRIPS / speed, vector: weight.vector * TRIPS * idle }
                }
                StmtKind::If { condition, .. } if self.varies(condition) => {
                    Weight { scalar: weight.scalar / 2.0, ..weight }
                }
                _ => weight,
            };
            let outside = (self.loop_depth, self.is_in_uneven_loop);
            if stmt.is_loop() {
                self.loop_depth += 1;
                self.is_in_uneven_loop = self.is_uneven(stmt);
            }
            stmt.kind.blocks().for_each(|block| self.block(block, inner));
            (self.loop_depth, self.is_in_uneven_loop) = outside;
            let idle = (self.vector - before_inner) * (1.0 - 1.0 / IDLE_LANES);
            self.statement_costs.push((stmt, weight.vector * lane + idle));
        }
    }

    fn is_uneven(&self, of_loop: &Stmt) -> bool {
        let kernel = &self.split.kernel;
        let counts = |stmt: &Stmt| match stmt.kind {
            StmtKind::Set(var, value) if self.varies(value) => {
                matches!(*kernel.op(value), Op::Binary(BinaryOp::Add, old, step)
                    if *kernel.op(old) == Op::Get(var) && kernel.constant(step).is_some())
            }
            _ => false,
        };
        match of_loop.kind {
            StmtKind::For { index, end, .. } => self.varies(index) || self.varies(end),
            ref kind => kind.blocks().flatten().any(counts),
        }
    }

    fn survey_loop(&mut self, stmt: &Stmt, body: &[Stmt]) {
        let kernel = &self.split.kernel;
        let (mut state, is_open_ended) = (FxHashSet::default(), matches!(stmt.kind, StmtKind::Loop { .. }));
        ka_ir::walk(body, &mut |inner| match (&inner.kind, kernel.op_of(inner)) {
            (StmtKind::Set(var, _), _) if self.shapes.var(*var) == Shape::Varying => _ = state.insert(*var),
            (_, Some(Op::Atomic(AtomicOp::Swap | AtomicOp::CompareExchange, ..))) => self.has_lock |= is_open_ended,
            (_, Some(Op::Atomic(AtomicOp::Load, ..))) => self.has_polling |= is_open_ended,
            _ => {}
        });
        self.loop_state = self.loop_state.max(state.iter().map(|&var| kernel.vars[var].ty.size().div_ceil(4)).sum());
    }

    fn varies(&self, value: Value) -> bool {
        self.shapes.value(value) == Shape::Varying
    }

    /// Whether it is a vector of integers that need all of their 64 bits.
    fn is_long(&self, value: Value) -> bool {
        let Split { kernel, bounds, .. } = self.split;
        self.varies(value)
            && matches!(kernel.ty(value), Type::U64 | Type::I64)
            && bounds.low_type(kernel, value).is_none()
    }

    /// The cost of what a whole vector does for `vector`.
    fn shared(&self, scalar: f64, vector: f64) -> Cost {
        Cost { scalar, lane: vector / self.lanes }
    }

    /// The cost of the statement itself.
    fn stmt(&mut self, stmt: &Stmt) -> Cost {
        let kernel = &self.split.kernel;
        match stmt.kind {
            StmtKind::Let(value) | StmtKind::Store(_, value) if self.shapes.is_walk(stmt) => {
                self.has_windows = true;
                if self.shapes.is_repeated_walk(stmt) {
                    return self.shared(1.0, VECTOR_TEST);
                }
                self.has_streams = true;
                Cost { scalar: 1.0, lane: WINDOW * f64::from(kernel.ty(value).size().max(2)) }
            }
            StmtKind::Let(value) => self.value(value),
            StmtKind::Store(to, value) => Cost { scalar: 1.0, lane: self.access(to, kernel.ty(value), true) },
            StmtKind::Set(_, value) if self.loop_depth > 0 && kernel.ty(value).is_float() => {
                self.shared(FLOAT_LATENCY, FLOAT_LATENCY)
            }
            StmtKind::If { condition, .. } if self.varies(condition) => self.shared(1.0 + MISPREDICTION, MASKED_BRANCH),
            StmtKind::For { label, .. } if self.shapes.jumps(label).masked_break => {
                self.shared(3.0 * MISPREDICTION, 0.0)
            }
            StmtKind::If { .. } | StmtKind::Check { .. } => self.shared(HALF_A_BRANCH, VECTOR_TEST),
            _ => Cost::default(),
        }
    }

    fn value(&mut self, value: Value) -> Cost {
        let kernel = &self.split.kernel;
        let (mut ty, op) = (kernel.ty(value), kernel.op(value));
        let scalar = match *op {
            Op::Get(_) => return Cost::default(),
            Op::Load(from) => return Cost { scalar: 1.0, lane: self.access(from, ty, false) },
            Op::Atomic(op, at, _) if self.split.is_vector_atomic(self.shapes, op, at) => 3.0,
            Op::Atomic(_, at, _) if self.shapes.value(at.index) == Shape::Uniform => return CONTENDED_ATOMIC,
            ref op if op.has_effect() => return LANE_BY_LANE,
            Op::Binary(BinaryOp::MulHigh, ..) if self.is_long(value) => return LONG_MUL_HIGH,
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..)
                if self.is_long(value) && divides_as_floats(kernel, value, ty) =>
            {
                let scalar = if kernel.is_speculable(value) { LONG_DIVISION_BY_CONSTANT } else { LONG_DIVISION };
                return self.shared(scalar, VECTOR_LONG_DIVISION);
            }
            Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros, a) => {
                return self.shared(1.0, BIT_COUNT * f64::from(kernel.ty(a).size()));
            }
            Op::Math(..) => TRANSCENDENTAL,
            Op::Unary(UnaryOp::Sqrt, _) | Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => DIVISION,
            Op::Compare(_, a, _) => {
                ty = kernel.ty(a);
                HALF_A_BRANCH
            }
            _ => 1.0,
        };
        let is_narrowed =
            self.split.bounds.low_type(kernel, value).is_some_and(|_| self.split.bounds.fits(kernel, value, Type::U32));
        let registers = if self.varies(value) && !is_narrowed { ty.size().div_ceil(4) } else { 1 };
        self.shared(scalar, scalar * f64::from(registers))
    }

    fn access(&mut self, address: Address, ty: Type, is_store: bool) -> f64 {
        let is_private = matches!(self.split.kernel.memories[address.memory].space, Space::Private { .. });
        let is_buffer = matches!(self.split.kernel.memories[address.memory].space, Space::Buffer { .. });
        let vector = f64::from(ty.size().div_ceil(4)) / self.lanes;
        if self.shapes.value(address.index) != Shape::Uniform {
            self.widest_access = self.widest_access.max(ty.size());
        }
        let huddle = Huddle::of(self.split, self.shapes, address, self.lanes as u32);
        match self.shapes.value(address.index) {
            Shape::Uniform => vector,
            Shape::Linear(-1 | 1) if !is_private => vector,
            Shape::Linear(2..=8) if !is_private => INTERLEAVED * vector,
            Shape::Varying if self.is_at_edge => SCATTER,
            Shape::Varying if self.shapes.is_often_consecutive(address.index) && !is_private => {
                OFTEN_CONSECUTIVE * vector
            }
            Shape::Varying if !is_store && huddle.is_some() => HUDDLE / self.lanes,
            Shape::Linear(_) | Shape::Strided if is_buffer && self.loop_depth > 0 => {
                self.has_far_lanes = true;
                if is_store { STREAM_STORE } else { GATHER }
            }
            Shape::Linear(_) | Shape::Strided => {
                self.has_far_lanes |= is_buffer;
                STRIDED
            }
            Shape::Varying if is_store => SCATTER,
            Shape::Varying if self.is_in_uneven_loop => GATHER_IN_UNEVEN_LOOP,
            Shape::Varying => {
                self.has_gathers |= is_buffer && self.loop_depth == 0;
                GATHER
            }
        }
    }
}

/// Whether a vector of `ty` does this integer division with floats. Else the C compiler multiplies or shifts.
pub fn divides_as_floats(kernel: &Kernel, division: Value, ty: Type) -> bool {
    let Op::Binary(_, _, divisor) = *kernel.op(division) else { return false };
    let is_shift = kernel.constant(divisor).is_some_and(|divisor| divisor.bits().is_power_of_two());
    !kernel.is_speculable(division) || (ty.is_integer() && ty.size() == 8 && !is_shift)
}
