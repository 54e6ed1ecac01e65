//! Turns a private array whose indices are all constants into variables.

use crate::{Address, Kernel, Op, Space, StmtKind, walk_mut};
use rustc_hash::FxHashMap;

/// Says whether it changed anything.
pub fn run(kernel: &mut Kernel) -> bool {
    let mut can_go: Vec<_> =
        kernel.memories.iter().map(|(_, def)| matches!(def.space, Space::Private { .. })).collect();
    kernel.for_each_access(&kernel.body, |_, at, _| can_go[at.memory.index()] &= kernel.constant(at.index).is_some());
    let mut vars = FxHashMap::default();
    kernel.with_body(|kernel, body| {
        walk_mut(body, &mut |stmt| {
            if let Some(Address { memory, index }) = kernel.address_of(stmt)
                && can_go[memory.index()]
                && let Space::Private { ty, .. } = kernel.memories[memory].space
                && let Some(index) = kernel.constant(index)
            {
                let var = *vars
                    .entry((memory, index.bits()))
                    .or_insert_with(|| kernel.add_var(&format!("{}_{index}", kernel.memories[memory].name), ty));
                match stmt.kind {
                    StmtKind::Store(_, value) => stmt.kind = StmtKind::Set(var, value),
                    StmtKind::Let(value) => kernel.values[value].op = Op::Get(var),
                    _ => {}
                }
            }
        });
    });
    !vars.is_empty()
}
