//! How long a kernel's launches take, as they have been measured.

use crate::steering::Steering;
use ka_core::backend::Launch;
use ka_ir::{Kernel, Type};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// How many sorts of launch are remembered for one kernel.
const SORTS: usize = 64;

/// What a statement is taken to cost an item until a launch has been timed.
const NANOSECONDS_PER_STATEMENT: f32 = 1.0;

#[repr(C, align(128))]
pub struct Pace {
    /// Each has the tag of a sort, and the nanoseconds for one of its items as an `f32`.
    known: [AtomicU64; SORTS],
    /// The scalars that may decide how long its loops run, each with the first bit of its magnitude if it is a float.
    steering: Vec<(usize, Option<u32>)>,
    /// None if it has loops.
    guess: Option<f32>,
    is_erratic: bool,
}

/// Launches whose items, and whose scalars that may steer loops, are of about the same magnitudes.
#[derive(Clone, Copy, Default)]
pub struct Sort {
    hash: u64,
    items: f32,
}

impl Sort {
    fn place(self) -> usize {
        (self.hash >> (u64::BITS - SORTS.ilog2())) as usize
    }

    /// Never 0, which an empty place has.
    fn tag(self) -> u64 {
        (self.hash >> 16 | 1) & u64::from(u32::MAX)
    }
}

impl Pace {
    pub fn new(kernel: &Kernel) -> Self {
        let exponent = |ty| match ty {
            Type::F32 => Some(f32::MANTISSA_DIGITS + 1),
            Type::F64 => Some(f64::MANTISSA_DIGITS + 1),
            _ => None,
        };
        let steering = Steering::of(kernel);
        let params = steering.iter().flat_map(|steering| &steering.params);
        Self {
            known: [const { AtomicU64::new(0) }; SORTS],
            steering: params.map(|&param| (param.index(), exponent(kernel.params[param].ty))).collect(),
            guess: steering.is_none().then(|| ka_ir::size(&kernel.body) as f32 * NANOSECONDS_PER_STATEMENT),
            is_erratic: steering.is_some_and(|steering| steering.has_data),
        }
    }

    /// Whether launches of one sort may differ much, because of their data.
    pub fn is_erratic(&self) -> bool {
        self.is_erratic
    }

    #[inline]
    pub fn sort(&self, launch: &Launch<'_>) -> Sort {
        let items: u64 = launch.shape.iter().product();
        let magnitudes = self.steering.iter().map(|&(index, exponent)| {
            let bits = launch.scalars[index];
            exponent.map_or(bits.leading_zeros().into(), |first| bits >> first)
        });
        let mix = |hash: u64, number: u64| (hash.rotate_left(26) ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Sort { hash: magnitudes.fold(mix(0, items.leading_zeros().into()), mix), items: items as f32 }
    }

    /// The nanoseconds that one thread took for such a launch, if one has been timed.
    #[inline]
    pub fn measured(&self, sort: Sort) -> Option<f32> {
        let known = self.known[sort.place()].load(Relaxed);
        (known >> 32 == sort.tag()).then(|| f32::from_bits(known as u32) * sort.items)
    }

    /// The same before that. A kernel with loops may take for ever.
    pub fn guess(&self, sort: Sort) -> f32 {
        self.guess.map_or(f32::INFINITY, |per_item| per_item * sort.items)
    }

    /// A slow launch is forgotten gradually, since sharing a short one costs less than not sharing a long one.
    pub fn record(&self, sort: Sort, took: Duration) {
        let kept = if self.is_erratic() { 0.7 } else { 0.25 };
        let nanoseconds = (took.as_nanos() as u64 as f32).max(self.measured(sort).unwrap_or(0.0) * kept);
        self.known[sort.place()].store(sort.tag() << 32 | u64::from((nanoseconds / sort.items).to_bits()), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ka_ir::{Builder, Op, ParamDef, ParamRole, StmtKind};

    #[test]
    fn a_timing_says_nothing_of_a_launch_that_loops_far_longer() {
        let mut kernel = Kernel { rank: 1, ..Kernel::default() };
        let mut b = Builder::new(&mut kernel);
        let param = b.kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Plain, name: "rounds".into() });
        let (start, end) = (b.constant(0u64), b.value(Type::U64, Op::Param(param)));
        b.count(start, end, |b, _, _| b.push(StmtKind::Fence));
        kernel.body = b.finish();

        let pace = Pace::new(&kernel);
        let sort = |items, rounds| pace.sort(&Launch::new(&[items], &[rounds], &[], 0));
        pace.record(sort(100, 10), Duration::from_nanos(400));
        let measured =
            [(120, 11), (100, 1_000_000), (100_000, 10)].map(|(items, rounds)| pace.measured(sort(items, rounds)));
        assert_eq!((measured, pace.guess(sort(1, 1))), ([Some(480.0), None, None], f32::INFINITY));
    }
}
