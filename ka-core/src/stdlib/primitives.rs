//! The few operations that the rest of this module is written with, and that std has no name for.

use crate::lower::Val;
use crate::value::Scalar;
use ka_macros::twins;

/// `value as To`, for generic types.
#[twins]
pub fn cast<To: Scalar>(value: impl Scalar) -> To {
    builtin!(|cx, [value]| cx.convert(value, To::TYPE))
}

/// The same value as another type that lowering holds in the same way.
#[twins]
pub fn retype<To>(value: impl Sized) -> To {
    builtin!(|_, [value]| Ok(value))
}

/// A value of one of std's types that tell a kernel nothing, such as an error.
#[twins]
pub fn opaque<T>() -> T {
    builtin!(|_, []| Ok(Val::unit()))
}

/// An element, unchecked. Lowering does not tell `&mut` from `&`, so this serves for both.
#[twins]
pub fn element<'a, T>(slice: &[T], index: usize) -> &'a mut T {
    builtin!(|cx, [slice, index]| {
        let index = cx.scalar(index)?;
        cx.element(&cx.referent(slice)?, index).map(Val::Ref)
    })
}

/// A part of a slice, unchecked.
#[twins]
pub fn subslice<'a, T>(slice: &[T], start: usize, len: usize) -> &'a mut [T] {
    builtin!(|cx, [slice, start, len]| {
        let (start, len) = (cx.scalar(start)?, cx.scalar(len)?);
        cx.subslice(&cx.referent(slice)?, start, len).map(Val::Ref)
    })
}

/// Refuses the kernel, if lowering gets here.
#[twins]
pub fn refuse<T>(reason: &'static str) -> T {
    builtin!(|cx, [reason]| {
        let reason = cx.known_text(reason)?;
        cx.unsupported(reason.unwrap_or_default())
    })
}

/// One of std's types with private fields, which a kernel holds as a tuple of our choosing.
#[twins]
pub trait HeldAs: Sized {
    type Parts;

    fn from_parts(parts: Self::Parts) -> Self {
        builtin!(|_, [parts]| Ok(parts))
    }

    fn parts(&self) -> &mut Self::Parts {
        builtin!(|_, [this]| Ok(this))
    }
}

macro_rules! held_as {
    ($(impl[$($generic:tt)*] $ty:ty = $parts:ty;)*) => {$(
        impl<$($generic)*> HeldAs for $ty {
            type Parts = $parts;
        }
    )*};
}
pub(super) use held_as;

/// Part of the item's hidden state: what `make`, which captures nothing, returned as the item started.
#[twins]
pub fn hidden_state<R, F: FnOnce() -> R>(make: F) -> R {
    builtin!(|cx, [make]| cx.once(typeid::of::<F>(), make))
}

/// Says that two types are one, for a method that only some instances of a generic type have.
pub trait Is<T> {}

impl<T> Is<T> for T {}
