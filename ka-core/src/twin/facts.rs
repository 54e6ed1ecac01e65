//! What lowering needs to know of a body's types, and the functions that read it from slots.
//!
//! The macros call these with the user's spans, so an unmet bound here is an error at the user's code.

use super::fact_tree::FactTree;
use super::slot::Sink;
use super::{Conjure, Describe, Facts, Slot, slot};
use crate::description::{Constant, Fact, Ty};
use crate::value::{Adt, Scalar, Value};
use std::marker::PhantomData;

/// [`Fact::Number`].
pub fn number_type<T: Scalar>(_: Slot<T>) -> impl Facts {
    || Fact::Number(T::TYPE)
}

/// [`Fact::Callee`].
pub fn callee<D: Describe>(_: Slot<D>) -> impl Facts {
    slot::<CalleeFact<D>>()
}

struct CalleeFact<D>(Slot<D>);

impl<D: Describe> Facts for Slot<CalleeFact<D>> {
    const TREE: FactTree = FactTree::Callee(D::CALLEE);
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
    slot::<ConstantFact<T, F>>()
}

struct ConstantFact<T, F>(Slot<(T, F)>);

impl<T, F: Fn(Sink<T>) -> Constant + Copy> ConstantFact<T, F> {
    fn read() -> Fact {
        Fact::Constant(typeid::of::<F>(), Self::evaluate)
    }

    fn evaluate() -> Constant {
        F::CONJURED(Sink(PhantomData))
    }
}

impl<T, F: Fn(Sink<T>) -> Constant + Copy> Facts for Slot<ConstantFact<T, F>> {
    const TREE: FactTree = FactTree::Leaf(ConstantFact::<T, F>::read);
}

/// [`Fact::Len`].
pub fn array_len<T, const N: usize>(_: Slot<[T; N]>) -> impl Facts {
    || Fact::Len(N)
}

/// [`Fact::Type`].
pub fn coerced_to<T>(_: Slot<T>) -> impl Facts {
    || Fact::Type(Ty::of::<T>())
}
