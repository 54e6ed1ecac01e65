//! Vectors of `bool`.

use super::lanes::{Lanes, all_lanes, from_parts, implement, lane, part, reduce, reshape};
use ka_macros::twins;

#[twins]
pub trait Mask: Lanes<Lane = bool> {
    type Bools;

    fn splat(value: bool) -> Self {
        from_parts(|_| value)
    }

    fn from_array(lanes: Self::Bools) -> Self {
        reshape(lanes)
    }

    fn bitmask(self) -> u32 {
        reduce(Self::PARTS, |at| (lane(self, at) as u32) << at, |a, b| a | b)
    }

    fn any(self) -> bool {
        !all_lanes(self, |lane| !lane)
    }

    fn all(self) -> bool {
        all_lanes(self, |lane| lane)
    }

    fn test(self, index: usize) -> bool {
        *part(&self, index)
    }

    fn set(&mut self, index: usize, value: bool) {
        *part(self, index) = value;
    }
}

#[twins]
pub trait MaskOf2: Mask {
    fn new(x: bool, y: bool) -> Self {
        reshape((x, y))
    }
}

#[twins]
pub trait MaskOf3: Mask {
    fn new(x: bool, y: bool, z: bool) -> Self {
        reshape((x, y, z))
    }
}

#[twins]
pub trait MaskOf4: Mask {
    fn new(x: bool, y: bool, z: bool, w: bool) -> Self {
        reshape((x, y, z, w))
    }
}

macro_rules! masks {
    ($($ty:ident $count:literal),*) => {$(
        impl Mask for glam::$ty {
            type Bools = [bool; $count];
        }
    )*};
}
masks!(BVec2 2, BVec3 3, BVec3A 3, BVec4 4, BVec4A 4);

implement! {
    MaskOf2: BVec2;
    MaskOf3: BVec3 BVec3A;
    MaskOf4: BVec4 BVec4A;
}

/// What comparing `Vec4`s gives. Under `scalar-math` that is no SIMD mask.
pub type MaskOfVec4 = <[(); size_of_result(glam::Vec4::is_nan_mask)] as MaskOfSize>::Mask;

const fn size_of_result<R>(_: fn(glam::Vec4) -> R) -> usize {
    size_of::<R>()
}

pub trait MaskOfSize {
    type Mask;
}

impl MaskOfSize for [(); 4] {
    type Mask = glam::BVec4;
}

impl MaskOfSize for [(); 16] {
    type Mask = glam::BVec4A;
}
