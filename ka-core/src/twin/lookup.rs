//! Questions that generated code puts to rustc's method lookup.

use super::slot::Signature;
use super::{Call, Describe, Slot};
use crate::description::Callee;
use crate::value::{Printable, Value, samples};
use std::ops;

/// What lookup finds for a type that has no inherent item of the same name.
pub trait Fallbacks {
    /// Whether the `T` of a `Slot<T>` is `Copy`.
    const KA_IS_COPY: bool = false;
    /// Whether `#[ka::device]` saw the type derive `Clone`.
    const KA_DERIVES_CLONE: bool = false;
    /// Whether it saw an `impl Clone` for the type that is not plainly a copy.
    const KA_HAS_OWN_CLONE: bool = false;
    /// Says whether the `clone` of the `T` of a `Slot<T>` is seen to be no copy.
    const KA_CLONE_DIFFERS: fn() -> bool = || false;

    /// The type's `deref`, which a marked `impl` provides.
    fn ka_deref() -> Option<Callee> {
        None
    }

    /// The type's `deref_mut`.
    fn ka_deref_mut() -> Option<Callee> {
        None
    }
}

impl<T> Fallbacks for T {}

impl<T: Clone + Value + Printable<Printed = T>> Slot<T> {
    /// See [`Fallbacks`].
    pub const KA_CLONE_DIFFERS: fn() -> bool = samples::clone_differs::<T>;
}

impl<T: Copy> Slot<T> {
    /// See [`Fallbacks`].
    pub const KA_IS_COPY: bool = true;
}

/// What a marked `impl` has in place of [`Fallbacks::ka_deref`].
pub fn dereferenced_by<Args, R, D: Describe>(twin: impl Signature<Args, Call<R, D>>) -> Option<Callee> {
    Some(Callee::of_twin(twin))
}

/// It has every operator, so that calling one by name tells whether that trait is in scope.
#[derive(Clone, Copy)]
pub struct Probe;

/// Whether the closure's call on a `&mut Probe` found std's trait, whose methods here return `()`.
pub const fn is_in_scope<R>(_: fn(&mut Probe) -> R) -> bool {
    size_of::<R>() == 0
}

/// Holds of every type if `IS_ON`, and else of none.
pub trait When<const IS_ON: bool> {}

impl<T> When<true> for T {}

impl std::hash::Hasher for Probe {
    fn finish(&self) -> u64 {
        0
    }

    fn write(&mut self, _: &[u8]) {}
}

/// What lookup comes to next, if the trait is not in scope.
#[allow(missing_docs, clippy::should_implement_trait)]
impl Probe {
    pub fn write_u8(self, _: u8) -> u8 {
        0
    }

    pub fn write_u8_marked_ka_device(self, _: u8) -> u8 {
        0
    }

    pub fn deref(self) -> &'static u8 {
        &0
    }

    pub fn deref_mut(self) -> &'static u8 {
        &0
    }
}

macro_rules! operators {
    ($($binary:ident::$method:ident, $assign:ident::$assign_method:ident;)* @unary $($unary:ident::$unary_method:ident),*) => {
        $(impl ops::$binary<()> for &mut Probe {
            type Output = ();
            fn $method(self, (): ()) {}
        }

        impl ops::$assign<()> for Probe {
            fn $assign_method(&mut self, (): ()) {}
        })*

        $(impl ops::$unary for &mut Probe {
            type Output = ();
            fn $unary_method(self) {}
        })*

        /// What lookup comes to next, if the trait is not in scope.
        #[allow(missing_docs, clippy::should_implement_trait)]
        impl Probe {
            $(pub fn $method(self, (): ()) -> u8 {
                0
            }

            pub fn $assign_method(self, (): ()) -> u8 {
                0
            })*

            $(pub fn $unary_method(self) -> u8 {
                0
            })*
        }
    };
}
operators! {
    Add::add, AddAssign::add_assign;
    Sub::sub, SubAssign::sub_assign;
    Mul::mul, MulAssign::mul_assign;
    Div::div, DivAssign::div_assign;
    Rem::rem, RemAssign::rem_assign;
    BitAnd::bitand, BitAndAssign::bitand_assign;
    BitOr::bitor, BitOrAssign::bitor_assign;
    BitXor::bitxor, BitXorAssign::bitxor_assign;
    Shl::shl, ShlAssign::shl_assign;
    Shr::shr, ShrAssign::shr_assign;
    @unary Neg::neg, Not::not
}
