//! Shorthand for building kernels and looking at their results.

use crate::DRIVERS;
use ka_core::backend::{CompileJob, Listing};
use ka_fuzz::Case;
use ka_ir::*;

/// A launch of `items` items, with one buffer that has a `u32` for each.
pub fn case(items: u64, group: Option<u32>, body: impl FnOnce(&mut Builder<'_>, Memory, Value)) -> Case {
    let mut kernel = Kernel { name: "limit".into(), rank: 1, group: group.map(|it| vec![it]), ..Kernel::default() };
    let mut b = Builder::new(&mut kernel);
    let out = memory(&mut b, Space::Buffer { slot: 0, access: Access::Write, element_size: 4 });
    let id = b.builtin(Builtin::GlobalIndex(0));
    body(&mut b, out, id);
    kernel.body = b.finish();
    Case { kernel, shape: vec![items], scalars: Vec::new(), buffers: vec![vec![0; 4 * items as usize]] }
}

pub fn memory(b: &mut Builder<'_>, space: Space) -> Memory {
    b.kernel.memories.push(MemoryDef { space, name: "".into() })
}

/// Faults unless `holds`.
pub fn check(b: &mut Builder<'_>, holds: Value) {
    let site = b.kernel.sites.push(FaultSite { message: Vec::new(), at: b.at });
    b.push(StmtKind::Check { holds, site, values: Vec::new() });
}

pub fn param(b: &mut Builder<'_>, ty: Type) -> Value {
    let param = b.kernel.params.push(ParamDef { ty, role: ParamRole::Plain, name: "".into() });
    b.value(ty, Op::Param(param))
}

/// `a op constant`.
pub fn with(b: &mut Builder<'_>, op: BinaryOp, a: Value, constant: u64) -> Value {
    let constant = b.constant(Constant::from_bits(b.kernel.ty(a), constant));
    b.binary(op, a, constant)
}

/// The code for registers of 8 lanes.
pub fn source(case: &Case) -> String {
    let (mut listing, mut optimised) = (Listing::default(), case.kernel.clone());
    passes::optimise(&mut optimised);
    DRIVERS[1].compile(&CompileJob::new(&case.kernel, &optimised), &mut listing).unwrap();
    listing.source.unwrap()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}
