//! The mirror of `FloatExt`. Users give numbers a `lerp` too, so this applies only where glam's is in scope.
#![allow(missing_docs)]

use super::float_vector::smoothed;
use crate::stdlib::number::Float;
use ka_macros::twins;

#[twins(glam)]
pub trait FloatExt: glam::FloatExt + Float {
    fn lerp(self, other: Self, share: Self) -> Self {
        self * (Self::ONE - share) + other * share
    }

    fn lerp_monotonic(self, other: Self, share: Self) -> Self {
        self + (other - self) * share
    }

    fn inverse_lerp(start: Self, end: Self, value: Self) -> Self {
        (value - start) / (end - start)
    }

    fn remap(self, start: Self, end: Self, new_start: Self, new_end: Self) -> Self {
        new_start.lerp(new_end, Self::inverse_lerp(start, end, self))
    }

    fn saturate(self) -> Self {
        self.clamp(Self::ZERO, Self::ONE)
    }

    fn smoothstep(self, start: Self, end: Self) -> Self {
        smoothed(Self::inverse_lerp(start, end, self).saturate())
    }

    fn step(self, value: Self) -> Self {
        if value < self { Self::ZERO } else { Self::ONE }
    }

    fn fract_gl(self) -> Self {
        self - self.floor()
    }

    fn move_towards(self, goal: Self, step: Self) -> Self {
        if (goal - self).abs() <= step { goal } else { self + (goal - self).signum() * step }
    }
}

impl FloatExt for f32 {}
impl FloatExt for f64 {}
