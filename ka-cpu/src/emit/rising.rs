//! Integers such as `offset + i / 2`, which never fall from lane to lane, and any lane of which is a cheap scalar.

use super::Writer;
use crate::lanes::Shape;
use ka_ir::{BinaryOp, Op, Value};

/// How far the parts of a value are looked into.
const MAX_DEPTH: u32 = 6;

/// One lane of such a value.
pub struct Rising {
    /// As a `ulong` in C.
    pub scalar: String,
    /// The most by which the lane that is `steps` further on exceeds it.
    pub rise: i128,
}

impl Writer<'_> {
    /// Nothing in it wraps, which is known only of lanes that are on.
    pub fn rising(&self, value: Value, lane: u32, steps: u32) -> Option<Rising> {
        self.rising_within(value, lane, steps, MAX_DEPTH).filter(|_| self.all_on && self.turned.is_none())
    }

    fn rising_within(&self, value: Value, lane: u32, steps: u32, depth: u32) -> Option<Rising> {
        let ty = Some(self.kernel.ty(value)).filter(|ty| ty.is_integer())?.signed();
        let is_small = self.bounds.is_natural(self.kernel, value) && self.bounds.fits(self.kernel, value, ty);
        let stride = match self.shapes.value(value) {
            _ if !is_small => return None,
            Shape::Uniform => 0,
            // Two numbers in the lower half of their type are as far apart as their stride says.
            Shape::Linear(stride @ 1..) if i128::from(stride) <= ty.range().1 => stride,
            Shape::Varying => return self.rising_result(value, lane, steps, depth.checked_sub(1)?),
            _ => return None,
        };
        let scalar = format!("(ulong){}", self.lane(value, &lane.to_string()));
        Some(Rising { scalar, rise: i128::from(stride) * i128::from(steps) })
    }

    fn rising_result(&self, value: Value, lane: u32, steps: u32, depth: u32) -> Option<Rising> {
        let ty = self.kernel.ty(value);
        let (op, a, b) = match *self.kernel.op(value) {
            Op::Cast(a) if self.bounds.fits(self.kernel, a, ty) => return self.rising_within(a, lane, steps, depth),
            Op::Binary(op, a, b) => (op, a, b),
            _ => return None,
        };
        let left = self.rising_within(a, lane, steps, depth)?;
        let (constant, most) =
            (self.kernel.constant(b).map(|it| it.as_int()), |it| self.bounds.range(self.kernel, it).max);
        let divided =
            |by: i128| Rising { scalar: format!("({} / {by}UL)", left.scalar), rise: (left.rise + by - 1) / by };
        match (op, constant) {
            (BinaryOp::Div, Some(by @ 1..)) => Some(divided(by)),
            (BinaryOp::Shr, Some(by @ 0..32)) if by < ty.bits().into() => Some(divided(1 << by)),
            (BinaryOp::Add, _) if most(a) + most(b) <= ty.range().1 => {
                let right = self.rising_within(b, lane, steps, depth)?;
                Some(Rising { scalar: format!("({} + {})", left.scalar, right.scalar), rise: left.rise + right.rise })
            }
            _ => None,
        }
    }
}
