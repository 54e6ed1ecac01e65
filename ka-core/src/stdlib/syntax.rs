//! The functions of this library that Rust's syntax calls: for loops, operators and indexing.
//!
//! The macros call these with the user's spans, so an unmet bound here is an error at the user's code.

use super::number::Int;
use super::{iter, mirror};
use crate::description::{Callee, Fact};
use crate::twin::{Facts, Slot};

/// The function that runs a `for` loop.
pub fn for_loop<I: mirror::IntoIterator>(_: Slot<I>) -> impl Facts {
    || Fact::Callee(Callee::of_twin(iter::for_loop::on_device::<I>))
}

macro_rules! operators {
    ($($reader:ident: $mirror:ident::$twin:ident,)*) => {$(
        /// The method that this operator calls.
        pub fn $reader<L: mirror::$mirror<R>, R>(_: Slot<L>, _: Slot<R>) -> impl Facts {
            || Fact::Callee(Callee::of_twin(L::$twin))
        }
    )*};
}
operators! {
    add: Add::add_marked_ka_device,
    sub: Sub::sub_marked_ka_device,
    mul: Mul::mul_marked_ka_device,
    div: Div::div_marked_ka_device,
    rem: Rem::rem_marked_ka_device,
    bitand: BitAnd::bitand_marked_ka_device,
    bitor: BitOr::bitor_marked_ka_device,
    bitxor: BitXor::bitxor_marked_ka_device,
    shl: Shl::shl_marked_ka_device,
    shr: Shr::shr_marked_ka_device,
    add_assign: AddAssign::add_assign_marked_ka_device,
    sub_assign: SubAssign::sub_assign_marked_ka_device,
    mul_assign: MulAssign::mul_assign_marked_ka_device,
    div_assign: DivAssign::div_assign_marked_ka_device,
    rem_assign: RemAssign::rem_assign_marked_ka_device,
    bitand_assign: BitAndAssign::bitand_assign_marked_ka_device,
    bitor_assign: BitOrAssign::bitor_assign_marked_ka_device,
    bitxor_assign: BitXorAssign::bitxor_assign_marked_ka_device,
    shl_assign: ShlAssign::shl_assign_marked_ka_device,
    shr_assign: ShrAssign::shr_assign_marked_ka_device,
}

macro_rules! comparisons {
    ($($reader:ident: $mirror:ident::$twin:ident,)*) => {$(
        /// The method that this operator calls.
        pub fn $reader<L: mirror::$mirror<R> + ?Sized, R: ?Sized>(_: Slot<L>, _: Slot<R>) -> impl Facts {
            || Fact::Callee(Callee::of_twin(L::$twin))
        }
    )*};
}
comparisons! {
    eq: PartialEq::eq_marked_ka_device,
    ne: PartialEq::ne_marked_ka_device,
    lt: PartialOrd::lt_marked_ka_device,
    le: PartialOrd::le_marked_ka_device,
    gt: PartialOrd::gt_marked_ka_device,
    ge: PartialOrd::ge_marked_ka_device,
}

/// The method that `-` calls.
pub fn neg<T: mirror::Neg>(_: Slot<T>) -> impl Facts {
    || Fact::Callee(Callee::of_twin(T::neg_marked_ka_device))
}

/// The method that `!` calls.
pub fn not<T: mirror::Not>(_: Slot<T>) -> impl Facts {
    || Fact::Callee(Callee::of_twin(T::not_marked_ka_device))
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
    note = "add `#[ka::device]` to its `impl Index`"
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
