//! Which variant a name means, where a `use` may have given it another's.

use super::facts::UsableInKernels;
use super::slot::Signature;
use super::{Conjure, Facts, Slot};
use crate::description::{Fact, Meaning};
use crate::value::{Adt, Printable, samples};

/// A struct or enum, or the constructor of one, as in `map(Some)`. `Marker` tells which.
#[diagnostic::on_unimplemented(
    message = "a kernel can't use `{Self}`",
    note = "add `#[ka::device]` to the type; if this is a constant, spell it in capitals"
)]
pub trait Constructs<Marker> {
    /// The struct or enum.
    type Adt: Adt;

    /// What the name of this value means.
    fn meaning(value: fn() -> Self) -> Meaning;
}

#[diagnostic::do_not_recommend]
impl<T: Adt> Constructs<()> for T {
    type Adt = T;

    fn meaning(value: fn() -> Self) -> Meaning {
        Meaning::Value(std::mem::ManuallyDrop::new(value()).variant())
    }
}

#[diagnostic::do_not_recommend]
impl<F: Signature<Args, T>, Args, T: Adt> Constructs<(Args, T)> for F {
    type Adt = T;

    fn meaning(_: fn() -> Self) -> Meaning {
        constructed_by::<T, F>()
    }
}

fn constructed_by<T: Adt, F>() -> Meaning {
    T::constructed_by(typeid::of::<F>()).map_or(Meaning::Unknown, Meaning::Variant)
}

/// [`Fact::Adt`].
pub fn adt_or_constructor<T: Constructs<Marker>, Marker>(_: Slot<T>) -> impl Facts {
    || Fact::Adt(T::Adt::definition)
}

/// Takes a closure that gives what a lone name does, and stands for that.
pub fn lone_name<T, F: Fn() -> T>(_: Slot<(T, F)>, _: F) -> T {
    super::any()
}

/// [`Fact::Meaning`], for a [`lone_name`].
pub fn lone_meaning<T: Constructs<Marker>, Marker, F: Fn() -> T + Copy>(_: Slot<(T, F)>) -> impl Facts {
    || Fact::Meaning(|| T::meaning(|| F::CONJURED()))
}

/// Takes the constructor of a tuple variant, and stands for what it makes.
pub fn tuple_name<T, F: Signature<Args, T>, Args>(_: Slot<(T, F)>, _: F) -> T {
    super::any()
}

/// [`Fact::Meaning`], for a [`tuple_name`].
pub fn tuple_meaning<T: UsableInKernels, F>(_: Slot<(T, F)>) -> impl Facts {
    || Fact::Meaning(constructed_by::<T::Adt, F>)
}

/// Takes a closure that tests for a variant with braces, and passes on a value of the type that it tests.
pub fn braced_name<T, F: Fn(&T) -> bool>(_: Slot<(T, F)>, _: F, value: T) -> T {
    value
}

/// Ties the generic arguments of what a name stands for to those of the place where it is used.
pub fn used_at<T>(_: T, _: &T) {}

impl<T: Adt + Printable<Printed = T>, F: Fn(&T) -> bool + Copy> Slot<(T, F)> {
    /// [`Fact::Meaning`], for a [`braced_name`]. Only a value of the variant can show it.
    pub fn ka_braced_meaning(self) -> impl Facts {
        || {
            Fact::Meaning(|| {
                if !T::IS_ENUM {
                    return Meaning::Variant(0);
                }
                let found = samples::of_each_variant::<T>().find(F::CONJURED);
                found.map_or(Meaning::Unknown, |value| Meaning::Variant(value.variant()))
            })
        }
    }
}

/// What method lookup finds for a type that the host can't make.
pub trait HasNoSamples: Sized {
    /// `Meaning::Unknown`.
    fn ka_braced_meaning(self) -> impl Facts {
        || Fact::Meaning(|| Meaning::Unknown)
    }
}

impl<T> HasNoSamples for Slot<T> {}
