//! Keeps the `Bool`s of shared memory as bytes.
//!
//! Memory that was never written may hold any byte. A vendor's compiler takes that for 0 or 1 if it is
//! loaded as a `bool`, and so do the passes, which would let an index made from it escape its check.

use crate::{CompareOp, Kernel, Op, Space, StmtKind, Type};

pub fn run(kernel: &mut Kernel) {
    let mut has_bools = vec![false; kernel.memories.len()];
    for memory in kernel.memories.handles() {
        if let Space::Shared { ty: ty @ Type::Bool, .. } = &mut kernel.memories[memory].space {
            (*ty, has_bools[memory.index()]) = (Type::U8, true);
        }
    }
    if !has_bools.contains(&true) {
        return;
    }
    kernel.rewrite(|b, mut stmt| {
        if let StmtKind::Store(address, value) = &mut stmt.kind
            && has_bools[address.memory.index()]
        {
            *value = b.cast(*value, Type::U8);
        } else if let StmtKind::Let(value) = stmt.kind
            && let Op::Load(address) = *b.kernel.op(value)
            && has_bools[address.memory.index()]
        {
            let (byte, zero) = (b.value(Type::U8, Op::Load(address)), b.constant(0u8));
            b.kernel.values[value].op = Op::Compare(CompareOp::Ne, byte, zero);
        }
        b.keep(stmt);
    });
}
