//! Writes a planned kernel as OpenCL C with clang's vectors.
//!
//! A varying value is a vector, and a varying `Bool` is a mask of 32-bit lanes that are 0 or -1. Any
//! other value is the scalar of lane 0. The variable `on` masks the lanes that are running, and **no
//! code runs with every lane off**, so a uniform load or division is as safe as it was for one item. The one
//! exception is a short branch that has nothing of the kind.
//!
//! A fault ends the whole call, since what a faulting launch writes is unspecified.

mod arithmetic;
mod atomic;
mod blocks;
mod check;
mod code;
mod control;
mod convert;
mod frame;
mod guess;
pub mod halves;
mod huddle;
mod interleave;
mod library;
mod loop_checks;
mod math;
mod memory;
mod panel;
mod piece;
mod place;
mod prefetch;
mod region;
mod rising;
mod row;
mod search;
mod stretch;
mod subgroup;
mod turned;
mod value;
mod window;

use crate::bounds::Bounds;
use crate::lanes::Shapes;
use crate::plan::Plan;
use crate::tiling::Extra;
use code::Code;
use control::Counter;
use ka_ir::c::{self, OpenClC};
use ka_ir::{Kernel, Label, Location, Site, StmtId, Value, Var};
use library::Library;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use turned::Turned;
use window::Window;

/// The parts of a program that the calling convention does not supply.
pub struct Source {
    /// Types, helper functions and tables.
    pub definitions: String,
    /// The inside of the kernel's function.
    pub body: String,
    /// The functions that it calls.
    pub pieces: Vec<Function>,
    /// The place of the extra that turns its streaming stores on, if it has any.
    pub is_streaming: Option<usize>,
    pub reads_buffer_sizes: bool,
    pub written_as: Written,
}

/// What the versions that run most items turned out to need.
#[derive(Default)]
pub struct Written {
    /// The indices of the accesses that are made for each lane by itself.
    pub lane_by_lane: FxHashSet<Value>,
    /// The checks that each item pays for.
    pub costly_checks: FxHashSet<Site>,
}

/// A function that has the launch's buffers and scalars, as the kernel's has.
pub struct Function {
    pub name: String,
    /// Those that follow `KA_ARGUMENTS` in a call.
    pub parameters: Vec<String>,
    pub body: String,
}

pub fn source(plan: &Plan<'_>) -> Source {
    let mut writer = Writer {
        plan,
        kernel: &plan.kernel,
        bounds: &plan.split.bounds,
        code: Code::in_function(),
        library: Library::new(plan.native_lanes),
        lanes: 1,
        shapes: &Shapes::default(),
        all_on: true,
        is_cold: false,
        flow: Flow::default(),
        pieces: Vec::new(),
        piece_depth: None,
        is_usual_version: false,
        written_as: Written::default(),
        group_vars: BTreeSet::new(),
        settled: FxHashSet::default(),
        windows: FxHashMap::default(),
        panels: BTreeMap::new(),
        written: FxHashSet::default(),
        stretched: FxHashSet::default(),
        turned: None,
        stage_rows: 0,
        counters: Vec::new(),
        is_in_open_loop: false,
        is_in_tree: false,
        loop_depth: 0,
        loop_depths: FxHashMap::default(),
        names: 0,
        reads_buffer_sizes: false,
        line: Location::default(),
    };
    let body = writer.function_body(Writer::frame);
    let definitions = [writer.library.source(), &c::tables(&OpenClC, writer.kernel)].join("\n");
    let is_streaming = (!plan.streamed.is_empty()).then(|| Extra::IsLarge.position(writer.kernel.rank.into()));
    let Writer { pieces, reads_buffer_sizes, written_as, .. } = writer;
    Source { definitions, body, pieces, is_streaming, reads_buffer_sizes, written_as }
}

