//! Rust's operators and casts on primitives, with their checks.

use super::val::Kind;
use super::{Flow, Lowering, Val};
use crate::description::NumberType;
use ka_ir::{BinaryOp, CompareOp, Constant, Type, UnaryOp, Value};
use ka_syntax::Number;

impl Lowering {
    /// The one value that a primitive, or a reference to one, is.
    pub(crate) fn scalar(&mut self, val: Val) -> Flow<Value> {
        match self.load_through(val)? {
            Val::Scalar(value) => Ok(value),
            _ => self.internal("a number was expected"),
        }
    }

    pub(super) fn number_type(&self, val: &Val) -> Flow<NumberType> {
        match val {
            Val::Scalar(value) => Ok(NumberType::Plain(self.ty(*value))),
            &Val::Record(Kind::Wide { signed }, _) => Ok(NumberType::Wide { signed }),
            _ => self.internal("a number was expected"),
        }
    }

    pub(crate) fn number(&mut self, number: Number, ty: NumberType) -> Val {
        match (number, ty) {
            (Number::Int(bits), NumberType::Plain(ty)) => self.constant(Constant::from_int(ty, bits)).into(),
            (Number::Int(bits), NumberType::Wide { signed }) => self.wide_constant(bits as u128).into_val(signed),
            // Such a type has no literals, so this is its default.
            (_, NumberType::Half(format)) => Val::half(format, self.constant(0u16)),
            (Number::Float(single, _), NumberType::Plain(Type::F32)) => self.constant(single).into(),
            (Number::Float(_, double), _) => self.constant(double).into(),
        }
    }

    /// `a op b`, where either may be a reference. An integer division is checked.
    pub(crate) fn operator(&mut self, op: BinaryOp, a: Val, b: Val) -> Flow<Val> {
        let (a, mut b) = (self.load_through(a)?, self.load_through(b)?);
        if let Some(((format, a), (_, b))) = a.as_half().zip(b.as_half()) {
            return self.half_operator(op, format, [a, b]);
        }
        let ty = self.number_type(&a)?;
        match (op, ty) {
            (BinaryOp::Shl | BinaryOp::Shr, _) => b = self.convert(b, ty)?,
            (BinaryOp::Div | BinaryOp::Rem, NumberType::Plain(Type::F32 | Type::F64)) => {}
            (BinaryOp::Div | BinaryOp::Rem, _) => self.check_division(op, ty, &a, &b)?,
            _ => {}
        }
        if let NumberType::Wide { signed } = ty {
            return self.wide_operator(op, signed, a, b);
        }
        let (a, b) = (self.scalar(a)?, self.scalar(b)?);
        Ok(self.binary(op, a, b).into())
    }

    fn check_division(&mut self, op: BinaryOp, ty: NumberType, dividend: &Val, divisor: &Val) -> Flow<()> {
        let (by_zero, overflow) = match op {
            BinaryOp::Div => ("attempt to divide by zero", "attempt to divide with overflow"),
            _ => (
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ),
        };
        let differs = |cx: &mut Self, val: &Val, number| {
            let other = cx.number(Number::Int(number), ty);
            cx.comparison(CompareOp::Ne, val.clone(), other)
        };
        let is_not_zero = differs(self, divisor, 0)?;
        self.check_that(is_not_zero, by_zero, &[])?;
        let least = match ty {
            NumberType::Plain(ty) => ty.range().0,
            NumberType::Wide { signed } => i128::from(signed) << 127,
            NumberType::Half(_) => 0,
        };
        if least == 0 {
            return Ok(());
        }
        let mut fits = differs(self, divisor, -1)?;
        if self.known(fits) != Some(1) {
            let is_not_least = differs(self, dividend, least)?;
            fits = self.binary(BinaryOp::Or, fits, is_not_least);
        }
        self.check_that(fits, overflow, &[])
    }

    /// `*place op= b`.
    pub(crate) fn operator_assign(&mut self, op: BinaryOp, place: Val, b: Val) -> Flow<Val> {
        let result = self.operator(op, place.clone(), b)?;
        self.assign(self.referent(place)?, &result)?;
        Ok(Val::unit())
    }

    pub(crate) fn unary_operator(&mut self, op: UnaryOp, a: Val) -> Flow<Val> {
        match self.load_through(a)? {
            Val::Scalar(a) => Ok(self.unary(op, a).into()),
            a => match a.as_half() {
                Some((format, bits)) => self.half_unary(op, format, bits),
                None => self.wide_unary(op, a),
            },
        }
    }

    pub(crate) fn comparison(&mut self, op: CompareOp, a: Val, b: Val) -> Flow<Value> {
        match (self.widened(a)?, self.widened(b)?) {
            (Val::Scalar(a), Val::Scalar(b)) => Ok(self.compare(op, a, b)),
            (a, b) => self.wide_comparison(op, a, b),
        }
    }

    /// `val as to`.
    pub(crate) fn convert(&mut self, val: Val, to: NumberType) -> Flow<Val> {
        match (&val, to) {
            (Val::Record(Kind::Half(own), _), _) if to == NumberType::Half(*own) => Ok(val),
            (Val::Record(Kind::Half(_), _), _) => self.widened(val).and_then(|single| self.convert(single, to)),
            (_, NumberType::Half(format)) => self.narrowed(val, format),
            (&Val::Scalar(value), NumberType::Plain(to)) => Ok(self.cast(value, to).into()),
            (Val::Record(Kind::Adt(definition), fields), NumberType::Plain(ty)) => {
                let tag = self.scalar(fields[0].clone())?;
                let mut result = self.cast(tag, ty);
                for (position, variant) in definition.variants.iter().enumerate() {
                    if variant.discriminant != position as i128 {
                        let is_own = self.compare_with(CompareOp::Eq, tag, position as u64);
                        let own = self.constant(Constant::from_int(ty, variant.discriminant));
                        result = self.select(is_own, own, result);
                    }
                }
                Ok(result.into())
            }
            (Val::Scalar(_) | Val::Record(Kind::Wide { .. }, _), _) => self.wide_convert(val, to),
            _ => self.unsupported("a kernel can't make this cast"),
        }
    }
}
