//! Prefetches what a later trip or group will load, where the processor would not foresee it.

use super::Writer;
use super::code::put;
use super::place::Place;
use super::value::sum;
use crate::lanes::Shape;
use crate::storage::CACHE_LINE;
use ka_ir::analysis::Affine;
use ka_ir::{Builtin, Op, Space, Stmt, StmtKind, Type, Value};

/// How far ahead of its loads a group prefetches, so that memory has time to answer.
const BYTES_AHEAD: u64 = 8192;

/// As that, for the consecutive loads of a vector that also gathers.
const BYTES_AHEAD_OF_GATHERS: u32 = 2048;

/// As that, for a loop inside a region. A loop round regions has such long trips that one is enough.
const TRIPS_AHEAD: u64 = 8;

/// The rows of a vector's items that are larger than this would leave the cache before their turn.
const MAX_BYTES_OF_ROWS: u32 = 128 << 10;

/// A greater step is taken to be this one.
const MAX_STEP: i64 = 1 << 24;

impl Writer<'_> {
    /// Comes before a load of consecutive scalars.
    pub fn prefetch(&mut self, place: &Place) {
        let Some(scalars) = self.scalars_ahead(place).filter(|_| self.all_on) else { return };
        let size = place.ty.size();
        for offset in (0..self.lanes * size).step_by(CACHE_LINE as usize) {
            put!(self, "__builtin_prefetch((const void *)((size_t){} + {scalars} * {size} + {offset}));", place.base);
        }
    }

    /// Comes in a turned loop that has much to compute, during which memory would stand idle. It fetches the same
    /// trips of the item that is so many `items` further on.
    pub fn prefetch_next_rows(&mut self, body: &[Stmt], items: u32) {
        let mut seen = Vec::new();
        for stmt in body {
            let (StmtKind::Let(value) | StmtKind::Store(_, value)) = stmt.kind else { continue };
            let Some(at) = self.kernel.address_of(stmt).filter(|at| !seen.contains(at)) else { continue };
            let is_buffer = matches!(self.kernel.memories[at.memory].space, Space::Buffer { .. });
            let Some(pitch) = self.row_pitch(at.index).filter(|_| is_buffer) else { continue };
            seen.push(at);
            let place = self.place(at, self.kernel.ty(value));
            let (size, ahead) = (place.ty.size(), format!("({pitch}) * {}", items * place.ty.size()));
            for offset in (0..self.lanes * size).step_by(CACHE_LINE as usize) {
                let address = format!("(size_t){} + ({ahead} <= {MAX_BYTES_OF_ROWS} ? {ahead} : 0)", place.base);
                put!(self, "__builtin_prefetch((const void *)({address} + {offset}), 0, 2);");
            }
        }
    }

    /// In a turned loop, how far an index is from that of the next item, if that is the same for all.
    fn row_pitch(&self, index: Value) -> Option<String> {
        let outer = self.turned.as_ref()?.outer_shapes;
        let is_along_row = self.shapes.value(index) == Shape::Linear(1) && self.kernel.ty(index) == Type::U64;
        (is_along_row && matches!(outer.value(index), Shape::Linear(_) | Shape::Strided)).then_some(())?;
        let is_outside = |it| self.shapes_outside(it).is_some();
        let is_uniform = |it| outer.value(it) == Shape::Uniform;
        let mut terms = Affine::of(self.kernel, index, is_outside).terms;
        terms.retain(|(_, factors)| !factors.iter().all(|&it| is_uniform(it)));
        let is_known = terms.iter().flat_map(|term| &term.1).all(|&it| is_outside(it));
        is_known.then(|| sum(terms, |it| if is_uniform(it) { self.scalar(it) } else { self.stride_in(outer, it) }))
    }

    fn scalars_ahead(&self, place: &Place) -> Option<String> {
        let index = Affine::of(self.kernel, place.index, |_| false);
        if let Some(&(counter, is_round_regions)) = self.counters.last()
            && let Some(growth) = index.growth(|value| Some((value == counter).into()))
            && growth.terms.iter().flat_map(|(_, factors)| factors).all(|&it| self.shapes.value(it) == Shape::Uniform)
            && growth.clone().into_constant().is_none_or(|step| is_round_regions && step > 0)
        {
            let trips = if is_round_regions { 1 } else { TRIPS_AHEAD };
            return Some(format!("{trips}UL * ({})", sum(growth.terms, |it| self.scalar(it))));
        }
        if self.kernel.group.is_none() {
            let has_gathers = self.plan.regions.values().any(|region| region.has_gathers);
            let is_stream = has_gathers && self.loop_depth == 0 && self.is_usual();
            return is_stream.then(|| format!("{}UL", BYTES_AHEAD_OF_GATHERS / place.ty.size()));
        }
        // A group loads its data and then works on it, so memory would stand idle in between.
        let axis = self.plan.axis;
        let row = u64::from(self.group_extent(axis).filter(|_| self.plan.regions.len() > 1)?);
        let growth = index.growth(|value| match *self.kernel.op(value) {
            Op::Builtin(Builtin::GroupIndex(d)) if d == axis => Some(1),
            Op::Builtin(Builtin::GlobalIndex(d)) if d == axis => Some(row as i64),
            _ => Some(0),
        });
        // With no such growth, the next trip of some loop most likely goes on where the row ends.
        let step =
            growth.and_then(Affine::into_constant).filter(|&it| it > 0).map_or(row, |it| it.min(MAX_STEP) as u64);
        let rows = u64::from(self.kernel.group.iter().flatten().product::<u32>()) / row;
        Some(format!("{}UL", BYTES_AHEAD.div_ceil(step * u64::from(place.ty.size()) * rows) * step))
    }
}
