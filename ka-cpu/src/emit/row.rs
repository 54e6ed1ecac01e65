//! The loop over one row of items, in which the fast and the careful version of a region take turns.

use super::Writer;
use super::code::put;
use crate::lanes::Shape;
use crate::plan::{Version, Versions};
use crate::trim::Trim;
use ka_ir::{Label, Op, Stmt, StmtKind};
use rustc_hash::FxHashSet;

/// The most statements that the loop over a group's row is unrolled into, in a kernel of so many regions at most.
const MAX_UNROLLED: u32 = 64;
pub const MAX_UNROLLED_REGIONS: usize = 8;

/// The most vectors of a row that are unrolled in each step of a tree.
const MAX_VECTORS_IN_TREE: u32 = 4;

impl<'a> Writer<'a> {
    /// Runs one row from the item `start` on.
    pub fn row(&mut self, start: &str, label: Label, body: &'a [Stmt]) {
        let versions = &self.plan.regions[&label];
        let Some(fast) = &versions.fast else {
            let write = |this: &mut Self| this.careful_row(start, label, body);
            return if versions.is_scalar() { self.scalar_row(label, body, write) } else { write(self) };
        };
        put!(self, "all_items += count{};", self.plan.axis);
        self.flow.restart = format!("careful{}", self.fresh());
        if fast.shapes.is_repeatable() && self.kernel.group.is_none() {
            self.overlapping_row(start, fast, label, body);
        } else if versions.careful.lanes == fast.lanes && versions.careful.is_whole {
            self.row_of_whole_vectors(start, fast, label, body);
        } else {
            self.row_with_detours(start, fast, label, body);
        }
    }

    /// How many items of a row may do anything.
    fn busy_items(&self, body: &[Stmt]) -> String {
        let axis = self.plan.axis;
        match Trim::of(self.kernel, axis, body) {
            Some(Trim { bound, is_inclusive: true }) => format!("(min(count{axis} - 1, {}) + 1)", self.scalar(bound)),
            Some(Trim { bound, .. }) => format!("min(count{axis}, {})", self.scalar(bound)),
            None => format!("count{axis}"),
        }
    }

    /// The row of a region that has no fast version.
    fn careful_row(&mut self, start: &str, label: Label, body: &'a [Stmt]) {
        let (careful, axis, count) = (&self.plan.regions[&label].careful, self.plan.axis, self.busy_items(body));
        let (at, step) = (format!("local{axis}"), careful.lanes);
        let is_short = self.group_extent(axis).is_some_and(|row| row / step * body.len() as u32 <= MAX_UNROLLED);
        let is_straight = body.iter().all(|stmt| stmt.kind.blocks().next().is_none());
        let has_fixed_ends = !self.plan.is_ragged && start == "0";
        if is_short && is_straight && has_fixed_ends && self.plan.regions.len() <= MAX_UNROLLED_REGIONS {
            put!(self, "#pragma unroll");
        }
        put!(self, "for (ulong {at} = {start}; {at} < {count}; {at} += {step}) {{");
        self.version(careful, label, body);
        put!(self, "}}");
    }

    /// Both versions are as wide, and fill the row.
    fn row_of_whole_vectors(&mut self, start: &str, fast: &'a Version, label: Label, body: &'a [Stmt]) {
        let (at, count) = (format!("local{}", self.plan.axis), self.busy_items(body));
        let is_short = self.group_extent(self.plan.axis).is_some_and(|row| row / fast.lanes <= MAX_VECTORS_IN_TREE);
        if self.is_in_tree && is_short {
            put!(self, "#pragma unroll");
        }
        put!(self, "for (ulong {at} = {start}; {at} < {count}; {at} += {}) {{", fast.lanes);
        put!(self, "{{");
        self.version(fast, label, body);
        put!(self, "continue;");
        put!(self, "}}");
        put!(self, "{}: {{", self.flow.restart);
        self.after_fast_version(label, body);
    }

    /// The careful version runs up to a multiple of `detour`, which grows while guesses keep failing.
    fn row_with_detours(&mut self, start: &str, fast: &'a Version, label: Label, body: &'a [Stmt]) {
        let (at, count) = (format!("local{}", self.plan.axis), self.busy_items(body));
        let (lanes, step) = (fast.lanes, self.plan.regions[&label].careful.lanes);
        put!(self, "for (ulong {at} = {start}, detour = {step}; {at} < {count}; detour *= 2) {{");
        put!(self, "for (; {at} + {lanes} <= {count}; {at} += {lanes}, detour = {step}) {{");
        self.version(fast, label, body);
        put!(self, "}}");
        put!(self, "{}:;", self.flow.restart);
        put!(self, "for (const ulong stop = min(({at} | (detour - 1)) + 1, {count}); {at} < stop; {at} += {step}) {{");
        self.after_fast_version(label, body);
    }

