//! Literals and pure operations, written so that C's promotions and undefined cases never show.

use super::{Dialect, IntFunction};
use crate::{BinaryOp, CompareOp, Constant, Kernel, MathFn, Op, Type, UnaryOp, Value};

/// The type that holds a `ty` in memory and in arguments, where `bool` has no fixed size.
pub fn stored_type(ty: Type) -> Type {
    if ty == Type::Bool { Type::U8 } else { ty }
}

/// A literal with exactly the constant's type and bits, usable as an operand without brackets.
pub fn literal(dialect: &dyn Dialect, constant: Constant) -> String {
    let (ty, long) = (constant.ty(), dialect.long_suffix());
    let text = match ty {
        Type::F32 | Type::F64 if !constant.as_float().is_finite() => {
            let suffix = if ty == Type::F64 { long } else { "" };
            return dialect.bitcast(ty.unsigned(), ty, &format!("{:#x}U{suffix}", constant.bits()));
        }
        // Rust prints the shortest decimal that reads back as the same float.
        Type::F32 => format!("{constant}f"),
        Type::Bool | Type::F64 => constant.to_string(),
        Type::I8 | Type::I16 | Type::U8 | Type::U16 => return format!("(({}){constant})", dialect.type_name(ty)),
        Type::U32 => format!("{constant}U"),
        Type::U64 => format!("{constant}U{long}"),
        Type::I32 | Type::I64 => {
            let suffix = if ty == Type::I64 { long } else { "" };
            // C has no negative literals, and the least value's magnitude needs a wider type.
            let (least, greatest) = ty.range();
            if constant.as_int() == least { format!("-{greatest}{suffix} - 1") } else { format!("{constant}{suffix}") }
        }
    };
    if text.starts_with('-') { format!("({text})") } else { text }
}

/// The bits of `operand`, a `ty`, extended with zeros to 64.
pub fn to_bits(dialect: &dyn Dialect, ty: Type, operand: &str) -> String {
    let scalar = Scalar { dialect, ty };
    scalar.convert(ty.unsigned(), Type::U64, &scalar.bitcast(ty.unsigned(), operand))
}

/// The expression that computes `value`, or `None` if it is a constant or depends on more than its
/// operands. `operand` gives the name or [`literal`] of each, which may be written more than once.
pub fn expression(
    dialect: &dyn Dialect,
    kernel: &Kernel,
    value: Value,
    operand: impl Fn(Value) -> String,
) -> Option<String> {
    let ty = kernel.ty(value);
    let on = |value| Scalar { dialect, ty: kernel.ty(value) };
    let list = |values: &[Value]| values.iter().map(|&value| operand(value)).collect::<Vec<_>>().join(", ");
    Some(match *kernel.op(value) {
        Op::Unary(op, a) => on(a).unary(op, &operand(a)),
        Op::Binary(op, a, b) => on(a).binary(op, &operand(a), &operand(b)),
        Op::Compare(op, a, b) => format!("{} {} {}", operand(a), comparison(op), operand(b)),
        Op::Math(function, ref operands) => {
            let operands = Vec::from_iter(operands.iter().map(|&value| dialect.library_operand(&operand(value))));
            on(value).call(math_function(function), &operands.join(", "))
        }
        Op::MulAdd(a, b, c) => on(a).call("fma", &list(&[a, b, c])),
        Op::Select(condition, a, b) => format!("{} ? {} : {}", operand(condition), operand(a), operand(b)),
        Op::Cast(a) => on(a).cast(ty, &operand(a)),
        Op::Bitcast(a) => on(a).bitcast(ty, &operand(a)),
        Op::Intrinsic(intrinsic, ref operands) => format!("{}({})", intrinsic.name(), list(operands)),
        Op::Native(name, ref operands) => format!("{name}({})", list(operands)),
        Op::Constant(_) | Op::Param(_) | Op::Builtin(_) | Op::LoopIndex | Op::Get(_) | Op::Load(_) | Op::Atomic(..) => {
            return None;
        }
        Op::Subgroup(..) => return None,
    })
}

/// The name that C gives the function for `double`.
pub fn math_function(function: MathFn) -> &'static str {
    match function {
        MathFn::ExpM1 => "expm1",
        MathFn::Ln => "log",
        MathFn::Ln1p => "log1p",
        MathFn::Powf => "pow",
        _ => function.name(),
    }
}

fn comparison(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Eq => "==",
        CompareOp::Ne => "!=",
        CompareOp::Lt => "<",
        CompareOp::Le => "<=",
    }
}

/// The operations on operands of one type.
#[derive(Clone, Copy)]
pub(super) struct Scalar<'a> {
    pub dialect: &'a dyn Dialect,
    pub ty: Type,
}

