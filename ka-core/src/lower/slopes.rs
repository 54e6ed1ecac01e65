//! Gives a value the derivative of another, where it was computed by a shortcut that has none, or a wrong one.

use super::val::{Array, Kind};
use super::{Flow, Lowering, Val};
use ka_ir::{Intrinsic, Op, Value};
use std::rc::Rc;

impl Lowering {
    pub(crate) fn is_differentiated(&mut self) -> Value {
        self.constant(self.target.is_differentiated)
    }

    /// A value whose floats have the derivatives of another's, if the kernel is lowered to be differentiated.
    pub(crate) fn derivative_of(&mut self, val: Val, like: Val) -> Flow<Val> {
        if !self.target.is_differentiated {
            return Ok(val);
        }
        let mut each = |parts: &[Val], likes: &[Val]| -> Flow<Rc<[Val]>> {
            parts.iter().zip(likes).map(|(part, like)| self.derivative_of(part.clone(), like.clone())).collect()
        };
        match (&val, &like) {
            (Val::Record(Kind::Half(_), _), _) => self.derivative_of_float(val, like),
            (Val::Record(kind, parts), Val::Record(_, likes)) => Ok(Val::Record(kind.clone(), each(parts, likes)?)),
            (Val::Array(Array::Items(items)), Val::Array(Array::Items(likes))) => {
                Ok(Val::Array(Array::Items(each(items, likes)?)))
            }
            (&Val::Scalar(value), Val::Scalar(_)) if self.ty(value).is_float() => self.derivative_of_float(val, like),
            _ => Ok(val),
        }
    }

    fn derivative_of_float(&mut self, val: Val, like: Val) -> Flow<Val> {
        let (format, operands) = (val.as_half().map(|it| it.0), vec![self.stored_bits(val)?, self.stored_bits(like)?]);
        let value = self.value(self.ty(operands[0]), Op::Intrinsic(Intrinsic::DerivativeOf, operands));
        Ok(format.map_or(value.into(), |format| Val::half(format, value)))
    }
}
