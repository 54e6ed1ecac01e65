//! What a group's items tell one another across a barrier.
//!
//! Each kind of message has two cells of shared memory, and uses them in turn. So one barrier is enough: no
//! item can write a cell again until all have passed the barrier that follows their reads of it.

use crate::{
    Address, AtomicOp, BinaryOp, Builder, CompareOp, Kernel, Label, Memory, MemoryDef, Op, Space, StmtKind, Type,
    Value, Var,
};
use rustc_hash::FxHashMap;

/// Two cells, and the variable that says whose turn it is.
#[derive(Clone, Copy)]
struct Cells {
    memory: Memory,
    turn: Var,
}

impl Cells {
    fn new(kernel: &mut Kernel, name: &str, ty: Type) -> Self {
        let memory = kernel.memories.push(MemoryDef { space: Space::Shared { ty, len: 2 }, name: name.into() });
        Self { memory, turn: kernel.add_var("turn", Type::U32) }
    }

    /// The cell for this message.
    fn take_turn(self, b: &mut Builder<'_>) -> Address {
        let (index, one) = (b.get(self.turn), b.constant(1u32));
        let next = b.binary(BinaryOp::Xor, index, one);
        b.set(self.turn, next);
        Address { memory: self.memory, index }
    }
}

/// Counts the weights of the dead. The group is finished when they add up to its size.
#[derive(Clone, Copy)]
struct Census {
    cells: Cells,
    /// How many of the two cells this item has added its weight to.
    counted: Var,
    finished: Var,
}

/// The state that the pass adds to a group.
pub(super) struct Group {
    size: u32,
    /// 0 while the item is live, 1 once it has returned, and the group's size once it has faulted.
    weight: Var,
    census: Option<Census>,
    broadcasts: FxHashMap<Type, Cells>,
    /// The kernel's variables from this index on are the pass's.
    first_var: usize,
}

impl Group {
    pub fn new(kernel: &mut Kernel) -> Self {
        let size = kernel.group.as_ref().expect("a kernel with barriers has a group").iter().product();
        let first_var = kernel.vars.len();
        let weight = kernel.add_var("dead", Type::U32);
        Self { size, weight, census: None, broadcasts: FxHashMap::default(), first_var }
    }

    /// What must run before anything else.
    pub fn start(&self, b: &mut Builder<'_>) {
        for var in b.kernel.vars.handles().skip(self.first_var) {
            let zero = b.constant(crate::Constant::from_bits(b.kernel.vars[var].ty, 0));
            b.set(var, zero);
        }
        if let Some(census) = self.census {
            let zero = b.constant(0u32);
            for cell in [zero, b.constant(1u32)] {
                b.store(census.cells.memory, cell, zero);
            }
            b.push(StmtKind::Barrier);
        }
    }

    pub fn is_live(&self, b: &mut Builder<'_>) -> Value {
        let (weight, zero) = (b.get(self.weight), b.constant(0u32));
        b.compare(CompareOp::Eq, weight, zero)
    }

    /// In a group of one, this is also true of an item that has returned.
    pub fn has_faulted(&self, b: &mut Builder<'_>) -> Value {
        let (weight, size) = (b.get(self.weight), b.constant(self.size));
        b.compare(CompareOp::Eq, weight, size)
    }

    pub fn mark_returned(&self, b: &mut Builder<'_>) {
        let weight = b.constant(1u32);
        b.set(self.weight, weight);
    }

    pub fn mark_faulted(&self, b: &mut Builder<'_>) {
        let weight = b.constant(self.size);
        b.set(self.weight, weight);
    }

    /// Has the live items run `load`, and gives every item one of their results.
    pub fn broadcast(&mut self, b: &mut Builder<'_>, load: Value) -> Value {
        let ty = b.kernel.ty(load);
        let cell = self.broadcasts.entry(ty).or_insert_with(|| Cells::new(b.kernel, "broadcast", ty)).take_turn(b);
        let is_live = self.is_live(b);
        b.when(is_live, |b| {
            b.push(StmtKind::Let(load));
            b.push(StmtKind::Store(cell, load));
        });
        b.push(StmtKind::Barrier);
        b.value(ty, Op::Load(cell))
    }

    /// A barrier at which the group also learns whether it is finished.
    pub fn count_at_barrier(&mut self, b: &mut Builder<'_>) {
        let Census { cells, counted, finished } = self.census(b.kernel);
        let cell = cells.take_turn(b);
        let [zero, one, two, size] = [0, 1, 2, self.size].map(|number| b.constant(number));
        let (weight, times) = (b.get(self.weight), b.get(counted));
        let (is_dead, is_missing) = (b.compare(CompareOp::Ne, weight, zero), b.compare(CompareOp::Lt, times, two));
        let must_count = b.binary(BinaryOp::And, is_dead, is_missing);
        b.when(must_count, |b| {
            b.value(Type::U32, Op::Atomic(AtomicOp::Update(BinaryOp::Add), cell, vec![weight]));
            let times = b.binary(BinaryOp::Add, times, one);
            b.set(counted, times);
        });
        b.push(StmtKind::Barrier);
        let total = b.value(Type::U32, Op::Atomic(AtomicOp::Load, cell, Vec::new()));
        let is_finished = b.compare(CompareOp::Le, size, total);
        b.set(finished, is_finished);
    }

    /// Leaves a loop if the last count found the group finished. Its items are then all dead.
    pub fn leave_if_finished(&mut self, b: &mut Builder<'_>, label: Label) {
        let finished = self.census(b.kernel).finished;
        let finished = b.get(finished);
        b.when(finished, |b| {
            self.mark_returned(b);
            b.push(StmtKind::Break(label));
        });
    }

    fn census(&mut self, kernel: &mut Kernel) -> Census {
        *self.census.get_or_insert_with(|| Census {
            cells: Cells::new(kernel, "census", Type::U32),
            counted: kernel.add_var("counted", Type::U32),
            finished: kernel.add_var("finished", Type::Bool),
        })
    }
}