impl Scalar<'_> {
    /// The unsigned type in which arithmetic wraps and is not promoted to `int`.
    fn wrapping(self) -> Type {
        if self.ty.size() == 8 { Type::U64 } else { Type::U32 }
    }

    fn convert(self, from: Type, to: Type, operand: &str) -> String {
        if from == to { operand.to_owned() } else { format!("({}){operand}", self.dialect.type_name(to)) }
    }

    /// The operand in the [`wrapping`](Self::wrapping) type.
    fn widen(self, operand: &str) -> String {
        self.convert(self.ty, self.wrapping(), operand)
    }

    /// As `widen`, with zeros above the operand's own bits.
    fn zero_extend(self, operand: &str) -> String {
        self.convert(self.ty.unsigned(), self.wrapping(), &self.convert(self.ty, self.ty.unsigned(), operand))
    }

    /// The low bits of an integer expression, in the operands' type.
    fn narrow(self, wide: String) -> String {
        if self.ty == self.wrapping() { wide } else { format!("({})({wide})", self.dialect.type_name(self.ty)) }
    }

    fn call(self, name: &str, operands: &str) -> String {
        format!("{}({operands})", self.dialect.float_function(name, self.ty))
    }

    fn unary(self, op: UnaryOp, a: &str) -> String {
        let count = |function, bits| format!("{}({bits})", self.dialect.int_function(function, self.wrapping()));
        match op {
            UnaryOp::Neg if self.ty.is_float() => format!("-{a}"),
            UnaryOp::Neg => self.narrow(format!("0U - {}", self.widen(a))),
            UnaryOp::Not if self.ty == Type::Bool => format!("!{a}"),
            UnaryOp::Not => self.narrow(format!("~{a}")),
            UnaryOp::CountOnes => self.narrow(count(IntFunction::CountOnes, self.zero_extend(a))),
            UnaryOp::LeadingZeros => {
                let zeros = count(IntFunction::LeadingZeros, self.zero_extend(a));
                let added = self.wrapping().bits() - self.ty.bits();
                self.narrow(if added == 0 { zeros } else { format!("{zeros} - {added}") })
            }
            UnaryOp::TrailingZeros => {
                let below = format!("({})(~{a} & ({} - 1U))", self.dialect.type_name(self.ty), self.widen(a));
                self.unary(UnaryOp::CountOnes, &below)
            }
            UnaryOp::Abs => self.call("fabs", a),
            UnaryOp::Sqrt => self.call("sqrt", a),
            UnaryOp::Floor => self.call("floor", a),
            UnaryOp::Ceil => self.call("ceil", a),
            UnaryOp::Trunc => self.call("trunc", a),
            UnaryOp::Round => self.call("round", &self.dialect.library_operand(a)),
            UnaryOp::RoundTiesEven => self.call("rint", a),
        }
    }

    pub fn binary(self, op: BinaryOp, a: &str, b: &str) -> String {
        let is_float = self.ty.is_float();
        let call = |name| self.call(name, &format!("{a}, {b}"));
        let infix = |sign| {
            if self.ty.is_integer() { self.narrow(format!("{a} {sign} {b}")) } else { format!("{a} {sign} {b}") }
        };
        let wrapping = |sign| {
            if is_float { infix(sign) } else { self.narrow(format!("{} {sign} {}", self.widen(a), self.widen(b))) }
        };
        let amount = || format!("({b} & {})", self.ty.bits() - 1);
        match op {
            BinaryOp::Add => wrapping("+"),
            BinaryOp::Sub => wrapping("-"),
            BinaryOp::Mul => wrapping("*"),
            BinaryOp::Div => infix("/"),
            BinaryOp::Rem if is_float => {
                self.call("fmod", &[a, b].map(|it| self.dialect.library_operand(it)).join(", "))
            }
            BinaryOp::Rem => infix("%"),
            BinaryOp::MulHigh if self.ty.size() < 4 => {
                self.narrow(format!("{} * {} >> {}", self.widen(a), self.widen(b), self.ty.bits()))
            }
            BinaryOp::MulHigh => format!("{}({a}, {b})", self.dialect.int_function(IntFunction::MulHigh, self.ty)),
            BinaryOp::And => infix("&"),
            BinaryOp::Or => infix("|"),
            BinaryOp::Xor => infix("^"),
            BinaryOp::Shl => self.narrow(format!("{} << {}", self.widen(a), amount())),
            BinaryOp::Shr => self.narrow(format!("{a} >> {}", amount())),
            BinaryOp::Min if is_float => call("fmin"),
            BinaryOp::Max if is_float => call("fmax"),
            BinaryOp::Min => format!("{a} < {b} ? {a} : {b}"),
            BinaryOp::Max => format!("{a} < {b} ? {b} : {a}"),
            BinaryOp::CopySign => call("copysign"),
        }
    }

    /// C leaves a float that is out of the integer's range undefined, so that case is never converted.
    fn cast(self, to: Type, a: &str) -> String {
        let plain = self.convert(self.ty, to, a);
        if !self.ty.is_float() || to.is_float() {
            return plain;
        }
        let (least, greatest) = to.range();
        let text = |ty, value| literal(self.dialect, Constant::from_int(ty, value));
        // Both bounds are 0 or a power of two, so the float holds them exactly.
        let (low, high) = (text(self.ty, least), text(self.ty, greatest + 1));
        let below =
            if least == 0 { text(to, 0) } else { format!("{a} == {a} ? {} : {}", text(to, least), text(to, 0)) };
        format!("{a} >= {high} ? {} : {a} > {low} ? {plain} : {below}", text(to, greatest))
    }

    pub fn bitcast(self, to: Type, a: &str) -> String {
        if self.ty.is_float() == to.is_float() {
            self.convert(self.ty, to, a)
        } else {
            self.dialect.bitcast(self.ty, to, a)
        }
    }
}
