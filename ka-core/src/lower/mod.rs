//! Lowering: from the descriptions that twins give to the IR of one kernel.
//!
//! It runs the syntax tree as an interpreter would, but on [`Val`]s, whose scalars are values of the IR.
//! Every call is inlined. Tuples, structs, enums, closures, iterators and references exist only here;
//! scalars and arrays of scalars are all that reach the IR.
//!
//! No variable has a declared type. Mutable [`storage`] takes the shape of what is put in it, and a
//! loop is lowered again if it changes the shape of something that it has already read.

mod arithmetic;
mod atomic;
mod call;
mod capture;
mod cells;
mod control;
mod deref;
mod emit;
mod expr;
mod flow;
mod halves;
mod hidden_state;
mod host_values;
mod load_store;
mod loans;
mod overrides;
mod panics;
mod paths;
mod pattern;
mod place;
mod position;
mod print;
mod size;
mod slopes;
mod storage;
mod subgroup;
mod tile;
mod transmute;
mod uninit;
mod val;
mod variants;
mod wide;

pub(crate) use call::builtin_body;
pub(crate) use load_store::MAX_UNROLLED;
pub use overrides::Override;
pub(crate) use val::{Array, Kind, Place, Val};

use crate::description::{Body, Callee, ClosureCode, Function, Half, Layout, Ty};
use crate::kernel::{LaunchNeeds, Target};
use crate::{Error, ErrorKind, Result};
use ka_ir::{Constant, Kernel, Location, Stmt, Value};
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::fmt::Display;
use std::rc::Rc;

/// How deep expressions may nest, counting through calls.
const MAX_DEPTH: u32 = 2000;
/// How deep the IR's branches and loops may nest. Passes recurse on them, and clang allows 256 brackets.
const MAX_NESTING: u32 = 200;

/// Why lowering does not go on to the next statement.
pub(crate) enum Stop {
    /// The item never gets there.
    Diverged,
    Failed(Error),
}

pub(crate) type Flow<T> = Result<T, Stop>;

/// The library's function that gives a 16-bit float as an `f32` if the type is `U16`, and else rounds that type to one.
type HalfConversion = fn(Half, ka_ir::Type) -> Callee;

/// The state of one kernel's lowering.
pub(crate) struct Lowering {
    kernel: Kernel,
    target: Target,
    half_conversion: HalfConversion,
    needs: LaunchNeeds,
    /// What [`once`](Self::once) has made.
    hidden_state: FxHashMap<TypeId, Val>,
    /// The user's line that is being lowered.
    at: Location,
    blocks: emit::Blocks,
    constants: FxHashMap<Constant, Value>,
    storage: storage::Storage,
    exits: Vec<flow::ExitState>,
    paths: paths::Paths,
    loans: loans::Loans,
    frames: Vec<call::Frame>,
    /// The one of `frames` whose code is being lowered.
    frame: usize,
    functions: FxHashMap<TypeId, Rc<Function>>,
    host_constants: FxHashMap<TypeId, Place>,
    /// String literals, which a kernel holds as their positions here.
    texts: Vec<&'static str>,
    /// Receives them at the end, for messages that are put together later.
    all_texts: crate::output::Texts,
    position: position::Position,
    returns: subgroup::Returns,
    /// Whether a `Cell` has been made.
    has_cells: bool,
    expressions: u32,
    depth: u32,
}

