//! A kernel as a flat list of instructions on registers.

use ka_ir::{AtomicOp, BinaryOp, Builtin, CompareOp, Location, MathFn, Memory, Param, Site, Type, UnaryOp};
use std::sync::Arc;

/// Holds the bits of one scalar for each lane, extended with zeros.
pub type Register = usize;

/// The position of an instruction.
pub type Pc = usize;

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// The line of each instruction.
    pub lines: Vec<Location>,
    pub registers: usize,
    /// The registers that are filled before the first instruction.
    pub inputs: Vec<(Register, Input)>,
    /// Indexed as the kernel's memories are.
    pub memories: Vec<MemoryLayout>,
    pub shared_bytes: usize,
    pub private_bytes: usize,
    /// The extent of a group in each dimension.
    pub group: Vec<u64>,
    /// Whether the items of a group must run together.
    pub runs_by_group: bool,
    pub subgroup_size: usize,
    pub has_fences: bool,
    /// The buffer for what is printed. Its atomics are not the kernel's own, so they hand nothing over.
    pub output: Option<Memory>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    Constant(u64),
    Param(Param),
    Builtin(Builtin),
}

pub struct MemoryLayout {
    pub name: Arc<str>,
    pub place: Place,
    /// The bytes of its smallest write: scalars that can race lie this far apart or more. None can if it is
    /// never written, or only accessed atomically, or holds what is printed.
    pub granule: Option<usize>,
}

pub enum Place {
    Buffer { slot: usize },
    Shared { offset: usize, bytes: usize },
    Private { offset: usize, bytes: usize },
    Table(Arc<[u64]>),
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub memory: Memory,
    pub index: Register,
    pub ty: Type,
}

pub enum Instruction {
    /// The type is that of the first operand.
    Compute {
        formula: Formula,
        ty: Type,
        to: Register,
        from: [Register; 3],
    },
    Load {
        to: Register,
        from: Operand,
    },
    Store {
        to: Operand,
        from: Register,
    },
    Atomic {
        op: AtomicOp,
        on: Operand,
        to: Register,
        from: [Register; 2],
        /// Whether anything reads `to`.
        is_used: bool,
    },
    Check {
        holds: Register,
        site: Site,
        values: Box<[Register]>,
    },
    Jump(Pc),
    JumpUnless(Register, Pc),
    /// Jumps to the head of a loop that has an atomic in it, and so may be waiting for another item.
    Poll(Pc),
    Barrier,
    Fence,
    /// Waits for the live items of the subgroup.
    Meet,
    /// It follows a `Meet`.
    Ballot {
        to: Register,
        holds: Register,
    },
    /// It follows a `Meet`.
    Shuffle {
        to: Register,
        value: Register,
        lane: Register,
    },
    Return,
}

#[derive(Clone, Copy)]
pub enum Formula {
    Copy,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Compare(CompareOp),
    Math(MathFn),
    MulAdd,
    Select,
    Cast(Type),
}
