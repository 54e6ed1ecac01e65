//! Splits a kernel at its barriers.
//!
//! The result is the program of a whole group. Its *skeleton* runs once, and each *region* in it runs
//! for one item after another, which is all that a barrier asks for. A region is a `Block` that
//! nothing jumps out of, and it shares only memory with other regions.

mod carry;
mod counters;
mod cut;
mod exits;
mod pieces;
mod prune;
mod rows;
mod skeleton;
#[cfg(test)]
mod tests;

pub use rows::ROWS;

use crate::bounds::Bounds;
use crate::lanes::{Along, Context, Shape, Shapes};
use crate::loop_tests::LoopTests;
use crate::tally::{self, Tally};
use ka_core::Result;
use ka_core::backend::validate;
use ka_ir::{
    Address, AtomicOp, Block, Kernel, Label, Memory, MemoryDef, Space, StmtKind, Type, Valid, Value, Var, walk_mut,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A kernel as a skeleton and regions.
pub struct Split {
    pub kernel: Kernel,
    /// The dimension that vectors lie along.
    pub axis: u8,
    /// The labels of the blocks that are regions.
    pub regions: FxHashSet<Label>,
    /// The private memories that outlive a region, so that each item of the group needs its own. With
    /// each is the shape that its contents are likely to have.
    pub carried: FxHashMap<Memory, Shape>,
    pub bounds: Bounds,
    /// Some regions again, for several rows at once.
    pub rows_at_once: FxHashMap<Label, Block>,
    /// For the indices at which those access carried memory: how far below the first row that is.
    pub rows_below: FxHashMap<Value, u32>,
    /// The buffers whose updates a work-item may gather.
    pub tallies: BTreeMap<Memory, Tally>,
    pub tests: LoopTests,
    /// The labels of the blocks that are pieces of a long region, each with the variables that outlive it.
    pub pieces: FxHashMap<Label, Vec<Var>>,
}

impl Split {
    /// Splits a kernel whose vectors will lie along the dimension `axis`.
    pub fn of(kernel: &Kernel, axis: u8) -> Self {
        let mut split = cut::into_regions(kernel, axis);
        let likely = Shapes::of(&split.context(2, false), &split.kernel.body);
        exits::close_regions(&mut split);
        carry::between_regions(&mut split, &likely);
        split.for_each_region(|split, label, body, _| {
            counters::separate(&mut split.kernel, body);
            let combined = rows::combine(split, axis, label, body);
            split.rows_at_once.extend(combined.map(|body| (label, body)));
        });
        pieces::cut(&mut split);
        split.tallies = tally::add_tallies(&mut split.kernel);
        split.tests = LoopTests::of(&mut split.kernel, &split.regions, &split.rows_at_once, axis);
        split
    }

    /// One way to run its regions.
    pub fn context(&self, lanes: u32, may_guess: bool) -> Context<'_> {
        let Self { ref kernel, ref carried, ref tests, axis, .. } = *self;
        Context { kernel, carried, tests, along: Along::Axis(axis), lanes, may_guess }
    }

    /// Whether an atomic operation is on neighbouring scalars that only this thread sees, if the launch has tallies.
    pub fn is_vector_atomic(&self, shapes: &Shapes, op: AtomicOp, Address { memory, index }: Address) -> bool {
        let is_shared = matches!(self.kernel.memories[memory].space, Space::Shared { .. });
        (is_shared || self.tallies.contains_key(&memory))
            && (shapes.value(index), self.kernel.ty(index)) == (Shape::Linear(1), Type::U64)
            && op != AtomicOp::CompareExchange
    }

    /// Checks the kernel, both as it is and with its regions for several rows at once.
    pub fn validate(&self) -> Result<Valid<'_>> {
        if !self.rows_at_once.is_empty() {
            let mut other = self.kernel.clone();
            walk_mut(&mut other.body, &mut |stmt| {
                if let Some(region) = stmt.kind.label().and_then(|label| self.rows_at_once.get(&label)) {
                    stmt.kind = region[0].kind.clone();
                }
            });
            validate(&other, "the combining of rows")?;
        }
        validate(&self.kernel, "the splitting at barriers")
    }

    /// Declares a place where each item keeps one scalar.
    fn add_carried(&mut self, name: &str, ty: Type, likely: Shape) -> Memory {
        let memory = self.kernel.memories.push(MemoryDef { space: Space::Private { ty, len: 1 }, name: name.into() });
        self.carried.insert(memory, likely);
        memory
    }

    /// Visits each region in order, with its label, its body and the innermost loop round it.
    fn for_each_region(&mut self, mut visit: impl FnMut(&mut Self, Label, &mut Block, Option<Label>)) {
        fn search(
            split: &mut Split,
            block: &mut Block,
            in_loop: Option<Label>,
            visit: &mut impl FnMut(&mut Split, Label, &mut Block, Option<Label>),
        ) {
            for stmt in block {
                let in_loop = stmt.kind.label().filter(|_| stmt.is_loop()).or(in_loop);
                match &mut stmt.kind {
                    StmtKind::Block { label, body } if split.regions.contains(label) => {
                        visit(split, *label, body, in_loop);
                    }
                    kind => kind.blocks_mut().for_each(|inner| search(split, inner, in_loop, visit)),
                }
            }
        }
        let mut body = std::mem::take(&mut self.kernel.body);
        search(self, &mut body, None, &mut visit);
        self.kernel.body = body;
    }
}
