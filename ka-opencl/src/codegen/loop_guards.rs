//! Keeps PoCL from adding barriers of its own to a kernel's loops.
//!
//! PoCL puts barriers in each innermost loop that it believes all of a group's work-items run alike. It also believes
//! that of a loop which some of them never reach, as in `if uniform { if varying { return } } for ...`. They then all
//! go the way of the first, even past a failed check of bounds.
//!
//! So each loop goes under a condition that always holds, but seems to vary between work-items. LLVM can drop it once
//! PoCL has made its loops over the work-items.

use ka_ir::{Block, Builder, Intrinsic, Kernel, StmtKind, Type};

/// What the source needs before a kernel that has been through [`insert`].
pub(super) fn definition() -> String {
    format!("#define {}() (get_local_id(0) < get_local_size(0))\n", Intrinsic::Always.name())
}

/// Guards each outermost loop that holds no barrier.
pub(super) fn insert(kernel: &mut Kernel) {
    kernel.rebuild(guard);
}

fn guard(b: &mut Builder<'_>, block: Block) {
    for mut stmt in block {
        if stmt.is_loop() && !stmt.has(&StmtKind::Barrier) {
            b.at = stmt.at;
            let always = b.intrinsic(Type::Bool, Intrinsic::Always, &[]);
            b.when(always, |b| b.keep(stmt));
        } else {
            b.inside(&mut stmt, guard);
            b.keep(stmt);
        }
    }
}
