//! What an expression is while it is lowered: a value, or a place.

use super::emit::Point;
use super::paths::Step;
use crate::description::{AdtDef, Callee, Function, Half};
use ka_ir::Value;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// A Rust value. It never changes, and may be used wherever its scalars are in scope.
#[derive(Clone)]
pub(crate) enum Val {
    /// What was never written, such as a field of a variant that this value can't be.
    Unset,
    Scalar(Value),
    Record(Kind, Rc<[Val]>),
    Array(Array),
    /// `&` or `&mut`: rustc has checked the difference.
    Ref(Place),
}

impl Val {
    pub(crate) fn unit() -> Self {
        Self::tuple([])
    }

    pub(crate) fn tuple(fields: impl IntoIterator<Item = Self>) -> Self {
        Self::Record(Kind::Tuple, fields.into_iter().collect())
    }

    pub(crate) fn array(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Array(Array::Items(items.into_iter().collect()))
    }
}

impl From<Value> for Val {
    fn from(value: Value) -> Self {
        Self::Scalar(value)
    }
}

/// What a record's fields make up. This is all that is known of its type.
#[derive(Clone)]
pub(crate) enum Kind {
    /// Also what std's types with private fields are held as.
    Tuple,
    /// A 128-bit integer: the low and the high half, both `U64`.
    Wide {
        signed: bool,
    },
    /// A 16-bit float: its bits, as a `U16`.
    Half(Half),
    /// A `str`: its position among the kernel's texts.
    Text,
    Adt(Rc<AdtDef>),
    Function(Callee),
    /// A tuple struct or variant, as a function.
    Constructor(Rc<AdtDef>, usize),
    /// The fields are its captures.
    Closure(Rc<Closure>),
    /// What `closure!` made. Its one field is the first argument of its function.
    HostClosure(Callee),
    /// The body of a `for`, which runs in the frame that has the loop, and may jump out of it.
    LoopBody(&'static ka_syntax::For, usize),
}

impl Kind {
    /// Values of one type differ here only when function pointers are mixed.
    pub(super) fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tuple, Self::Tuple) | (Self::Text, Self::Text) | (Self::Wide { .. }, Self::Wide { .. }) => true,
            (Self::Half(a), Self::Half(b)) => a == b,
            (Self::Adt(a), Self::Adt(b)) => a.id == b.id,
            (Self::Function(a), Self::Function(b)) | (Self::HostClosure(a), Self::HostClosure(b)) => a.key == b.key,
            (Self::Constructor(a, m), Self::Constructor(b, n)) => a.id == b.id && m == n,
            (Self::Closure(a), Self::Closure(b)) => std::ptr::eq(a.syntax, b.syntax) && Rc::ptr_eq(&a.owner, &b.owner),
            (Self::LoopBody(a, m), Self::LoopBody(b, n)) => std::ptr::eq(*a, *b) && m == n,
            _ => false,
        }
    }
}

pub(crate) struct Closure {
    pub syntax: &'static ka_syntax::Closure,
    /// The function that it is written in, whose facts it uses.
    pub owner: Rc<Function>,
    pub captures: Vec<(ka_syntax::Local, Capture)>,
    pub(super) made: Step,
}

/// How a closure holds a variable.
#[derive(Clone, Copy)]
pub(crate) enum Capture {
    Reference,
    Value { is_mutable: bool },
}

#[derive(Clone)]
pub(crate) enum Array {
    Items(Rc<[Val]>),
    Repeat(Rc<Val>, u64),
    /// A slice of storage that nothing writes while this value lives.
    Stored(Pointer, u64),
}

impl Array {
    pub(super) fn len(&self) -> u64 {
        match self {
            Self::Items(items) => items.len() as u64,
            Self::Repeat(_, len) | Self::Stored(_, len) => *len,
        }
    }
}

/// Where a value is.
#[derive(Clone)]
pub(crate) enum Place {
    Fixed(Rc<Fixed>),
    Stored(Pointer),
}

/// An immutable variable or a temporary. It gets storage only if something needs its address.
pub(crate) struct Fixed {
    pub val: Val,
    /// Where and when it came to be. Its storage is filled there, so every later use finds it.
    pub(super) origin: (Point, Time),
    pub(super) stored: OnceCell<Pointer>,
    /// The places of its fields or items, kept so that they get storage only once too.
    pub(super) parts: RefCell<FxHashMap<usize, Rc<Fixed>>>,
}

/// A node of [storage](super::storage).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) struct NodeId(pub u32);

/// Orders the events of lowering. It moves on as a pass over a loop begins, and as a closure is called.
pub(super) type Time = u32;

/// A place in storage.
#[derive(Clone)]
pub(crate) struct Pointer {
    /// What it may point into. There are several after `if c { a } else { b }`, say.
    pub(super) targets: SmallVec<[NodeId; 2]>,
    /// The number of the target that it does point into, as a `U32`.
    pub(super) tag: Value,
    /// Which of the target's instances, as a `U64`.
    pub(super) index: Value,
    /// For a slice, its length. The targets are then those of its elements.
    pub(super) len: Option<Value>,
}
