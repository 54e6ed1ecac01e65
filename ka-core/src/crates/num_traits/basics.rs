//! `Zero`, `One`, `Num` and its relatives, `Signed` and `Bounded`.

use super::asking::*;
use super::native::{Native, Sort};
use super::real;
use crate::stdlib::mirror;
use crate::stdlib::number::Int;
use crate::value::Value;
use ka_macros::twins;
use std::num::Wrapping;

#[twins(real)]
pub trait Zero: real::Zero + mirror::Add {
    fn zero() -> Self;
    fn is_zero(&self) -> bool;

    fn set_zero(&mut self) {
        *self = Self::zero();
    }
}

#[twins(real)]
pub trait One: real::One + mirror::Mul {
    fn one() -> Self;

    fn is_one(&self) -> bool
    where
        Self: PartialEq,
    {
        *self == Self::one()
    }

    fn set_one(&mut self) {
        *self = Self::one();
    }
}

/// The mirrors of traits that have nothing for a kernel to call.
macro_rules! markers {
    ($($name:ident$(<$($param:ident $(= $default:ty)?),*>)?: [$($bound:tt)*];)*) => {$(
        #[twins(real)]
        pub trait $name$(<$($param $(= $default)?),*>)?: real::$name$(<$($param),*>)? + $($bound)* {}

        impl<T, $($($param),*)?> $name$(<$($param),*>)? for T where T: real::$name$(<$($param),*>)? + $($bound)* {}
    )*};
}
markers! {
    NumOps<A = Self, B = Self>: [mirror::Add<A> + mirror::Sub<A> + mirror::Mul<A> + mirror::Div<A> + mirror::Rem<A>];
    Num: [Zero + One + NumOps + mirror::PartialEq];
    NumRef: [Num + for<'a> NumOps<&'a Self>];
    RefNum<A>: [NumOps<A, A> + for<'a> NumOps<&'a A, A>];
    NumAssignOps<A = Self>: [
        mirror::AddAssign<A> + mirror::SubAssign<A> + mirror::MulAssign<A> + mirror::DivAssign<A> + mirror::RemAssign<A>
    ];
    NumAssign: [Num + NumAssignOps];
    NumAssignRef: [NumAssign + for<'a> NumAssignOps<&'a Self>];
    Unsigned: [Num];
    // The host computes a constant, and passes it as a value.
    ConstZero: [Zero + Value];
    ConstOne: [One + Value];
}

#[twins(real)]
pub trait Signed: real::Signed + Num + mirror::Neg {
    fn abs(&self) -> Self;
    fn abs_sub(&self, other: &Self) -> Self;
    fn signum(&self) -> Self;
    fn is_positive(&self) -> bool;
    fn is_negative(&self) -> bool;
}

#[twins(real)]
pub trait Bounded: real::Bounded + Sized {
    fn min_value() -> Self;
    fn max_value() -> Self;
}

macro_rules! numbers {
    ($(impl[$($generic:tt)*] $ty:ty, $wrap:path, |$x:ident| $unwrapped:expr;)*) => {$(
        #[twins(real)]
        impl<$($generic)*> Zero for $ty where Self: real::Zero + mirror::Add {
            fn zero() -> Self {
                $wrap(T::ZERO)
            }

            fn is_zero(&self) -> bool {
                let $x = *self;
                $unwrapped == T::ZERO
            }
        }

        #[twins(real)]
        impl<$($generic)*> One for $ty where Self: real::One + mirror::Mul {
            fn one() -> Self {
                $wrap(T::ONE)
            }
        }

        #[twins(real)]
        impl<$($generic)*> Bounded for $ty where Self: real::Bounded {
            fn min_value() -> Self {
                $wrap(T::MIN)
            }

            fn max_value() -> Self {
                $wrap(T::MAX)
            }
        }
    )*};
}
numbers! {
    impl[T: Native] T, std::convert::identity, |x| x;
    impl[T: Int] Wrapping<T>, Wrapping, |x| x.0;
}

#[twins(real)]
impl<T: Native + real::Signed> Signed for T {
    fn abs(&self) -> T {
        <T::Sort>::abs(*self)
    }

    fn abs_sub(&self, other: &T) -> T {
        if *self <= *other { T::ZERO } else { *self - *other }
    }

    fn signum(&self) -> T {
        <T::Sort>::signum(*self)
    }

    fn is_positive(&self) -> bool {
        <T::Sort>::is_positive(*self)
    }

    fn is_negative(&self) -> bool {
        <T::Sort>::is_negative(*self)
    }
}
