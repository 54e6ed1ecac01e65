//! `f16` and `bf16`. The IR has only their bits, and each operation is that of `f32`, rounded again.

use super::val::Kind;
use super::{Flow, Lowering, Val};
use crate::description::{Half, NumberType};
use half::{bf16, f16};
use ka_ir::{BinaryOp, CompareOp, Op, Type, UnaryOp, Value};

const SIGN: u64 = 0x8000;

impl Val {
    pub(crate) fn half(format: Half, bits: Value) -> Self {
        Self::Record(Kind::Half(format), [bits.into()].into())
    }

    /// Its format and its bits, if it is a 16-bit float.
    pub(crate) fn as_half(&self) -> Option<(Half, Value)> {
        match self {
            Self::Record(Kind::Half(format), fields) => match **fields {
                [Self::Scalar(bits)] => Some((*format, bits)),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Lowering {
    /// A 16-bit float as an `f32`, and anything else as it is.
    pub(super) fn widened(&mut self, val: Val) -> Flow<Val> {
        let val = self.load_through(val)?;
        let Some((format, bits)) = val.as_half() else { return Ok(val) };
        // An override may be an instruction that no later pass can fold.
        match (format, self.known(bits)) {
            (Half::F16, Some(bits)) => Ok(self.constant(f16::from_bits(bits as u16).to_f32()).into()),
            (Half::Bf16, Some(bits)) => Ok(self.constant(bf16::from_bits(bits as u16).to_f32()).into()),
            (_, None) => {
                let wide = self.call((self.half_conversion)(format, Type::U16), vec![bits.into()])?;
                self.derivative_of(wide, bits.into())
            }
        }
    }

    /// Any number, rounded to a 16-bit float. An integer goes by way of `f32`.
    pub(super) fn narrowed(&mut self, val: Val, format: Half) -> Flow<Val> {
        let is_double = matches!(val, Val::Scalar(value) if self.ty(value) == Type::F64);
        let val = if is_double { val } else { self.convert(val, NumberType::Plain(Type::F32))? };
        let value = self.scalar(val)?;
        if let Some(known) = self.known(value) {
            let (single, double) = (f32::from_bits(known as u32), f64::from_bits(known));
            let bits = match (format, is_double) {
                (Half::F16, false) => f16::from_f32(single).to_bits(),
                (Half::F16, true) => f16::from_f64(double).to_bits(),
                (Half::Bf16, false) => bf16::from_f32(single).to_bits(),
                (Half::Bf16, true) => bf16::from_f64(double).to_bits(),
            };
            return Ok(Val::half(format, self.constant(bits)));
        }
        let bits = self.call((self.half_conversion)(format, self.ty(value)), vec![value.into()])?;
        let half = Val::half(format, self.scalar(bits)?);
        self.derivative_of(half, value.into())
    }

    /// The 16-bit float with these bits. They may be another's, whose derivative it must not get.
    pub(crate) fn half_from_bits(&mut self, format: Half, bits: Value) -> Flow<Val> {
        if !self.target.is_differentiated || self.known(bits).is_some() {
            return Ok(Val::half(format, bits));
        }
        let integer = self.cast(bits, Type::U32);
        self.derivative_of(Val::half(format, bits), integer.into())
    }

    /// The bits that an operation on the signs of 16-bit floats, or a choice between them, gave, with its derivative.
    fn with_sign(&mut self, format: Half, bits: Value, args: &[Value], op: impl FnOnce(Vec<Value>) -> Op) -> Flow<Val> {
        if !self.target.is_differentiated {
            return Ok(Val::half(format, bits));
        }
        let like = self.float_operation(&Vec::from_iter(args.iter().map(|&arg| Val::half(format, arg))), op)?;
        self.derivative_of(Val::half(format, bits), like)
    }

    /// An operation of the IR on floats of one type, which may be a 16-bit one.
    pub(crate) fn float_operation(&mut self, args: &[Val], op: impl FnOnce(Vec<Value>) -> Op) -> Flow<Val> {
        let format = args[0].as_half().map(|(format, _)| format);
        let operands = args.iter().map(|arg| self.widened(arg.clone()).and_then(|wide| self.scalar(wide)));
        let operands = operands.collect::<Flow<Vec<_>>>()?;
        let result = self.value(self.ty(operands[0]), op(operands)).into();
        match format {
            Some(format) => self.narrowed(result, format),
            None => Ok(result),
        }
    }

    pub(super) fn half_operator(&mut self, op: BinaryOp, format: Half, [a, b]: [Value; 2]) -> Flow<Val> {
        let (left, right) = (Val::half(format, a), Val::half(format, b));
        let bits = match op {
            BinaryOp::CopySign => {
                let (size, sign) =
                    (self.binary_with(BinaryOp::And, a, !SIGN), self.binary_with(BinaryOp::And, b, SIGN));
                self.binary(BinaryOp::Or, size, sign)
            }
            // As in `half`, the first wins a tie.
            BinaryOp::Min | BinaryOp::Max => {
                let infinity = if format == Half::F16 { f16::INFINITY.to_bits() } else { bf16::INFINITY.to_bits() };
                let (infinity, size) = (self.constant(infinity), self.binary_with(BinaryOp::And, a, !SIGN));
                let is_nan = self.compare(CompareOp::Lt, infinity, size);
                let (lesser, greater) = if op == BinaryOp::Min { (right, left) } else { (left, right) };
                let is_beaten = self.comparison(CompareOp::Lt, lesser, greater)?;
                let loses = self.binary(BinaryOp::Or, is_nan, is_beaten);
                self.select(loses, b, a)
            }
            _ => return self.float_operation(&[left, right], |wide| Op::Binary(op, wide[0], wide[1])),
        };
        self.with_sign(format, bits, &[a, b], |wide| Op::Binary(op, wide[0], wide[1]))
    }

    pub(super) fn half_unary(&mut self, op: UnaryOp, format: Half, bits: Value) -> Flow<Val> {
        let operation = |wide: Vec<Value>| Op::Unary(op, wide[0]);
        let signed = match op {
            UnaryOp::Neg => self.binary_with(BinaryOp::Xor, bits, SIGN),
            UnaryOp::Abs => self.binary_with(BinaryOp::And, bits, !SIGN),
            _ => return self.float_operation(&[Val::half(format, bits)], operation),
        };
        self.with_sign(format, signed, &[bits], operation)
    }
}
