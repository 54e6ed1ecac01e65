//! Keeps rustc from reporting a body's own errors again in its twin.
//!
//! A function with the body as written returns a [`Checked`], as an `impl Sized`. If that body has an error, rustc takes the
//! hidden type for one that may be anything, even `Send`. Then it can't infer the result of [`gate`], and says nothing of
//! that, nor of any value that comes from it. The twin's slots and parameters all do.

use super::any;
use std::marker::PhantomData;

/// It is not `Send`.
pub struct Checked(PhantomData<*const ()>);

impl Checked {
    /// The only one.
    pub const BODY: Self = Self(PhantomData);
}

/// Only a type that is not `Send` has one of these.
pub trait HasGate<G> {}

impl<T> HasGate<Gate> for T {}
impl<T: Send> HasGate<()> for T {}

/// Takes the result of the body as written.
pub fn gate<T: HasGate<G>, G>(_: T) -> G {
    any()
}

/// To name its field, rustc must have inferred it.
pub struct Gate {
    /// What lets values through.
    pub open: Open,
}

/// See [`Gate`].
#[derive(Clone, Copy)]
pub struct Open;

impl Open {
    /// The same value.
    #[inline(always)]
    pub fn pass<T>(self, value: T) -> T {
        value
    }

    /// The result of a call.
    #[inline(always)]
    pub fn call<T, R>(self, function: impl FnOnce(T) -> R, value: T) -> R {
        function(value)
    }
}
