//! Removes what a region computed only for later regions, which now compute it themselves.

use super::Split;
use ka_ir::{Block, StmtKind};
use rustc_hash::FxHashSet;

pub fn unused_values(split: &mut Split) {
    split.for_each_region(|split, _, body, _| {
        let (mut used, mut kept) = (FxHashSet::default(), Block::new());
        for stmt in body.drain(..).rev() {
            if let StmtKind::Let(value) = stmt.kind
                && !used.contains(&value)
                && !split.kernel.op(value).has_effect()
            {
                continue;
            }
            split.kernel.for_each_use_in(std::slice::from_ref(&stmt), |value| _ = used.insert(value));
            kept.push(stmt);
        }
        body.extend(kept.into_iter().rev());
    });
}
