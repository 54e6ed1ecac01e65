//! `From`, `TryFrom`, `AsRef` and `AsMut`.

use super::int_vector::IntVector;
use super::lanes::{Lanes, all_lanes, reshape, with_vectors};
use super::transforms::{of_plane, of_space};
use super::vector::Vector;
use crate::stdlib::mirror;
use crate::stdlib::primitives::{opaque, refuse};
use crate::value::Value;
use glam::*;
use ka_macros::twins;
// Under this name the macros add no mirrors to a bound.
use std::convert as real;

/// Wherever glam makes a `To` of this, it casts the lanes in order. No type is its own source: that has a twin.
pub trait Source<To> {}

impl<To: Vector, T, const N: usize> Source<To> for [T; N] {}
impl<To: Vector, A, B> Source<To> for (A, B) {}
impl<To: Vector, A, B, C> Source<To> for (A, B, C) {}
impl<To: Vector, A, B, C, D> Source<To> for (A, B, C, D) {}
impl<To: Vector, V: Vector<Lane: Differs<To::Lane>>> Source<To> for V {}

/// Holds between two types of lane.
pub trait Differs<Other> {}

macro_rules! differing {
    () => {};
    ($first:ident $($other:ident)*) => {
        $(impl Differs<$first> for $other {}
        impl Differs<$other> for $first {})*
        differing!($($other)*);
    };
}

/// `From => To where [generics]: |value| result;`
macro_rules! from {
    ($($from:ty => $to:ty $(where [$($param:tt)*])?: |$value:ident| $result:expr;)*) => {$(
        #[twins]
        #[diagnostic::do_not_recommend]
        impl<$($($param)*)?> mirror::From<$from> for $to
        where
            Self: real::From<$from>,
        {
            fn from($value: $from) -> Self {
                $result
            }
        }
    )*};
}

macro_rules! lane_for_lane {
    ($($from:ty => $to:ty),*) => { from!($($from => $to: |value| reshape(value);)*); };
}
lane_for_lane! {
    Mat3 => Mat3A, Mat3A => Mat3, Affine3 => Affine3A, Affine3A => Affine3,
    Quat => [f32; 4], Quat => (f32, f32, f32, f32), DQuat => [f64; 4], DQuat => (f64, f64, f64, f64)
}
impl Source<Vec3A> for Vec3 {}
impl Source<Vec3> for Vec3A {}
impl Source<Vec4> for Quat {}
impl Source<DVec4> for DQuat {}

from! {
    V => [T; N] where [V: Vector<Lane = T>, T: Value, const N: usize]: |v| reshape(v);
    V => (T, T) where [V: Vector<Lane = T>, T: Value]: |v| reshape(v);
    V => (T, T, T) where [V: Vector<Lane = T>, T: Value]: |v| reshape(v);
    V => (T, T, T, T) where [V: Vector<Lane = T>, T: Value]: |v| reshape(v);
    Affine2 => Mat3: |affine| of_plane(affine.matrix2, affine.translation);
    Affine2 => Mat3A: |affine| of_plane(affine.matrix2, affine.translation);
    DAffine2 => DMat3: |affine| of_plane(affine.matrix2, affine.translation);
    Affine3 => Mat4: |affine| of_space(affine.matrix3, affine.translation);
    Affine3A => Mat4: |affine| of_space(affine.matrix3, affine.translation);
    DAffine3 => DMat4: |affine| of_space(affine.matrix3, affine.translation);
}

macro_rules! masks {
    ($($ty:ident $count:literal),*) => {$(
        impl<To: Vector> Source<To> for $ty {}
        lane_for_lane!([bool; $count] => $ty, $ty => [bool; $count]);
        from!($ty => [u32; $count]: |mask| reshape::<Self>(mask).map(|bit| bit * u32::MAX););
    )*};
}
masks!(BVec2 2, BVec3 3, BVec3A 3, BVec4 4, BVec4A 4);

macro_rules! borrows {
    ($($ty:ident)*) => {$(
        #[twins]
        #[diagnostic::do_not_recommend]
        impl mirror::AsRef<[<Self as Lanes>::Lane; $ty::LANES]> for $ty {
            // Nothing writes it while it is borrowed, so a copy will do.
            fn as_ref(&self) -> &[<Self as Lanes>::Lane; $ty::LANES] {
                &reshape(self)
            }
        }

        #[twins]
        #[diagnostic::do_not_recommend]
        impl mirror::AsMut<[<Self as Lanes>::Lane; $ty::LANES]> for $ty {
            fn as_mut(&mut self) -> &mut [<Self as Lanes>::Lane; $ty::LANES] {
                refuse("a kernel can't write glam's types through `as_mut`: use fields, `[]` or `col_mut`")
            }
        }
    )*};
}
borrows!(Mat2 Mat3 Mat4 DMat2 DMat3 DMat4 Quat DQuat);

macro_rules! vector {
    (float $lane:ident $ty:ident) => {
        from!(S => $ty where [S: Source<Self>]: |value| reshape(value););
        borrows!($ty);
    };
    ($integers:ident $lane:ident $ty:ident) => {
        vector!(float $lane $ty);

        #[twins]
        #[diagnostic::do_not_recommend]
        impl<V: IntVector> mirror::TryFrom<V> for $ty
        where
            Self: real::TryFrom<V>,
            $lane: TryFrom<V::Lane>,
        {
            fn try_from(v: V) -> Result<Self, <Self as real::TryFrom<V>>::Error> {
                all_lanes(v, |lane| $lane::try_from(lane).is_ok()).then_some(reshape(v)).ok_or(opaque())
            }
        }
    };
}

macro_rules! vectors {
    ($($kind:ident $lane:ident: $($ty:ident $_new:ident $_cast:ident),*;)*) => {
        differing!($($lane)*);
        $($(vector!($kind $lane $ty);)*)*
    };
}
with_vectors!(vectors);
vector!(float f32 Vec3A);
