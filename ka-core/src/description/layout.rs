//! How a value that the host gives a kernel is laid out.

use super::{AdtDef, Callee};
use ka_ir::{Access, ParamRole, Type};

/// How lowering holds a primitive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberType {
    /// As one value of the IR.
    Plain(Type),
    /// A 128-bit integer, as two.
    Wide {
        /// Whether it is `i128`.
        signed: bool,
    },
    /// A 16-bit float, as its bits.
    Half(Half),
}

/// Which of the 16-bit floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Half {
    /// IEEE's binary16.
    F16,
    /// The upper half of an `f32`.
    Bf16,
}

/// The scalars of a type, and where they are in memory.
#[derive(Clone)]
pub struct Layout {
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) parts: Parts,
}

#[derive(Clone)]
pub(crate) enum Parts {
    Scalar(Type, ParamRole),
    Array(Box<Layout>, usize),
    /// Fields with their offsets. An enum has its tag, and then the fields of every variant.
    Record(RecordType, Vec<(usize, Layout)>),
    /// A slice of a buffer. It binds the buffer and its length.
    Buffer(Box<Layout>, Access),
    /// A shared reference. It binds what it refers to.
    Reference(Box<Layout>),
    /// A slice of the host's memory, which only a constant can be. It binds its length, then its elements.
    HostSlice(Box<Layout>),
    /// A `&'static str`, which only a constant can be. It binds its address and its length.
    Text,
    /// A slice of shared memory. It binds its length.
    Shared(Box<Layout>),
    /// It binds its code, which has the layout of its captures, and then those.
    Closure,
}

#[derive(Clone)]
pub(crate) enum RecordType {
    Tuple,
    /// Held as a tuple. Readers of the IR see each part with one of these after its name.
    Named(&'static [&'static str]),
    Wide {
        signed: bool,
    },
    Half(Half),
    Adt(fn() -> AdtDef),
}

/// A value that the host computed for a kernel's code.
pub struct Constant {
    pub(crate) layout: Layout,
    pub(crate) words: Vec<u64>,
}

/// What lowering needs of a closure. `F` alone can't lead to it, so the closure carries it.
#[derive(Clone, Copy)]
pub(crate) struct ClosureCode {
    /// A function of the captures and the closure's parameters.
    pub callee: Callee,
    pub captures: fn() -> Layout,
}
