//! Moves items' large arrays into a buffer. Lavapipe's compile time grows as the square of their length, and NVIDIA's
//! Vulkan loses the device if an item has 16 KiB of them.
//!
//! Each item of a dispatch has a part of the buffer, so a dispatch is one row of as many groups as fit.

use super::Target;
use ka_ir::BinaryOp::{Add, Mul};
use ka_ir::analysis::Usage;
use ka_ir::{Access, Address, Builder, Intrinsic, Kernel, Memory, MemoryDef, Op, Space, StmtKind, Type};
use rustc_hash::FxHashMap;

/// The longest array that stays private.
const MAX_PRIVATE_LEN: u32 = 64;

/// On a GPU they all do, if an item has no more than this.
const GPU_PRIVATE_BYTES: u64 = 8 << 10;

/// The buffer is no larger than this, unless one group needs more.
const LAVAPIPE_BYTES: u64 = 16 << 20;
const GPU_BYTES: u64 = 128 << 20;

#[derive(Clone, Copy)]
pub struct Scratch {
    pub memory: Memory,
    /// The most groups of a dispatch.
    pub groups: u64,
    pub bytes: u64,
}

pub fn move_large_arrays(kernel: &mut Kernel, group_size: u32, target: &Target) -> Option<Scratch> {
    let usage = Usage::of(kernel);
    // A scalar takes at least a word, so that a store needs no atomic.
    let stored_as = |ty: Type| if ty.size() == 8 { Type::U64 } else { Type::U32 };
    let (mut starts, mut item_bytes) = (FxHashMap::default(), 0);
    for (memory, def) in kernel.memories.iter().filter(|&(memory, _)| usage.uses_memory(memory)) {
        if let Space::Private { ty, len } = def.space
            && len > MAX_PRIVATE_LEN
        {
            starts.insert(memory, item_bytes);
            item_bytes += u64::from(len * stored_as(ty).size()).next_multiple_of(8);
        }
    }
    if target.is_metal || (!target.is_lavapipe && item_bytes <= GPU_PRIVATE_BYTES) {
        return None;
    }
    let group_bytes = item_bytes * u64::from(group_size);
    let groups = if target.is_lavapipe { LAVAPIPE_BYTES } else { GPU_BYTES }.checked_div(group_bytes)?.max(1);
    let space = Space::Buffer { slot: u32::MAX, access: Access::Write, element_size: 8 };
    let memory = kernel.memories.push(MemoryDef { space, name: "scratch".into() });

    let body = std::mem::take(&mut kernel.body);
    let mut b = Builder::new(kernel);
    let [group, local] = [Intrinsic::WorkgroupId(0), Intrinsic::LocalId(0)].map(|id| b.intrinsic(Type::U32, id, &[]));
    let first = b.with(Mul, group, group_size.into());
    let item = b.binary(Add, first, local);
    let moved = |b: &mut Builder<'_>, address: Address, ty: Type| {
        let size = u64::from(stored_as(ty).size());
        let (part, index) = (b.with(Mul, item, item_bytes / size), b.convert(address.index, Type::U32));
        let array = b.with(Add, part, starts[&address.memory] / size);
        b.binary(Add, array, index)
    };
    let mut renamed = FxHashMap::default();
    b.rewrite(body, &mut |b, stmt| match stmt.kind {
        StmtKind::Store(address, value) if starts.contains_key(&address.memory) => {
            let ty = b.kernel.ty(value);
            let (index, bits) = (moved(b, address, ty), b.bits(value, stored_as(ty)));
            b.store(memory, index, bits);
        }
        StmtKind::Let(value) => match (b.kernel.ty(value), b.kernel.op(value)) {
            (ty, &Op::Load(address)) if starts.contains_key(&address.memory) => {
                let index = moved(b, address, ty);
                let bits = b.load(stored_as(ty), memory, index);
                renamed.insert(value, b.value_of_bits(bits, ty));
            }
            _ => b.keep(stmt),
        },
        _ => b.keep(stmt),
    });
    kernel.body = b.finish();
    kernel.rename(&renamed);
    Some(Scratch { memory, groups, bytes: groups * group_bytes })
}
