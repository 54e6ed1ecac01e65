//! Shorthand for building and running kernels.

use ka_core::backend::Driver;
use ka_fuzz::{Case, Outcome};
use ka_ir::*;

pub fn driver() -> Box<dyn Driver> {
    ka_opencl::BACKEND.open(0).expect("these tests need an OpenCL device")
}

/// A launch of `shape`, whose kernel `write` writes. It is given `buffers` of `u32`, all writable.
pub fn case<const N: usize>(
    shape: &[u64],
    group: Option<&[u32]>,
    buffers: [Vec<u32>; N],
    write: impl FnOnce(&mut Builder<'_>, [Memory; N]),
) -> Case {
    let (rank, group) = (shape.len() as u8, group.map(<[u32]>::to_vec));
    let mut kernel = Kernel { name: "probe".into(), rank, group, ..Kernel::default() };
    let mut b = Builder::new(&mut kernel);
    let memories = std::array::from_fn(|slot| {
        memory(&mut b, Space::Buffer { slot: slot as u32, access: Access::Write, element_size: 4 })
    });
    write(&mut b, memories);
    kernel.body = b.finish();
    let buffers = buffers.iter().map(|words| bytemuck::cast_slice(words).to_vec()).collect();
    Case { kernel, shape: shape.to_vec(), scalars: Vec::new(), buffers }
}

pub fn run(case: &Case) -> Outcome {
    // SAFETY: the tests' kernels stay inside their memories.
    unsafe { case.run(&*driver()) }.unwrap()
}

/// What the first buffer holds after a launch that does not fault.
pub fn output(case: &Case) -> Vec<u32> {
    let outcome = run(case);
    assert_eq!(outcome.fault, None);
    outcome.buffers[0].chunks(4).map(bytemuck::pod_read_unaligned).collect()
}

pub fn memory(b: &mut Builder<'_>, space: Space) -> Memory {
    b.kernel.memories.push(MemoryDef { space, name: "kernel */ int".into() })
}

/// `a op number`.
pub fn with(b: &mut Builder<'_>, a: Value, op: BinaryOp, number: i128) -> Value {
    let number = b.constant(Constant::from_int(b.kernel.ty(a), number));
    b.binary(op, a, number)
}

/// Whether `a op number`.
pub fn is(b: &mut Builder<'_>, a: Value, op: CompareOp, number: i128) -> Value {
    let number = b.constant(Constant::from_int(b.kernel.ty(a), number));
    b.compare(op, a, number)
}

pub fn store_u32(b: &mut Builder<'_>, memory: Memory, index: Value, value: Value) {
    let value = b.cast(value, Type::U32);
    b.store(memory, index, value);
}

pub fn add_to(b: &mut Builder<'_>, memory: Memory, index: Value, number: i128) {
    let old = b.load(Type::U32, memory, index);
    let new = with(b, old, BinaryOp::Add, number);
    b.store(memory, index, new);
}

/// Faults unless `holds`, and reports `values`.
pub fn check(b: &mut Builder<'_>, holds: Value, values: &[Value]) {
    let message = values.iter().map(|&value| Piece::Debug(b.kernel.ty(value))).collect();
    let site = b.kernel.sites.push(FaultSite { message, at: b.at });
    b.push(StmtKind::Check { holds, site, values: values.to_vec() });
}

/// The kernel `out[global_id] += 1`.
pub fn mark(items: u64) -> Case {
    case(&[items], None, [vec![0; items as usize]], |b, [out]| {
        let i = b.builtin(Builtin::GlobalIndex(0));
        add_to(b, out, i, 1);
    })
}
