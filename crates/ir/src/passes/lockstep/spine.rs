//! Finds the statements that dead items must run too.

use crate::analysis::{Slice, Source, Uniformity};
use crate::{Access, Kernel, Op, Space, Stmt, StmtId, StmtKind, SubgroupOp, contains};
use rustc_hash::FxHashMap;

/// The barriers and exchanges, the statements round them, and all that decides whether and how often they run.
pub(super) type Spine = FxHashMap<StmtId, Role>;

/// How a statement of the spine is run.
#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    /// Whether it is a load that live items run, and whose result they pass to the others. A shuffle that steers the
    /// spine is passed on too, since the dead have not worked out its lane.
    pub is_broadcast: bool,
    /// Whether it is in the spine for exchanges alone, so that each subgroup may run it differently.
    pub is_for_subgroup: bool,
}

pub(super) fn of(kernel: &Kernel) -> Spine {
    let (mut slice, mut spine, has_exit) = (Slice::empty(kernel), Spine::default(), has_exit(&kernel.body));
    let mut add = |stmt: &Stmt, is_for_subgroup| {
        let is_broadcast = match kernel.op_of(stmt) {
            // A dead item has skipped the load's check, and a race may give each item its own value.
            Some(Op::Load(address)) => has_exit || !is_read_only(&kernel.memories[address.memory].space),
            op => matches!(op, Some(Op::Subgroup(SubgroupOp::Shuffle, _))),
        };
        spine.insert(stmt.id, Role { is_broadcast, is_for_subgroup });
        !is_broadcast && !kernel.is_exchange(&stmt.kind)
    };
    let barriers = slice.select(|stmt| stmt.kind == StmtKind::Barrier);
    slice.grow(barriers, &Uniformity::of(kernel), |stmt| add(stmt, false));

    let exchanges = slice.select(|stmt| kernel.is_exchange(&stmt.kind));
    if !exchanges.is_empty() {
        // What is in the spine already may have jumps that only some subgroups take.
        let mut needs = slice.select(|stmt| {
            matches!(stmt.kind, StmtKind::Break(label) | StmtKind::Continue(label) if slice.needs(Source::Jumps(label)))
        });
        needs.extend(exchanges.iter().filter_map(|stmt| slice.parent(stmt)));
        slice.grow(needs, &Uniformity::in_subgroups(kernel), |stmt| add(stmt, true));
    }
    exchanges.iter().for_each(|stmt| _ = spine.entry(stmt.id).or_default());
    spine
}

/// Whether an item may end in the block.
pub(super) fn has_exit(block: &[Stmt]) -> bool {
    contains(block, &|stmt| matches!(stmt.kind, StmtKind::Return | StmtKind::Check { .. }))
}

fn is_read_only(space: &Space) -> bool {
    matches!(space, Space::Constant { .. } | Space::Buffer { access: Access::Read, .. })
}
