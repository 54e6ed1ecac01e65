//! Whether a twin is that of the function which the host calls.
//!
//! rustc looks the two up apart, and a function with no twin may hide another from the host alone. A path names its
//! function, so there the types of two function items are compared. A method call names none. For those, the call rules
//! out the receivers that lookup tries earlier ([`super::steps`]), and a marked `impl` or type notes the inherent
//! methods that would win at the same one ([`super::inherent`]).

use super::inherent::{InherentMethods, Takes, no_methods};
use super::slot::Signature;
use super::{Callee, Describe, Fact, Facts, Function, Slot};
use crate::value::Adt;
use std::any::{TypeId, type_name};

/// What a twin knows of the function that it stands for.
#[derive(Clone, Copy)]
pub struct Origin {
    /// The type of the function item. The twins of std's methods can't name theirs.
    item: Option<TypeId>,
    takes: Takes,
    /// Those of the type for which its trait is implemented.
    rivals: InherentMethods,
    /// The type, if it is a number. One twin serves them all, although not all have each method.
    number: Option<(TypeId, NumberHas)>,
}

/// Whether a type of number has the method of a name. With no type, whether the bound of generic code gives it.
type NumberHas = fn(Option<TypeId>, &str) -> bool;

impl Origin {
    pub(super) const UNKNOWN: Self = Self { item: None, takes: Takes::Any, rivals: no_methods, number: None };
}

impl Function {
    /// Notes the function item that this is the twin of.
    pub fn standing_for<F>(self, _: F) -> Self {
        self.with_origin(|origin| origin.item = Some(typeid::of::<F>()))
    }

    /// Notes how a trait's method takes `self`, and what may hide it.
    pub fn of_trait(self, takes: Takes, rivals: InherentMethods) -> Self {
        self.with_origin(|origin| (origin.takes, origin.rivals) = (takes, rivals))
    }

    /// Notes that this is the twin of a method that only some numbers have.
    pub fn of_number<T>(self, has: NumberHas) -> Self {
        self.with_origin(|origin| origin.number = Some((typeid::of::<T>(), has)))
    }

    #[inline]
    fn with_origin(mut self, change: impl FnOnce(&mut Origin)) -> Self {
        change(&mut self.origin);
        self
    }
}

/// A call as the user wrote it.
#[derive(Clone, Copy)]
pub struct Written {
    /// The type and the name of the function item, if the call has a path.
    item: Option<(TypeId, &'static str)>,
    /// The name and the inherent methods of the twin's `Self`, unless that is a type parameter at the call.
    owner: Option<(&'static str, InherentMethods)>,
}

impl Written {
    /// Why the host calls something other than what `twin` stands for, if it does.
    pub(crate) fn mismatch(&self, twin: &Function) -> Option<String> {
        let (name, origin) = (twin.name, twin.origin);
        let number_has_it = origin.number.map(|(ty, has)| has(self.owner.map(|_| ty), name));
        if number_has_it == Some(true) {
            return None;
        }
        if let (Some((item, path)), Some(own)) = (self.item, origin.item) {
            return (item != own).then(|| {
                format!(
                    "`{path}` is not a device function, and a kernel would call another `{name}` in its place: add \
                     `#[ka::device]` to it, or call it by a name that nothing else has"
                )
            });
        }
        if number_has_it.is_some() {
            let ty = self.owner.map_or("a generic number".to_owned(), |(ty, _)| format!("`{ty}`"));
            return Some(format!(
                "{ty} has no `{name}` of its own, so this is a trait's: add `#[ka::device]` to the trait and its \
                 `impl`, and write `Trait::{name}(..)`"
            ));
        }
        let (ty, of_type) = self.owner?;
        let takes = (origin.rivals)(name).or_else(|| of_type(name))?;
        (self.item.is_some() || takes.may_be(origin.takes)).then(|| {
            format!(
                "`{ty}::{name}` is not a device method, and a kernel would call a trait's `{name}` in its place: add \
                 `#[ka::device]` to its `impl`, or write `Trait::{name}(..)`"
            )
        })
    }
}

/// The description `D` of a function of the type `Owner`, whose `self` is a `Receiver`.
pub struct Described<D, Receiver: ?Sized, Owner: ?Sized>(Slot<D>, Slot<Receiver>, Slot<Owner>);

impl<D: Describe, Receiver: ?Sized, Owner: ?Sized> Describe for Described<D, Receiver, Owner> {
    fn describe() -> Function {
        D::describe()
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
        Fact::Checked(Callee::of::<Described<D, Receiver, Owner>>(), Written { item, owner })
    }
}

/// What method lookup finds if the twin's `Self` is not [`Concrete`].
pub trait OfAnyOwner<D: Describe>: Sized {
    /// [`Fact::Checked`], for a method call.
    fn ka_method(self) -> impl Facts {
        || Fact::Checked(Callee::of::<D>(), Written { item: None, owner: None })
    }

    /// [`Fact::Checked`], for a path that names `F`.
    fn ka_path<F>(self, _: Slot<F>) -> impl Facts {
        || Fact::Checked(Callee::of::<D>(), Written { item: item::<F>(), owner: None })
    }
}

impl<D: Describe> OfAnyOwner<D> for Slot<D> {}

/// The results of a twin and of its function, from which rustc infers the same generic arguments for both.
///
/// Each has an `impl Trait` of its own, if one has. Called on `&&&&Results`, lookup takes the first of the methods
/// below that applies.
pub struct Results<Twin, Host>(Slot<Twin>, Slot<Host>);

impl<R, D> super::Call<R, D> {
    /// See [`Results`].
    pub fn beside<Host>(self, _: Host) -> Results<R, Host> {
        super::any()
    }
}

macro_rules! ties {
    ($($name:ident[$($argument:ident),*] for [$($param:tt)*] $results:ty, $doc:literal;)*) => {$(
        #[doc = $doc]
        pub trait $name<$($argument),*> {
            /// See [`Results`].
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
