//! Keeps PoCL from adding barriers of its own to a kernel's loops.
//!
//! PoCL puts barriers in each innermost loop that it believes all of a group's work-items run alike. It also believes
//! that of a loop which some of them never reach, as in `if uniform { if varying { return } } for ...`. They then all
//! go the way of the first, even past a failed check of bounds.
//!
//! So each loop goes under a condition that always holds, but seems to vary between work-items. LLVM can drop it once
//! PoCL has made its loops over the work-items.

use super::one_barrier::holds_barrier;
use ka_ir::{Block, Builder, Kernel, Op, StmtKind, Type};

const ALWAYS: &str = "KA_ALWAYS";

/// What the source needs before a kernel that has been through [`insert`].
pub(super) fn definition() -> String {
    format!("#define {ALWAYS}() (get_local_id(0) < get_local_size(0))\n")
}

/// Guards each outermost loop that holds no barrier.
pub(super) fn insert(kernel: &mut Kernel) {
    let body = std::mem::take(&mut kernel.body);
    kernel.body = guarded(kernel, body);
}

fn guarded(kernel: &mut Kernel, block: Block) -> Block {
    let mut b = Builder::new(kernel);
    for mut stmt in block {
        if matches!(stmt.kind, StmtKind::Loop { .. } | StmtKind::For { .. }) && !holds_barrier(&stmt) {
            b.at = stmt.at;
            let always = b.value(Type::Bool, Op::Native(ALWAYS, Vec::new()));
            b.when(always, |b| b.extend([stmt]));
        } else {
            stmt.kind.blocks_mut().for_each(|inner| *inner = guarded(b.kernel, std::mem::take(inner)));
            b.extend([stmt]);
        }
    }
    b.finish()
}
