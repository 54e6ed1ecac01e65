//! The loops that run a region for each item of a group or box.

use super::Writer;
use super::code::put;
use crate::lanes::Lifetimes;
use crate::plan::Version;
use crate::split::ROWS;
use ka_ir::{Label, Stmt};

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
                put!(this, "all_items += count{axis}, slow_items += count{axis};");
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
        let combined = combined.expect("the plan has a version of it");
        self.flow.restart = format!("by_row{}", self.fresh());
        let mut width = format!("count{axis}");
        if self.kernel.group.is_none() {
            self.open_panels(combined, d, version);
            width = format!("min({width}, {}UL)", self.panel_width());
        }
        put!(self, "for (ulong band = 0; band < count{d}; band += {ROWS}) {{");
        put!(self, "ulong done = 0;");
        put!(self, "for (; band + {ROWS} <= count{d} && done + {lanes} <= {width}; done += {lanes}) {{");
        put!(self, "const ulong local{d} = band, local{axis} = done;");
        self.measure_panels(lanes);
        self.version(version, label, combined);
        self.panels.clear();
        put!(self, "}}");
        put!(self, "{}:", self.flow.restart);
        put!(self, "for (ulong local{d} = band; local{d} < min(band + {ROWS}, count{d}); local{d}++) {{");
        self.row("done", label, body);
        put!(self, "}}");
        put!(self, "}}");
    }

    /// Writes the body of the loop over a row's vectors.
    pub fn version(&mut self, version: &'a Version, label: Label, body: &'a [Stmt]) {
        let skeleton = (self.lanes, self.shapes, self.all_on);
        (self.lanes, self.shapes, self.all_on) = (version.lanes, &version.shapes, version.is_whole);
        self.line = Default::default();
        self.is_usual_version = std::ptr::eq(version, self.plan.regions[&label].usual());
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
        self.declare_kept_windows(body);
        self.labelled_block(label, body);
        (self.lanes, self.shapes, self.all_on) = skeleton;
        self.is_usual_version = false;
    }
}
