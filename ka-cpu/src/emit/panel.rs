//! Panels, which keep what a loop loads for the first rows of a box, so that its other rows find that in one piece.
//!
//! In a matrix product, every row loads the same columns of the right-hand matrix. Those may take a gather, or lie a
//! power of two apart and so push one another out of the cache.

use super::Writer;
use super::code::put;
use super::control::Counter;
use super::window::Window;
use crate::lanes::Shape;
use crate::plan::Version;
use crate::tiling::TALL_BOX_ROW;
use ka_ir::{Access, Address, Builtin, Op, Space, Stmt, StmtKind, Type, Value, walk};

/// The bytes of a panel, which should stay in the second level of the cache. A longer loop goes without.
const BYTES: u64 = 512 << 10;

/// The most panels of a region.
const MAX_PANELS: usize = 2;

/// How far the parts of an index are looked into.
const MAX_DEPTH: u32 = 8;

impl Writer<'_> {
    /// The most items of a row of a box.
    pub fn panel_width(&self) -> u64 {
        TALL_BOX_ROW.next_multiple_of(self.plan.max_lanes.into())
    }

    fn panel_trips(&self, ty: Type) -> u64 {
        BYTES / self.panel_width() / u64::from(ty.size())
    }

    /// Declares the panels for a region that runs several rows along `row` at once.
    pub fn open_panels(&mut self, region: &[Stmt], row: u8, &Version { lanes, ref shapes, .. }: &Version) {
        let mut loads = Vec::new();
        walk(region, &mut |stmt| {
            if let StmtKind::For { index, start, end, ref body, .. } = stmt.kind {
                let is_shared = |value| self.is_same_in_each_row(value, row, index, MAX_DEPTH);
                let is_kept = |stmt: &&Stmt| match self.kernel.op_of(stmt) {
                    Some(&Op::Load(Address { memory, index })) => {
                        matches!(self.kernel.memories[memory].space, Space::Buffer { access: Access::Read, .. })
                            && is_shared(index)
                            && is_shared(start)
                    }
                    _ => false,
                };
                let counter = Counter { index, start, end };
                loads.extend(body.iter().filter(is_kept).filter_map(|stmt| Some((stmt.value()?, counter))));
            }
        });
        loads.retain(|&(value, _)| shapes.value(value) == Shape::Varying && self.kernel.ty(value) != Type::Bool);
        for (value, counter) in loads.into_iter().take(MAX_PANELS) {
            let (ty, number, columns) = (self.kernel.ty(value), value.index(), self.panel_width() / u64::from(lanes));
            let (vector, trips) = (self.library.vector_type(ty, lanes), self.panel_trips(ty));
            put!(self, "{vector} panel{number}[{columns}][{trips}] __attribute__((aligned(64)));");
            put!(self, "ulong filled{number}[{columns}] = {{ 0 }};");
            self.panels.insert(value, counter);
        }
    }

    /// Whether it follows from the loop's index and the column alone.
    fn is_same_in_each_row(&self, value: Value, row: u8, index: Value, depth: u32) -> bool {
        let op = self.kernel.op(value);
        let mut is_same = match *op {
            Op::Builtin(Builtin::GlobalIndex(d) | Builtin::LocalIndex(d)) => d != row,
            Op::LoopIndex => value == index,
            Op::Binary(..) | Op::Cast(_) => depth > 0,
            _ => op.is_ambient(),
        };
        op.for_each_operand(|operand| is_same = is_same && self.is_same_in_each_row(operand, row, index, depth - 1));
        is_same
    }

    /// Notes, as a vector starts, how many trips of each panel the rows above it have filled.
    pub fn measure_panels(&mut self, lanes: u32) {
        for number in Vec::from_iter(self.panels.keys().map(|value| value.index())) {
            put!(self, "const ulong ready{number} = filled{number}[done / {lanes}];");
        }
    }

    pub fn has_panel(&self, value: Value) -> bool {
        let is_in_step =
            |counter: &Counter| [counter.start, counter.end].iter().all(|&it| self.shapes.value(it) == Shape::Uniform);
        self.panels.get(&value).is_some_and(is_in_step) && self.all_on && self.varies(value) && self.turned.is_none()
    }

    /// All trips of a loop take one way, since a window can't start in the middle.
    pub fn load_from_panel(&mut self, value: Value, from: Address, window: Option<Window>) {
        let (Counter { index, start, end }, ty, number) = (self.panels[&value], self.kernel.ty(value), value.index());
        let [trip, trips] =
            [index, end].map(|it| format!("((ulong){} - (ulong){})", self.scalar(it), self.scalar(start)));
        let (vector, name, column) = (self.vector_type(ty), self.scalar(value), format!("done / {}", self.lanes));
        let (kept, filled) = (format!("panel{number}[{column}][{trip}]"), format!("filled{number}[{column}]"));
        put!(self, "{vector} found{number};");
        put!(self, "if (UNLIKELY({trips} > ready{number})) {{");
        match window {
            Some(window) => self.load_through(window, value, from),
            None => self.load(value, from),
        }
        put!(self, "found{number} = {name};");
        put!(self, "if ({trips} <= {} && {trip} == {filled}) {kept} = {name}, {filled}++;", self.panel_trips(ty));
        put!(self, "}} else {{");
        put!(self, "found{number} = {kept};");
        put!(self, "}}");
        put!(self, "const {vector} {name} = found{number};");
    }
}
