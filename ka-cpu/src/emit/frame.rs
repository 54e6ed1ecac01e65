//! The loops of a work-item: over the groups of its box, and over the items of each region.
//!
//! Along dimension `d`, the group (or the box of items) starts at `origin{d}` and has `count{d}` items,
//! and lane 0 is at `local{d}` in it.

use super::Writer;
use super::code::put;
use crate::ir;
use crate::lanes::Lifetimes;
use crate::plan::Version;
use crate::storage::ALIGNMENT;
use crate::trim::Trim;
use ka_ir::c::{self, Dialect, OpenClC};
use ka_ir::{Builtin, Label, Op, Stmt, StmtKind, Var};
use std::collections::BTreeSet;

impl<'a> Writer<'a> {
    /// The body of the kernel function.
    pub fn work_item(&mut self) {
        self.arrays();
        let dimensions = 0..self.kernel.rank;
        put!(self, "ulong box = get_global_id(0);");
        for d in dimensions.clone().rev() {
            let group = self.group_extent(d).unwrap_or(1);
            put!(self, "const ulong units{d} = (ka_shape{d} - 1) / {group} + 1, local{d} = 0;");
            if d == 0 {
                put!(self, "const ulong first0 = box * ka_extra0;");
            } else {
                put!(self, "const ulong boxes{d} = (units{d} - 1) / ka_extra{d} + 1;");
                put!(self, "const ulong first{d} = box % boxes{d} * ka_extra{d};");
                put!(self, "box /= boxes{d};");
            }
            put!(self, "const ulong taken{d} = min(ka_extra{d}, units{d} - first{d});");
        }
        for d in dimensions.clone() {
            let Some(extent) = self.group_extent(d) else {
                put!(self, "const ulong origin{d} = first{d}, count{d} = taken{d};");
                continue;
            };
            put!(self, "for (ulong group{d} = first{d}; group{d} < first{d} + taken{d}; group{d}++) {{");
            let count = if self.plan.is_ragged {
                format!("min({extent}UL, ka_shape{d} - origin{d})")
            } else {
                extent.to_string()
            };
            put!(self, "const ulong origin{d} = group{d} * {extent}, count{d} = {count};");
        }
        self.group_vars = self.find_group_vars();
        for var in self.group_vars.clone() {
            self.declare_var(var);
        }
        self.block(&self.kernel.body);
        put!(self, "next_group:;");
        self.kernel.group.iter().flatten().for_each(|_| put!(self, "}}"));
    }

    fn group_extent(&self, d: u8) -> Option<u32> {
        self.kernel.group.as_ref().map(|group| group[usize::from(d)])
    }

    fn find_group_vars(&self) -> BTreeSet<Var> {
        fn search(writer: &Writer<'_>, block: &[Stmt], vars: &mut BTreeSet<Var>) {
            for stmt in block {
                match (&stmt.kind, ir::op_of(writer.kernel, stmt)) {
                    (StmtKind::Set(var, _), _) | (_, Some(Op::Get(var))) => _ = vars.insert(*var),
                    (StmtKind::Block { label, .. }, _) if writer.plan.regions.contains_key(label) => {}
                    (kind, _) => kind.blocks().for_each(|inner| search(writer, inner, vars)),
                }
            }
        }
        let mut vars = BTreeSet::new();
        search(self, &self.kernel.body, &mut vars);
        vars
    }

    fn arrays(&mut self) {
        for (&memory, array) in &self.plan.storage.arrays {
            let (name, ty) = (c::memory_name(self.kernel, memory), OpenClC.type_name(c::stored_type(array.ty)));
            if let Some(offset) = array.scratch_offset {
                put!(self, "global {ty} *const {name} = (global {ty} *)(ka_scratch + {offset}) + {};", array.margin);
            } else {
                put!(self, "{ty} {name}_room[{}] __attribute__((aligned({ALIGNMENT})));", array.len);
                put!(self, "{ty} *const {name} = {name}_room + {};", array.margin);
                put!(self, "UNSPECIFIED({name}_room);");
            }
        }
    }

