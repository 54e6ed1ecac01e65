//! `i128` and `u128`, as pairs of 64-bit values.

use super::val::Kind;
use super::{Flow, Lowering, Val};
use crate::description::NumberType;
use ka_ir::BinaryOp::{Add, And, Div, Max, Min, Mul, MulHigh, Or, Rem, Shl, Shr, Sub, Xor};
use ka_ir::CompareOp::{Eq, Le, Lt, Ne};
use ka_ir::{BinaryOp, CompareOp, Constant, Op, Type, UnaryOp, Value};

/// The bits of a 128-bit integer. Both halves are `U64`.
#[derive(Clone, Copy)]
pub(super) struct Wide {
    low: Value,
    high: Value,
}

impl Wide {
    pub fn into_val(self, signed: bool) -> Val {
        Val::Record(Kind::Wide { signed }, [self.low.into(), self.high.into()].into())
    }
}

impl Lowering {
    pub(super) fn wide_constant(&mut self, bits: u128) -> Wide {
        Wide { low: self.constant(bits as u64), high: self.constant((bits >> 64) as u64) }
    }

    /// The bits, and whether they are signed.
    fn halves(&self, val: &Val) -> Flow<(Wide, bool)> {
        if let Val::Record(Kind::Wide { signed }, halves) = val
            && let [Val::Scalar(low), Val::Scalar(high)] = **halves
        {
            return Ok((Wide { low, high }, *signed));
        }
        self.internal("a number was expected")
    }

    fn zero_extended(&mut self, low: Value) -> Wide {
        Wide { low: self.cast(low, Type::U64), high: self.constant(0u64) }
    }

    fn wide_select(&mut self, condition: Value, a: Wide, b: Wide) -> Wide {
        Wide { low: self.select(condition, a.low, b.low), high: self.select(condition, a.high, b.high) }
    }

    fn is_negative(&mut self, a: Wide) -> Value {
        let high = self.cast(a.high, Type::I64);
        self.compare_with(Lt, high, 0)
    }

    fn negated_if(&mut self, condition: Value, a: Wide) -> Wide {
        let zero = self.wide_constant(0);
        let negated = self.sum(Sub, zero, a);
        self.wide_select(condition, negated, a)
    }

    /// The magnitude, and whether the number is negative.
    fn magnitude(&mut self, a: Wide, signed: bool) -> (Wide, Value) {
        let is_negative = if signed { self.is_negative(a) } else { self.constant(false) };
        (self.negated_if(is_negative, a), is_negative)
    }

    /// `Add` or `Sub`.
    fn sum(&mut self, op: BinaryOp, a: Wide, b: Wide) -> Wide {
        let (low, high) = (self.binary(op, a.low, b.low), self.binary(op, a.high, b.high));
        let carries = if op == Add { self.compare(Lt, low, a.low) } else { self.compare(Lt, a.low, b.low) };
        let carry = self.cast(carries, Type::U64);
        Wide { low, high: self.binary(op, high, carry) }
    }

    fn less(&mut self, a: Wide, b: Wide, signed: bool) -> Value {
        let ty = if signed { Type::I64 } else { Type::U64 };
        let (a_high, b_high) = (self.cast(a.high, ty), self.cast(b.high, ty));
        let (by_low, by_high) = (self.compare(Lt, a.low, b.low), self.compare(Lt, a_high, b_high));
        let is_tied = self.compare(Eq, a.high, b.high);
        self.select(is_tied, by_low, by_high)
    }

    /// `Shl` or `Shr`. The IR takes each amount modulo 64.
    fn shift(&mut self, op: BinaryOp, a: Wide, amount: Value, signed: bool) -> Wide {
        let (source, sink, back) = if op == Shl { (a.low, a.high, Shr) } else { (a.high, a.low, Shl) };
        let ty = if signed && op == Shr { Type::I64 } else { Type::U64 };
        let (typed, typed_amount) = (self.cast(source, ty), self.cast(amount, ty));
        let moved = self.binary(op, typed, typed_amount);
        let fill = if ty == Type::I64 { self.binary_with(Shr, typed, 63) } else { self.constant(0u64) };
        let (moved, fill) = (self.cast(moved, Type::U64), self.cast(fill, Type::U64));
        // In two steps, so that an amount of 0 lets no bit cross.
        let (once, rest) = (self.binary_with(back, source, 1), self.unary(UnaryOp::Not, amount));
        let (crossing, kept) = (self.binary(back, once, rest), self.binary(op, sink, amount));
        let near = self.binary(Or, kept, crossing);
        let far_bit = self.binary_with(And, amount, 64);
        let is_far = self.compare_with(Ne, far_bit, 0);
        let (source, sink) = (self.select(is_far, fill, moved), self.select(is_far, moved, near));
        if op == Shl { Wide { low: source, high: sink } } else { Wide { low: sink, high: source } }
    }

