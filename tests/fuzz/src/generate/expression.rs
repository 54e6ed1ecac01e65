//! Random values.

use super::{Generator, with};
use ka_ir::BinaryOp::{self, Add, And, CopySign, Div, Max, Min, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor};
use ka_ir::{Builder, CompareOp, Constant, Op, Type, UnaryOp, Value};

const DEPTH: u32 = 3;

impl Generator {
    pub fn constant(&mut self, ty: Type) -> Constant {
        if ty.is_float() {
            let special = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 4.0, 3e9, -1e19, 1e30, f64::INFINITY, f64::NAN];
            let value = if self.rng.bool() { self.pick(&special) } else { self.rng.f64() * 600.0 - 300.0 };
            return Constant::from_float(ty, value);
        }
        let (min, max) = ty.range();
        let value = match self.rng.u8(..8) {
            0 => self.pick(&[min, max, -1, max - 1, min + 1]),
            1 => (1 << self.rng.u32(..ty.bits())) - i128::from(self.rng.bool()),
            2 => self.rng.u64(..).into(),
            _ => self.rng.i128(0..10),
        };
        Constant::from_int(ty, value)
    }

    pub fn value(&mut self, b: &mut Builder<'_>, ty: Type) -> Value {
        let depth = self.rng.u32(..=DEPTH);
        self.expression(b, ty, depth)
    }

    /// A `U64` below `limit`, found in one of the ways that programs do.
    pub fn index_below(&mut self, b: &mut Builder<'_>, limit: u64) -> Value {
        let value = self.value(b, Type::U64);
        match self.rng.u8(..4) {
            0 => b.constant(self.rng.u64(..limit)),
            1 => with(b, value, Min, limit - 1),
            2 => with(b, value, And, limit - 1),
            _ => with(b, value, Rem, limit),
        }
    }

    fn expression(&mut self, b: &mut Builder<'_>, ty: Type, depth: u32) -> Value {
        let value = match depth.checked_sub(1) {
            _ if ty == Type::Bool && !self.one_in(6) => self.condition(b, depth),
            None => return self.leaf(b, ty),
            Some(depth) => match self.rng.u8(..12) {
                0 => {
                    let [condition, x, y] = [Type::Bool, ty, ty].map(|ty| self.expression(b, ty, depth));
                    b.select(condition, x, y)
                }
                _ if ty == Type::Bool => return self.leaf(b, ty),
                1 | 2 => self.conversion(b, ty, depth),
                3 => self.unary(b, ty, depth),
                _ => self.binary(b, ty, depth),
            },
        };
        self.scope.values.push(value);
        value
    }

    fn leaf(&mut self, b: &mut Builder<'_>, ty: Type) -> Value {
        let values: Vec<_> =
            self.scope.values.iter().rev().take(60).copied().filter(|&v| b.kernel.ty(v) == ty).collect();
        let vars: Vec<_> =
            self.scope.vars.iter().rev().take(30).copied().filter(|&v| b.kernel.vars[v].ty == ty).collect();
        match self.rng.u8(..10) {
            0..3 if !vars.is_empty() => b.get(self.pick(&vars)),
            0..5 if !values.is_empty() => self.pick(&values),
            0..7 if !values.is_empty() => self.pick(&values[..values.len().min(3)]),
            7 if ty != Type::Bool => b.cast(self.id, ty),
            _ => b.constant(self.constant(ty)),
        }
    }

    fn condition(&mut self, b: &mut Builder<'_>, depth: u32) -> Value {
        let depth_below = depth.saturating_sub(1);
        if depth > 0 && self.one_in(3) {
            let [x, y] = [(); 2].map(|()| self.expression(b, Type::Bool, depth_below));
            return match self.rng.u8(..5) {
                0 => b.unary(UnaryOp::Not, x),
                1 => b.compare(self.pick(&[CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le]), x, y),
                _ => b.binary(self.pick(&[And, Or, Xor]), x, y),
            };
        }
        let ty = self.any_type();
        let [x, y] = [(); 2].map(|()| self.expression(b, ty, depth_below));
        b.compare(self.pick(&[CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Lt, CompareOp::Le]), x, y)
    }

    fn conversion(&mut self, b: &mut Builder<'_>, ty: Type, depth: u32) -> Value {
        let from = if self.one_in(6) { Type::Bool } else { self.any_type() };
        let source = self.expression(b, from, depth);
        if from.bits() == ty.bits() && self.rng.bool() {
            let source = self.without_nan(b, source);
            b.value(ty, Op::Bitcast(source))
        } else {
            b.cast(source, ty)
        }
    }

    fn unary(&mut self, b: &mut Builder<'_>, ty: Type, depth: u32) -> Value {
        use UnaryOp::*;
        let ops: &[_] = match ty.is_float() {
            true if !self.options.strict_floats => &[Neg, Abs, Floor, Ceil, Trunc, Round, RoundTiesEven],
            true => &[Neg, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundTiesEven],
            false => &[Neg, Not, CountOnes, LeadingZeros, TrailingZeros],
        };
        let operand = self.expression(b, ty, depth);
        b.unary(self.pick(ops), operand)
    }

    fn binary(&mut self, b: &mut Builder<'_>, ty: Type, depth: u32) -> Value {
        let ops: &[BinaryOp] = match ty.is_float() {
            true if !self.options.strict_floats => &[Rem, Min, Max, CopySign],
            true => &[Add, Add, Sub, Mul, Mul, Div, Rem, Min, Max, CopySign],
            false => &[Add, Add, Add, Sub, Sub, Mul, Mul, Div, Rem, MulHigh, And, Or, Xor, Shl, Shr, Min, Max],
        };
        let (op, x) = (self.pick(ops), self.expression(b, ty, depth));
        let y = if self.one_in(3) { b.constant(self.constant(ty)) } else { self.expression(b, ty, depth) };
        match op {
            Div | Rem if ty.is_integer() => {
                let [zero, one, minus_one, least] =
                    [0, 1, -1, ty.range().0].map(|n| b.constant(Constant::from_int(ty, n)));
                let [by_zero, by_minus_one, of_least] =
                    [(y, zero), (y, minus_one), (x, least)].map(|(x, y)| b.compare(CompareOp::Eq, x, y));
                let overflows = b.binary(And, by_minus_one, of_least);
                let is_bad = b.binary(Or, by_zero, overflows);
                let divisor = b.select(is_bad, one, y);
                b.binary(op, x, divisor)
            }
            CopySign => {
                let sign = self.without_nan(b, y);
                b.binary(op, x, sign)
            }
            Min | Max if ty.is_float() => {
                let (either_zero, zero) = (b.binary(op, x, y), b.constant(Constant::from_int(ty, 0)));
                b.binary(Add, either_zero, zero)
            }
            Mul if ty.is_float() && self.one_in(3) => {
                let addend = self.leaf(b, ty);
                b.value(ty, Op::MulAdd(x, y, addend))
            }
            _ => b.binary(op, x, y),
        }
    }

    /// The value, with a number in place of a NaN, and of a zero whose sign can't be trusted.
    pub fn without_nan(&self, b: &mut Builder<'_>, value: Value) -> Value {
        let ty = b.kernel.ty(value);
        if !ty.is_float() {
            return value;
        }
        let (mut is_number, stand_in) =
            (b.compare(CompareOp::Eq, value, value), b.constant(Constant::from_int(ty, 77)));
        if !self.options.strict_floats {
            let zero = b.constant(Constant::from_int(ty, 0));
            let is_not_zero = b.compare(CompareOp::Ne, value, zero);
            is_number = b.binary(And, is_number, is_not_zero);
        }
        b.select(is_number, value, stand_in)
    }
}
