//! Finds the statements that run once for the whole group.

use ka_ir::analysis::{Slice, Uniformity};
use ka_ir::{Kernel, StmtKind};

/// The barriers, the control flow round them, and all that decides that control flow.
///
/// Barriers stand in uniform control flow, so everything here is the same for every item. The group keeps one copy of
/// the variables and private memories that it needs.
pub fn of(kernel: &Kernel) -> Slice<'_> {
    let mut skeleton = Slice::empty(kernel);
    let barriers = skeleton.select(|stmt| stmt.kind == StmtKind::Barrier);
    if barriers.is_empty() {
        return skeleton;
    }
    let uniformity = Uniformity::of(kernel);
    skeleton.grow(barriers, &uniformity, |_| true);

    // These need not be in the skeleton, but it spares a copy for each item.
    let welcome = skeleton.select(|stmt| match stmt.kind {
        StmtKind::Set(var, _) => {
            uniformity.is_uniform_var(var)
                && skeleton.parent(stmt).is_some_and(|it| it.is_loop() && skeleton.contains(it))
        }
        ref kind => *kind == StmtKind::Return,
    });
    skeleton.grow(welcome, &uniformity, |_| true);
    skeleton
}
