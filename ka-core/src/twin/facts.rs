//! What lowering needs to know of a body's types, and the functions that read it from slots.
//!
//! The macros call these with the user's spans, so an unmet bound here is an error at the user's code.

use super::slot::Sink;
use super::{Describe, Facts, Slot, conjure, slot};
use crate::description::{Callee, Constant, Fact, Ty};
use crate::value::{Adt, Scalar, Value};

/// [`Fact::Number`].
pub fn number_type<T: Scalar>(_: Slot<T>) -> impl Facts {
    || Fact::Number(T::TYPE)
}

/// [`Fact::Callee`].
pub fn callee<D: Describe>(_: Slot<D>) -> impl Facts {
    || Fact::Callee(Callee::of::<D>())
}

/// A struct or enum that a body makes.
#[diagnostic::on_unimplemented(
    message = "a kernel can't use `{Self}`",
    label = "not a device type",
    note = "if the type is yours, add `#[ka::device]` or `#[derive(ka::Value)]` to it",
    note = "those of `glam` and `num-complex` need ka's feature of that name; `cast` a buffer of any other `Pod` type to one of arrays"
)]
pub trait UsableInKernels {
    /// The type itself.
    type Adt: Adt;
}

#[diagnostic::do_not_recommend]
impl<T: Adt> UsableInKernels for T {
    type Adt = T;
}

/// [`Fact::Adt`].
pub fn adt<T: UsableInKernels>(_: Slot<T>) -> impl Facts {
    || Fact::Adt(T::Adt::definition)
}

/// [`Fact::Constant`].
pub fn constant<T: Value, F: Fn(Sink<T>) -> Constant + Copy>(_: Slot<(T, F)>) -> impl Facts {
    const { assert!(size_of::<F>() == 0, "a variable in capitals is taken for a constant: spell it in lower case") };
    || Fact::Constant(typeid::of::<F>(), || conjure::<F>()(Sink(slot())))
}

/// [`Fact::Len`].
pub fn array_len<T, const N: usize>(_: Slot<[T; N]>) -> impl Facts {
    || Fact::Len(N)
}

/// [`Fact::Type`].
pub fn coerced_to<T>(_: Slot<T>) -> impl Facts {
    || Fact::Type(Ty::of::<T>())
}
