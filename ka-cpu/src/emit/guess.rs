//! Scalar tests that speak for every lane of a linear value. Most are for the guesses of `lanes::rules`.

use super::Writer;
use super::arithmetic::comparison;
use super::code::put;
use super::value::{literal, scalar_type};
use crate::lanes::Shape;
use ka_ir::{Address, BinaryOp, CompareOp, Op, Type, Value};

impl Writer<'_> {
    /// Leaves the vector's items to the careful version unless the condition holds.
    pub fn restart_unless(&mut self, condition: &str) {
        put!(self, "if (UNLIKELY(!({condition}))) goto {};", self.flow.restart);
    }

    /// Tests a guessed shape. It returns whether that has defined the value too.
    pub fn test_guess(&mut self, value: Value) -> bool {
        let condition = match *self.kernel.op(value) {
            Op::Load(from) => {
                self.reload(value, from);
                return true;
            }
            _ if self.stretched.contains(&value) => {
                self.count_remainder(value);
                return true;
            }
            Op::Binary(BinaryOp::Rem, a, b) => {
                self.remainder_in_line(value, a, b);
                return true;
            }
            Op::Cast(a) => self.does_not_wrap(a),
            Op::Compare(op, a, b) => self.lanes_agree(op, a, b),
            Op::Select(condition, a, _) => {
                format!("{}{}", if self.shapes.value(a) == Shape::Uniform { "!" } else { "" }, self.scalar(condition))
            }
            Op::Binary(op, a, b) if self.shapes.value(b) == Shape::Uniform => self.keeps_shape(value, op, a, b),
            Op::Binary(op, a, b) => self.keeps_shape(value, op, b, a),
            _ => unreachable!("no other operation has a guess"),
        };
        self.restart_unless(&condition);
        false
    }

    /// Defines `a % b`, and tests that it does not come round to 0 between the lanes.
    fn remainder_in_line(&mut self, value: Value, a: Value, b: Value) {
        let (ty, span) = (self.kernel.ty(value), self.span(a));
        let [name, first, divisor] = [value, a, b].map(|it| self.scalar(it));
        put!(self, "{} {name};", scalar_type(ty));
        if self.wraps_round(value) {
            // Below twice the divisor, one test does for all.
            let is_usual = format!("{divisor} > {span} && {divisor} <= {}", literal(ty, ty.range().1 / 2));
            put!(self, "{name} = ONCE_ROUND({first}, {divisor});");
            put!(self, "if (UNLIKELY({name} >= ({is_usual} ? {divisor} - {span} : 0))) {{");
        } else {
            put!(self, "{{");
        }
        self.restart_unless(&format!("{} && {first} >= 0 && {divisor} > {span}", self.does_not_wrap(a)));
        put!(self, "{name} = {first} % {divisor};");
        self.restart_unless(&format!("{name} < {divisor} - {span}"));
        put!(self, "}}");
    }

    /// Loads a value from an earlier region, and tests that it has the shape that it had there.
    fn reload(&mut self, value: Value, from: Address) {
        let (ty, name) = (self.kernel.ty(value), self.scalar(value));
        self.load_vector(&format!("{name}_lanes"), ty, from);
        put!(self, "const {} {name} = {name}_lanes[0];", scalar_type(ty));
        let same = format!("({name}_lanes == {})", self.vector(value));
        let same = self.convert(ty.signed(), Type::I32, &same);
        let condition = self.all(&same);
        self.restart_unless(&condition);
    }

    /// The last lane's value less the first's, if nothing wraps.
    pub fn span(&self, value: Value) -> i128 {
        if let Shape::Linear(stride) = self.shapes.value(value) {
            i128::from(stride) * i128::from(self.lanes - 1)
        } else {
            0
        }
    }

    fn last_lane(&self, value: Value) -> String {
        self.lane(value, &(self.lanes - 1).to_string())
    }

    /// Whether a uniform or linear value stays within its type from the first lane to the last.
    pub fn does_not_wrap(&self, value: Value) -> String {
        let (ty, first) = (self.kernel.ty(value), self.scalar(value));
        match self.span(value) {
            0 => "true".into(),
            span @ 1.. => format!("({first} <= {})", literal(ty, ty.range().1 - span)),
            span => format!("({first} >= {})", literal(ty, ty.range().0 - span)),
        }
    }

    fn lanes_agree(&self, op: CompareOp, a: Value, b: Value) -> String {
        let (first_a, first_b, sign) = (self.scalar(a), self.scalar(b), comparison(op));
        if let CompareOp::Eq | CompareOp::Ne = op {
            // The difference is linear too, and must not pass through 0.
            let (ty, span) = (self.kernel.ty(a).unsigned(), self.span(a) - self.span(b));
            let (low, high) = if span > 0 { (first_a, first_b) } else { (first_b, first_a) };
            return format!("({})((ulong){high} - (ulong){low}) > {}", scalar_type(ty), literal(ty, span.abs()));
        }
        let ends = format!("({first_a} {sign} {first_b}) == ({} {sign} {})", self.last_lane(a), self.last_lane(b));
        format!("{} && {} && {ends}", self.does_not_wrap(a), self.does_not_wrap(b))
    }

    /// Whether `line op other` has the shape that was guessed for `result`.
    fn keeps_shape(&self, result: Value, op: BinaryOp, line: Value, other: Value) -> String {
        let ty = self.kernel.ty(line);
        let (first, last, other, span) = (self.scalar(line), self.last_lane(line), self.scalar(other), self.span(line));
        let in_order = self.does_not_wrap(line);
        let bits = |it: &str| format!("(ulong)({}){it}", scalar_type(ty.unsigned()));
        match op {
            BinaryOp::Min => format!("{in_order} && {first} <= {other} && {last} <= {other}"),
            BinaryOp::Max => format!("{in_order} && {first} >= {other} && {last} >= {other}"),
            BinaryOp::Div => {
                format!("{in_order} && {first} >= 0 && {other} > {span} && {first} % {other} < {other} - {span}")
            }
            BinaryOp::Shr => {
                let amount = format!("({other} & {})", ty.bits() - 1);
                format!("{in_order} && {first} >> {amount} == {last} >> {amount}")
            }
            BinaryOp::And if self.shapes.value(result) != Shape::Uniform => {
                let (first, mask) = (bits(&first), bits(&other));
                format!("({mask} & ({mask} + 1)) == 0 && (~{first} & {mask}) >= {span}")
            }
            // The lanes differ only in low bits, which the other operand does not have.
            _ => format!("(({first} | {other}) & {span}) == 0"),
        }
    }
}