    /// The value of a builtin in lane 0.
    pub fn builtin(&self, builtin: Builtin) -> String {
        match builtin {
            Builtin::GlobalIndex(d) => format!("(origin{d} + local{d})"),
            Builtin::GlobalShape(d) => format!("ka_shape{d}"),
            Builtin::GroupIndex(d) => format!("group{d}"),
            Builtin::LocalIndex(d) => format!("local{d}"),
            Builtin::GroupShape(d) => format!("{}UL", self.group_extent(d).unwrap_or(1)),
        }
    }

    /// The row-major position in the launch of the item in `lane`.
    pub fn item(&self, lane: &str) -> String {
        (0..self.kernel.rank).fold(String::new(), |outer, d| {
            let outer = if d == 0 { outer } else { format!("({outer}) * ka_shape{d} + ") };
            let lane = if d == self.plan.axis { format!(" + {lane}") } else { String::new() };
            format!("{outer}origin{d} + local{d}{lane}")
        })
    }

    /// The place of lane 0 in carried memory.
    pub fn slot(&self) -> String {
        let axis = self.plan.axis;
        let row = self.outer_dimensions().iter().fold(String::from("0"), |outer, &d| {
            format!("({outer} * {} + local{d})", self.group_extent(d).unwrap_or(1))
        });
        format!("{row} * {} + local{axis}", self.plan.row_slots)
    }

    /// The dimensions that a region loops over, besides the vectors' own.
    fn outer_dimensions(&self) -> Vec<u8> {
        (0..self.kernel.rank).filter(|&d| d != self.plan.axis && self.group_extent(d) != Some(1)).collect()
    }

    /// Runs a region for each item of the group or box.
    pub fn region(&mut self, label: Label, body: &'a [Stmt]) {
        let (versions, outer, axis) = (&self.plan.regions[&label], self.outer_dimensions(), self.plan.axis);
        for d in &outer {
            put!(self, "for (ulong local{d} = 0; local{d} < count{d}; local{d}++) {{");
        }
        let (at, step) = (format!("local{axis}"), versions.careful.lanes);
        let count = match Trim::of(self.kernel, axis, body) {
            Some(Trim { bound, is_inclusive: true }) => format!("(min(count{axis} - 1, {}) + 1)", self.scalar(bound)),
            Some(Trim { bound, .. }) => format!("min(count{axis}, {})", self.scalar(bound)),
            None => format!("count{axis}"),
        };
        if let Some(fast) = &versions.fast {
            let lanes = fast.lanes;
            self.flow.restart = format!("careful{}", self.fresh());
            // Where guesses keep failing, `detour` makes the fast version try less and less often.
            put!(self, "for (ulong {at} = 0, detour = {lanes}; {at} < {count}; detour *= 2) {{");
            put!(self, "for (; {at} + {lanes} <= {count}; {at} += {lanes}, detour = {lanes}) {{");
            self.version(fast, label, body);
            put!(self, "}}");
            put!(self, "{}:", self.flow.restart);
            put!(self, "for (const ulong stop = min({at} + detour, {count}); {at} < stop; {at} += {step}) {{");
            self.version(&versions.careful, label, body);
            put!(self, "}}");
        } else {
            put!(self, "for (ulong {at} = 0; {at} < {count}; {at} += {step}) {{");
            self.version(&versions.careful, label, body);
        }
        (0..=outer.len()).for_each(|_| put!(self, "}}"));
    }

    fn version(&mut self, version: &'a Version, label: Label, body: &'a [Stmt]) {
        let skeleton = (self.lanes, self.shapes, self.all_on);
        (self.lanes, self.shapes, self.all_on) = (version.lanes, &version.shapes, version.is_whole);
        self.line = Default::default();
        if version.lanes > 1 {
            let (axis, lanes, mask) = (self.plan.axis, version.lanes, self.mask_type());
            if version.is_whole {
                put!(self, "{mask} on = -1;");
            } else {
                let iota = self.library.iota(ka_ir::Type::I32, lanes);
                put!(self, "{mask} on = {iota} < (int)min(count{axis} - local{axis}, {lanes}UL);");
            }
        }
        for var in Lifetimes::of(self.kernel, body).vars() {
            if !self.group_vars.contains(&var) {
                self.declare_var(var);
            }
        }
        self.labelled_block(label, body);
        (self.lanes, self.shapes, self.all_on) = skeleton;
    }
}
