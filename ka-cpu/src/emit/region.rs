//! The loops that run a region for each item of a group or box.

use super::Writer;
use super::code::put;
use crate::lanes::Lifetimes;
use crate::plan::Version;
use crate::rows::ROWS;
use crate::trim::Trim;
use ka_ir::{Label, Stmt};

/// The most statements that the loop over a group's row is unrolled into, in a kernel of so many regions at most.
const MAX_UNROLLED: u32 = 64;
const MAX_UNROLLED_REGIONS: usize = 8;

impl<'a> Writer<'a> {
    /// The row-major position in the launch of the item in `lane`.
    pub fn item(&self, lane: &str) -> String {
        (0..self.kernel.rank).fold(String::new(), |outer, d| {
            let outer = if d == 0 { outer } else { format!("({outer}) * ka_shape{d} + ") };
            let lane = if d == self.plan.axis { format!(" + {lane}") } else { String::new() };
            format!("{outer}origin{d} + local{d}{lane}")
        })
    }

    /// The place in carried memory of lane 0, or of the item some rows below it.
    pub fn slot(&self, below: u32) -> String {
        let axis = self.plan.axis;
        let row = self.outer_dimensions().iter().fold(String::from("0"), |outer, &d| {
            format!("({outer} * {} + local{d})", self.group_extent(d).unwrap_or(1))
        });
        format!("({row} + {below}) * {} + local{axis}", self.plan.row_slots)
    }

    /// The dimensions that a region loops over, besides the vectors' own.
    fn outer_dimensions(&self) -> Vec<u8> {
        (0..self.kernel.rank).filter(|&d| d != self.plan.axis && self.group_extent(d) != Some(1)).collect()
    }

    /// Runs a region for each item of the group or box.
    pub fn region(&mut self, label: Label, body: &'a [Stmt]) {
        let (axis, mut outer) = (self.plan.axis, self.outer_dimensions());
        let short_rows = self.plan.regions[&label].short_rows.as_ref();
        if let Some((shortest, scalars)) = short_rows {
            put!(self, "if (count{axis} < {shortest}) {{");
            self.nested_loops(&outer, |this| {
                put!(this, "SCALAR_LOOP for (ulong local{axis} = 0; local{axis} < count{axis}; local{axis}++) {{");
                this.version(scalars, label, body);
                put!(this, "}}");
            });
            put!(self, "}} else {{");
        }
        match self.plan.regions[&label].rows_at_once.as_ref().and_then(|version| Some((version, outer.pop()?))) {
            Some((version, d)) => self.nested_loops(&outer, |this| this.bands(version, d, label, body)),
            None => self.nested_loops(&outer, |this| this.row("0", label, body)),
        }
        if short_rows.is_some() {
            put!(self, "}}");
        }
    }

    fn nested_loops(&mut self, dimensions: &[u8], body: impl FnOnce(&mut Self)) {
        for d in dimensions {
            put!(self, "for (ulong local{d} = 0; local{d} < count{d}; local{d}++) {{");
        }
        body(self);
        dimensions.iter().for_each(|_| put!(self, "}}"));
    }

    /// Runs the rows along `d` several at once as far as that goes, and the rest of each by itself.
    fn bands(&mut self, version: &'a Version, d: u8, label: Label, body: &'a [Stmt]) {
        let (axis, lanes) = (self.plan.axis, version.lanes);
        let combined = self.plan.split.rows_at_once[&label].iter().flat_map(|region| region.kind.blocks()).next();
        self.flow.restart = format!("by_row{}", self.fresh());
        put!(self, "for (ulong band = 0; band < count{d}; band += {ROWS}) {{");
        put!(self, "ulong done = 0;");
        put!(self, "for (; band + {ROWS} <= count{d} && done + {lanes} <= count{axis}; done += {lanes}) {{");
        put!(self, "const ulong local{d} = band, local{axis} = done;");
        self.version(version, label, combined.expect("the plan has a version of it"));
        put!(self, "}}");
        put!(self, "{}:", self.flow.restart);
        put!(self, "for (ulong local{d} = band; local{d} < min(band + {ROWS}, count{d}); local{d}++) {{");
        self.row("done", label, body);
        put!(self, "}}");
        put!(self, "}}");
    }