    /// The unsigned quotient and remainder, one bit at a time.
    fn divide(&mut self, a: Wide, b: Wide) -> Flow<(Wide, Wide)> {
        let zero = self.wide_constant(0);
        let (quotient, remainder) = (self.variable("", &a.into_val(false))?, self.variable("", &zero.into_val(false))?);
        let read = |cx: &mut Self| {
            let (quotient, remainder) = (cx.load(&quotient)?, cx.load(&remainder)?);
            Ok((cx.halves(&quotient)?.0, cx.halves(&remainder)?.0))
        };
        self.each_index(128, false, |cx, _| {
            let (bits, rest) = read(cx)?;
            let (overflows, next_bit) = (cx.is_negative(rest), cx.binary_with(Shr, bits.high, 63));
            let (mut bits, mut rest) = (cx.sum(Add, bits, bits), cx.sum(Add, rest, rest));
            rest.low = cx.binary(Or, rest.low, next_bit);
            let is_less = cx.less(rest, b, false);
            let reaches = cx.unary(UnaryOp::Not, is_less);
            let (fits, reduced) = (cx.binary(Or, overflows, reaches), cx.sum(Sub, rest, b));
            let (bit, rest) = (cx.cast(fits, Type::U64), cx.wide_select(fits, reduced, rest));
            bits.low = cx.binary(Or, bits.low, bit);
            cx.assign(quotient.clone(), &bits.into_val(false))?;
            cx.assign(remainder.clone(), &rest.into_val(false))
        })?;
        read(self)
    }

    pub(super) fn wide_operator(&mut self, op: BinaryOp, signed: bool, a: Val, b: Val) -> Flow<Val> {
        let (a, b) = (self.halves(&a)?.0, self.halves(&b)?.0);
        let result = match op {
            Add | Sub => self.sum(op, a, b),
            And | Or | Xor => Wide { low: self.binary(op, a.low, b.low), high: self.binary(op, a.high, b.high) },
            Shl | Shr => self.shift(op, a, b.low, signed),
            Mul => {
                let terms = [(MulHigh, a.low, b.low), (Mul, a.low, b.high), (Mul, a.high, b.low)];
                let [carry, left, right] = terms.map(|(op, a, b)| self.binary(op, a, b));
                let crossed = self.binary(Add, left, right);
                Wide { low: self.binary(Mul, a.low, b.low), high: self.binary(Add, carry, crossed) }
            }
            Min | Max => {
                let is_less = self.less(a, b, signed);
                if op == Min { self.wide_select(is_less, a, b) } else { self.wide_select(is_less, b, a) }
            }
            Div | Rem => {
                let ((a, a_negative), (b, b_negative)) = (self.magnitude(a, signed), self.magnitude(b, signed));
                let ((quotient, remainder), differ) = (self.divide(a, b)?, self.binary(Xor, a_negative, b_negative));
                if op == Div { self.negated_if(differ, quotient) } else { self.negated_if(a_negative, remainder) }
            }
            _ => return self.internal("a 128-bit operation is missing"),
        };
        Ok(result.into_val(signed))
    }

    fn count_bits(&mut self, op: UnaryOp, a: Wide) -> Value {
        let (first, second) = if op == UnaryOp::LeadingZeros { (a.high, a.low) } else { (a.low, a.high) };
        let (in_first, in_second) = (self.unary(op, first), self.unary(op, second));
        let both = self.binary(Add, in_first, in_second);
        let goes_on = if op == UnaryOp::CountOnes { self.constant(true) } else { self.compare_with(Eq, first, 0) };
        self.select(goes_on, both, in_first)
    }

    pub(super) fn wide_unary(&mut self, op: UnaryOp, a: Val) -> Flow<Val> {
        let (a, signed) = self.halves(&a)?;
        let result = match op {
            UnaryOp::Not => Wide { low: self.unary(op, a.low), high: self.unary(op, a.high) },
            UnaryOp::Neg => {
                let always = self.constant(true);
                self.negated_if(always, a)
            }
            _ => {
                let count = self.count_bits(op, a);
                self.zero_extended(count)
            }
        };
        Ok(result.into_val(signed))
    }

