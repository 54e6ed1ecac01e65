//! The validator, the analyses and the passes, on small kernels written by hand.

mod optimise;
mod subgroups;
mod uniformity;
mod validate;

use ka_ir::{
    Access, BinaryOp, Builder, Builtin, CompareOp, FaultSite, Kernel, Location, Memory, MemoryDef, Op, ParamDef,
    ParamRole, Piece, Space, StmtKind, Type, Value,
};

/// What each kernel is given: a buffer, the extent `#n`, and the item's index in a group of 64.
#[derive(Clone, Copy)]
struct Given {
    out: Memory,
    n: Value,
    local: Value,
}

fn kernel(write: impl FnOnce(&mut Builder<'_>, Given)) -> Kernel {
    let at = Location { file: "k.rs", line: 1 };
    let mut kernel = Kernel { name: "k".into(), at, rank: 1, group: Some(vec![64]), ..Kernel::default() };
    let space = Space::Buffer { slot: 0, access: Access::Write, element_size: 8 };
    let out = kernel.memories.push(MemoryDef { space, name: "out".into() });
    let n = kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Extent, name: "n".into() });
    let mut b = Builder::new(&mut kernel);
    let given = Given { out, n: b.value(Type::U64, Op::Param(n)), local: b.builtin(Builtin::LocalIndex(0)) };
    write(&mut b, given);
    kernel.body = b.finish();
    kernel
}

fn with(b: &mut Builder<'_>, a: Value, op: BinaryOp, constant: u64) -> Value {
    let constant = b.constant(constant);
    b.binary(op, a, constant)
}

fn below(b: &mut Builder<'_>, a: Value, limit: u64) -> Value {
    let limit = b.constant(limit);
    b.compare(CompareOp::Lt, a, limit)
}

fn check(b: &mut Builder<'_>, holds: Value) {
    let site = b.kernel.sites.push(FaultSite { message: vec![Piece::Text("bad".into())], at: b.at });
    b.push(StmtKind::Check { holds, site, values: Vec::new() });
}
