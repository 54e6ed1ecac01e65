//! Operators, and the other traits of std's that are not conversions.

use super::affine::composition;
use super::float_vector::scaled;
use super::lanes::{Lanes, all_pairs, each, pairwise, part, reshape, with_vectors};
use super::matrix::{product, transformed};
use super::rotation::turned;
use crate::stdlib::mirror;
use crate::stdlib::ops::Primitive;
use glam::*;
use ka_macros::twins;
// Under this name the macros add no mirrors to a bound.
use std::ops as real;

/// `T` or `&T`.
pub trait OrReference<T> {}

impl<T> OrReference<T> for T {}
impl<T> OrReference<T> for &T {}

/// What can stand on the right of `Left *`.
#[twins]
pub trait Factor<Left> {
    type Product;

    fn after(self, left: Left) -> Self::Product;
}

macro_rules! factors {
    ($($left:ty, $right:ty => $product:ty $(where [$($param:tt)*])?: |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[twins]
        impl<$($($param)*)?> Factor<$left> for $right {
            type Product = $product;

            fn after(self, $a: $left) -> $product {
                let $b = self;
                $result
            }
        }
    )*};
}
factors! {
    L, &R => R::Product where [L, R: Factor<L> + Copy]: |a, b| R::after(*b, a);
    L, f32 => L where [L: Lanes<Lane = f32>]: |a, b| scaled(a, b);
    L, f64 => L where [L: Lanes<Lane = f64>]: |a, b| scaled(a, b);
}

macro_rules! products {
    ($($matrix:ident: $($vector:ident)*, $($affine:ident)*;)*) => {
        factors! {$(
            $matrix, $matrix => $matrix: |a, b| product(a, b);
            $($matrix, $vector => $vector: |a, b| transformed(a, b);)*
            $($matrix, $affine => $matrix: |a, b| product(a, b.into());)*
            $($affine, $matrix => $matrix: |a, b| product(a.into(), b);)*
        )*}
    };
}
products! {
    Mat2: Vec2, ;
    Mat3: Vec3 Vec3A, Affine2;
    Mat3A: Vec3 Vec3A, Affine2;
    Mat4: Vec4, Affine3 Affine3A;
    DMat2: DVec2, ;
    DMat3: DVec3, DAffine2;
    DMat4: DVec4, DAffine3;
}

macro_rules! equality_and_default {
    ($($ty:ident)*: $default:ident) => {$(
        #[twins]
        #[diagnostic::do_not_recommend]
        impl mirror::PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                all_pairs(*self, *other, |a, b| a == b)
            }
        }

        #[twins]
        #[diagnostic::do_not_recommend]
        impl mirror::Default for $ty {
            fn default() -> Self {
                Self::$default
            }
        }
    )*};
}

/// Each of these assignments, from its operator, for a right side that has the bound.
macro_rules! assignments {
    ($ty:ident, $bound:path: $($name:ident $assign:ident $method:ident $op:tt),*) => {$(
        #[twins]
        #[diagnostic::do_not_recommend]
        impl<R: $bound> mirror::$assign<R> for $ty
        where
            Self: real::$name<R, Output = Self>,
        {
            fn $method(&mut self, other: R) {
                *self = *self $op other;
            }
        }
    )*};
}

macro_rules! total {
    ($ty:ident: $name:ident $method:ident, $start:expr, $op:tt) => {
        #[twins]
        #[diagnostic::do_not_recommend]
        impl<A: OrReference<Self>> mirror::$name<A> for $ty {
            fn $method<I: Iterator<Item = A>>(items: I) -> Self {
                items.fold($start, |total: Self, item| total $op reshape::<Self>(item))
            }
        }
    };
}

/// A vector or a mask is [`Primitive`], which gives it the operators that don't assign.
macro_rules! vector {
    (float $ty:ident) => {
        impl Primitive for $ty {
            // That depends on the type, the processor and glam's features, so the host tries it.
            #[inline]
            fn ka_remainder_floors() -> bool {
                (Self::NEG_ONE % (Self::ONE + Self::ONE)).x > 0.0
            }
        }
        vector!(numbers $ty);
    };
    (numbers $ty:ident) => {
        equality_and_default!($ty: ZERO);
        assignments!($ty, Primitive: Add AddAssign add_assign +, Sub SubAssign sub_assign -, Mul MulAssign mul_assign *);
        assignments!($ty, Primitive: Div DivAssign div_assign /, Rem RemAssign rem_assign %);
        total!($ty: Sum sum, reshape([0; 16]), +);
        total!($ty: Product product, Self::ONE, *);

        #[twins]
        #[diagnostic::do_not_recommend]
        impl mirror::Index<usize> for $ty {
            fn index(&self, index: usize) -> &<Self as Lanes>::Lane {
                part(self, index)
            }
        }

        #[twins]
        #[diagnostic::do_not_recommend]
        impl mirror::IndexMut<usize> for $ty {
            fn index_mut(&mut self, index: usize) -> &mut <Self as Lanes>::Lane {
                part(self, index)
            }
        }
    };
    (bits $ty:ident) => {
        assignments!($ty, Primitive: BitAnd BitAndAssign bitand_assign &, BitOr BitOrAssign bitor_assign |);
        assignments!($ty, Primitive: BitXor BitXorAssign bitxor_assign ^);
    };
    (masks $($ty:ident)*) => {$(
        impl Primitive for $ty {}
        equality_and_default!($ty: FALSE);
        vector!(bits $ty);
    )*};
    ($integers:ident $ty:ident) => {
        impl Primitive for $ty {}
        vector!(numbers $ty);
        vector!(bits $ty);
        assignments!($ty, Primitive: Shl ShlAssign shl_assign <<, Shr ShrAssign shr_assign >>);
    };
}

