//! Slots: values of no size, whose type parameter is inferred from the code round them.

use super::any;
use crate::description::Constant;
use crate::value::Value;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// Remembers a type.
pub struct Slot<T: ?Sized>(PhantomData<fn(&T) -> &T>);

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T: ?Sized> Copy for Slot<T> {}

/// A slot whose type is still to be inferred.
pub fn slot<T: ?Sized>() -> Slot<T> {
    Slot(PhantomData)
}

/// A slot that has the type of this place.
pub fn slot_of<T>(_: &T) -> Slot<T> {
    slot()
}

/// Takes the type of a place.
pub fn peek<T: ?Sized>(_: Slot<T>, place: &T) -> &T {
    place
}

/// Takes the type of a value.
pub fn see<T>(_: Slot<T>, value: T) -> T {
    value
}

/// Takes the type that the code expects here.
pub fn expected<T>(_: Slot<T>) -> T {
    any()
}

/// Is given a variable's name, to see whether a glob import hides it.
pub struct Variable;

/// Only [`Variable`] implements this.
#[diagnostic::on_unimplemented(
    message = "a `use` with `*` hides this variable",
    label = "a kernel would take this for the variable",
    note = "rename the variable, or import by name"
)]
pub trait IsVariable {}

#[diagnostic::do_not_recommend]
impl IsVariable for Variable {}

/// See [`Variable`].
pub fn still_a_variable(_: &impl IsVariable) {}

/// Takes a closure that evaluates a constant, and stands for that constant.
pub fn evaluate<T, F: Fn(Sink<T>) -> Constant>(_: Slot<(T, F)>, _: F) -> T {
    any()
}

/// Stands before the receiver of a method that numbers have, so that the twin of an inherent method
/// wins over that of a user's trait, as the method itself does. Any other is found through `Deref`.
pub struct Receiver<T: ?Sized>(Slot<T>);

/// See [`Receiver`].
pub fn receiver<T: ?Sized>(_: &T) -> Receiver<T> {
    Receiver(slot())
}

/// Puts a [`Receiver`] round a place if `IS_ON`.
pub struct Wrap<const IS_ON: bool>;

impl Wrap<true> {
    /// See [`Wrap`].
    pub fn receiver<T: ?Sized>(_: &T) -> &Receiver<T> {
        any()
    }
}

impl Wrap<false> {
    /// See [`Wrap`].
    pub fn receiver<T: ?Sized>(place: &T) -> &T {
        place
    }
}

impl<T: ?Sized> Deref for Receiver<T> {
    type Target = T;

    fn deref(&self) -> &T {
        any()
    }
}

impl<T: ?Sized> DerefMut for Receiver<T> {
    fn deref_mut(&mut self) -> &mut T {
        any()
    }
}

/// Receives a constant by reference, so that a `static` works too.
pub struct Sink<T>(pub(super) PhantomData<Slot<T>>);

impl<T: Value> Sink<T> {
    /// Records the constant.
    pub fn take(self, value: &T) -> Constant {
        Constant::of(value)
    }
}

/// `FnOnce` with its arguments as a type parameter, which stable Rust lacks.
#[diagnostic::on_unimplemented(message = "this function's signature is not the one that is needed here")]
pub trait Signature<Args, R> {}

macro_rules! signatures {
    () => {
        impl<F: FnOnce() -> R, R> Signature<(), R> for F {}
    };
    ($first:ident $($rest:ident)*) => {
        impl<F: FnOnce($first, $($rest),*) -> R, R, $first, $($rest),*> Signature<($first, $($rest,)*), R> for F {}
        signatures!($($rest)*);
    };
}
signatures!(A B C D E G H I J K L M);