    /// Runs one row from the item `start` on.
    fn row(&mut self, start: &str, label: Label, body: &'a [Stmt]) {
        let (versions, axis) = (&self.plan.regions[&label], self.plan.axis);
        let (at, step) = (format!("local{axis}"), versions.careful.lanes);
        let count = match Trim::of(self.kernel, axis, body) {
            Some(Trim { bound, is_inclusive: true }) => format!("(min(count{axis} - 1, {}) + 1)", self.scalar(bound)),
            Some(Trim { bound, .. }) => format!("min(count{axis}, {})", self.scalar(bound)),
            None => format!("count{axis}"),
        };
        let Some(fast) = &versions.fast else {
            let is_short = self.group_extent(axis).is_some_and(|row| row / step * body.len() as u32 <= MAX_UNROLLED);
            let is_straight = body.iter().all(|stmt| stmt.kind.blocks().next().is_none());
            let each_vector = |this: &mut Self| {
                if is_short
                    && is_straight
                    && !this.plan.is_ragged
                    && start == "0"
                    && this.plan.regions.len() <= MAX_UNROLLED_REGIONS
                {
                    put!(this, "#pragma unroll");
                }
                put!(this, "for (ulong {at} = {start}; {at} < {count}; {at} += {step}) {{");
                this.version(&versions.careful, label, body);
                put!(this, "}}");
            };
            let is_scalar = step == 1 && self.kernel.group.is_none();
            return if is_scalar { self.scalar_row(body, each_vector) } else { each_vector(self) };
        };
        let lanes = fast.lanes;
        self.flow.restart = format!("careful{}", self.fresh());
        if fast.shapes.is_repeatable() && self.kernel.group.is_none() {
            return self.overlapping_row(start, fast, label, body);
        }
        if step == lanes && versions.careful.is_whole {
            put!(self, "for (ulong {at} = {start}; {at} < {count}; {at} += {lanes}) {{");
            put!(self, "{{");
            self.version(fast, label, body);
            put!(self, "continue;");
            put!(self, "}}");
            put!(self, "{}: {{", self.flow.restart);
            return self.after_fast_version(label, body);
        }
        // The careful version runs up to a multiple of `detour`, which grows while guesses keep failing.
        put!(self, "for (ulong {at} = {start}, detour = {step}; {at} < {count}; detour *= 2) {{");
        put!(self, "for (; {at} + {lanes} <= {count}; {at} += {lanes}, detour = {step}) {{");
        self.version(fast, label, body);
        put!(self, "}}");
        put!(self, "{}:", self.flow.restart);
        put!(self, "for (const ulong stop = min(({at} | (detour - 1)) + 1, {count}); {at} < stop; {at} += {step}) {{");
        self.after_fast_version(label, body);
    }

    /// As `row`, where an item may run twice. Fast vectors then overlap, so as to stay aligned and to leave
    /// little to the careful version: nothing at a ragged end, and one of its vectors at an edge.
    fn overlapping_row(&mut self, start: &str, fast: &'a Version, label: Label, body: &'a [Stmt]) {
        let (axis, lanes, step) = (self.plan.axis, fast.lanes, self.plan.regions[&label].careful.lanes);
        let (at, count) = (format!("local{axis}"), format!("count{axis}"));
        // The items before `next`, and those from `end` on, have run.
        put!(self, "for (ulong next = {start}, end = {count}, detour = {step}; next < end;) {{");
        put!(self, "ulong {at} = next, stop;");
        put!(self, "if (end >= {lanes}) {{");
        put!(self, "for ({at} = min(next, end - {lanes}); {at} + {lanes} <= end; {at} = next & -{lanes}UL) {{");
        self.version(fast, label, body);
        put!(self, "next = {at} + {lanes}, detour = {step};");
        put!(self, "}}");
        put!(self, "continue;");
        put!(self, "}}");
        put!(self, "{}:", self.flow.restart);
        // The vector may have written over the results of items that had run, so all of its items run again.
        put!(self, "if (end == {count} && next + {lanes} >= end && end >= {}) {{", lanes + step);
        put!(self, "next = {at}, stop = end, {at} = end -= {step};");
        put!(self, "}} else {{");
        put!(self, "stop = next = min((next | (detour - 1)) + 1, end), detour *= 2;");
        put!(self, "}}");
        put!(self, "for (; {at} < stop; {at} += {step}) {{");
        self.after_fast_version(label, body);
    }

    /// Writes the careful version, and closes its loop and the row's.
    fn after_fast_version(&mut self, label: Label, body: &'a [Stmt]) {
        let careful = &self.plan.regions[&label].careful;
        self.is_cold = !careful.is_whole;
        self.version(careful, label, body);
        self.is_cold = false;
        put!(self, "}}");
        put!(self, "}}");
    }

    /// Writes the body of the loop over a row's vectors.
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
