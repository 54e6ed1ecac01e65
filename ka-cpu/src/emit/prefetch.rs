//! Prefetches what a later trip or group will load, where the processor would not foresee it.

use super::Writer;
use super::code::put;
use super::place::Place;
use crate::lanes::Shape;
use crate::storage::CACHE_LINE;
use ka_ir::{BinaryOp, Builtin, Op, Value};

/// How far ahead of its loads a group prefetches, so that memory has time to answer.
const BYTES_AHEAD: u64 = 8192;

/// As that, for a loop inside a region. A loop round regions has such long trips that one is enough.
const TRIPS_AHEAD: u64 = 8;

/// How far the parts of an index are looked into.
const MAX_DEPTH: u32 = 5;

/// How much greater an index is after some step.
#[derive(Clone, Copy, Default)]
struct Growth {
    constant: u64,
    /// A value by which that is multiplied, such as the stride of a view.
    factor: Option<Value>,
}

impl Writer<'_> {
    /// Comes before a load of consecutive scalars.
    pub fn prefetch(&mut self, place: &Place) {
        let Some(scalars) = self.scalars_ahead(place).filter(|_| self.all_on) else { return };
        let size = place.ty.size();
        for offset in (0..self.lanes * size).step_by(CACHE_LINE as usize) {
            put!(self, "__builtin_prefetch((const void *)((size_t){} + {scalars} * {size} + {offset}));", place.base);
        }
    }

    fn scalars_ahead(&self, place: &Place) -> Option<String> {
        if let Some(&(counter, is_round_regions)) = self.counters.last() {
            let growth = self.growth(place.index, MAX_DEPTH, &|value| u64::from(value == counter));
            let trips = if is_round_regions { 1 } else { TRIPS_AHEAD };
            match growth.factor {
                Some(factor) => return Some(format!("{}UL * {}", trips * growth.constant, self.scalar(factor))),
                None if is_round_regions && growth.constant > 0 => return Some(format!("{}UL", growth.constant)),
                None => {}
            }
        }
        // A group loads its data and then works on it, so memory would stand idle in between.
        let axis = self.plan.axis;
        let row = u64::from(self.group_extent(axis).filter(|_| self.plan.regions.len() > 1)?);
        let growth = self.growth(place.index, MAX_DEPTH, &|value| match *self.kernel.op(value) {
            Op::Builtin(Builtin::GroupIndex(d)) if d == axis => 1,
            Op::Builtin(Builtin::GlobalIndex(d)) if d == axis => row,
            _ => 0,
        });
        // With no such growth, the next trip of some loop most likely goes on where the row ends.
        let step = if growth.factor.is_none() && growth.constant > 0 { growth.constant } else { row };
        let rows = u64::from(self.kernel.group.iter().flatten().product::<u32>()) / row;
        Some(format!("{}UL", BYTES_AHEAD.div_ceil(step * u64::from(place.ty.size()) * rows) * step))
    }

    /// An estimate, from the growth of the values that the step changes directly.
    fn growth(&self, index: Value, depth: u32, direct: &dyn Fn(Value) -> u64) -> Growth {
        let of = |value| depth.checked_sub(1).map_or(Growth::default(), |depth| self.growth(value, depth, direct));
        let scaled = |it: Growth, by: u64| Growth { constant: it.constant.saturating_mul(by).min(1 << 24), ..it };
        let larger_first = |a, b| {
            let mut both = [(of(a), b), (of(b), a)];
            both.sort_by_key(|(growth, _)| std::cmp::Reverse((growth.factor.is_some(), growth.constant)));
            both[0]
        };
        match *self.kernel.op(index) {
            Op::Binary(BinaryOp::Add, a, b) => larger_first(a, b).0,
            Op::Binary(BinaryOp::Shl, a, b) => {
                scaled(of(a), self.kernel.constant(b).map_or(0, |by| 1 << (by.bits() % 64)))
            }
            Op::Binary(BinaryOp::Mul, a, b) => {
                let (growth, by) = larger_first(a, b);
                let may_take_factor = growth.constant > 0 && growth.factor.is_none();
                match self.kernel.constant(by) {
                    Some(by) => scaled(growth, by.bits()),
                    None if may_take_factor && self.shapes.value(by) == Shape::Uniform => {
                        Growth { factor: Some(by), ..growth }
                    }
                    None => Growth::default(),
                }
            }
            _ => Growth { constant: direct(index), factor: None },
        }
    }
}
