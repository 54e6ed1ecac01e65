//! The functions of this library that Rust's syntax calls: for loops, operators and indexing.
//!
//! The macros call these with the user's spans, so an unmet bound here is an error at the user's code. Each bound is a
//! trait with one `impl`, so that rustc lists no others.

use super::number::Int;
use super::{iter, mirror};
use crate::description::{Callee, Fact};
use crate::twin::{Facts, Slot};

/// A type that a `for` loop works on.
#[diagnostic::on_unimplemented(
    message = "a kernel can't loop over `{Self}`",
    note = "if it is yours, add `#[ka::device]` to its `impl Iterator` or `impl IntoIterator`"
)]
pub trait IterableInKernels: Sized {
    /// The function that runs the loop.
    fn callee() -> Callee;
}

#[diagnostic::do_not_recommend]
impl<I: mirror::IntoIterator> IterableInKernels for I {
    fn callee() -> Callee {
        Callee::of_twin(iter::for_loop::on_device::<I>)
    }
}

/// The function that runs a `for` loop.
pub fn for_loop<I: IterableInKernels>(_: Slot<I>) -> impl Facts {
    || Fact::Callee(I::callee())
}

/// The left or only operand of an operator, which is one of [`mod@operator`].
#[diagnostic::on_unimplemented(
    message = "a kernel can't use this operator on `{Self}`",
    label = "not a device operator",
    note = "if the type is yours, add `#[ka::device]` to the operator's `impl`, or above its `derive`",
    note = "those of `glam` and `num-complex` need ka's feature of that name"
)]
pub trait OperatorInKernels<Operator, Right: ?Sized> {
    /// The method that it calls.
    fn callee() -> Callee;
}

/// The method that an operator calls. The left operand comes last, or rustc would report an error with each.
pub fn operator<O, L: OperatorInKernels<O, R> + ?Sized, R: ?Sized>(_: O, _: Slot<R>, _: Slot<L>) -> impl Facts {
    || Fact::Callee(L::callee())
}

macro_rules! operators {
    ($([$($size:tt)*] $($name:ident: $mirror:ident$(<$right:ident>)?::$twin:ident,)*;)*) => {
        /// The operators, by the names of their methods.
        #[allow(non_camel_case_types, missing_docs)]
        pub mod operator {
            $($(pub struct $name;)*)*
        }
        $(operators!(@impl [$($size)*] $($name: [$mirror$(<$right>)?] $twin,)*);)*
    };
    (@impl $size:tt $($name:ident: $mirror:tt $twin:ident,)*) => {$(operators!(@one $size $name $mirror $twin);)*};
    (@one [$($size:tt)*] $name:ident [$($mirror:tt)*] $twin:ident) => {
        #[diagnostic::do_not_recommend]
        impl<L: mirror::$($mirror)* + $($size)*, R: $($size)*> OperatorInKernels<operator::$name, R> for L {
            fn callee() -> Callee {
                Callee::of_twin(L::$twin)
            }
        }
    };
}
operators! {
    [Sized]
    add: Add<R>::add_marked_ka_device,
    sub: Sub<R>::sub_marked_ka_device,
    mul: Mul<R>::mul_marked_ka_device,
    div: Div<R>::div_marked_ka_device,
    rem: Rem<R>::rem_marked_ka_device,
    bitand: BitAnd<R>::bitand_marked_ka_device,
    bitor: BitOr<R>::bitor_marked_ka_device,
    bitxor: BitXor<R>::bitxor_marked_ka_device,
    shl: Shl<R>::shl_marked_ka_device,
    shr: Shr<R>::shr_marked_ka_device,
    add_assign: AddAssign<R>::add_assign_marked_ka_device,
    sub_assign: SubAssign<R>::sub_assign_marked_ka_device,
    mul_assign: MulAssign<R>::mul_assign_marked_ka_device,
    div_assign: DivAssign<R>::div_assign_marked_ka_device,
    rem_assign: RemAssign<R>::rem_assign_marked_ka_device,
    bitand_assign: BitAndAssign<R>::bitand_assign_marked_ka_device,
    bitor_assign: BitOrAssign<R>::bitor_assign_marked_ka_device,
    bitxor_assign: BitXorAssign<R>::bitxor_assign_marked_ka_device,
    shl_assign: ShlAssign<R>::shl_assign_marked_ka_device,
    shr_assign: ShrAssign<R>::shr_assign_marked_ka_device,
    neg: Neg::neg_marked_ka_device,
    not: Not::not_marked_ka_device,;
    [?Sized]
    eq: PartialEq<R>::eq_marked_ka_device,
    ne: PartialEq<R>::ne_marked_ka_device,
    lt: PartialOrd<R>::lt_marked_ka_device,
    le: PartialOrd<R>::le_marked_ka_device,
    gt: PartialOrd<R>::gt_marked_ka_device,
    ge: PartialOrd<R>::ge_marked_ka_device,;
}

/// `[]` goes to the first type that has any `Index`, among those that its base dereferences to. So does method lookup.
pub trait Indexed<I> {
    /// Takes that type.
    fn ka_indexed(&self, _: Slot<Self>, _: Slot<I>) -> &Self {
        self
    }
}

impl<B: std::ops::Index<I> + ?Sized, I> Indexed<I> for B {}

/// A type that `[]` works on.
#[diagnostic::on_unimplemented(
    message = "a kernel can't index `{Self}` with `{I}`",
    note = "if the type is yours, add `#[ka::device]` to its `impl Index`; in place of a `Buffer`, use its `.as_view()`"
)]
pub trait Indexable<I> {
    /// The method that is called.
    fn callee() -> Callee;
}

#[diagnostic::do_not_recommend]
impl<B: mirror::Index<I> + ?Sized, I> Indexable<I> for B {
    fn callee() -> Callee {
        Callee::of_twin(B::index_marked_ka_device)
    }
}

/// The method that `[]` calls to read.
pub fn index<B: Indexable<I> + ?Sized, I>(_: Slot<B>, _: Slot<I>) -> impl Facts {
    || Fact::Callee(B::callee())
}

/// `[]` as the receiver of a method may or may not write, so its `IndexMut` can't be required. So
/// method lookup takes [`HasIndexMut`] if it applies, and else [`LacksIndexMut`].
pub struct Indexing<B: ?Sized, I>(pub Slot<B>, pub Slot<I>);

/// See [`Indexing`].
pub trait HasIndexMut {
    /// The method that `[]` calls to write.
    fn ka_index_mut_if_any(self) -> impl Facts;
}

impl<B: mirror::IndexMut<I> + ?Sized, I> HasIndexMut for Indexing<B, I> {
    fn ka_index_mut_if_any(self) -> impl Facts {
        || Fact::Callee(Callee::of_twin(B::index_mut_marked_ka_device))
    }
}

/// See [`Indexing`].
pub trait LacksIndexMut: Sized {
    /// [`Fact::Absent`].
    fn ka_index_mut_if_any(self) -> impl Facts {
        || Fact::Absent
    }
}

impl<B: ?Sized, I> LacksIndexMut for &Indexing<B, I> {}

impl<T: Int> Slot<T> {
    /// Gives a type to a literal by which an integer is shifted. Which type changes no result.
    pub fn ka_amount(self, amount: u32) -> u32 {
        amount
    }
}

/// What method lookup finds if the type that is shifted is no integer.
pub trait AnyAmount: Sized {
    /// Leaves the literal's type to the operator.
    fn ka_amount<A>(self, amount: A) -> A {
        amount
    }
}

impl<T> AnyAmount for Slot<T> {}
