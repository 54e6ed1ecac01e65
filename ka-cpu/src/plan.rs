//! Chooses the vectors for each region.

use crate::cost::Estimate;
use crate::lanes::Shapes;
use crate::split::Split;
use crate::storage::Storage;
use crate::streaming;
use crate::trim::Trim;
use ka_core::Result;
use ka_ir::analysis::Usage;
use ka_ir::{Kernel, Label, Memory, Op, Stmt, StmtKind, Valid, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// The fewest lanes that a vector has.
pub const MIN_LANES: u32 = 4;

/// The most: a mask has a bit for each in a `ulong`.
const MAX_LANES: u32 = 64;

/// Everything that is decided before any code is written.
pub struct Plan<'s> {
    pub split: &'s Split,
    /// That of `split`.
    pub kernel: Valid<'s>,
    /// The 32-bit lanes of one of the processor's registers.
    pub native_lanes: u32,
    pub axis: u8,
    /// Whether a launch may end in a part of a group.
    pub is_ragged: bool,
    pub regions: FxHashMap<Label, Versions>,
    /// The lanes of the widest version of any region.
    pub max_lanes: u32,
    /// The lanes that one row of a group takes up in carried memory.
    pub row_slots: u32,
    pub storage: Storage,
    /// The buffers that a large launch writes past the cache.
    pub streamed: FxHashSet<Memory>,
}

/// The code for one region. It has a fixed few versions, so that its size stays linear.
pub struct Versions {
    /// Runs [`Split::rows_at_once`], and is tried first.
    pub rows_at_once: Option<Version>,
    /// Runs whole vectors, often several registers wide, and may guess.
    pub fast: Option<Version>,
    /// Runs the whole vectors among those that the fast one leaves, if a short period may have it leave them all.
    pub steady: Option<Version>,
    /// Runs the items that the fast one leaves: those of a row's end and of wrong guesses.
    pub careful: Version,
    /// Runs rows of fewer than this many items, if a launch may have any, as scalars.
    pub short_rows: Option<(u32, Version)>,
    /// Runs up to this many items at each end of a row as scalars, if the careful version would be slow there.
    pub edges: Option<(u32, Version)>,
    /// Whether each row of items loads the lines that the last one did, so that a box should be tall and narrow.
    pub wants_tall_boxes: bool,
    /// Whether gathers keep the processor from running ahead to the next vector's loads.
    pub has_gathers: bool,
    /// The vectors that the cost model judged. They are not written, but show what is slow.
    pub trial: Version,
}

impl Versions {
    pub fn is_scalar(&self) -> bool {
        self.careful.lanes == 1
    }

    /// The one that runs most items, if `rows_at_once` is left aside.
    pub fn usual(&self) -> &Version {
        self.fast.as_ref().unwrap_or(&self.careful)
    }
}

pub struct Version {
    pub lanes: u32,
    /// Whether each of its vectors has an item in every lane.
    pub is_whole: bool,
    pub shapes: Shapes,
}

impl<'s> Plan<'s> {
    pub fn new(kernel: &Kernel, split: &'s Split, native_lanes: u32) -> Result<Self> {
        let (axis, usage) = (split.axis, Usage::of(kernel));
        let row = kernel.group.as_ref().map(|group| group[usize::from(axis)]);
        let is_ragged = !usage.needs_whole_groups();
        let subgroup_size = kernel.subgroup_size.filter(|_| usage.has_subgroups);
        let chooser =
            Chooser { split, axis, native_lanes, row, subgroup_size, is_ragged, private_bytes: usage.private_bytes };
        let mut regions = FxHashMap::default();
        walk(&split.kernel.body, &mut |stmt| {
            if let StmtKind::Block { label, .. } = stmt.kind
                && split.regions.contains(&label)
            {
                regions.insert(label, chooser.versions(label, std::slice::from_ref(stmt)));
            }
        });
        let versions =
            regions.values().flat_map(|it: &Versions| it.fast.iter().chain(&it.rows_at_once).chain([&it.careful]));
        let max_lanes = versions.map(|version| version.lanes).max().unwrap_or(1);
        let row_slots = row.unwrap_or(1).next_multiple_of(chooser.careful_lanes());
        let rows = kernel.group.iter().flatten().product::<u32>() / row.unwrap_or(1);
        let storage = Storage::of(split, max_lanes, u64::from(rows) * u64::from(row_slots))?;
        // A line that gets both kinds of store is very slow, and guesses fail at the edges of each row.
        let has_edges = kernel.rank > 1 && regions.values().flat_map(|it| &it.fast).any(|it| it.shapes.has_guesses());
        let streamed = if max_lanes > 1 && !has_edges { streaming::buffers(kernel) } else { FxHashSet::default() };
        Ok(Self {
            split,
            kernel: split.validate()?,
            native_lanes,
            axis,
            is_ragged,
            regions,
            max_lanes,
            row_slots,
            storage,
            streamed,
        })
    }
}

