//! Whether a twin is that of the function which the host calls.
//!
//! rustc looks the two up apart, and a function with no twin may hide another from the host alone. A path names its
//! function, so there the types of two function items are compared. A method call names none. For those, the call rules
//! out the receivers that lookup tries earlier ([`super::steps`]), and a marked `impl` or type notes the inherent
//! methods that would win at the same one ([`super::inherent`]).

use super::slot::Signature;
use super::{Call, Describe, Described, Facts, Slot};
use crate::description::{Fact, Function, InherentMethods, NumberHas, Origin, Takes, Written, no_methods};
use crate::value::Adt;
use std::any::{TypeId, type_name};

impl Function {
    /// Notes the function item that this is the twin of.
    pub fn standing_for<F>(self, _: F) -> Self {
        self.with_item(typeid::of::<F>())
    }

    fn with_item(self, item: TypeId) -> Self {
        Self { origin: Origin { item: Some(item), ..self.origin }, ..self }
    }

    /// Notes that this is the twin of the function of `core` that has its name.
    pub(crate) fn of_core(self) -> Self {
        Self { origin: Origin { is_of_core: true, ..self.origin }, ..self }
    }

    /// Notes how a trait's method takes `self`, and what may hide it.
    pub fn of_trait(self, takes: Takes, rivals: InherentMethods) -> Self {
        Self { origin: Origin { takes, rivals, ..self.origin }, ..self }
    }

    /// Notes that this is the twin of a method that only some numbers have.
    pub fn of_number<T>(self, has: NumberHas) -> Self {
        Self { origin: Origin { number: Some((typeid::of::<T>(), has)), ..self.origin }, ..self }
    }
}

/// A type that may have inherent methods. No bound implies this, so a type parameter never has it.
pub trait Concrete {
    /// Those that have no twins, and are named like those of a trait that the type has with no marked `impl`.
    const INHERENT: InherentMethods = no_methods;
}

impl<T: Adt> Concrete for T {
    const INHERENT: InherentMethods = T::inherent_method;
}

macro_rules! concrete {
    ($($ty:ty)*) => {$(impl Concrete for $ty {})*};
}
concrete!(char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 half::f16 half::bf16);

fn item<F>() -> Option<(TypeId, &'static str)> {
    Some((typeid::of::<F>(), type_name::<F>()))
}

impl<D: Describe, Receiver: ?Sized, Owner: Concrete + ?Sized> Slot<Described<D, Receiver, Owner>> {
    /// [`Fact::Checked`], for a method call.
    pub fn ka_method(self) -> impl Facts {
        || Self::checked(None)
    }

    /// [`Fact::Checked`], for a path that names `F`.
    pub fn ka_path<F>(self, _: Slot<F>) -> impl Facts {
        || Self::checked(item::<F>())
    }

    fn checked(item: Option<(TypeId, &'static str)>) -> Fact {
        let owner = Some((type_name::<Owner>(), Owner::INHERENT));
        Fact::Checked(D::CALLEE(), Written { item, owner })
    }
}

/// What method lookup finds if the twin's `Self` is not `Concrete`.
pub trait OfAnyOwner<D: Describe>: Sized {
    /// [`Fact::Checked`], for a method call.
    fn ka_method(self) -> impl Facts {
        || Fact::Checked(D::CALLEE(), Written { item: None, owner: None })
    }

    /// [`Fact::Checked`], for a path that names `F`.
    fn ka_path<F>(self, _: Slot<F>) -> impl Facts {
        || Fact::Checked(D::CALLEE(), Written { item: item::<F>(), owner: None })
    }
}

impl<D: Describe> OfAnyOwner<D> for Slot<D> {}

/// The results of a twin and of its function, from which rustc infers the same generic arguments for both.
///
/// Each has an `impl Trait` of its own, if one has. Called on `&&&&Results`, lookup takes the first of the methods
/// below that applies.
pub struct Results<Twin, Host>(Slot<Twin>, Slot<Host>);

impl<R, D> Call<R, D> {
    /// See `Results`.
    pub fn beside<Host>(self, _: Host) -> Results<R, Host> {
        super::any()
    }
}

macro_rules! ties {
    ($($name:ident[$($argument:ident),*] for [$($param:tt)*] $results:ty, $doc:literal;)*) => {$(
        #[doc = $doc]
        pub trait $name<$($argument),*> {
            /// See `Results`.
            fn ka_tie(&self) {}
        }

        impl<$($param)*> $name<$($argument),*> for $results {}
    )*};
}
ties! {
    SameResults[] for [R] &&&Results<R, R>, "They are of one type.";
    SameItems[] for [R: Iterator, H: Iterator<Item = R::Item>] &&Results<R, H>, "They are iterators.";
    SameCalls[A, O] for [R: Signature<A, O>, H: Signature<A, O>, A, O] &Results<R, H>, "They are closures.";
    OtherResults[] for [R, H] Results<R, H>, "Only the arguments can tell.";
}
