//! Calls of a marked trait on a type that is `?Sized`.
//!
//! A trait's twins have `where Self: Sized`, so that the host can still use it as `dyn`. The twin of a generic function just
//! asks for that too. But `impl<S: Trait + ?Sized> Trait for &mut S` can ask no more than the trait does. So it finds the twins
//! of `S` as the kernel is lowered, through a method that a `dyn` can have.

use super::slot::Signature;
use super::{Call, Conjure, Describe, Described, Slot, any, slot};
use crate::description::{Body, Callee, Function, Origin, Ty};
use std::any::type_name;
use std::ptr::NonNull;
use std::rc::Rc;

/// How a trait is marked.
#[derive(Clone, Copy)]
pub enum Mark {
    /// It is not.
    Absent,
    /// `#[ka::device]`.
    ForSized,
    /// `#[ka::device(slices)]`.
    ForSlices,
}

/// What a trait's name means as a value, unless it is marked.
pub const UNMARKED: Mark = Mark::Absent;

impl Mark {
    /// Whether it has no twins.
    pub const fn is_unmarked(self) -> bool {
        matches!(self, Self::Absent)
    }

    /// Whether its twins have `where Self: Sized`.
    pub const fn needs_size(self) -> bool {
        matches!(self, Self::ForSized)
    }
}

/// `Self::Type: Sized` says that of `Self` if `IS_ON`, and else says nothing.
pub trait SizedIf<const IS_ON: bool> {
    /// `Self` or `()`.
    type Type: ?Sized;
}

impl<T: ?Sized> SizedIf<true> for T {
    type Type = T;
}

impl<T: ?Sized> SizedIf<false> for T {
    type Type = ();
}

/// What a trait gives for the name of one of its methods.
pub fn named_twin<Args, R, D: Describe>(twin: impl Signature<Args, Call<R, D>>) -> Option<Callee> {
    Some(Callee::of_twin(twin))
}

/// The twin of a method of `Owner`.
///
/// # Safety
///
/// `find` must be a generated `ka_forwarded_twin`, which only forgets its `self`.
pub unsafe fn forwarded_twin<Owner: ?Sized>(find: fn(Rc<Owner>, &str) -> Option<Callee>, name: &str) -> Option<Callee> {
    if size_of::<Rc<Owner>>() != size_of::<NonNull<u8>>() {
        return None;
    }
    // SAFETY: an `Rc` of this size is one pointer that is not null. Unlike a reference, it is valid wherever it points, and
    // `find` neither reads nor drops it.
    unsafe { find(std::mem::transmute_copy(&NonNull::<u128>::dangling()), name) }
}

/// A method of `Owner` that takes a `Receiver`, and whose twin the closure `F` finds.
pub struct Forward<Receiver, Owner: ?Sized, F>(Slot<Receiver>, Slot<Owner>, Slot<F>);

/// See [`Forward`].
pub fn forward<Receiver, Owner: ?Sized, F: Fn() -> Option<Callee>>(_: F) -> Forward<Receiver, Owner, F> {
    Forward(slot(), slot(), slot())
}

impl<Receiver, Owner: ?Sized, F> Forward<Receiver, Owner, F> {
    /// Takes the result of the host's call, and stands for that of the twin.
    pub fn of<R>(self, _: R) -> Call<R, Described<Self, Receiver, Owner>> {
        any()
    }
}

impl<Receiver, Owner: ?Sized, F: Fn() -> Option<Callee> + Copy> Describe for Forward<Receiver, Owner, F> {
    const CALLEE: fn() -> Callee = Self::callee;
}

impl<Receiver, Owner: ?Sized, F: Fn() -> Option<Callee> + Copy> Forward<Receiver, Owner, F> {
    fn callee() -> Callee {
        F::CONJURED().unwrap_or(Callee { key: typeid::of::<Self>(), describe: Self::describe })
    }

    /// Only where there is no twin.
    fn describe() -> Function {
        let body = Body::Unmarked { trait_name: "this trait", self_type: type_name::<Owner>() };
        Function {
            name: "",
            params: vec![Ty::of::<Receiver>()],
            result: Ty::of::<()>(),
            body,
            origin: Origin::UNKNOWN,
            depth: None,
        }
    }
}