struct Chooser<'s> {
    split: &'s Split,
    axis: u8,
    native_lanes: u32,
    /// The extent of a group along the axis.
    row: Option<u32>,
    /// Set if the kernel has operations on subgroups. A region with one runs each subgroup as a vector.
    subgroup_size: Option<u32>,
    is_ragged: bool,
    private_bytes: u64,
}

impl Chooser<'_> {
    fn careful_lanes(&self) -> u32 {
        if let Some(size) = self.subgroup_size {
            return size;
        }
        match self.row {
            Some(row) if row < MIN_LANES => 1,
            Some(row) => self.native_lanes.min(row.next_power_of_two()),
            None => self.native_lanes,
        }
    }

    fn version(&self, region: &[Stmt], lanes: u32, may_guess: bool) -> Version {
        let context = self.split.context(lanes, may_guess);
        Version { lanes, is_whole: may_guess || self.fills_rows(lanes), shapes: Shapes::of(&context, region) }
    }

    fn within_row(&self, lanes: u32) -> u32 {
        lanes.min(self.row.map_or(MAX_LANES, |row| 1 << row.ilog2())).min(MAX_LANES)
    }

    fn fills_rows(&self, lanes: u32) -> bool {
        lanes == 1 || (!self.is_ragged && self.row.is_some_and(|row| row % lanes == 0))
    }

    fn rows_at_once(&self, region: &[Stmt]) -> Option<Version> {
        let trial = self.version(region, self.native_lanes, true);
        let registers = Estimate::of(self.split, region, &trial.shapes, self.native_lanes).registers_for_rows()?;
        let lanes = Some(self.within_row(registers * self.native_lanes)).filter(|&lanes| lanes >= self.native_lanes)?;
        let version = self.version(region, lanes, true);
        let must_report =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Check { .. }) && !version.shapes.may_restart(stmt);
        (!ka_ir::contains(region, &must_report)).then_some(version)
    }

    fn versions(&self, label: Label, region: &[Stmt]) -> Versions {
        let lanes = self.careful_lanes();
        let trial = self.version(region, lanes, true);
        let estimate = Estimate::of(self.split, region, &trial.shapes, lanes);
        let has_subgroups =
            ka_ir::contains(region, &|stmt| matches!(self.split.kernel.op_of(stmt), Some(Op::Subgroup(..))));
        let registers = if has_subgroups { 1 } else { estimate.registers_in_flight(self.private_bytes) };
        let mut wide = self.within_row(lanes * registers);
        // A constant period may be long enough for a narrow vector alone.
        let periods = |version: &Version| version.shapes.periods(&self.split.kernel).count();
        while wide > lanes && periods(&trial) > 0 && periods(&self.version(region, wide, true)) < periods(&trial) {
            wide /= 2;
        }
        let (fast, lanes) = if lanes == 1 || (estimate.prefers_scalars() && !has_subgroups) {
            (None, 1)
        } else if wide < lanes || !estimate.affords_two_versions() {
            (None, lanes)
        } else {
            let fast = self.version(region, wide, true);
            // In a short row, wrong guesses are too common to leave them to narrow vectors.
            let is_trimmed =
                region[0].kind.blocks().any(|body| Trim::of(&self.split.kernel, self.axis, body).is_some());
            let careful = if self.fills_rows(wide) && !is_trimmed && estimate.is_light() { wide } else { lanes };
            if self.fills_rows(wide) && !fast.shapes.has_guesses() { (None, wide) } else { (Some(fast), careful) }
        };
        // Items that walk along rows of their own may be few, and each long.
        let may_have_short_rows =
            self.row.is_none() && (self.split.kernel.rank > 1 || estimate.has_windows) && lanes > 1;
        let shortest = Some(estimate.shortest_vector()).filter(|&shortest| may_have_short_rows && shortest > 1);
        let short_rows = shortest.map(|shortest| (shortest, self.version(region, 1, false)));
        let rows_at_once = self.split.rows_at_once.get(&label).and_then(|region| self.rows_at_once(region));
        let wants_tall_boxes = estimate.has_far_lanes || rows_at_once.is_some();
        let has_gathers = estimate.has_gathers;
        let careful = self.version(region, lanes, false);
        let is_often_left = fast.as_ref().is_some_and(|fast| fast.shapes.may_straddle(&self.split.kernel));
        let steady = (is_often_left && !careful.is_whole && estimate.affords_three_versions())
            .then(|| Version { is_whole: true, ..self.version(region, lanes, false) });
        let edges = (self.split.kernel.rank > 1 && fast.as_ref().is_some_and(|fast| fast.shapes.has_guesses()))
            .then(|| Estimate::at_edge(self.split, region, &careful.shapes, lanes).widest_scalar_edge())
            .filter(|&items| items > 0)
            .map(|items| (items, self.version(region, 1, false)));
        Versions { edges, rows_at_once, fast, steady, careful, short_rows, wants_tall_boxes, has_gathers, trial }
    }
}
