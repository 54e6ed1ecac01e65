//! One instance of a function: its syntax, and what rustc inferred of it.

use super::{AdtDef, Callee, Constant, Formatter, NumberType, Origin, Ty, Written};
use std::any::{Any, TypeId};

/// One instance of a function.
pub struct Function {
    pub(crate) name: &'static str,
    /// The types of the parameters. Lowering follows rustc's coercions by them.
    pub(crate) params: Vec<Ty>,
    pub(crate) result: Ty,
    pub(crate) body: Body,
    pub(crate) origin: Origin,
    /// How many of its calls may be inside each other, if its attribute says so.
    pub(crate) depth: Option<usize>,
}

pub(crate) enum Body {
    Source(Source),
    /// Code that builds the IR itself. Only lowering knows its type.
    Builtin(Box<dyn Any>),
    /// A method of a marked trait, in an `impl` that is not marked.
    Unmarked {
        trait_name: &'static str,
        self_type: &'static str,
    },
    /// A trait's method that has `#[ka::host]`.
    Host {
        self_type: &'static str,
    },
}

pub(crate) struct Source {
    pub syntax: &'static ka_syntax::Function,
    /// The declaration that each `Name::Hygienic` means.
    pub hygiene: &'static [u32],
    /// The module that it is in, which decides the fields that it sees.
    pub module: &'static str,
    pub facts: Vec<Fact>,
}

/// One thing that rustc inferred.
#[derive(Clone, Copy)]
pub enum Fact {
    /// The type of a literal or a cast.
    Number(NumberType),
    /// What a call or an operator calls.
    Callee(Callee),
    /// As `Callee`, for a call by name, where the host may find another function.
    Checked(Callee, Written),
    /// Which variant a name means.
    Meaning(fn() -> Meaning),
    /// The type that is constructed.
    Adt(fn() -> AdtDef),
    /// A constant, and a key for it.
    Constant(TypeId, fn() -> Constant),
    /// The length of an array.
    Len(usize),
    /// The type that a value is coerced to.
    Type(Ty),
    /// How the host formats a placeholder.
    Formatter(Formatter),
    /// The type has no `IndexMut` for kernels.
    Absent,
}

/// What the host says of a name in `CamelCase`.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// A value of the variant at this position: the variant itself, or a constant.
    Value(usize),
    /// The constructor or the pattern of the variant at this position.
    Variant(usize),
    /// The host could make no value to try it on.
    Unknown,
}
