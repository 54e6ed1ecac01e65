//! What vectors of floats have, whatever their size.

use super::lanes::{Lanes, all_lanes, all_pairs, each, from_parts, implement, lane, pairwise, reduce};
use super::vector::Signed;
use crate::stdlib::number::{Float, Number};
use ka_macros::twins;

/// A float of the type that is needed.
#[twins]
pub fn float<T: Float>(value: f64) -> T {
    T::from_f64(value)
}

/// The cubic that is flat at 0 and at 1.
#[twins]
pub fn smoothed<T: Float>(x: T) -> T {
    x * x * (float::<T>(3.0) - (x + x))
}

#[twins]
pub fn is_finite<A: Lanes<Lane: Float>>(a: A) -> bool {
    all_lanes(a, |lane| lane.is_finite())
}

#[twins]
pub fn is_nan<A: Lanes<Lane: Float>>(a: A) -> bool {
    !all_lanes(a, |lane| !lane.is_nan())
}

#[twins]
pub fn is_within<A: Lanes<Lane: Float>>(a: A, b: A, limit: A::Lane) -> bool {
    all_pairs(a, b, |a, b| (a - b).abs() <= limit)
}

#[twins]
pub fn scaled<A: Lanes<Lane: Float>>(a: A, factor: A::Lane) -> A {
    each(a, |lane| lane * factor)
}

#[twins]
pub fn inner_product<A: Lanes<Lane: Float>>(a: A, b: A) -> A::Lane {
    reduce(A::PARTS, |at| lane(a, at) * lane(b, at), |a, b| a + b)
}

/// What quaternions have too.
#[twins]
pub trait Metric: Lanes<Lane: Float> {
    fn length(self) -> Self::Lane {
        inner_product(self, self).sqrt()
    }

    fn length_recip(self) -> Self::Lane {
        self.length().recip()
    }

    fn normalize(self) -> Self {
        scaled(self, self.length_recip())
    }

    fn is_normalized(self) -> bool {
        (inner_product(self, self) - Self::Lane::ONE).abs() <= float(2e-4)
    }

    fn is_finite(self) -> bool {
        is_finite(self)
    }

    fn is_nan(self) -> bool {
        is_nan(self)
    }

    fn abs_diff_eq(self, other: Self, limit: Self::Lane) -> bool {
        is_within(self, other, limit)
    }
}

/// The vector with that length, from its own length's square.
#[twins]
fn with_length<V: FloatVector>(v: V, squared: V::Lane, length: V::Lane) -> V {
    v / squared.sqrt() * length
}

macro_rules! float_vector {
    ($($unary:ident)*; $($binary:ident)*; $($rest:tt)*) => {
        #[twins]
        pub trait FloatVector: Signed<Lane: Float> + Metric {
            $(fn $unary(self) -> Self {
                each(self, |lane| lane.$unary())
            })*

            $(fn $binary(self, other: Self) -> Self {
                pairwise(self, other, |a, b| a.$binary(b))
            })*

            $($rest)*
        }
    };
}
float_vector! {
    abs signum round floor ceil trunc fract recip sqrt exp exp2 ln log2 sin cos;
    copysign div_euclid rem_euclid;

    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    fn powf(self, exponent: Self::Lane) -> Self {
        each(self, |lane| lane.powf(exponent))
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        from_parts(|at| lane(self, at).mul_add(lane(factor, at), lane(term, at)))
    }

    fn fract_gl(self) -> Self {
        self - self.floor()
    }

    fn is_negative_mask(self) -> Self::Mask {
        each(self, |lane| lane.is_sign_negative())
    }

    fn is_negative_bitmask(self) -> u32 {
        self.is_negative_mask().bitmask()
    }

    fn is_finite_mask(self) -> Self::Mask {
        each(self, |lane| lane.is_finite())
    }

    fn is_nan_mask(self) -> Self::Mask {
        each(self, |lane| lane.is_nan())
    }

    fn distance(self, other: Self) -> Self::Lane {
        (self - other).length()
    }

    fn try_normalize(self) -> Option<Self> {
        let factor = self.length_recip();
        (factor.is_finite() & (factor > Self::Lane::ZERO)).then_some(self * factor)
    }

    fn normalize_or(self, fallback: Self) -> Self {
        self.try_normalize().unwrap_or(fallback)
    }

    fn normalize_or_zero(self) -> Self {
        self.normalize_or(Self::splat(Self::Lane::ZERO))
    }

    fn normalize_and_length(self) -> (Self, Self::Lane) {
        match self.try_normalize() {
            Some(unit) => (unit, self.length()),
            None => (Self::splat(Self::Lane::ZERO).with_x(Self::Lane::ONE), Self::Lane::ZERO),
        }
    }

    fn project_onto(self, other: Self) -> Self {
        other * (self.dot(other) / other.length_squared())
    }

    fn reject_from(self, other: Self) -> Self {
        self - self.project_onto(other)
    }

    fn project_onto_normalized(self, unit: Self) -> Self {
        unit * self.dot(unit)
    }

    fn reject_from_normalized(self, unit: Self) -> Self {
        self - self.project_onto_normalized(unit)
    }

    fn step(self, other: Self) -> Self {
        pairwise(self, other, |edge, x| if x < edge { Self::Lane::ZERO } else { Self::Lane::ONE })
    }

    fn saturate(self) -> Self {
        self.clamp(Self::splat(Self::Lane::ZERO), Self::splat(Self::Lane::ONE))
    }

    fn smoothstep(self, start: Self, end: Self) -> Self {
        each(((self - start) / (end - start)).saturate(), |share| smoothed(share))
    }

    fn lerp(self, other: Self, share: Self::Lane) -> Self {
        self * (Self::Lane::ONE - share) + other * share
    }

    fn lerp_monotonic(self, other: Self, share: Self::Lane) -> Self {
        self + (other - self) * share
    }

    fn move_towards(self, goal: Self, step: Self::Lane) -> Self {
        let way = goal - self;
        let length = way.length();
        if (length <= step) | (length <= float(1e-4)) { goal } else { self + way / length * step }
    }

    fn midpoint(self, other: Self) -> Self {
        scaled(self + other, float(0.5))
    }

    fn clamp_length(self, least: Self::Lane, most: Self::Lane) -> Self {
        let squared = self.length_squared();
        if squared < least * least { with_length(self, squared, least) } else { self.clamp_length_max(most) }
    }

    fn clamp_length_max(self, most: Self::Lane) -> Self {
        let squared = self.length_squared();
        if squared > most * most { with_length(self, squared, most) } else { self }
    }

    fn clamp_length_min(self, least: Self::Lane) -> Self {
        let squared = self.length_squared();
        if squared < least * least { with_length(self, squared, least) } else { self }
    }

    fn reflect(self, normal: Self) -> Self {
        let along = self.dot(normal);
        self - normal * (along + along)
    }

    fn refract(self, normal: Self, ratio: Self::Lane) -> Self {
        let (along, zero, one) = (normal.dot(self), Self::Lane::ZERO, Self::Lane::ONE);
        let cosine_squared = one - ratio * ratio * (one - along * along);
        let bent = self * ratio - normal * (ratio * along + cosine_squared.sqrt());
        if cosine_squared >= zero { bent } else { Self::splat(zero) }
    }
}

implement! {
    Metric: Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 Quat DQuat;
    FloatVector: Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4;
}
