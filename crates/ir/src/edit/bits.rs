//! Shorthands for arithmetic on bits.

use super::Builder;
use crate::{BinaryOp, CompareOp, Constant, Op, ParamRole, Type, Value};

impl Builder<'_> {
    /// `value op number`.
    pub fn with(&mut self, op: BinaryOp, value: Value, number: u64) -> Value {
        let number = self.constant(Constant::from_bits(self.kernel.ty(value), number));
        self.binary(op, value, number)
    }

    /// `value op number`.
    pub fn test(&mut self, op: CompareOp, value: Value, number: u64) -> Value {
        let number = self.constant(Constant::from_bits(self.kernel.ty(value), number));
        self.compare(op, value, number)
    }

    /// A cast, unless the value has that type.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        if self.kernel.ty(value) == to { value } else { self.cast(value, to) }
    }

    /// The value's bits, extended with zeros or cut to the unsigned type `to`.
    pub fn bits(&mut self, value: Value, to: Type) -> Value {
        let ty = self.kernel.ty(value);
        let is_plain = ty.is_unsigned() || ty == Type::Bool;
        let bits = if is_plain { value } else { self.value(ty.unsigned(), Op::Bitcast(value)) };
        self.convert(bits, to)
    }

    /// The value of type `to` that the low bits of an unsigned value stand for.
    pub fn value_of_bits(&mut self, bits: Value, to: Type) -> Value {
        let bits = self.convert(bits, to.unsigned());
        match to {
            Type::Bool => self.test(CompareOp::Ne, bits, 0),
            _ if to.is_unsigned() => bits,
            _ => self.value(to, Op::Bitcast(bits)),
        }
    }

    /// The `U64` of two `U32`s.
    pub fn join(&mut self, low: Value, high: Value) -> Value {
        let (low, high) = (self.cast(low, Type::U64), self.cast(high, Type::U64));
        let high = self.with(BinaryOp::Shl, high, 32);
        self.binary(BinaryOp::Or, low, high)
    }

    /// The low and the high `U32` of a value's bits.
    pub fn split(&mut self, value: Value) -> [Value; 2] {
        let is_short = match *self.kernel.op(value) {
            _ if self.kernel.ty(value).size() <= 4 => true,
            Op::Cast(from) => self.kernel.ty(value) == Type::U64 && self.kernel.ty(from) == Type::U32,
            Op::Builtin(_) => self.kernel.narrow,
            Op::Param(param) => self.kernel.narrow && self.kernel.params[param].role != ParamRole::Plain,
            _ => false,
        };
        if is_short {
            return [self.bits(value, Type::U32), self.constant(0u32)];
        }
        let bits = self.bits(value, Type::U64);
        [bits, self.with(BinaryOp::Shr, bits, 32)].map(|half| self.cast(half, Type::U32))
    }
}
