//! `Pow`, `Inv` and `MulAdd`.

use super::asking::*;
use super::native::{Native, Operand, Sort, value};
use super::real;
use crate::stdlib::number::Number;
use crate::stdlib::primitives::retype;
use ka_macros::twins;

#[twins(real)]
pub trait Pow<A>: real::Pow<A> + Sized {
    fn pow(self, exponent: A) -> <Self as real::Pow<A>>::Output;
}

#[twins(real)]
impl<T: Operand + real::Pow<A>, A: Operand> Pow<A> for T {
    fn pow(self, exponent: A) -> T::Output {
        retype(<<A::Number as Native>::Sort>::raise(value(self), value(exponent)))
    }
}

#[twins(real)]
pub trait Inv: real::Inv + Sized {
    fn inv(self) -> <Self as real::Inv>::Output;
}

#[twins(real)]
impl<T: Operand + real::Inv> Inv for T {
    fn inv(self) -> T::Output {
        retype(<T::Number>::ONE / value(self))
    }
}

#[twins(real)]
pub trait MulAdd<A = Self, B = Self>: real::MulAdd<A, B> + Sized {
    fn mul_add(self, factor: A, term: B) -> <Self as real::MulAdd<A, B>>::Output;
}

#[twins(real)]
impl<T: Native + real::MulAdd<Output = T>> MulAdd for T {
    fn mul_add(self, factor: T, term: T) -> T {
        <T::Sort>::mul_add(self, factor, term)
    }
}

#[twins(real)]
pub trait MulAddAssign<A = Self, B = Self>: real::MulAddAssign<A, B> + Sized {
    fn mul_add_assign(&mut self, factor: A, term: B);
}

#[twins(real)]
impl<T: Native + real::MulAddAssign> MulAddAssign for T {
    fn mul_add_assign(&mut self, factor: T, term: T) {
        *self = <T::Sort>::mul_add(*self, factor, term);
    }
}