    pub(super) fn wide_comparison(&mut self, op: CompareOp, a: Val, b: Val) -> Flow<Value> {
        let ((a, signed), (b, _)) = (self.halves(&a)?, self.halves(&b)?);
        Ok(match op {
            Eq | Ne => {
                let (low, high) = (self.compare(op, a.low, b.low), self.compare(op, a.high, b.high));
                self.binary(if op == Eq { And } else { Or }, low, high)
            }
            Lt => self.less(a, b, signed),
            Le => {
                let is_greater = self.less(b, a, signed);
                self.unary(UnaryOp::Not, is_greater)
            }
        })
    }

    /// A cast from or to a 128-bit integer.
    pub(super) fn wide_convert(&mut self, val: Val, to: NumberType) -> Flow<Val> {
        let (bits, signed) = match (&val, to) {
            (&Val::Scalar(float), NumberType::Wide { signed }) if self.ty(float).is_float() => {
                (self.wide_from_float(float, signed), signed)
            }
            (&Val::Scalar(int), _) if self.ty(int).is_signed() => {
                let extended = self.cast(int, Type::I64);
                let sign = self.binary_with(Shr, extended, 63);
                (Wide { low: self.cast(extended, Type::U64), high: self.cast(sign, Type::U64) }, true)
            }
            (&Val::Scalar(int), _) => (self.zero_extended(int), false),
            _ => self.halves(&val)?,
        };
        Ok(match to {
            NumberType::Wide { signed } => bits.into_val(signed),
            NumberType::Plain(ty) if ty.is_float() => self.wide_to_float(bits, signed, ty).into(),
            NumberType::Plain(ty) => self.cast(bits.low, ty).into(),
            NumberType::Half(format) => self.narrowed(val, format)?,
        })
    }

    /// Rounds the top 64 bits, with the lowest set if any below it is, and scales the result.
    fn wide_to_float(&mut self, a: Wide, signed: bool, ty: Type) -> Value {
        let (a, is_negative) = self.magnitude(a, signed);
        let (zeros, width) = (self.unary(UnaryOp::LeadingZeros, a.high), self.constant(64u64));
        let excess = self.binary(Sub, width, zeros);
        let (top, below) = (self.shift(Shr, a, excess, false).low, self.binary(Shl, a.low, zeros));
        let (any_below, any_excess) = (self.compare_with(Ne, below, 0), self.compare_with(Ne, excess, 0));
        let is_inexact = self.binary(And, any_below, any_excess);
        let sticky = self.cast(is_inexact, Type::U64);
        let top = self.binary(Or, top, sticky);
        let (bias, mantissa) = if ty == Type::F32 { (127, 23) } else { (1023, 52) };
        let exponent = self.binary_with(Add, excess, bias);
        let scale_bits = self.binary_with(Shl, exponent, mantissa);
        let scale_bits = self.cast(scale_bits, ty.unsigned());
        let (rounded, scale) = (self.cast(top, ty), self.value(ty, Op::Bitcast(scale_bits)));
        let size = self.binary(Mul, rounded, scale);
        let negated = self.unary(UnaryOp::Neg, size);
        self.select(is_negative, negated, size)
    }

    /// Each step is exact, and the casts to 64 bits saturate.
    fn wide_from_float(&mut self, x: Value, signed: bool) -> Wide {
        let ty = self.ty(x);
        let [zero, up, down] = [0.0, 2f64.powi(64), 2f64.powi(-64)].map(|x| self.constant(Constant::from_float(ty, x)));
        let size = if signed { self.unary(UnaryOp::Abs, x) } else { x };
        let scaled = self.binary(Mul, size, down);
        let high = self.cast(scaled, Type::U64);
        let whole = self.cast(high, ty);
        let upper_part = self.binary(Mul, whole, up);
        let lower_part = self.binary(Sub, size, upper_part);
        let exact = Wide { low: self.cast(lower_part, Type::U64), high };
        if !signed {
            let (overflows, most) = (self.compare_with(Eq, high, u64::MAX), self.wide_constant(u128::MAX));
            return self.wide_select(overflows, most, exact);
        }
        let (is_negative, overflows) = (self.compare(Lt, x, zero), self.is_negative(exact));
        let (least, most) = (self.wide_constant(1 << 127), self.wide_constant(u128::MAX >> 1));
        let (limit, exact) = (self.wide_select(is_negative, least, most), self.negated_if(is_negative, exact));
        self.wide_select(overflows, limit, exact)
    }
}
