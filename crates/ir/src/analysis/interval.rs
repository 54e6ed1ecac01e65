//! Arithmetic on ranges of integers.

use crate::{BinaryOp, Type, UnaryOp};

/// The integers from `min` to `max`, both included. A `Bool` is 0 or 1. For a float it means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    /// The least.
    pub min: i128,
    /// The greatest.
    pub max: i128,
}

impl Interval {
    /// Every value of the type.
    pub fn full(ty: Type) -> Self {
        let (min, max) = ty.range();
        Self { min, max }
    }

    /// Whether the type has every one of these integers.
    pub fn fits(self, ty: Type) -> bool {
        Self::full(ty).contains(self)
    }

    /// The integer, if there is only one.
    pub fn single(self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }

    pub(crate) fn new(min: i128, max: i128) -> Self {
        Self { min, max }
    }

    pub(crate) fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// `None` if they have nothing in common.
    pub(crate) fn intersection(self, other: Self) -> Option<Self> {
        Some(Self::new(self.min.max(other.min), self.max.min(other.max))).filter(|both| both.min <= both.max)
    }

    /// Where these integers land when they wrap to the type.
    pub(crate) fn wrap(self, ty: Type) -> Self {
        if self.fits(ty) { self } else { Self::full(ty) }
    }

    pub(crate) fn unary(op: UnaryOp, ty: Type, a: Self) -> Self {
        match op {
            UnaryOp::Neg => Self::new(-a.max, -a.min).wrap(ty),
            UnaryOp::Not => {
                let ones = if ty.is_signed() { -1 } else { ty.range().1 };
                Self::new(ones - a.max, ones - a.min)
            }
            UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => Self::new(0, ty.bits().into()),
            _ => Self::full(ty),
        }
    }

    /// Bounds on the result before it wraps to the type, if any are known.
    pub(crate) fn exact(op: BinaryOp, ty: Type, a: Self, b: Self) -> Option<Self> {
        let corners = |op: fn(i128, i128) -> Option<i128>| {
            let [p, q, r, s] = [op(a.min, b.min)?, op(a.min, b.max)?, op(a.max, b.min)?, op(a.max, b.max)?];
            Some(Self::new(p.min(q).min(r).min(s), p.max(q).max(r).max(s)))
        };
        let is_amount = Self::new(0, (ty.bits() - 1).into()).contains(b);
        let are_natural = a.min >= 0 && b.min >= 0;
        let all_ones = |max: i128| (1 << (128 - max.leading_zeros())) - 1;
        match op {
            BinaryOp::Add => Some(Self::new(a.min + b.min, a.max + b.max)),
            BinaryOp::Sub => Some(Self::new(a.min - b.max, a.max - b.min)),
            BinaryOp::Mul => corners(i128::checked_mul),
            BinaryOp::MulHigh if are_natural => Some(Self::new(0, a.max.checked_mul(b.max)? >> ty.bits())),
            BinaryOp::Div if b.min >= 0 => corners(|a, b| Some(a / b.max(1))),
            BinaryOp::Rem => {
                let most = (b.max.max(-b.min) - 1).max(0);
                Some(Self::new(a.min.clamp(-most, 0), a.max.clamp(0, most)))
            }
            BinaryOp::And => [a, b].iter().filter(|x| x.min >= 0).map(|x| x.max).min().map(|max| Self::new(0, max)),
            BinaryOp::Or if are_natural => Some(Self::new(a.min.max(b.min), all_ones(a.max.max(b.max)))),
            BinaryOp::Xor if are_natural => Some(Self::new(0, all_ones(a.max.max(b.max)))),
            BinaryOp::Shl if is_amount => corners(|a, b| a.checked_mul(1 << b)),
            BinaryOp::Shr if is_amount => corners(|a, b| Some(a >> b)),
            BinaryOp::Shr => Some(a.union(Self::point(0))),
            BinaryOp::Min => Some(Self::new(a.min.min(b.min), a.max.min(b.max))),
            BinaryOp::Max => Some(Self::new(a.min.max(b.min), a.max.max(b.max))),
            _ => None,
        }
    }
}