    /// Where an item may run twice, fast vectors overlap, so as to stay aligned and to leave
    /// little to the careful version: nothing at a ragged end, and one of its vectors at an edge.
    fn overlapping_row(&mut self, start: &str, fast: &'a Version, label: Label, body: &'a [Stmt]) {
        let (axis, lanes, step) = (self.plan.axis, fast.lanes, self.plan.regions[&label].careful.lanes);
        let (at, count) = (format!("local{axis}"), format!("count{axis}"));
        // The items before `next`, and those from `end` on, have run.
        put!(self, "for (ulong next = {start}, end = {count}, detour = {step}; next < end;) {{");
        put!(self, "ulong {at} = next, stop;");
        put!(self, "if (end >= {lanes}) {{");
        self.before_row(fast, body);
        put!(self, "for ({at} = min(next, end - {lanes}); {at} + {lanes} <= end;) {{");
        let vector = |this: &mut Self| {
            this.version(fast, label, body);
            put!(this, "next = {at} + {lanes}, detour = {step}, {at} = next & -{lanes}UL;");
        };
        match &self.head_of_stretch(fast, body)[..] {
            [] => vector(self),
            head => self.stretch(fast, head, "end", vector),
        }
        self.written.clear();
        put!(self, "}}");
        put!(self, "continue;");
        put!(self, "}}");
        put!(self, "{}:;", self.flow.restart);
        // The vector may have written over the results of items that had run, so all of its items run again.
        let edge = self.scalar_edges(start, fast, label, body);
        put!(self, "if (end + {edge} >= {count} && next + {lanes} >= end && end >= {}) {{", lanes + step);
        put!(self, "next = {at}, stop = end, {at} = end -= {step};");
        put!(self, "}} else {{");
        put!(self, "stop = next = min((next | (detour - 1)) + 1, end), detour *= 2;");
        put!(self, "}}");
        put!(self, "for (; {at} < stop; {at} += {step}) {{");
        self.after_fast_version(label, body);
    }

    /// Writes once what a region starts with that is the same all along the row. The C compiler would leave a
    /// division in the loop, and all that follows from it.
    fn before_row(&mut self, fast: &Version, body: &[Stmt]) {
        let mut by_item = FxHashSet::default();
        for stmt in body {
            let mut is_same = true;
            self.kernel.for_each_use(&stmt.kind, |it| {
                is_same &= !by_item.contains(&it) && fast.shapes.value(it) == Shape::Uniform;
            });
            match stmt.kind {
                StmtKind::Let(value)
                    if is_same && matches!(self.kernel.op(value), Op::Binary(..) | Op::Compare(..)) =>
                {
                    self.define(value);
                }
                StmtKind::Let(value) => {
                    by_item.insert(value);
                    continue;
                }
                StmtKind::Check { holds, .. } if is_same => self.restart_unless(&self.scalar(holds)),
                // A later division may rely on it.
                _ => break,
            }
            self.written.insert(stmt.id);
        }
    }

    /// Where a vector at an end of an overlapping row has given up, runs one item there, and has it try again.
    /// Returns how many items it may take from each end.
    fn scalar_edges(&mut self, start: &str, fast: &Version, label: Label, body: &'a [Stmt]) -> u32 {
        let Some((edge, scalars)) = &self.plan.regions[&label].edges else { return 0 };
        let (at, count, lanes) = (format!("local{}", self.plan.axis), format!("count{}", self.plan.axis), fast.lanes);
        put!(self, "const bool is_first = {at} == next && next < {start} + {edge} && next + {lanes} < end;");
        put!(self, "if (is_first || (end + {edge} > {count} && next + {lanes} >= end && end > {lanes})) {{");
        put!(self, "if (is_first) next++; else next = {at}, {at} = --end;");
        self.version(scalars, label, body);
        put!(self, "continue;");
        put!(self, "}}");
        *edge
    }

    /// Writes the careful version, and closes its loop and the row's.
    fn after_fast_version(&mut self, label: Label, body: &'a [Stmt]) {
        let (Versions { steady, careful, .. }, axis) = (&self.plan.regions[&label], self.plan.axis);
        put!(self, "slow_items += min(count{axis} - local{axis}, {}UL);", careful.lanes);
        if let Some(steady) = steady {
            put!(self, "if (local{axis} + {} <= count{axis}) {{", steady.lanes);
            self.version(steady, label, body);
            put!(self, "continue;");
            put!(self, "}}");
        }
        self.is_cold = !careful.is_whole;
        self.version(careful, label, body);
        self.is_cold = false;
        put!(self, "}}");
        put!(self, "}}");
    }
}
