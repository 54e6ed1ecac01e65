//! The receivers that method lookup tries before the one at which it found a twin.
//!
//! For `x.f()` rustc tries the type of `x`, then `&` and `&mut` of it, and then the same for each type that it
//! dereferences to. A twin's body calls `f` itself on each of those types, with a trait in scope whose `f` applies at
//! the last receiver to be ruled out. Any other `f` wins over that one, or is ambiguous with it, and rustc refuses.

use super::{Call, Described, Slot, any};
use std::ops::Deref;

/// Lookup has come to the type `At`, on its way to the `Receiver`.
///
/// `A`, `B` and `C` are the types before it, latest first, and `Rest` lists any more. `Skip` stands for none.
pub struct Step<At: ?Sized, Receiver: ?Sized, A: ?Sized, B: ?Sized, C: ?Sized, Rest, Skip>(
    Slot<At>,
    Slot<Receiver>,
    Slot<A>,
    Slot<B>,
    Slot<C>,
    Slot<(Rest, Skip)>,
);

impl<R, D, Receiver: ?Sized, Owner: ?Sized> Call<R, Described<D, Receiver, Owner>> {
    /// The first step for a call of this twin on `place`. `Skip` is a reference, whose own `f` hides all others.
    pub fn lookup<At: ?Sized, Skip>(&self, _place: &At, _: Skip) -> Step<At, Receiver, Skip, Skip, Skip, (), Skip> {
        any()
    }
}

impl<At: Deref + ?Sized, Receiver: ?Sized, A: ?Sized, B: ?Sized, C: ?Sized, Rest, Skip> Deref
    for Step<At, Receiver, A, B, C, Rest, Skip>
{
    type Target = Step<At::Target, Receiver, At, A, B, (Slot<C>, Rest), Skip>;

    fn deref(&self) -> &Self::Target {
        any()
    }
}

/// A list of references. They have no inherent methods, and a trait for every reference shows at the later ones too.
#[diagnostic::on_unimplemented(
    message = "a kernel can't call a method through this many `Deref`s",
    label = "write the first of them out, with `*`"
)]
pub trait References {}

impl References for () {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized, Rest: References> References for (Slot<&T>, Rest) {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized, Rest: References> References for (Slot<&mut T>, Rest) {}

macro_rules! last_steps {
    ($([$($param:tt)*] $at:ty => $receiver:ty: $whole:tt, $by_value:ty, $shared:ty, $rest:ty;)*) => {$(
        impl<$($param)*, A: ?Sized, B: ?Sized, C: ?Sized, Rest, Skip> Step<$at, $receiver, A, B, C, Rest, Skip> {
            /// Three types to rule out with each of their receivers, one by value, and one by value and by `&`.
            pub fn ka_earlier(&self) -> ($whole, &$by_value, &$shared)
            where
                $rest: References,
            {
                any()
            }
        }
    )*};
}
last_steps! {
    [T: ?Sized] T => T: (&A, &B, &C), Skip, Skip, Rest;
    [T] T => &T: (&A, &B, &C), T, Skip, Rest;
    [T: ?Sized] T => &mut T: (&A, &B, &C), Skip, T, Rest;
    [T, const N: usize] [T; N] => &[T]: (&[T; N], &A, &B), Skip, Skip, (Slot<C>, Rest);
    [T, const N: usize] [T; N] => &mut [T]: (&[T; N], &A, &B), Skip, [T], (Slot<C>, Rest);
}

/// What method lookup finds for a type with no size, which nothing takes by value.
pub trait UnsizedStep<A: ?Sized, B: ?Sized, C: ?Sized, Rest, Skip> {
    /// As for the other steps.
    fn ka_earlier(&self) -> ((&A, &B, &C), &Skip, &Skip)
    where
        Rest: References,
    {
        any()
    }
}

impl<T: ?Sized, A: ?Sized, B: ?Sized, C: ?Sized, Rest, Skip> UnsizedStep<A, B, C, Rest, Skip>
    for Step<T, &T, A, B, C, Rest, Skip>
{
}

/// A type from which lookup goes on to another. `How` keeps the `impl`s apart.
pub trait LeadsOn<How> {}

impl<T: Deref + ?Sized> LeadsOn<()> for T {}
impl<T, const N: usize> LeadsOn<[(); N]> for [T; N] {}

/// What the `f` of the twin's own trait returns.
pub struct NoOtherMethod;

/// The traits that have that `f`.
pub mod common_methods {
    ka_macros::common_methods!();
}

/// The results of the calls of `f`, if each is a [`NoOtherMethod`].
#[diagnostic::on_unimplemented(
    message = "a kernel can't call this method",
    label = "this is not a device method, and a kernel would call another of its name in its place",
    note = "add `#[ka::device]` to its `impl`, and to its trait if that is yours, or rename it"
)]
pub trait IsNoOtherMethod {}

#[diagnostic::do_not_recommend]
impl IsNoOtherMethod for ((NoOtherMethod, NoOtherMethod, NoOtherMethod), NoOtherMethod, NoOtherMethod) {}

/// Takes those results.
pub fn no_other_method(_: impl IsNoOtherMethod) {}
