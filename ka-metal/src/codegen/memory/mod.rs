//! Gives each memory one type of *cell*, since a WebGPU array has one type, of 4 or 8 bytes, atomic or not.
//!
//! This file chooses the cells and the bindings, and [`access`] puts each access in terms of them.

mod access;

use super::Target;
use super::arguments::{Arguments, Source};
use access::Place;
use ka_ir::{
    Access, Address, AtomicOp, BinaryOp, Builder, Kernel, Location, Memory, MemoryDef, Op, Space, Stmt, StmtKind, Type,
    barriers_end,
};
use naga::valid::Capabilities;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What a memory is an array of.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// If it is smaller than a word, each cell still takes one.
    pub ty: Type,
    pub is_atomic: bool,
}

/// What a storage buffer of the shader is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// The launch's buffer of this slot.
    Slot(u32),
    Mailbox,
    Tables,
    Scratch,
}

/// A storage buffer of the shader.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub memory: Memory,
    pub to: Bound,
    pub is_written: bool,
    pub first_use: Location,
}

/// The memories that a shader uses.
#[derive(Default)]
pub struct Resources {
    /// The cell of each, by index.
    pub cells: BTreeMap<usize, Cell>,
    /// In the order of their binding numbers.
    pub bindings: Vec<Binding>,
    /// All the constant tables. They share a buffer, since a driver may copy a constant array for each item.
    pub tables: Vec<u8>,
    /// Whether a barrier must order buffers too.
    pub writes_before_barriers: bool,
}

/// How a kernel accesses one memory.
#[derive(Default)]
struct Uses {
    first: Location,
    types: Vec<Type>,
    atomics: Vec<(Type, AtomicOp)>,
    has_stores: bool,
    has_small_stores: bool,
}

/// Makes each access one of whole cells, with a `U32` index from the start of its binding.
/// `own_buffers` are those that earlier passes added.
pub fn access_by_cells(
    kernel: &mut Kernel,
    arguments: &mut Arguments,
    own_buffers: &FxHashMap<Memory, Bound>,
    target: &Target,
) -> Resources {
    let uses = survey(kernel, &kernel.body);
    let (mut resources, tables) = plan(kernel, &uses, own_buffers, target);
    let early_uses = survey(kernel, &kernel.body[..barriers_end(&kernel.body)]);
    let is_written_early = |binding: &Binding| early_uses.get(&binding.memory.index()).is_some_and(Uses::writes);
    resources.writes_before_barriers = resources.bindings.iter().any(is_written_early);

    let mut place = |b: &mut Builder<'_>, Address { mut memory, index }, ty: Type| {
        let mut index = b.convert(index, Type::U32);
        match b.kernel.memories[memory].space {
            Space::Buffer { slot, .. } if !own_buffers.contains_key(&memory) => {
                let offset = arguments.get(b, Source::Offset { slot, size: ty.size() }, Type::U32);
                index = b.binary(BinaryOp::Add, index, offset);
            }
            Space::Constant { .. } => {
                let start;
                (memory, start) = tables[&memory];
                index = b.with(BinaryOp::Add, index, (start / ty.size() as usize) as u64);
            }
            _ => {}
        }
        Place { memory, index, ty, cell: resources.cells[&memory.index()] }
    };
    let mut renamed = FxHashMap::default();
    kernel.rewrite(|b, stmt| match stmt.kind {
        StmtKind::Store(address, value) => place(b, address, b.kernel.ty(value)).store(b, value),
        StmtKind::Let(value) => match (b.kernel.ty(value), b.kernel.op(value).clone()) {
            (ty, Op::Load(address)) => _ = renamed.insert(value, place(b, address, ty).load(b)),
            (ty, Op::Atomic(op, address, operands)) => {
                renamed.insert(value, place(b, address, ty).atomic(b, op, &operands));
            }
            _ => b.keep(stmt),
        },
        _ => b.keep(stmt),
    });
    kernel.rename(&renamed);
    resources
}

fn survey(kernel: &Kernel, block: &[Stmt]) -> BTreeMap<usize, Uses> {
    let mut all = BTreeMap::new();
    kernel.for_each_access(block, |stmt, address, ty| {
        let uses = all.entry(address.memory.index()).or_insert_with(|| Uses { first: stmt.at, ..Uses::default() });
        if !uses.types.contains(&ty) {
            uses.types.push(ty);
        }
        if let Some(&Op::Atomic(op, ..)) = kernel.op_of(stmt) {
            uses.atomics.push((ty, op));
        }
        if matches!(stmt.kind, StmtKind::Store(..)) {
            uses.has_stores = true;
            uses.has_small_stores |= ty.size() < 4;
        }
    });
    all
}

