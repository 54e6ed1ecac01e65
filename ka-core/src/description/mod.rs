//! What twins say of the program's functions and types, as plain data for lowering to read.

mod adt;
mod function;
mod layout;
mod origin;
mod printed;
mod ty;

pub use adt::{AdtDef, Cloning};
pub(crate) use adt::{Field, Variant};
pub(crate) use function::{Body, Source};
pub use function::{Fact, Function, Meaning};
pub(crate) use layout::{ClosureCode, Parts, RecordType};
pub use layout::{Constant, Half, Layout, NumberType};
pub use origin::{InherentMethods, NumberHas, Origin, Takes, Written, no_methods};
pub(crate) use printed::{ELIDED, MAX_COUNT, MAX_PRINTED_SCALARS};
pub use printed::{Formatter, Shape, Words};
pub use ty::Ty;
pub(crate) use ty::{References, Wrapper};

use std::any::TypeId;

/// One instance of a function, not yet described.
#[derive(Clone, Copy)]
pub struct Callee {
    pub(crate) key: TypeId,
    pub(crate) describe: fn() -> Function,
}
