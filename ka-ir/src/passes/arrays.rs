//! Turns a private array whose indices are all constants into variables.

use super::edit::with_body;
use crate::{Address, Kernel, Op, Space, StmtKind, Type, VarDef, walk, walk_mut};
use rustc_hash::FxHashMap;

/// Says whether it changed anything.
pub fn run(kernel: &mut Kernel) -> bool {
    let mut can_go: Vec<_> =
        kernel.memories.iter().map(|(_, def)| matches!(def.space, Space::Private { .. })).collect();
    walk(&kernel.body, &mut |stmt| {
        if let Some((address, _)) = access(kernel, &stmt.kind) {
            can_go[address.memory.index()] &= kernel.constant(address.index).is_some();
        }
    });
    let mut vars = FxHashMap::default();
    with_body(kernel, |kernel, body| {
        walk_mut(body, &mut |stmt| {
            if let Some((Address { memory, index }, ty)) = access(kernel, &stmt.kind)
                && can_go[memory.index()]
                && let Some(index) = kernel.constant(index)
            {
                let var = *vars.entry((memory, index.bits())).or_insert_with(|| {
                    kernel.vars.push(VarDef { ty, name: format!("{}_{index}", kernel.memories[memory].name).into() })
                });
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

fn access(kernel: &Kernel, kind: &StmtKind) -> Option<(Address, Type)> {
    match *kind {
        StmtKind::Store(address, value) => Some((address, kernel.ty(value))),
        StmtKind::Let(value) => match *kernel.op(value) {
            Op::Load(address) => Some((address, kernel.ty(value))),
            _ => None,
        },
        _ => None,
    }
}
