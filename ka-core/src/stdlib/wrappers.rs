//! `Reverse`, `Wrapping` and `Saturating`.

use super::mirror;
use super::number::Int;
use ka_macros::twins;
use std::cmp::{Ordering, Reverse};
use std::num::{Saturating, Wrapping};
// Under this name the macros add no mirrors to a bound.
use std::ops as real;

macro_rules! comparisons {
    ($($wrapper:ident: |$a:ident, $b:ident| $first:expr, $second:expr;)*) => {$(
        #[twins]
        impl<T: PartialEq> mirror::PartialEq for $wrapper<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        #[twins]
        impl<T: PartialOrd> mirror::PartialOrd for $wrapper<T> {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                let ($a, $b) = (&self.0, &other.0);
                T::partial_cmp($first, $second)
            }
        }

        #[twins]
        impl<T: Ord> mirror::Ord for $wrapper<T> {
            fn cmp(&self, other: &Self) -> Ordering {
                let ($a, $b) = (&self.0, &other.0);
                T::cmp($first, $second)
            }
        }
    )*};
}
comparisons! {
    Reverse: |a, b| b, a;
    Wrapping: |a, b| a, b;
    Saturating: |a, b| a, b;
}

macro_rules! operators {
    ($wrapper:ident: $($name:ident::$method:ident, $assign:ident::$assign_method:ident, $rhs:ty, |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[twins]
        impl<T: Int> mirror::$name<$rhs> for $wrapper<T>
        where
            Self: real::$name<$rhs, Output = Self>,
        {
            fn $method(self, $b: $rhs) -> Self {
                let $a = self.0;
                $wrapper($result)
            }
        }

        #[twins]
        impl<T: Int> mirror::$assign<$rhs> for $wrapper<T> {
            fn $assign_method(&mut self, $b: $rhs) {
                let $a = self.0;
                self.0 = $result;
            }
        }
    )*};
}
operators! {
    Wrapping:
    Add::add, AddAssign::add_assign, Wrapping<T>, |a, b| a + b.0;
    Sub::sub, SubAssign::sub_assign, Wrapping<T>, |a, b| a - b.0;
    Mul::mul, MulAssign::mul_assign, Wrapping<T>, |a, b| a * b.0;
    Div::div, DivAssign::div_assign, Wrapping<T>, |a, b| a.wrapping_div(b.0);
    Rem::rem, RemAssign::rem_assign, Wrapping<T>, |a, b| a.wrapping_rem(b.0);
    BitAnd::bitand, BitAndAssign::bitand_assign, Wrapping<T>, |a, b| a & b.0;
    BitOr::bitor, BitOrAssign::bitor_assign, Wrapping<T>, |a, b| a | b.0;
    BitXor::bitxor, BitXorAssign::bitxor_assign, Wrapping<T>, |a, b| a ^ b.0;
    Shl::shl, ShlAssign::shl_assign, usize, |a, amount| a << amount as u32;
    Shr::shr, ShrAssign::shr_assign, usize, |a, amount| a >> amount as u32;
}
operators! {
    Saturating:
    Add::add, AddAssign::add_assign, Saturating<T>, |a, b| a.saturating_add(b.0);
    Sub::sub, SubAssign::sub_assign, Saturating<T>, |a, b| a.saturating_sub(b.0);
    Mul::mul, MulAssign::mul_assign, Saturating<T>, |a, b| a.saturating_mul(b.0);
    Div::div, DivAssign::div_assign, Saturating<T>, |a, b| a.saturating_div(b.0);
    Rem::rem, RemAssign::rem_assign, Saturating<T>, |a, b| a % b.0;
    BitAnd::bitand, BitAndAssign::bitand_assign, Saturating<T>, |a, b| a & b.0;
    BitOr::bitor, BitOrAssign::bitor_assign, Saturating<T>, |a, b| a | b.0;
    BitXor::bitxor, BitXorAssign::bitxor_assign, Saturating<T>, |a, b| a ^ b.0;
}

macro_rules! assignments_of_integers {
    ($wrapper:ident) => {
        assignments_of_integers! {
            $wrapper: AddAssign::add_assign, SubAssign::sub_assign, MulAssign::mul_assign, DivAssign::div_assign,
            RemAssign::rem_assign, BitAndAssign::bitand_assign, BitOrAssign::bitor_assign, BitXorAssign::bitxor_assign
        }
    };
    ($wrapper:ident: $($assign:ident::$method:ident),*) => {$(
        #[twins]
        impl<T: Int> mirror::$assign<T> for $wrapper<T> {
            fn $method(&mut self, other: T) {
                <Self as mirror::$assign<Self>>::$method(self, $wrapper(other));
            }
        }
    )*};
}
assignments_of_integers!(Wrapping);
assignments_of_integers!(Saturating);

macro_rules! unary {
    ($wrapper:ident: $($name:ident::$method:ident, |$a:ident| $result:expr;)*) => {$(
        #[twins]
        impl<T: Int> mirror::$name for $wrapper<T>
        where
            Self: real::$name<Output = Self>,
        {
            fn $method(self) -> Self {
                let $a = self.0;
                $wrapper($result)
            }
        }
    )*};
}
unary! {
    Wrapping:
    Neg::neg, |a| a.wrapping_neg();
    Not::not, |a| !a;
}
unary! {
    Saturating:
    Neg::neg, |a| a.saturating_neg();
    Not::not, |a| !a;
}
