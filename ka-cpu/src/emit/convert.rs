//! Conversions between integers and floats, and the integer division that is made of them.

use super::Writer;
use super::code::put;
use super::value::scalar_type;
use crate::lanes::Shape;
use ka_ir::{BinaryOp, Op, Type, Value};

impl Writer<'_> {
    pub fn cast(&mut self, a: Value, to: Type) -> String {
        let from = self.kernel.ty(a);
        if from.is_integer() && to.is_integer() && to.size() <= from.size() {
            return self.truncated_vector(a, to);
        }
        let from = if to.is_float() { self.bounds.common_type(self.kernel, &[a]) } else { from };
        let vector = self.truncated_vector(a, from);
        match from {
            Type::Bool => self.convert(Type::I32, to, &format!("({vector} & 1)")),
            _ if from.is_float() && to.is_integer() && to.size() == 8 => self.saturate_to_long(from, to, &vector),
            _ if from.is_float() && to.is_integer() => self.saturate(from, to, &vector),
            _ => self.convert(from, to, &vector),
        }
    }

    /// Few processors convert vectors to 64 bits, but most such floats are indices, which need only 32.
    fn saturate_to_long(&mut self, from: Type, to: Type, a: &str) -> String {
        let ((is_small, short), long) = (self.by_way_of_words(from, to, a), self.saturate(from, to, a));
        format!("UNLIKELY(!{is_small}) ? ({long}) : {short}")
    }

    /// Whether every lane of a float fits 32 bits, and if so, its conversion to the 64 of `to`.
    fn by_way_of_words(&mut self, from: Type, to: Type, a: &str) -> (String, String) {
        let is_small = format!("(__builtin_elementwise_abs({a}) < {})", self.splat(from, 1u32 << 31));
        let is_small = self.convert(from.signed(), Type::I32, &is_small);
        let zero = self.splat(Type::I32, 0);
        let mut short = self.convert(from, Type::I32, a);
        if to.is_unsigned() {
            short = format!("__builtin_elementwise_max({short}, {zero})");
        }
        (self.all(&is_small), self.convert(Type::I32, to, &short))
    }

    pub fn is_index_from_float(&self, value: Value) -> bool {
        let is_from_float = matches!(*self.kernel.op(value), Op::Cast(a) if self.kernel.ty(a).is_float());
        is_from_float && self.varies(value) && matches!(self.kernel.ty(value), Type::U64 | Type::I64)
    }

    /// Defines such an index, or gives up. With no second way to make it, the C compiler narrows what uses it.
    pub fn guess_short(&mut self, value: Value) {
        let Op::Cast(a) = *self.kernel.op(value) else { unreachable!("it comes from a float") };
        let ([from, to], mut floats) = ([a, value].map(|it| self.kernel.ty(it)), self.vector(a));
        if !self.all_on {
            let zero = self.splat(from, 0);
            floats = self.select(from, "on", &floats, &zero);
        }
        let (is_small, short) = self.by_way_of_words(from, to, &floats);
        self.restart_unless(&is_small);
        self.loop_depths.insert(value, self.loop_depth);
        put!(self, "const {} {} = {short};", self.vector_type(to), self.scalar(value));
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

    /// An integer division in the type `ty`, whose divisor may be 0 in a lane that is off.
    pub fn divide(&mut self, op: BinaryOp, ty: Type, a: Value, b: Value) -> String {
        let is_uniform = self.shapes.value(b) == Shape::Uniform;
        let [dividend, mut divisor] = [a, b].map(|operand| self.truncated_vector(operand, ty));
        let has_one_divisor = is_uniform && (self.all_on || ty.is_unsigned());
        if !self.all_on && !has_one_divisor {
            let one = self.splat(ty, 1);
            divisor = self.select(ty, "on", &divisor, &one);
        }
        let (dividend, divisor) = (self.name(ty, &dividend), self.name(ty, &divisor));
        let float = match ty.size() {
            1 | 2 => Type::F32,
            4 => Type::F64,
            _ => return self.divide_longs(op, ty, &dividend, &divisor, has_one_divisor),
        };
        // Processors divide vectors of floats only. The half keeps the quotient so far from any
        // integer that no rounding moves it past one, even that of a reciprocal.
        let (scalar, converted) = (scalar_type(float), self.convert(ty, float, &dividend));
        let half = format!("({})(({scalar})0.5)", self.vector_type(float));
        let nudge =
            if self.bounds.is_natural(self.kernel, a) { half } else { format!("({converted} < 0 ? -{half} : {half})") };
        let by = if has_one_divisor {
            format!("* (1 / ({scalar}){divisor}[0])")
        } else {
            format!("/ {}", self.convert(ty, float, &divisor))
        };
        let quotient = self.convert(float, ty, &format!("({converted} + {nudge}) {by}"));
        if op == BinaryOp::Div {
            return quotient;
        }
        let product = self.wrapping(ty, &quotient, "*", &divisor);
        self.wrapping(ty, &dividend, "-", &product)
    }

    fn divide_longs(&mut self, op: BinaryOp, ty: Type, dividend: &str, divisor: &str, is_uniform: bool) -> String {
        let (n, floats) = (self.fresh(), self.vector_type(Type::F64));
        let size =
            if is_uniform { format!("({floats})((double){divisor}[0])") } else { self.convert(ty, Type::F64, divisor) };
        let function = if ty.is_signed() { "divide_signed" } else { "divide_unsigned" };
        let (function, on) =
            (self.library.math(function, Type::U64, self.lanes), self.convert(Type::I32, Type::I64, "on"));
        let [dividend, divisor] = [dividend, divisor].map(|it| self.reinterpret(ty, Type::U64, it));
        let (vector, inverse) = (self.vector_type(Type::U64), format!("1 / __builtin_elementwise_abs({size})"));
        put!(self, "{vector} rest{n} = {dividend}, quotient{n} = {function}(&rest{n}, {divisor}, {inverse}, {on});");
        self.reinterpret(Type::U64, ty, &format!("{}{n}", if op == BinaryOp::Div { "quotient" } else { "rest" }))
    }
}
