//! Pure operations on vectors. Lanes that are off hold anything, so none may trap or be undefined.

use super::Writer;
use super::code::put;
use super::value::literal;
use crate::ir;
use ka_ir::{BinaryOp, CompareOp, Op, Type, UnaryOp, Value};

impl Writer<'_> {
    /// The expression for a varying value. It may first write statements that the expression needs.
    pub fn vector_expression(&mut self, value: Value) -> String {
        let ty = self.kernel.ty(value);
        match *self.kernel.op(value) {
            Op::Unary(op, a) => {
                let a = self.vector(a);
                self.unary(op, ty, &a)
            }
            Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), a, b) if !ir::is_pure(self.kernel, value) => {
                self.divide(op, a, b)
            }
            Op::Binary(op, a, b) => {
                let (a, b) = (self.vector(a), self.vector(b));
                self.binary(op, ty, &a, &b)
            }
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::Math(function, ref operands) => {
                let operands = Vec::from_iter(operands.iter().map(|&operand| self.vector(operand)));
                format!("{}({})", self.library.math(function, ty, self.lanes), operands.join(", "))
            }
            Op::MulAdd(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|operand| self.vector(operand));
                self.builtin_call("fma", ty, &[&a, &b, &c])
            }
            Op::Select(condition, a, b) => {
                let (a, b, name) = (self.vector(a), self.vector(b), self.scalar(condition));
                if self.varies(condition) { self.select(ty, &name, &a, &b) } else { format!("{name} ? {a} : {b}") }
            }
            Op::Cast(a) => self.cast(a, ty),
            Op::Bitcast(a) => {
                let vector = self.vector(a);
                self.reinterpret(self.kernel.ty(a), ty, &vector)
            }
            _ => unreachable!("the caller writes operations that are not pure"),
        }
    }

    /// Calls one of OpenCL's functions on vectors of any width.
    fn builtin_call(&mut self, function: &str, ty: Type, operands: &[&str]) -> String {
        format!("{}({})", self.library.function(function, ty, self.lanes, operands.len()), operands.join(", "))
    }

    /// Gives a vector a name, so that it can be used twice.
    fn name(&mut self, ty: Type, vector: &str) -> String {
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
                let function = if op == UnaryOp::CountOnes { "popcount" } else { "clz" };
                let count = self.builtin_call(function, ty.unsigned(), &[&bits]);
                return self.reinterpret(ty.unsigned(), ty, &count);
            }
            UnaryOp::Sqrt => "sqrt",
            UnaryOp::Floor => "FLOOR",
            UnaryOp::Ceil => "CEIL",
            UnaryOp::Trunc => "TRUNC",
            UnaryOp::RoundTiesEven => "RINT",
            UnaryOp::Round => "round",
        };
        self.builtin_call(function, ty, &[a])
    }

    fn binary(&mut self, op: BinaryOp, ty: Type, a: &str, b: &str) -> String {
        let sign = match op {
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            // OpenCL takes a shift's amount modulo the width of a lane, as the IR does.
            BinaryOp::Shl => "<<",
            BinaryOp::Shr => ">>",
            BinaryOp::Div => "/",
            BinaryOp::Rem if ty.is_float() => return self.builtin_call("fmod", ty, &[a, b]),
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

    /// An integer division whose divisor may be 0 in a lane that is off.
    fn divide(&mut self, op: BinaryOp, a: Value, b: Value) -> String {
        let ty = self.kernel.ty(a);
        let (a, mut b) = (self.vector(a), self.vector(b));
        if !self.all_on {
            let one = self.splat(ty, 1);
            b = self.select(ty, "on", &b, &one);
        }
        let (a, b) = (self.name(ty, &a), self.name(ty, &b));
        // Processors divide vectors of floats only. With these many bits to spare, that is exact.
        let float = match ty.size() {
            1 | 2 => Type::F32,
            4 => Type::F64,
            _ => return self.binary(op, ty, &a, &b),
        };
        let quotient = format!("{} / {}", self.convert(ty, float, &a), self.convert(ty, float, &b));
        let quotient = self.convert(float, ty, &quotient);
        if op == BinaryOp::Div {
            return quotient;
        }
        let product = self.wrapping(ty, &quotient, "*", &b);
        self.wrapping(ty, &a, "-", &product)
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> String {
        let ty = self.kernel.ty(a);
        let (mut a, mut b) = (self.vector(a), self.vector(b));
        if ty == Type::Bool {
            // True is -1, so the order is the other way round.
            std::mem::swap(&mut a, &mut b);
        }
        let lane = if ty == Type::Bool { Type::I32 } else { ty.signed() };
        self.convert(lane, Type::I32, &format!("({a} {} {b})", comparison(op)))
    }

    fn cast(&mut self, a: Value, to: Type) -> String {
        let (from, vector) = (self.kernel.ty(a), self.vector(a));
        match from {
            Type::Bool => self.convert(Type::I32, to, &format!("({vector} & 1)")),
            _ if from.is_float() && to.is_integer() => self.saturate(from, to, &vector),
            _ => self.convert(from, to, &vector),
        }
    }

    /// A float as an integer. C leaves that undefined outside the integer's range.
    fn saturate(&mut self, from: Type, to: Type, a: &str) -> String {
        let (least, greatest) = to.range();
        // Both bounds are 0 or a power of two, so the float holds them exactly.
        let (low, high, zero) = (self.splat(from, least), self.splat(from, greatest + 1), self.splat(from, 0));
        if to.size() < 4 {
            let top = self.splat(from, greatest);
            let clamped = format!("({a} > {low} ? ({a} < {top} ? {a} : {top}) : {a} == {a} ? {low} : {zero})");
            let whole = self.convert(from, Type::I32, &clamped);
            return self.convert(Type::I32, to, &whole);
        }
        let inside = format!("({a} < {high} ? ({a} > {low} ? {a} : {low}) : {zero})");
        let is_high = self.convert(from.signed(), to.signed(), &format!("({a} >= {high})"));
        format!("{is_high} ? {} : {}", self.splat(to, greatest), self.convert(from, to, &inside))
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
