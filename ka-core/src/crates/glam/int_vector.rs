//! What vectors of integers have.

use super::lanes::{Lanes, all_pairs, each, lane, pairwise, reduce};
use super::vector::{Signed, Vector};
use crate::stdlib::number::{Int, IntMethods, Number};
use glam::*;
use ka_macros::twins;

/// The unsigned integer that is as wide as a lane.
type Distance<V> = <<V as Lanes>::Lane as IntMethods>::Unsigned;

#[twins]
fn checked<A: IntVector, B: Lanes>(a: A, b: B, f: impl Fn(A::Lane, B::Lane) -> Option<A::Lane>) -> Option<A> {
    all_pairs(a, b, |a, b| f(a, b).is_some()).then_some(pairwise(a, b, |a, b| f(a, b).unwrap_or(a)))
}

#[twins]
fn distance<V: IntVector>(a: V, b: V, at: usize) -> Distance<V> {
    lane(a, at).abs_diff(lane(b, at))
}

/// A trait with methods that apply the integers' own to each pair of lanes, and then any others.
macro_rules! by_lane {
    ($name:ident: [$($base:tt)*] with $other:ty: $($plain:ident)*; $($checked:ident)*; $($rest:tt)*) => {
        #[twins]
        pub trait $name: $($base)* {
            $(fn $plain(self, other: $other) -> Self {
                pairwise(self, other, |a, b| a.$plain(b))
            })*

            $(fn $checked(self, other: $other) -> Option<Self> {
                checked(self, other, |a, b| a.$checked(b))
            })*

            $($rest)*
        }
    };
}

by_lane! {
    IntVector: [Vector<Lane: Int>] with Self:
    wrapping_add wrapping_sub wrapping_mul wrapping_div saturating_add saturating_sub saturating_mul saturating_div;
    checked_add checked_sub checked_mul checked_div;

    fn manhattan_distance(self, other: Self) -> Distance<Self> {
        reduce(Self::PARTS, |at| distance(self, other, at), |a, b| a + b)
    }

    fn checked_manhattan_distance(self, other: Self) -> Option<Distance<Self>> {
        reduce(Self::PARTS, |at| Some(distance(self, other, at)), |a, b| a?.checked_add(b?))
    }

    fn chebyshev_distance(self, other: Self) -> Distance<Self> {
        reduce(Self::PARTS, |at| distance(self, other, at), |a, b| if a < b { b } else { a })
    }
}

by_lane! {
    SignedInts: [IntVector + Signed] with Self::Unsigned:
    wrapping_add_unsigned wrapping_sub_unsigned saturating_add_unsigned saturating_sub_unsigned;
    checked_add_unsigned checked_sub_unsigned;

    type Unsigned: Lanes<Lane = Distance<Self>>;

    fn abs(self) -> Self {
        each(self, |lane| lane.abs())
    }

    fn signum(self) -> Self {
        each(self, |lane| lane.signum())
    }

    fn is_negative_mask(self) -> Self::Mask {
        self.cmplt(Self::splat(Self::Lane::ZERO))
    }

    fn is_negative_bitmask(self) -> u32 {
        self.is_negative_mask().bitmask()
    }

    fn div_euclid(self, other: Self) -> Self {
        pairwise(self, other, |a, b| a.div_euclid(b))
    }

    fn rem_euclid(self, other: Self) -> Self {
        pairwise(self, other, |a, b| a.rem_euclid(b))
    }
}

by_lane! {
    UnsignedInts: [IntVector] with Self::Signed: wrapping_add_signed saturating_add_signed; checked_add_signed;

    type Signed: Lanes<Lane = <Self::Lane as IntMethods>::Signed>;
}

macro_rules! pairs {
    ($($signed:ident $unsigned:ident),*) => {$(
        impl IntVector for $signed {}
        impl IntVector for $unsigned {}
        impl SignedInts for $signed {
            type Unsigned = $unsigned;
        }
        impl UnsignedInts for $unsigned {
            type Signed = $signed;
        }
    )*};
}
pairs! {
    I8Vec2 U8Vec2, I8Vec3 U8Vec3, I8Vec4 U8Vec4, I16Vec2 U16Vec2, I16Vec3 U16Vec3, I16Vec4 U16Vec4,
    IVec2 UVec2, IVec3 UVec3, IVec4 UVec4, I64Vec2 U64Vec2, I64Vec3 U64Vec3, I64Vec4 U64Vec4,
    ISizeVec2 USizeVec2, ISizeVec3 USizeVec3, ISizeVec4 USizeVec4
}
