//! Arithmetic, with Rust's meaning wherever WebGPU's differs.

use super::declare::scalar;
use super::{Emitter, Expr, library};
use ka_ir::{BinaryOp, CompareOp, Constant, MathFn, Op, Type, UnaryOp, Value};
use naga::{BinaryOperator as Naga, Expression, Literal, MathFunction, Statement, UnaryOperator};

impl Emitter<'_> {
    /// An operation that depends on its operands alone.
    pub(super) fn compute(&mut self, ty: Type, op: &Op) -> Expr {
        let mut operands = Vec::new();
        op.for_each_operand(|operand| operands.push(self.value(operand)));
        match *op {
            Op::Unary(op, _) => self.unary(op, ty, operands[0]),
            // A compiler that takes `x` to be finite knows the results of `x - x` and `x / x`.
            Op::Binary(op @ (BinaryOp::Sub | BinaryOp::Div), left, right) if left == right && ty.is_float() => {
                let right = self.call("hidden", ty, &operands[1..]);
                self.arithmetic(op, ty, operands[0], right, None)
            }
            Op::Binary(op, _, right) => self.arithmetic(op, ty, operands[0], operands[1], self.kernel.constant(right)),
            Op::Compare(op, left, _) => self.compare(op, self.kernel.ty(left), operands),
            Op::Math(MathFn::Sin, _) if self.kernel.fast_math && ty == Type::F32 => {
                self.call("fast_sin", ty, &operands)
            }
            Op::Math(MathFn::Cos, _) if self.kernel.fast_math && ty == Type::F32 => {
                self.math(MathFunction::Cos, &operands)
            }
            Op::Math(function, _) => self.call(function.name(), ty, &operands),
            Op::MulAdd(..) => self.math(MathFunction::Fma, &operands),
            Op::Select(..) => self.select(operands[0], operands[1], operands[2]),
            Op::Cast(value) => match self.before_widening(value).filter(|_| ty == Type::U32) {
                Some(short) => self.value(short),
                None => self.cast(operands[0], self.kernel.ty(value), ty),
            },
            Op::Bitcast(value) if ty.is_float() || self.kernel.ty(value).is_float() => {
                let ty = self.scalar_type(ty);
                self.eval(Expression::Bitcast { expr: operands[0], ty })
            }
            Op::Bitcast(value) => self.cast(operands[0], self.kernel.ty(value), ty),
            _ => unreachable!("{op:?} is not computed from operands"),
        }
    }

    /// The `U32` that a `U64` was cast from.
    fn before_widening(&self, value: Value) -> Option<Value> {
        let Op::Cast(short) = *self.kernel.op(value) else { return None };
        (self.kernel.ty(value) == Type::U64 && self.kernel.ty(short) == Type::U32).then_some(short)
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Expr {
        let (ty, bits) = (constant.ty(), constant.bits());
        let literal = match ty {
            Type::Bool => Literal::Bool(bits != 0),
            Type::I8 | Type::I16 | Type::I32 => Literal::I32(constant.as_int() as i32),
            Type::U8 | Type::U16 | Type::U32 => Literal::U32(bits as u32),
            Type::I64 => Literal::I64(bits as i64),
            Type::U64 => Literal::U64(bits),
            // A compiler that saw a 0 would take it for the product with anything.
            _ if !constant.as_float().is_finite() || constant.as_float() == 0.0 => {
                let bits = self.constant(Constant::from_bits(ty.unsigned(), bits));
                return self.call("from_bits", ty, &[bits]);
            }
            Type::F32 => Literal::F32(f32::from_bits(bits as u32)),
            Type::F64 => Literal::F64(f64::from_bits(bits)),
        };
        self.declare(Expression::Literal(literal))
    }

    pub(super) fn number(&mut self, ty: Type, number: i128) -> Expr {
        self.constant(Constant::from_int(ty, number))
    }

    pub(super) fn binary(&mut self, op: Naga, left: Expr, right: Expr) -> Expr {
        self.eval(Expression::Binary { op, left, right })
    }

    /// `left op number`, where the number has type `ty`.
    pub(super) fn with(&mut self, op: Naga, left: Expr, ty: Type, number: i128) -> Expr {
        let right = self.number(ty, number);
        self.binary(op, left, right)
    }

    fn select(&mut self, condition: Expr, accept: Expr, reject: Expr) -> Expr {
        self.eval(Expression::Select { condition, accept, reject })
    }

    fn not(&mut self, expr: Expr) -> Expr {
        self.eval(Expression::Unary { op: UnaryOperator::LogicalNot, expr })
    }

    fn math(&mut self, fun: MathFunction, operands: &[Expr]) -> Expr {
        let [arg1, arg2] = [1, 2].map(|index| operands.get(index).copied());
        self.eval(Expression::Math { fun, arg: operands[0], arg1, arg2, arg3: None })
    }

    /// Calls the library's function for this type.
    fn call(&mut self, name: &str, ty: Type, arguments: &[Expr]) -> Expr {
        let function = library::function(name, ty);
        self.calls_float_functions |= ty.is_float();
        let result = self.declare(Expression::CallResult(function));
        self.push(Statement::Call { function, arguments: arguments.to_vec(), result: Some(result) });
        result
    }

    /// Extends the low bits of a small integer over the rest of its word.
    fn wrap(&mut self, value: Expr, ty: Type) -> Expr {
        match ty {
            Type::U8 | Type::U16 => self.with(Naga::And, value, Type::U32, ty.mask().into()),
            Type::I8 | Type::I16 => [Naga::ShiftLeft, Naga::ShiftRight]
                .into_iter()
                .fold(value, |value, op| self.with(op, value, Type::U32, (32 - ty.bits()).into())),
            _ => value,
        }
    }

    fn cast(&mut self, expr: Expr, from: Type, to: Type) -> Expr {
        if from.is_float() && to.is_integer() {
            return self.saturate(expr, from, to);
        }
        if let Expression::Literal(Literal::U64(known)) = self.function.expressions[expr] {
            return self.constant(ka_ir::eval::cast(known.into(), to));
        }
        // naga's SPIR-V extends an integer as the new type's sign says, and not the old one's.
        if from.is_integer()
            && to.is_integer()
            && from.size() < 8
            && to.size() == 8
            && from.is_signed() != to.is_signed()
        {
            let wide = if from.is_signed() { Type::I64 } else { Type::U64 };
            let extended = self.cast(expr, from, wide);
            return self.cast(extended, wide, to);
        }
        let is_held_alike = scalar(from) == scalar(to);
        let expr =
            if from.is_integer() && from.size() < 8 && to.size() == 8 { self.fit_to_widen(expr, from) } else { expr };
        let cast = if is_held_alike { expr } else { self.eval(Expression::As { expr, target: scalar(to) }) };
        if is_held_alike && from.size() <= to.size() { cast } else { self.wrap(cast, to) }
    }

    /// The same word. LLVM 15 aborts on widening a choice between two vectors that it has loaded, as lavapipe's
    /// variables are after a barrier. An exclusive or with a 0 that no compiler knows of keeps the two steps apart.
    fn fit_to_widen(&mut self, word: Expr, ty: Type) -> Expr {
        if !self.widening_may_abort || matches!(self.function.expressions[word], Expression::Literal(_)) {
            return word;
        }
        let zero = self.unknown_zero();
        let zero = self.cast(zero, Type::U32, ty);
        self.binary(Naga::ExclusiveOr, word, zero)
    }

    /// A `U32` that is 0, which the compiler can't tell.
    pub(super) fn unknown_zero(&mut self) -> Expr {
        let group = self.workgroup_id(0);
        self.with(Naga::ShiftRight, group, Type::U32, 31)
    }

    /// naga clamps to the integer's range as floats can tell it, which may stop short of the greatest.
    fn saturate(&mut self, float: Expr, from: Type, to: Type) -> Expr {
        let (least, greatest) = to.range();
        let mut integer = self.eval(Expression::As { expr: float, target: scalar(to) });
        if to.is_signed() && to.size() < 4 {
            let least = self.number(to, least);
            integer = self.math(MathFunction::Max, &[integer, least]);
        }
        let limit = self.constant(Constant::from_float(from, (greatest + 1) as f64));
        let (is_large, is_nan) = (self.binary(Naga::GreaterEqual, float, limit), self.call("is_nan", from, &[float]));
        [(is_large, greatest), (is_nan, 0)].into_iter().fold(integer, |integer, (applies, number)| {
            let number = self.number(to, number);
            self.select(applies, number, integer)
        })
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, expr: Expr) -> Expr {
        match op {
            UnaryOp::Not if ty == Type::Bool => self.not(expr),
            UnaryOp::Not => self.with(Naga::ExclusiveOr, expr, ty, -1),
            UnaryOp::Neg if ty.is_float() => self.eval(Expression::Unary { op: UnaryOperator::Negate, expr }),
            UnaryOp::Neg => {
                let zero = self.number(ty, 0);
                self.arithmetic(BinaryOp::Sub, ty, zero, expr, None)
            }
            UnaryOp::CountOnes => self.count_bits(MathFunction::CountOneBits, "count_ones", ty, expr),
            UnaryOp::LeadingZeros => self.count_bits(MathFunction::CountLeadingZeros, "leading_zeros", ty, expr),
            UnaryOp::TrailingZeros => self.count_bits(MathFunction::CountTrailingZeros, "trailing_zeros", ty, expr),
            UnaryOp::Abs => self.math(MathFunction::Abs, &[expr]),
            UnaryOp::Sqrt => self.math(MathFunction::Sqrt, &[expr]),
            UnaryOp::Floor if ty == Type::F64 => self.call("floor", ty, &[expr]),
            UnaryOp::Ceil if ty == Type::F64 => self.call("ceil", ty, &[expr]),
            UnaryOp::Trunc if ty == Type::F64 => self.call("trunc", ty, &[expr]),
            UnaryOp::RoundTiesEven if ty == Type::F64 => self.call("round_ties_even", ty, &[expr]),
            UnaryOp::Floor => self.math(MathFunction::Floor, &[expr]),
            UnaryOp::Ceil => self.math(MathFunction::Ceil, &[expr]),
            UnaryOp::Trunc => self.math(MathFunction::Trunc, &[expr]),
            UnaryOp::RoundTiesEven => self.math(MathFunction::Round, &[expr]),
            UnaryOp::Round => self.call("round", ty, &[expr]),
        }
    }

    /// Counts with `function` in a word, or with the library's function `wide` in two.
    fn count_bits(&mut self, function: MathFunction, wide: &str, ty: Type, expr: Expr) -> Expr {
        let bits = self.cast(expr, ty, ty.unsigned());
        let count = match function {
            _ if ty.size() == 8 => self.call(wide, Type::U64, &[bits]),
            MathFunction::CountLeadingZeros if ty.size() < 4 => {
                let count = self.math(function, &[bits]);
                self.with(Naga::Subtract, count, Type::U32, (32 - ty.bits()).into())
            }
            MathFunction::CountTrailingZeros if ty.size() < 4 => {
                let bits = self.with(Naga::InclusiveOr, bits, Type::U32, 1 << ty.bits());
                self.math(function, &[bits])
            }
            _ => self.math(function, &[bits]),
        };
        self.cast(count, Type::U32, ty)
    }

    /// `known` is the right operand, if that is a constant.
    fn arithmetic(&mut self, op: BinaryOp, ty: Type, a: Expr, b: Expr, known: Option<Constant>) -> Expr {
        let mut wrapping = |op| {
            let result = self.binary(op, a, b);
            self.wrap(result, ty)
        };
        match op {
            BinaryOp::Add => wrapping(Naga::Add),
            BinaryOp::Sub => wrapping(Naga::Subtract),
            BinaryOp::Mul => wrapping(Naga::Multiply),
            // It never runs, but naga would refuse it.
            BinaryOp::Div | BinaryOp::Rem if ty.is_integer() && self.is_zero(b) => a,
            BinaryOp::Div => self.binary(Naga::Divide, a, b),
            BinaryOp::Rem if ty.is_float() => self.call("rem", ty, &[a, b]),
            BinaryOp::Rem if ty.is_unsigned() => self.binary(Naga::Modulo, a, b),
            // Vulkan leaves the remainder of a negative number undefined.
            BinaryOp::Rem => {
                let quotient = self.binary(Naga::Divide, a, b);
                let whole = self.binary(Naga::Multiply, quotient, b);
                self.binary(Naga::Subtract, a, whole)
            }
            BinaryOp::MulHigh if ty.size() == 8 => self.call("mul_high", ty, &[a, b]),
            BinaryOp::MulHigh if ty.size() == 4 => {
                let factors = [a, b].map(|factor| self.fit_to_widen(factor, ty));
                self.call("mul_high", ty, &factors)
            }
            BinaryOp::MulHigh => {
                let product = self.binary(Naga::Multiply, a, b);
                self.with(Naga::ShiftRight, product, Type::U32, ty.bits().into())
            }
            BinaryOp::And if ty == Type::Bool => self.binary(Naga::LogicalAnd, a, b),
            BinaryOp::Or if ty == Type::Bool => self.binary(Naga::LogicalOr, a, b),
            BinaryOp::Xor if ty == Type::Bool => self.binary(Naga::NotEqual, a, b),
            BinaryOp::And => self.binary(Naga::And, a, b),
            BinaryOp::Or => self.binary(Naga::InclusiveOr, a, b),
            BinaryOp::Xor => self.binary(Naga::ExclusiveOr, a, b),
            BinaryOp::Shl | BinaryOp::Shr => {
                let mask = i128::from(ty.bits() - 1);
                let amount = match known {
                    Some(known) => self.number(Type::U32, known.as_int() & mask),
                    None => {
                        let amount = self.cast(b, ty, Type::U32);
                        self.with(Naga::And, amount, Type::U32, mask)
                    }
                };
                let shifted =
                    self.binary(if op == BinaryOp::Shl { Naga::ShiftLeft } else { Naga::ShiftRight }, a, amount);
                if op == BinaryOp::Shl { self.wrap(shifted, ty) } else { shifted }
            }
            BinaryOp::Min if ty.is_float() => self.call("min", ty, &[a, b]),
            BinaryOp::Max if ty.is_float() => self.call("max", ty, &[a, b]),
            BinaryOp::Min => self.math(MathFunction::Min, &[a, b]),
            BinaryOp::Max => self.math(MathFunction::Max, &[a, b]),
            BinaryOp::CopySign => self.call("copysign", ty, &[a, b]),
        }
    }

    fn is_zero(&self, integer: Expr) -> bool {
        use Literal::{I32, I64, U32, U64};
        matches!(self.function.expressions[integer], Expression::Literal(I32(0) | U32(0) | I64(0) | U64(0)))
    }

    fn compare(&mut self, op: CompareOp, ty: Type, mut operands: Vec<Expr>) -> Expr {
        if ty == Type::Bool {
            operands = operands.into_iter().map(|operand| self.cast(operand, ty, Type::U32)).collect();
        }
        let operator = match op {
            CompareOp::Ne if ty.is_float() => {
                let is_equal = self.compare(CompareOp::Eq, ty, operands);
                return self.not(is_equal);
            }
            CompareOp::Ne => Naga::NotEqual,
            CompareOp::Eq => Naga::Equal,
            CompareOp::Lt => Naga::Less,
            CompareOp::Le => Naga::LessEqual,
        };
        let holds = self.binary(operator, operands[0], operands[1]);
        // A compiler may assume that neither is a NaN, and take `!(a < b)` for `a >= b`.
        operands
            .retain(|&operand| ty.is_float() && !matches!(self.function.expressions[operand], Expression::Literal(_)));
        operands.into_iter().fold(holds, |holds, operand| {
            let (is_nan, never) = (self.call("is_nan", ty, &[operand]), self.constant(false.into()));
            self.select(is_nan, never, holds)
        })
    }
}
