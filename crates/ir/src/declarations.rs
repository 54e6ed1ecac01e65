//! The variables, parameters and memories of a kernel.

use crate::{Handle, Type};
use std::sync::Arc;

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
    /// A `U64` length, extent, stride or offset: see [`Kernel::narrow`](crate::Kernel::narrow).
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
    /// The launch's buffer number `slot`. It starts at a multiple of the greatest power of two, up
    /// to 16, that divides `element_size`. Each byte is accessed with one type only, and never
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
