//! `Reverse` and `Wrapping`.

use super::mirror;
use super::number::Int;
use ka_macros::twins;
use std::cmp::{Ordering, Reverse};
use std::num::Wrapping;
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
}

macro_rules! operators {
    ($($name:ident::$method:ident, $assign:ident::$assign_method:ident, $rhs:ty, |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[twins]
        impl<T: Int> mirror::$name<$rhs> for Wrapping<T>
        where
            Self: real::$name<$rhs, Output = Self>,
        {
            fn $method(self, $b: $rhs) -> Self {
                let $a = self.0;
                Wrapping($result)
            }
        }

        #[twins]
        impl<T: Int> mirror::$assign<$rhs> for Wrapping<T> {
            fn $assign_method(&mut self, $b: $rhs) {
                let $a = self.0;
                self.0 = $result;
            }
        }
    )*};
}
operators! {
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

macro_rules! assignments_of_integers {
    ($($assign:ident::$method:ident),*) => {$(
        #[twins]
        impl<T: Int> mirror::$assign<T> for Wrapping<T> {
            fn $method(&mut self, other: T) {
                <Self as mirror::$assign<Self>>::$method(self, Wrapping(other));
            }
        }
    )*};
}
assignments_of_integers! {
    AddAssign::add_assign, SubAssign::sub_assign, MulAssign::mul_assign, DivAssign::div_assign,
    RemAssign::rem_assign, BitAndAssign::bitand_assign, BitOrAssign::bitor_assign, BitXorAssign::bitxor_assign
}

macro_rules! unary {
    ($($name:ident::$method:ident, |$a:ident| $result:expr;)*) => {$(
        #[twins]
        impl<T: Int> mirror::$name for Wrapping<T>
        where
            Self: real::$name<Output = Self>,
        {
            fn $method(self) -> Self {
                let $a = self.0;
                Wrapping($result)
            }
        }
    )*};
}
unary! {
    Neg::neg, |a| a.wrapping_neg();
    Not::not, |a| !a;
}
