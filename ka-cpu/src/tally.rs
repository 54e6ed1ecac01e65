//! Finds the buffers whose atomic updates a work-item may gather in an array of its own, its *tally*.
//!
//! If a kernel only ever adds to a buffer and never looks at it, as with a histogram or a total, nobody can
//! tell when an addition is made. One atomic operation for each element and thread then does for all of them.
//! A sum of floats is then rounded otherwise, as it is when the items come in another order.

use ka_ir::{AtomicOp, BinaryOp, Constant, Kernel, Memory, MemoryDef, Op, Space, StmtKind, Type, walk};
use std::collections::BTreeMap;

/// The most bytes of a buffer that is tallied. A longer one is updated directly.
const MAX_BYTES: u32 = 4 << 20;

/// The most buffers of one kernel that are tallied.
const MAX_TALLIES: usize = 4;

#[derive(Clone, Copy)]
pub struct Tally {
    /// The work-item's array.
    pub array: Memory,
    /// The buffer's slot.
    pub slot: usize,
    pub ty: Type,
    pub op: BinaryOp,
}

/// The most elements of a buffer that is tallied.
pub fn max_len(ty: Type) -> u32 {
    MAX_BYTES / ty.size()
}

impl Tally {
    /// What an element of the array holds until it is updated.
    pub fn neutral(&self) -> Constant {
        match self.op {
            BinaryOp::Min | BinaryOp::Max if self.ty.is_float() => Constant::from_float(self.ty, f64::NAN),
            _ if self.ty.is_float() => Constant::from_float(self.ty, -0.0),
            BinaryOp::Min => Constant::from_int(self.ty, self.ty.range().1),
            BinaryOp::Max => Constant::from_int(self.ty, self.ty.range().0),
            BinaryOp::And => Constant::from_bits(self.ty, self.ty.mask()),
            _ => Constant::from_bits(self.ty, 0),
        }
    }

    /// The update that brings an element of the array into the buffer.
    pub fn merge(&self) -> AtomicOp {
        AtomicOp::Update(if self.op == BinaryOp::Sub { BinaryOp::Add } else { self.op })
    }
}

/// Declares a tally for each buffer that can have one.
pub fn add_tallies(kernel: &mut Kernel) -> BTreeMap<Memory, Tally> {
    let (uses, has_fence) = (kernel.count_uses(), kernel.body.iter().any(|stmt| stmt.has(&StmtKind::Fence)));
    // For each memory, the one update that all of its accesses are.
    let mut updates = BTreeMap::new();
    walk(&kernel.body, &mut |stmt| {
        let Some(memory) = kernel.memory_of(stmt) else { return };
        let update = match (&stmt.kind, kernel.op_of(stmt)) {
            (StmtKind::Let(value), Some(&Op::Atomic(AtomicOp::Update(op), ..))) if uses[value.index()] == 0 => {
                Some((kernel.ty(*value), op))
            }
            _ => None,
        };
        let known = updates.entry(memory).or_insert(update);
        *known = update.filter(|_| *known == update);
    });
    let mut tallies = BTreeMap::new();
    for (memory, update) in updates {
        if let (Some((ty, op)), Space::Buffer { slot, .. }) = (update, &kernel.memories[memory].space)
            && !has_fence
            && tallies.len() < MAX_TALLIES
        {
            let slot = *slot as usize;
            let array =
                kernel.memories.push(MemoryDef { space: Space::Shared { ty, len: max_len(ty) }, name: "tally".into() });
            tallies.insert(memory, Tally { array, slot, ty, op });
        }
    }
    tallies
}