/// Lowers the kernel `callee`, whose parameters `layouts` lists.
pub(crate) fn kernel(
    callee: Callee,
    layouts: Vec<Layout>,
    closures: &[ClosureCode],
    fast_math: bool,
    target: &Target,
    half_conversion: HalfConversion,
) -> Result<(Kernel, LaunchNeeds)> {
    let lower = move || {
        let mut lowering = Lowering::new(*target, target.rank.unwrap_or(1), half_conversion);
        let mut outcome = lowering.entry(callee, &layouts, closures);
        if let (None, Some(rank)) = (target.rank, lowering.position.wanted_rank) {
            lowering = Lowering::new(*target, rank, half_conversion);
            outcome = lowering.entry(callee, &layouts, closures);
        }
        if let Err(Stop::Failed(error)) = outcome {
            return Err(error);
        }
        let mut body = lowering.blocks.finish();
        lowering.settle_returns(&mut body);
        lowering.all_texts.get_or_init(|| lowering.texts.clone());
        if let Some(output) = &mut lowering.needs.output {
            output.demand = crate::output::Demand::of(&body, &output.sites);
        }
        if let Some(at) = first_deeper_than(MAX_NESTING, &body) {
            lowering.at = at;
            let reason =
                format!("branches and loops nest over {MAX_NESTING} deep: write a long `else if` as a `match`");
            return Err(lowering.error(ErrorKind::LimitExceeded, reason));
        }
        Ok((Kernel { body, fast_math, ..lowering.kernel }, lowering.needs))
    };
    let panicked = |_| Err(Error::new(ErrorKind::Internal, "lowering a kernel panicked, which is a bug in ka"));
    crate::deep::on_large_stack(|| {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(lower)).unwrap_or_else(panicked)
    })
}

impl Lowering {
    fn new(target: Target, rank: u8, half_conversion: HalfConversion) -> Self {
        Self {
            kernel: Kernel { rank, ..Kernel::default() },
            target,
            half_conversion,
            needs: LaunchNeeds::default(),
            hidden_state: FxHashMap::default(),
            at: Location::default(),
            blocks: emit::Blocks::new(),
            constants: FxHashMap::default(),
            storage: storage::Storage::default(),
            exits: Vec::new(),
            paths: paths::Paths::new(),
            loans: loans::Loans::default(),
            frames: Vec::new(),
            frame: 0,
            functions: FxHashMap::default(),
            host_constants: FxHashMap::default(),
            texts: Vec::new(),
            all_texts: Default::default(),
            position: position::Position::default(),
            returns: subgroup::Returns::default(),
            has_cells: false,
            expressions: 0,
            depth: 0,
        }
    }

    fn entry(&mut self, callee: Callee, layouts: &[Layout], closures: &[ClosureCode]) -> Flow<()> {
        let function = self.resolve(callee)?;
        let Body::Source(source) = &function.body else { return self.internal("a kernel has no source") };
        let syntax = source.syntax;
        self.at = location(syntax, syntax.at);
        (self.kernel.name, self.kernel.at) = (syntax.name.clone(), self.at);
        if !Ty::references_can_be_read() {
            return self.unsupported("this rustc names references in a way that ka does not know: update ka");
        }
        let (mut args, mut closures) = (Vec::new(), closures.iter());
        for (layout, pattern) in layouts.iter().zip(&syntax.params) {
            let name = pattern.bindings.first().map_or("", |&(local, _)| &syntax.locals[local as usize]);
            args.push(self.parameter(layout, name, &mut closures)?);
        }
        self.declare_offsets();
        flow::finished(self.call(callee, args))?;
        self.check_loans()
    }

    /// Refuses the kernel, at the line that is being lowered.
    pub(crate) fn refuse<T>(&self, kind: ErrorKind, reason: impl Display) -> Flow<T> {
        Err(Stop::Failed(self.error(kind, reason)))
    }

    fn error(&self, kind: ErrorKind, reason: impl Display) -> Error {
        Error::new(kind, format!("kernel `{}`, at {}: {reason}", self.kernel.name, self.at))
    }

    pub(crate) fn unsupported<T>(&self, reason: impl Display) -> Flow<T> {
        self.refuse(ErrorKind::Unsupported, reason)
    }

    /// For what rustc's checks should have made impossible.
    pub(crate) fn internal<T>(&self, what: &str) -> Flow<T> {
        self.refuse(ErrorKind::Internal, format_args!("{what}, which is a bug in ka"))
    }
}

fn first_deeper_than(levels: u32, block: &[Stmt]) -> Option<Location> {
    block.iter().find_map(|stmt| {
        stmt.kind
            .blocks()
            .find_map(|inner| if levels == 0 { Some(stmt.at) } else { first_deeper_than(levels - 1, inner) })
    })
}

fn location(function: &'static ka_syntax::Function, line: ka_syntax::Line) -> Location {
    Location { file: &function.files[line.file as usize], line: line.line }
}
