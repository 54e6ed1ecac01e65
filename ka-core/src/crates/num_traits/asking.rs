//! How the macros' output asks rustc whether a name is that of one of these traits, and acts on the answer.
//!
//! A bound `T: Float` becomes `T: Float + FloatIf<Answer<..>>`. If the answer is yes, that implies `T`'s mirror. If not, it
//! implies the mirror of a type that only rustc's bookkeeping has, so nothing else about `T` or any other type changes.

/// Whether the name is that of the trait at `POSITION` in the macros' list. `Sample` implements that one.
pub struct Answer<const IS_IT: bool, const POSITION: usize, Sample>(Sample);

/// What lookup finds if the crate's trait does not imply the one of that name.
pub trait NotImplied {
    const KA_IS_IMPLIED: bool = false;
}

impl<T> NotImplied for T {}

/// An [`Answer`].
pub trait Choice {
    /// What must have the mirror, where `T` has the bound.
    type Of<T: ?Sized>: ?Sized;
    /// The mirror's argument, where the bound's is `A`.
    type Argument<A>;
}

impl<const POSITION: usize, Sample> Choice for Answer<true, POSITION, Sample> {
    type Of<T: ?Sized> = T;
    type Argument<A> = A;
}

impl<const POSITION: usize, Sample> Choice for Answer<false, POSITION, Sample> {
    type Of<T: ?Sized> = <T as Sampled<Self>>::Sample;
    type Argument<A> = Sample;
}

/// Where this is a bound, rustc does not look what the sample is. It would take `f32: Mul<f32>` for `f32`'s only `Mul`.
pub trait Sampled<C> {
    type Sample: ?Sized;
}

impl<T: ?Sized, const IS_IT: bool, const POSITION: usize, Sample> Sampled<Answer<IS_IT, POSITION, Sample>> for T {
    type Sample = Sample;
}

/// [`Choice::Of`] as a type of `Self`'s, since a trait can imply bounds only on those.
pub trait Chosen<C> {
    type Type: ?Sized;
}

impl<T: ?Sized, C: Choice> Chosen<C> for T {
    type Type = C::Of<T>;
}

/// Says so where [`Chosen`] is a bound.
pub trait Chooses<C: Choice>: Sampled<C> + Chosen<C, Type = C::Of<Self>> {}

impl<T: Sampled<C> + ?Sized, C: Choice> Chooses<C> for T {}

/// What the stand-by for a trait's method returns. No method's own result has this size.
pub struct OutOfScope(#[expect(dead_code, reason = "only its size counts")] [u8; 77]);

/// Whether the closure's call found the trait's method.
pub const fn is_in_scope<T, R>(_: fn(T) -> R) -> bool {
    size_of::<R>() != size_of::<OutOfScope>()
}

/// For each trait that the macros know by its name alone, one that only it implies.
pub mod trusted {
    macro_rules! implied_by {
        ($($module:ident::$name:ident<$($param:ident),*>;)*) => {$(
            #[diagnostic::on_unimplemented(
                message = "a kernel takes this for the trait of `num-traits` or `num-complex` that has its name",
                label = "this is another trait",
                note = "rename it, or write it with its module, as in `self::NumOps`"
            )]
            pub trait $name<$($param = Self),*> {
                /// Naming this requires the trait.
                const IS_THE_CRATES: () = ();
            }

            #[diagnostic::do_not_recommend]
            impl<T: $module::$name<$($param),*>, $($param),*> $name<$($param),*> for T {}
        )*};
    }
    implied_by! {
        num_traits::NumAssignOps<A>;
        num_traits::NumAssignRef<>;
        num_traits::NumOps<A, B>;
        num_traits::NumRef<>;
        num_traits::RefNum<A>;
    }
    #[cfg(feature = "num-complex")]
    implied_by!(num_complex::ComplexFloat<>;);
}

/// What the macro of a marked trait goes on to.
#[doc(hidden)]
#[macro_export]
macro_rules! __of_marked_trait {
    ($methods:tt { $($marked:tt)* } $theirs:tt) => { $($marked)* };
}
pub use __of_marked_trait as of_marked_trait;

/// What stands in for that macro, if the trait has none.
#[doc(hidden)]
#[macro_export]
macro_rules! __of_unmarked_trait {
    ($then:tt $marked:tt { $($theirs:tt)* }) => { $($theirs)* };
}
pub use __of_unmarked_trait as of_unmarked_trait;