macro_rules! vectors {
    ($($kind:ident $lane:ident: $($ty:ident $_new:ident $_cast:ident),*;)*) => { $($(vector!($kind $ty);)*)* };
}
with_vectors!(vectors);
vector!(float Vec3A);
vector!(masks BVec2 BVec3 BVec3A BVec4 BVec4A);

/// `impl[generics] Trait<Right> for Left`, and for `&Left`. The body has the left side as a value.
macro_rules! binary {
    ($params:tt $name:ident $method:ident<$right:ty> for $left:ty, |$a:ident, $b:ident| -> $output:ty { $result:expr }) => {
        binary!(@one $params $name $method<$right> for $left: $left, |$a, $b| -> $output { $result });
        binary!(@one $params $name $method<$right> for &$left: $left, |$a, $b| -> $output { $result });
    };
    (@one [$($param:ident: $bound:path)?] $name:ident $method:ident<$right:ty> for $this:ty: $left:ty, |$a:ident, $b:ident| -> $output:ty { $result:expr }) => {
        #[twins]
        #[diagnostic::do_not_recommend]
        impl<$($param: $bound)?> mirror::$name<$right> for $this
        where
            $(Self: real::$name<$param, Output = $output>)?
        {
            fn $method(self, $b: $right) -> $output {
                let $a = reshape::<$left>(self);
                $result
            }
        }
    };
}

/// What matrices, quaternions and affine transforms all have.
macro_rules! multiplicative {
    ($ty:ident) => {
        equality_and_default!($ty: IDENTITY);
        binary!([R: Factor<$ty>] Mul mul<R> for $ty, |a, b| -> R::Product { b.after(a) });
        total!($ty: Product product, Self::IDENTITY, *);

        #[twins]
        #[diagnostic::do_not_recommend]
        impl<R: Factor<Self, Product = Self>> mirror::MulAssign<R> for $ty {
            fn mul_assign(&mut self, other: R) {
                *self = other.after(*self);
            }
        }
    };
}

/// What matrices and quaternions have.
macro_rules! linear {
    ($ty:ident of $lane:ident) => {
        multiplicative!($ty);
        binary!([R: OrReference<$ty>] Add add<R> for $ty, |a, b| -> $ty { pairwise(a, reshape::<$ty>(b), |a, b| a + b) });
        binary!([R: OrReference<$ty>] Sub sub<R> for $ty, |a, b| -> $ty { pairwise(a, reshape::<$ty>(b), |a, b| a - b) });
        binary!([R: OrReference<$lane>] Div div<R> for $ty, |a, b| -> $ty { each(a, |a| a / reshape::<$lane>(&b)) });
        assignments!($ty, OrReference<$ty>: Add AddAssign add_assign +, Sub SubAssign sub_assign -);
        assignments!($ty, OrReference<$lane>: Div DivAssign div_assign /);
        total!($ty: Sum sum, reshape([0; 16]), +);
        linear!(@negation $ty: $ty, &$ty);
    };
    (@negation $ty:ident: $($this:ty),*) => {$(
        #[twins]
        #[diagnostic::do_not_recommend]
        impl mirror::Neg for $this {
            fn neg(self) -> $ty {
                each(reshape::<$ty>(self), |lane| -lane)
            }
        }
    )*};
}

macro_rules! matrices {
    ($($lane:ident: $($ty:ident)*;)*) => {$($(
        linear!($ty of $lane);
        matrices!(@scalar_first $lane, $ty: $ty, &$ty);
    )*)*};
    (@scalar_first $lane:ident, $ty:ident: $($right:ty),*) => {$(
        binary!([] Mul mul<$right> for $lane, |a, b| -> $ty { scaled(reshape::<$ty>(b), a) });
        binary!([] Div div<$right> for $lane, |a, b| -> $ty { each(reshape::<$ty>(b), |b| a / b) });
    )*};
}
matrices! {
    f32: Mat2 Mat3 Mat3A Mat4;
    f64: DMat2 DMat3 DMat4;
}

macro_rules! quaternions {
    ($($ty:ident of $lane:ident: $($vector:ident)*;)*) => {$(
        linear!($ty of $lane);
        factors! {
            $ty, $ty => $ty: |a, b| a.mul_quat(b);
            $($ty, $vector => $vector: |a, b| turned(b, a.to_array());)*
        }
    )*};
}
quaternions! {
    Quat of f32: Vec3 Vec3A;
    DQuat of f64: DVec3;
}

macro_rules! affines {
    ($($ty:ident)*) => {$(
        multiplicative!($ty);
        factors!($ty, $ty => $ty: |a, b| composition(a, b););
    )*};
}
affines!(Affine2 Affine3 Affine3A DAffine2 DAffine3);

#[twins]
#[diagnostic::do_not_recommend]
impl mirror::PartialEq for EulerRot {
    fn eq(&self, other: &Self) -> bool {
        *self as u32 == *other as u32
    }
}

#[twins]
#[diagnostic::do_not_recommend]
impl mirror::Default for EulerRot {
    fn default() -> Self {
        Self::YXZ
    }
}
