//! A kernel, and the things that it declares.

use crate::{Arena, BinaryOp, Block, Constant, FaultSite, Handle, LabelDef, Location, Op, StmtKind, Type};
use std::sync::Arc;

/// The most dimensions that a range has.
pub const MAX_RANK: usize = 6;

/// The most items in a subgroup: one for each bit of a ballot.
pub const MAX_SUBGROUP_SIZE: u32 = 64;

/// The program of one item. Its arenas may hold entries that the body no longer uses.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// The Rust function's name. This is users' text.
    pub name: String,
    /// Where the function stands.
    pub at: Location,
    /// The dimensions of its range, from 1 to [`MAX_RANK`].
    pub rank: u8,
    /// The extent of a group in each dimension. A backend finds it set if the kernel can observe
    /// groups at all. If it is not set, the backend may arrange the items as it likes.
    pub group: Option<Vec<u32>>,
    /// How many consecutive items of a group, in row-major order, make a subgroup: a power of two up to
    /// [`MAX_SUBGROUP_SIZE`]. A backend finds it set, and above 1, if the kernel has an [`Op::Subgroup`].
    pub subgroup_size: Option<u32>,
    /// Whether float operations may be fused, reordered and approximated.
    pub fast_math: bool,
    /// The buffer that lowering added for what the kernel prints.
    pub output: Option<Memory>,
    /// A promise about each launch: it has fewer than 2^31 items (counting the padding of its last
    /// groups), each [`ParamRole::Extent`] is below 2^31, and each buffer is below 2^32 bytes.
    pub narrow: bool,
    /// The scalar arguments, in the order in which a launch gives them. Passes keep every one.
    pub params: Arena<ParamDef>,
    /// Every memory.
    pub memories: Arena<MemoryDef>,
    /// Every variable.
    pub vars: Arena<VarDef>,
    /// Every value. Equal ambient values may stand more than once.
    pub values: Arena<ValueDef>,
    /// Every label.
    pub labels: Arena<LabelDef>,
    /// Every place that can fault.
    pub sites: Arena<FaultSite>,
    /// What the item does.
    pub body: Block,
}

impl Kernel {
    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// How a value is computed.
    pub fn op(&self, value: Value) -> &Op {
        &self.values[value].op
    }

    /// The value, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<Constant> {
        if let Op::Constant(constant) = self.op(value) { Some(*constant) } else { None }
    }

    /// Whether the statement itself is an exchange within a subgroup.
    pub fn is_exchange(&self, stmt: &StmtKind) -> bool {
        matches!(*stmt, StmtKind::Let(value) if self.op(value).is_exchange())
    }

    /// Whether the value depends on its operands alone, and may be computed for any operands.
    pub fn is_speculable(&self, value: Value) -> bool {
        match *self.op(value) {
            ref op if op.is_pure_native() => true,
            Op::Get(_) | Op::Load(_) | Op::Atomic(..) | Op::Native(..) | Op::LoopIndex => false,
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) if self.ty(value).is_integer() => {
                self.constant(divisor).is_some_and(|divisor| divisor.as_int() > 0)
            }
            ref op => !op.is_exchange(),
        }
    }

    /// Visits the values that the statement itself uses, which for a `Let` are its operation's.
    pub fn for_each_use(&self, stmt: &StmtKind, visit: impl FnMut(Value)) {
        match *stmt {
            StmtKind::Let(value) => self.op(value).for_each_operand(visit),
            _ => stmt.for_each_operand(visit),
        }
    }

    /// Declares a value. Unless it is ambient, the caller places its `Let`.
    pub fn add_value(&mut self, ty: Type, op: Op) -> Value {
        self.values.push(ValueDef { ty, op })
    }

    /// Declares a constant.
    pub fn add_constant(&mut self, constant: impl Into<Constant>) -> Value {
        let constant = constant.into();
        self.add_value(constant.ty(), Op::Constant(constant))
    }
}

/// A scalar that is computed once.
pub type Value = Handle<ValueDef>;

/// What a [`Value`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueDef {
    /// Its type.
    pub ty: Type,
    /// How it is computed.
    pub op: Op,
}

/// A mutable scalar of one item.
pub type Var = Handle<VarDef>;

/// What a [`Var`] is.
#[derive(Clone, Debug)]
pub struct VarDef {
    /// Its type.
    pub ty: Type,
    /// The Rust variable that it is part of, for readers; it may be empty. This is users' text.
    pub name: Arc<str>,
}

/// A scalar argument.
pub type Param = Handle<ParamDef>;

/// What a [`Param`] is.
#[derive(Clone, Debug)]
pub struct ParamDef {
    /// Its type.
    pub ty: Type,
    /// What is known of it.
    pub role: ParamRole,
    /// For readers. This is users' text.
    pub name: Arc<str>,
}

/// What a scalar argument stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamRole {
    /// Any value of its type.
    Plain,
    /// A `U64` length, extent, stride or offset: see [`Kernel::narrow`].
    Extent,
    /// The last stride of a view. It is an `Extent` too, and a kernel has a variant for when all are 1.
    InnerStride,
}

/// An array of scalars.
pub type Memory = Handle<MemoryDef>;

/// What a [`Memory`] is.
#[derive(Clone, Debug)]
pub struct MemoryDef {
    /// Where it lives.
    pub space: Space,
    /// For readers; it may be empty. This is users' text.
    pub name: Arc<str>,
}

/// Where a memory lives. Only a buffer is accessed with more than one type.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Space {
    /// The launch's buffer number `slot`. It starts a whole number of elements, each of
    /// `element_size` bytes, into its allocation. Each byte is accessed with one type only, and never
    /// as a `Bool`. A buffer that may be written overlaps no other.
    Buffer { slot: u32, access: Access, element_size: u32 },
    /// One for each group.
    Shared { ty: Type, len: u32 },
    /// One for each item.
    Private { ty: Type, len: u32 },
    /// A read-only table, as the bits of each entry.
    Constant { ty: Type, bits: Arc<[u64]> },
}

/// What a kernel may do to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Nothing writes it during the launch.
    Read,
    /// It may be read and written, atomically or not.
    Write,
}
