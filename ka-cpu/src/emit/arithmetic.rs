//! Pure operations on vectors. Lanes that are off hold anything, so none may trap or be undefined.

use super::Writer;
use super::code::put;
use super::value::literal;
use ka_ir::{BinaryOp, CompareOp, Op, Type, UnaryOp, Value, c};

impl Writer<'_> {
    /// The expression for a varying value, in its own type or its [`low_type`](crate::bounds::Bounds::low_type).
    /// It may first write statements that the expression needs.
    pub fn vector_expression(&mut self, value: Value, ty: Type) -> String {
        match *self.kernel.op(value) {
            Op::Get(var) => self.convert(self.bounds.var_type(self.kernel, var), ty, &c::var_name(self.kernel, var)),
            Op::Unary(op, a) => {
                let a = self.truncated_vector(a, ty);
                self.unary(op, ty, &a)
            }
            Op::Binary(BinaryOp::Rem, a, b) if ty.is_float() => self.float_remainder(ty, a, b),
            Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), a, b)
                if crate::cost::divides_as_floats(self.kernel, value, ty) =>
            {
                self.divide(op, ty, a, b)
            }
            Op::Binary(op, a, b) => {
                let [a, b] = [a, b].map(|operand| self.truncated_vector(operand, ty));
                self.binary(op, ty, &a, &b)
            }
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::Math(function, ref operands) => self.vector_math(function, ty, operands),
            Op::MulAdd(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|operand| self.vector(operand));
                self.builtin_call("fma", ty, &[&a, &b, &c])
            }
            Op::Select(condition, a, b) => {
                let ([a, b], name) = ([a, b].map(|it| self.truncated_vector(it, ty)), self.scalar(condition));
                if self.varies(condition) { self.select(ty, &name, &a, &b) } else { format!("{name} ? {a} : {b}") }
            }
            Op::Cast(a) => self.cast(a, ty),
            Op::Bitcast(a) => {
                let vector = self.vector(a);
                self.reinterpret(self.kernel.ty(a), ty, &vector)
            }
            Op::Intrinsic(intrinsic, ref operands) => {
                let function = self.library.half_conversion(intrinsic, [self.kernel.ty(operands[0]), ty], self.lanes);
                format!("{function}({})", self.vector(operands[0]))
            }
            _ => unreachable!("the caller writes operations that are not pure"),
        }
    }

    /// Calls one of OpenCL's functions on vectors of any width.
    fn builtin_call(&mut self, function: &str, ty: Type, operands: &[&str]) -> String {
        format!("{}({})", self.library.function(function, ty, self.lanes, operands.len()), operands.join(", "))
    }

    /// Gives a vector a name, so that it can be used twice.
    pub fn name(&mut self, ty: Type, vector: &str) -> String {
        let name = format!("t{}", self.fresh());
        put!(self, "const {} {name} = {vector};", self.vector_type(ty));
        name
    }

    pub fn splat(&mut self, ty: Type, value: impl Into<i128>) -> String {
        format!("(({})({}))", self.vector_type(ty), literal(ty, value))
    }

    /// `a sign b` on integers, with no undefined overflow.
    pub fn wrapping(&mut self, ty: Type, a: &str, sign: &str, b: &str) -> String {
        let [a, b] = [a, b].map(|it| self.reinterpret(ty, ty.unsigned(), it));
        self.reinterpret(ty.unsigned(), ty, &format!("({a} {sign} {b})"))
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, a: &str) -> String {
        let function = match op {
            UnaryOp::Neg if ty.is_float() => return format!("-{a}"),
            UnaryOp::Neg => {
                let zero = self.splat(ty, 0);
                return self.wrapping(ty, &zero, "-", a);
            }
            UnaryOp::Not => return format!("~{a}"),
            UnaryOp::Abs => return format!("__builtin_elementwise_abs({a})"),
            UnaryOp::TrailingZeros => {
                let one = self.splat(ty, 1);
                let below = format!("~{a} & {}", self.wrapping(ty, a, "-", &one));
                return self.unary(UnaryOp::CountOnes, ty, &below);
            }
            UnaryOp::CountOnes | UnaryOp::LeadingZeros => {
                let bits = self.reinterpret(ty, ty.unsigned(), a);
                let function = if op == UnaryOp::CountOnes { "count_ones" } else { "leading_zeros" };
                let count = format!("{}({bits})", self.library.math_in_parts(function, ty.unsigned(), self.lanes, 1));
                return self.reinterpret(ty.unsigned(), ty, &count);
            }
            UnaryOp::Sqrt => "sqrt",
            UnaryOp::Floor => "floor",
            UnaryOp::Ceil => "ceil",
            UnaryOp::Trunc => "trunc",
            UnaryOp::RoundTiesEven => "rint",
            UnaryOp::Round => return format!("{}({a})", self.library.math("round", ty, self.lanes)),
        };
        self.builtin_call(function, ty, &[a])
    }

    pub fn binary(&mut self, op: BinaryOp, ty: Type, a: &str, b: &str) -> String {
        let sign = match op {
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            // OpenCL takes a shift's amount modulo the width of a lane, as the IR does.
            BinaryOp::Shl => "<<",
            BinaryOp::Shr => ">>",
            BinaryOp::Div => "/",
            BinaryOp::Rem => "%",
            BinaryOp::And => "&",
            BinaryOp::Or => "|",
            BinaryOp::Xor => "^",
            BinaryOp::Min => return format!("__builtin_elementwise_min({a}, {b})"),
            BinaryOp::Max => return format!("__builtin_elementwise_max({a}, {b})"),
            BinaryOp::CopySign => return self.builtin_call("copysign", ty, &[a, b]),
            BinaryOp::MulHigh => return self.mul_high(ty, a, b),
        };
        let may_overflow =
            ty.is_signed() && matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl);
        if may_overflow { self.wrapping(ty, a, sign, b) } else { format!("{a} {sign} {b}") }
    }

    fn mul_high(&mut self, ty: Type, a: &str, b: &str) -> String {
        let wide = match ty.size() {
            1 => Type::U16,
            2 => Type::U32,
            4 => Type::U64,
            _ => return self.builtin_call("mul_hi", ty, &[a, b]),
        };
        let [a, b] = [a, b].map(|it| self.convert(ty, wide, it));
        self.convert(wide, ty, &format!("{a} * {b} >> {}", ty.bits()))
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> String {
        self.compare_as(self.bounds.comparison_type(self.kernel, a, b), op, a, b)
    }

    /// Compares values that `ty` can hold.
    pub fn compare_as(&mut self, ty: Type, op: CompareOp, a: Value, b: Value) -> String {
        let [mut a, mut b] = [a, b].map(|operand| self.truncated_vector(operand, ty));
        if ty == Type::Bool {
            // True is -1, so the order is the other way round.
            std::mem::swap(&mut a, &mut b);
        }
        let lane = if ty == Type::Bool { Type::I32 } else { ty.signed() };
        self.convert(lane, Type::I32, &format!("({a} {} {b})", comparison(op)))
    }
}

pub fn comparison(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Eq => "==",
        CompareOp::Ne => "!=",
        CompareOp::Lt => "<",
        CompareOp::Le => "<=",
    }
}
