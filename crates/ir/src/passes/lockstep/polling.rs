//! Ends loops that may be waiting for an item that has faulted.

use crate::{Block, Builder, Intrinsic, Kernel, Op, StmtKind, Type};

/// Makes each loop that may poll an atomic return when the launch has faulted.
pub(super) fn watch_mailbox(kernel: &mut Kernel) {
    let uses = kernel.count_uses();
    kernel.with_body(|kernel, body| watch(kernel, &uses, body));
}

/// What a block does with atomics.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Atomics {
    None,
    Writes,
    Reads,
}

fn watch(kernel: &mut Kernel, uses: &[usize], block: &mut Block) -> Atomics {
    let mut found = Atomics::None;
    for stmt in block {
        let inside = stmt.kind.blocks_mut().map(|block| watch(kernel, uses, block)).max().unwrap_or(Atomics::None);
        found = found.max(inside);
        match (&mut stmt.kind, inside) {
            (StmtKind::Let(value), _) if matches!(kernel.op(*value), Op::Atomic(..)) => {
                found = found.max(if uses[value.index()] > 0 { Atomics::Reads } else { Atomics::Writes });
            }
            // A counted loop that only writes, as a histogram's does, waits for nobody.
            (StmtKind::Loop { body, .. }, Atomics::Writes | Atomics::Reads)
            | (StmtKind::For { body, .. }, Atomics::Reads) => {
                let mut b = Builder::new(kernel);
                b.at = stmt.at;
                let faulted = b.intrinsic(Type::Bool, Intrinsic::LaunchFaulted, &[]);
                b.when(faulted, |b| b.push(StmtKind::Return));
                body.splice(..0, b.finish());
            }
            _ => {}
        }
    }
    found
}
