//! Keeps PoCL from repeating a load after a barrier.
//!
//! Rather than save a value across a barrier, PoCL 7 may compute it again, loads and all, though another work-item
//! has written there since. It never repeats a volatile load.

use ka_ir::c::{self, OpenClC};
use ka_ir::{Access, AtomicOp, Kernel, Op, Space, StmtKind, walk};

/// As [`c::body`], but each load of memory that other items may write is volatile.
pub(super) fn body(kernel: &Kernel) -> String {
    // C spells an atomic load as a volatile one. Only the writer sees this copy: the IR has no atomics of small types.
    let mut copy = kernel.clone();
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(value) = stmt.kind
            && let Op::Load(address) = *kernel.op(value)
            && let Space::Shared { .. } | Space::Buffer { access: Access::Write, .. } =
                kernel.memories[address.memory].space
        {
            copy.values[value].op = Op::Atomic(AtomicOp::Load, address, Vec::new());
        }
    });
    c::body(&OpenClC, &copy)
}