/// Also gives, for each constant table, the memory that holds it and its first byte there.
fn plan(
    kernel: &mut Kernel,
    all_uses: &BTreeMap<usize, Uses>,
    own_buffers: &FxHashMap<Memory, Bound>,
    target: &Target,
) -> (Resources, FxHashMap<Memory, (Memory, usize)>) {
    let (mut resources, mut tables) = (Resources::default(), FxHashMap::default());
    let has_fences = kernel.body.iter().any(|stmt| stmt.has(&StmtKind::Fence));
    let has_float_atomics = target.capabilities.contains(Capabilities::SHADER_FLOAT32_ATOMIC);
    // Shared bytes are faster with a word each, if there is room for that.
    let unpacked_bytes = all_uses.keys().map(|&index| match kernel.memories[Memory::new(index)].space {
        Space::Shared { ty, len } => shared_bytes(ty, len),
        _ => 0,
    });
    let must_pack = unpacked_bytes.sum::<u64>() > target.shared_bytes;
    let mut all_tables = None;
    for (&index, uses) in all_uses {
        let mut memory = Memory::new(index);
        let binding = |memory, to, is_written| Binding { memory, to, is_written, first_use: uses.first };
        let cell = match kernel.memories[memory].space.clone() {
            Space::Buffer { slot, .. } => {
                let to = own_buffers.get(&memory).copied().unwrap_or(Bound::Slot(slot));
                resources.bindings.push(binding(memory, to, uses.writes()));
                // Only atomic accesses are sure to show through a fence.
                uses.packed_cell(has_fences && uses.writes(), has_float_atomics)
            }
            Space::Shared { ty, len } if ty.size() < 4 && must_pack => {
                kernel.memories[memory].space = Space::Shared { ty: Type::U32, len: (len * ty.size()).div_ceil(4) };
                uses.packed_cell(false, false)
            }
            Space::Shared { len, .. } if !uses.atomics.is_empty() => {
                let cell = uses.packed_cell(false, false);
                kernel.memories[memory].space = Space::Shared { ty: cell.ty, len };
                cell
            }
            Space::Shared { ty, .. } | Space::Private { ty, .. } => Cell { ty, is_atomic: false },
            Space::Constant { ty, bits } => {
                let holder = *all_tables.get_or_insert_with(|| {
                    let space = Space::Buffer { slot: u32::MAX, access: Access::Read, element_size: 4 };
                    let holder = kernel.memories.push(MemoryDef { space, name: "tables".into() });
                    resources.bindings.push(binding(holder, Bound::Tables, false));
                    holder
                });
                let bytes = &mut resources.tables;
                tables.insert(std::mem::replace(&mut memory, holder), (holder, bytes.len()));
                bytes.extend(bits.iter().flat_map(|entry| entry.to_le_bytes().into_iter().take(ty.size() as usize)));
                bytes.resize(bytes.len().max(1).next_multiple_of(8), 0);
                Cell { ty: Type::U32, is_atomic: false }
            }
        };
        resources.cells.insert(memory.index(), cell);
    }
    (resources, tables)
}

/// The bytes that a shared array of cells takes. Metal rounds each up.
pub fn shared_bytes(cell: Type, len: u32) -> u64 {
    (u64::from(cell.size().max(4)) * u64::from(len)).next_multiple_of(16)
}

impl Uses {
    fn writes(&self) -> bool {
        self.has_stores || !self.atomics.is_empty()
    }

    /// The cell of a memory whose scalars lie side by side.
    fn packed_cell(&self, must_be_atomic: bool, has_float_atomics: bool) -> Cell {
        let only_type = if let [ty] = self.types[..] { Some(ty).filter(|ty| ty.size() >= 4) } else { None };
        if self.atomics.is_empty() && !self.has_small_stores && !must_be_atomic {
            return Cell { ty: only_type.unwrap_or(Type::U32), is_atomic: false };
        }
        let bits = if self.atomics.iter().any(|(ty, _)| ty.size() == 8) { Type::U64 } else { Type::U32 };
        let is_sum = |&(_, op): &(Type, AtomicOp)| {
            matches!(op, AtomicOp::Update(BinaryOp::Add | BinaryOp::Sub) | AtomicOp::Load | AtomicOp::Store)
        };
        let can_be_atomic = |ty: &Type| match ty {
            Type::F32 => has_float_atomics && self.atomics.iter().all(is_sum),
            _ => ty.is_integer() && ty.size() == bits.size(),
        };
        Cell { ty: only_type.filter(can_be_atomic).unwrap_or(bits), is_atomic: true }
    }
}
