//! How generated code finds a type's inherent methods that have no twins.
//!
//! It names `Type::f` in a module where the only trait in scope has a stand-by for each name, which loses to whatever
//! else is there. That module can name neither the type nor its bounds, so it gets an [`Instance`] from outside.

use super::Slot;
use super::slot::Signature;
use std::any::TypeId;

pub use crate::description::{Takes, no_methods};

/// A list of generic arguments that meet the bounds of an `impl`.
pub trait Instance {
    /// The type that the `impl` is for, with those.
    type Type: ?Sized;
}

/// Whether `T` is an [`Instance`], if [`Otherwise`] is in scope.
pub struct Meets<T>(T);

impl<T: Instance> Meets<T> {
    /// It is.
    pub const KA_BOUNDS: bool = true;
}

/// See [`Meets`].
pub trait Otherwise {
    /// It is not.
    const KA_BOUNDS: bool = false;
}

impl<T> Otherwise for T {}

/// An [`Instance`] whose type has no methods.
pub struct Nothing;

impl Instance for Nothing {
    type Type = Self;
}

/// The [`Instance`] `A` if `IS_FIRST`, and else `B`.
pub struct Either<const IS_FIRST: bool, A, B>(A, B);

impl<A: Instance, B> Instance for Either<true, A, B> {
    type Type = A::Type;
}

impl<A, B: Instance> Instance for Either<false, A, B> {
    type Type = B::Type;
}

/// The type of an [`Instance`].
pub type TypeOf<T> = <T as Instance>::Type;

/// `Type::f`. rustc can't name a generic function with no arguments, and ends its error with this macro's name.
#[doc(hidden)]
#[macro_export]
macro_rules! __if_rustc_cant_infer_this_then_mark_or_rename_the_method {
    ($instance:ty, $name:ident) => {
        <TypeOf<$instance>>::$name
    };
}
pub use crate::__if_rustc_cant_infer_this_then_mark_or_rename_the_method as if_rustc_cant_infer_this_then_mark_or_rename_the_method;

/// What `Type::f` is, if the type has no `f`.
pub struct Absent;

/// What lookup found for `Owner::f`. On `&&&Found`, method lookup takes the first of the traits below that applies.
pub struct Found<Owner: ?Sized, F>(Slot<Owner>, Slot<F>);

/// See [`Found`].
pub fn found<Owner: Instance, F>(_: F) -> Found<Owner::Type, F> {
    Found(super::slot(), super::slot())
}

/// There is no function.
pub trait IsAbsent {
    /// How it takes `self`.
    fn ka_takes(&self) -> Option<Takes> {
        None
    }
}

impl<Owner: ?Sized> IsAbsent for &&Found<Owner, Absent> {}

/// It is a safe function.
pub trait IsSafe<Args, R> {
    /// How it takes `self`.
    fn ka_takes(&self) -> Option<Takes>;
}

impl<Owner: ?Sized, F: Signature<Args, R>, Args: Arguments, R> IsSafe<Args, R> for &Found<Owner, F> {
    fn ka_takes(&self) -> Option<Takes> {
        let receivers = [
            (typeid::of::<Owner>(), Takes::Value),
            (typeid::of::<&Owner>(), Takes::Shared),
            (typeid::of::<&mut Owner>(), Takes::Mutable),
        ];
        Some(receivers.into_iter().find(|(ty, _)| Some(*ty) == Args::ka_first()).map_or(Takes::Nothing, |it| it.1))
    }
}

/// It shows nothing of its parameters, as an `unsafe fn` does not.
pub trait IsOther {
    /// How it takes `self`.
    fn ka_takes(&self) -> Option<Takes> {
        Some(Takes::Any)
    }
}

impl<Owner: ?Sized, F> IsOther for Found<Owner, F> {}

/// The parameters of a function, as a tuple.
pub trait Arguments {
    /// The type of the first.
    fn ka_first() -> Option<TypeId> {
        None
    }
}

impl Arguments for () {}

macro_rules! arguments {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> Arguments for ($first, $($rest,)*) {
            fn ka_first() -> Option<TypeId> {
                Some(typeid::of::<$first>())
            }
        }
        arguments!($($rest)*);
    };
}
arguments!(A B C D E G H I J K L M);
