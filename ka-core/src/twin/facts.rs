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

/// [`Fact::Adt`].
pub fn adt<T: Adt>(_: Slot<T>) -> impl Facts {
    || Fact::Adt(T::definition)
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
