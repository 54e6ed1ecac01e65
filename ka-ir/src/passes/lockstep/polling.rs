//! Ends loops that may be waiting for an item that has faulted.

use super::LAUNCH_FAULTED;
use crate::passes::edit::{for_each_use, with_body};
use crate::{Block, Builder, Kernel, Op, StmtKind, Type};

/// Makes each loop that may poll an atomic return when the launch has faulted.
pub(super) fn watch_mailbox(kernel: &mut Kernel) {
    let mut is_used = vec![false; kernel.values.len()];
    for_each_use(kernel, &kernel.body, &mut |value| is_used[value.index()] = true);
    with_body(kernel, |kernel, body| watch(kernel, &is_used, body));
}

/// What a block does with atomics.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Atomics {
    None,
    Writes,
    Reads,
}

fn watch(kernel: &mut Kernel, is_used: &[bool], block: &mut Block) -> Atomics {
    let mut found = Atomics::None;
    for stmt in block {
        let inside = stmt.kind.blocks_mut().map(|block| watch(kernel, is_used, block)).max().unwrap_or(Atomics::None);
        found = found.max(inside);
        match (&mut stmt.kind, inside) {
            (StmtKind::Let(value), _) if matches!(kernel.op(*value), Op::Atomic(..)) => {
                found = found.max(if is_used[value.index()] { Atomics::Reads } else { Atomics::Writes });
            }
            // A counted loop that only writes, as a histogram's does, waits for nobody.
            (StmtKind::Loop { body, .. }, Atomics::Writes | Atomics::Reads)
            | (StmtKind::For { body, .. }, Atomics::Reads) => {
                let mut b = Builder::new(kernel);
                b.at = stmt.at;
                let faulted = b.value(Type::Bool, Op::Native(LAUNCH_FAULTED, Vec::new()));
                b.when(faulted, |b| b.push(StmtKind::Return));
                body.splice(..0, b.finish());
            }
            _ => {}
        }
    }
    found
}