struct Writer<'a> {
    plan: &'a Plan<'a>,
    kernel: &'a Kernel,
    bounds: &'a Bounds,
    code: Code,
    library: Library,
    /// The lanes and shapes of the version that is being written. The skeleton has one lane.
    lanes: u32,
    shapes: &'a Shapes,
    /// Whether every lane is sure to be on here.
    all_on: bool,
    /// Whether this version runs so few items that short code matters more than fast code.
    is_cold: bool,
    flow: Flow,
    pieces: Vec<Function>,
    /// The `loop_depth` at the start of the piece that is being written.
    piece_depth: Option<usize>,
    /// Whether this is the version of its region that runs most items.
    is_usual_version: bool,
    written_as: Written,
    /// The variables that the skeleton uses.
    group_vars: BTreeSet<Var>,
    /// The conditions of checks that a test before their loop or stretch has shown to be true.
    settled: FxHashSet<Value>,
    /// Those of the open loops, until their accesses are written.
    windows: FxHashMap<StmtId, Window>,
    /// The loads that have a panel in this version, each with its loop.
    panels: BTreeMap<Value, Counter>,
    /// The statements of this version that are written elsewhere, such as before the loop over its row.
    written: FxHashSet<StmtId>,
    /// The remainders that the head of the open stretch has tested.
    stretched: FxHashSet<Value>,
    turned: Option<Turned<'a>>,
    /// The most items that a staged loop has. Such loops never nest, so they share one array.
    stage_rows: u32,
    /// The index of each `For` round the current statement, and whether that is a part of the skeleton.
    counters: Vec<(Value, bool)>,
    /// Whether the innermost loop is one with no counter.
    is_in_open_loop: bool,
    /// Whether the loop round this region is unrolled.
    is_in_tree: bool,
    /// How many of the kernel's loops are round the current statement, and round each value so far.
    loop_depth: usize,
    loop_depths: FxHashMap<Value, usize>,
    /// How many names have been made up.
    names: usize,
    reads_buffer_sizes: bool,
    /// The user's line that the last comment named.
    line: Location,
}

/// Where control can go from the statement that is being written.
#[derive(Default)]
struct Flow {
    /// The number in the C names of each open label.
    labels: FxHashMap<Label, usize>,
    /// Where a vector goes when its last lane turns off, innermost last.
    rejoins: Vec<String>,
    /// Where the fast version of the region gives up.
    restart: String,
}

impl Writer<'_> {
    /// Whether most items run the code that is being written.
    fn is_usual(&self) -> bool {
        self.is_usual_version && !self.is_cold
    }

    /// Whether there is so much code round this that a shortcut would cost more to compile than it saves.
    fn is_terse(&self) -> bool {
        self.piece_depth == Some(self.loop_depth)
    }

    /// A number that no other made-up name has.
    fn fresh(&mut self) -> usize {
        self.names += 1;
        self.names
    }
}

#[cfg(test)]
mod tests {
    use crate::plan::Plan;
    use crate::split::Split;
    use ka_ir::{Builder, Builtin, CompareOp, Kernel, StmtKind};

    /// The lines of code for a kernel that has `steps` barriers, and after them `steps` nested branches.
    fn lines(steps: u64) -> usize {
        fn branches(b: &mut Builder<'_>, depth: u64) {
            let (index, bound) = (b.builtin(Builtin::LocalIndex(0)), b.constant(depth));
            let condition = b.compare(CompareOp::Ne, index, bound);
            b.if_else(
                condition,
                |b| (1..depth).take(1).for_each(|_| branches(b, depth - 1)),
                |b| b.push(StmtKind::Return),
            );
        }
        let mut kernel = Kernel { rank: 1, group: Some(vec![256]), ..Kernel::default() };
        let mut b = Builder::new(&mut kernel);
        for _ in 0..steps {
            branches(&mut b, 1);
            b.push(StmtKind::Barrier);
        }
        branches(&mut b, steps);
        kernel.body = b.finish();
        super::source(&Plan::new(&kernel, &Split::of(&kernel, 0), 8).unwrap()).body.lines().count()
    }

    #[test]
    fn loops_at_the_limit_of_nesting_stay_within_clangs() {
        fn loops(b: &mut Builder<'_>, depth: u64) {
            let (start, end) = (b.constant(depth), b.builtin(Builtin::GlobalIndex(0)));
            b.count(start, end, |b, _, _| if depth > 1 { loops(b, depth - 1) } else { b.push(StmtKind::Fence) });
        }
        let deepest = || {
            let mut kernel = Kernel { rank: 1, ..Kernel::default() };
            let mut b = Builder::new(&mut kernel);
            loops(&mut b, 200);
            kernel.body = b.finish();
            let body = super::source(&Plan::new(&kernel, &Split::of(&kernel, 0), 8).unwrap()).body;
            let depths = body.chars().scan(1, |depth, c| {
                *depth += i32::from(c == '{') - i32::from(c == '}');
                Some(*depth)
            });
            depths.max().unwrap()
        };
        let depth = std::thread::Builder::new().stack_size(16 << 20).spawn(deepest).unwrap().join().unwrap();
        assert!((200..256).contains(&depth), "{depth}");
    }

    #[test]
    fn the_code_grows_as_the_kernel_does() {
        let (small, large) = (lines(10), lines(80));
        assert!(large > 4 * small && large <= 8 * small, "{small} lines, then {large}");
    }
}
