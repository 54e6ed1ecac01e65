//! Values and variables, as scalars and as vectors.

use super::Writer;
use super::code::put;
use crate::lanes::{Shape, Shapes};
use ka_ir::analysis::{Affine, Term};
use ka_ir::c::{self, Dialect, OpenClC};
use ka_ir::{BinaryOp, Constant, Op, Type, Value, Var};

pub fn scalar_type(ty: Type) -> &'static str {
    OpenClC.type_name(ty)
}

pub fn literal(ty: Type, value: impl Into<i128>) -> String {
    c::literal(&OpenClC, Constant::from_int(ty, value.into()))
}

/// The sum of some terms, in C. Their factors are unsigned, or else multiplied as `ulong`s.
pub fn sum(terms: impl IntoIterator<Item = Term>, name: impl Fn(Value) -> String) -> String {
    let products = terms.into_iter().map(|(coefficient, factors)| match factors[..] {
        [only] if coefficient == 1 => name(only),
        _ => factors.iter().fold(literal(Type::U64, coefficient), |product, &it| format!("{product} * {}", name(it))),
    });
    products.reduce(|a, b| format!("{a} + {b}")).unwrap_or("0".into())
}

impl Writer<'_> {
    pub fn varies(&self, value: Value) -> bool {
        self.shapes.value(value) == Shape::Varying
    }

    pub fn vector_type(&mut self, ty: Type) -> String {
        self.library.vector_type(if ty == Type::Bool { Type::I32 } else { ty }, self.lanes)
    }

    pub fn mask_type(&mut self) -> String {
        self.vector_type(Type::Bool)
    }

    pub fn any(&mut self, mask: &str) -> String {
        format!("{}({mask})", self.library.mask_function("any", self.lanes))
    }

    pub fn all(&mut self, mask: &str) -> String {
        format!("{}({mask})", self.library.mask_function("all", self.lanes))
    }

    /// An integer with one bit for each lane of the mask.
    pub fn bits(&mut self, mask: &str) -> String {
        format!("{}({mask})", self.library.mask_function("bits", self.lanes))
    }

    /// The value's name or literal: its vector if it varies, and else its scalar in lane 0.
    pub fn scalar(&self, value: Value) -> String {
        self.shapes_outside(value).map_or_else(|| self.own_name(value), |shapes| self.lane_in(shapes, value, "item"))
    }

    fn own_name(&self, value: Value) -> String {
        match *self.kernel.op(value) {
            Op::Constant(constant) => c::literal(&OpenClC, constant),
            Op::Param(param) => c::param_name(self.kernel, param),
            Op::Builtin(builtin) => self.builtin(builtin),
            _ if self.plan.split.tests.own(value) => format!("test{}", value.index()),
            _ => format!("v{}", value.index()),
        }
    }

    /// The stride of a value that does not vary, as an unsigned integer of its size.
    pub fn stride(&self, value: Value) -> String {
        self.stride_in(self.shapes, value)
    }

    pub fn stride_in(&self, shapes: &Shapes, value: Value) -> String {
        let ty = self.kernel.ty(value).unsigned();
        match shapes.value(value) {
            Shape::Linear(stride) => literal(ty, stride),
            Shape::Strided => format!("stride{}", value.index()),
            Shape::Uniform | Shape::Varying => literal(ty, 0),
        }
    }

    /// The value in every lane, usable as an operand.
    pub fn vector(&mut self, value: Value) -> String {
        self.truncated_vector(value, self.kernel.ty(value))
    }

    /// As `vector`, with an integer cut down to the type `ty`.
    pub fn truncated_vector(&mut self, value: Value, ty: Type) -> String {
        let (name, vector) = (self.scalar(value), self.vector_type(ty));
        match self.shapes.value(value) {
            Shape::Varying => match self.bounds.low_type(self.kernel, value).filter(|low| ty.size() <= low.size()) {
                Some(low) => self.convert(low, ty, &format!("{name}_low")),
                None => self.convert(self.kernel.ty(value), ty, &name),
            },
            Shape::Uniform if ty == Type::Bool => format!("(({vector})(-(int){name}))"),
            Shape::Uniform => format!("(({vector})(({}){name}))", scalar_type(ty)),
            Shape::Linear(_) | Shape::Strided => {
                let (iota, unsigned) = (self.library.iota(ty.unsigned(), self.lanes), scalar_type(ty.unsigned()));
                let line = format!("(({unsigned}){name} + {iota} * ({unsigned}){})", self.stride(value));
                self.reinterpret(ty.unsigned(), ty, &line)
            }
        }
    }

    /// The scalar that the value has in one lane.
    pub fn lane(&self, value: Value, lane: &str) -> String {
        self.shapes_outside(value).map_or_else(|| self.lane_in(self.shapes, value, lane), |_| self.scalar(value))
    }

    fn lane_in(&self, shapes: &Shapes, value: Value, lane: &str) -> String {
        let (ty, name) = (self.kernel.ty(value), self.own_name(value));
        match shapes.value(value) {
            Shape::Uniform => name,
            Shape::Varying if ty == Type::Bool => format!("({name}[{lane}] != 0)"),
            Shape::Varying => format!("{name}[{lane}]"),
            _ => format!("(({})((ulong){name} + (ulong){lane} * {}))", scalar_type(ty), self.stride_in(shapes, value)),
        }
    }

    /// Converts each lane of a vector as C does.
    pub fn convert(&mut self, from: Type, to: Type, vector: &str) -> String {
        if from == to { vector.into() } else { format!("CONVERT({vector}, {})", self.vector_type(to)) }
    }

    pub fn reinterpret(&mut self, from: Type, to: Type, vector: &str) -> String {
        if from == to { vector.into() } else { format!("AS({vector}, {})", self.vector_type(to)) }
    }

    /// Lanes of `a` where the mask is on, and of `b` elsewhere.
    pub fn select(&mut self, ty: Type, mask: &str, a: &str, b: &str) -> String {
        let lane = if ty == Type::Bool { Type::I32 } else { ty.signed() };
        format!("({} ? {a} : {b})", self.convert(Type::I32, lane, mask))
    }

    /// Writes a `Let`.
    pub fn define(&mut self, value: Value) {
        self.loop_depths.insert(value, self.loop_depth);
        if self.shapes.is_guessed(value) && self.test_guess(value) {
            return;
        }
        let (ty, name) = (self.kernel.ty(value), self.scalar(value));
        let expression = match *self.kernel.op(value) {
            Op::Load(from) => return self.load(value, from),
            Op::Atomic(op, at, ref operands) => return self.atomic(value, op, at, operands),
            Op::Subgroup(op, ref operands) => return self.subgroup(value, op, operands),
            Op::Native(..) if self.varies(value) => return self.define_by_lane(value),
            _ if self.varies(value) => return self.define_vector(value),
            Op::Get(var) => c::var_name(self.kernel, var),
            _ => self.scalar_expression(value),
        };
        put!(self, "const {} {name} = {expression};", scalar_type(ty));
        if self.shapes.value(value) == Shape::Strided {
            put!(self, "const {} {} = {};", scalar_type(ty.unsigned()), self.stride(value), self.new_stride(value));
        }
    }

    /// An integer may get a vector of its low bits too. The C compiler drops whichever is not used.
    fn define_vector(&mut self, value: Value) {
        let (ty, name) = (self.kernel.ty(value), self.scalar(value));
        let mut extended = None;
        if let Some(low) = self.bounds.low_type(self.kernel, value) {
            put!(self, "const {} {name}_low = {};", self.vector_type(low), self.vector_expression(value, low));
            let exact = self.bounds.common_type(self.kernel, &[value]);
            if exact.size() == low.size() {
                let narrow = self.truncated_vector(value, exact);
                extended = Some(self.convert(exact, ty, &narrow));
            }
        }
        let expression = extended.unwrap_or_else(|| self.vector_expression(value, ty));
        put!(self, "const {} {name} = {expression};", self.vector_type(ty));
    }

    /// Whether it is a remainder that most likely wraps an index round an edge, and then needs no division.
    pub fn wraps_round(&self, value: Value) -> bool {
        matches!(*self.kernel.op(value), Op::Binary(BinaryOp::Rem, a, b)
            if self.kernel.ty(value).is_unsigned()
                && matches!(self.kernel.op(b), Op::Param(_))
                && matches!(self.kernel.op(a), Op::Builtin(_) | Op::Binary(BinaryOp::Add | BinaryOp::Sub, ..)))
    }

    pub fn scalar_expression(&mut self, value: Value) -> String {
        if let Op::Binary(_, a, b) = *self.kernel.op(value)
            && self.wraps_round(value)
        {
            let [a, b] = [a, b].map(|operand| self.scalar(operand));
            return format!("(UNLIKELY(ONCE_ROUND({a}, {b}) >= {b}) ? {a} % {b} : ONCE_ROUND({a}, {b}))");
        }
        // PoCL's own `fmin` takes twice the instructions.
        if let Op::Binary(op @ (BinaryOp::Min | BinaryOp::Max), a, b) = *self.kernel.op(value)
            && self.kernel.ty(value).is_float()
        {
            return self.binary(op, self.kernel.ty(value), &self.scalar(a), &self.scalar(b));
        }
        if let Op::Intrinsic(intrinsic, ref operands) = *self.kernel.op(value) {
            let types = [operands[0], value].map(|it| self.kernel.ty(it));
            return format!("{}({})", self.library.half_conversion(intrinsic, types, 1), self.scalar(operands[0]));
        }
        if let Op::Math(function, ref operands) = *self.kernel.op(value) {
            return self.scalar_math(function, self.kernel.ty(value), operands);
        }
        c::expression(&OpenClC, self.kernel, value, |operand| self.scalar(operand)).expect("it has only operands")
    }

    /// The stride of a value whose shape is `Strided`.
    fn new_stride(&self, value: Value) -> String {
        let is_uniform = |it| self.shapes.value(it) == Shape::Uniform;
        match (Affine::of_operands(self.kernel, value), self.kernel.op(value)) {
            (Some(form), _) => {
                let changing = form.terms.into_iter().filter(|(_, factors)| !factors.iter().all(|&it| is_uniform(it)));
                sum(changing, |it| if is_uniform(it) { self.scalar(it) } else { self.stride(it) })
            }
            (None, &Op::Binary(BinaryOp::Shl, a, by)) => {
                format!("(ulong){} << ({} & {})", self.stride(a), self.scalar(by), self.kernel.ty(a).bits() - 1)
            }
            _ => unreachable!("no other operation keeps a line"),
        }
    }

    /// Computes a value as a scalar, in one lane that is on after another.
    pub fn define_by_lane(&mut self, value: Value) {
        let scalar = c::expression(&OpenClC, self.kernel, value, |operand| self.lane(operand, "k"));
        let scalar = scalar.expect("it has only operands");
        let (ty, name) = (self.kernel.ty(value), self.scalar(value));
        put!(self, "{} {name} = 0;", self.vector_type(ty));
        let lane = if ty == Type::Bool { format!("-(int)(bool)({scalar})") } else { scalar };
        put!(self, "{} {name}[k] = {lane};", self.each_lane_on());
    }

    /// The number of some lane that is on.
    pub fn lane_on(&mut self) -> String {
        if self.all_on { "0".into() } else { format!("FIRST({})", self.bits("on")) }
    }

    /// The head of a loop in which `k` is each lane that is on.
    pub fn each_lane_on(&mut self) -> String {
        if self.all_on { format!("EACH(k, {})", self.lanes) } else { format!("EACH_BIT(k, {})", self.bits("on")) }
    }

    pub fn var_type(&mut self, var: Var) -> String {
        match self.shapes.var(var) {
            Shape::Varying => self.vector_type(self.bounds.var_type(self.kernel, var)),
            _ => scalar_type(self.kernel.vars[var].ty).into(),
        }
    }

    pub fn declare_var(&mut self, var: Var) {
        put!(self, "{} {} = 0;", self.var_type(var), c::var_name(self.kernel, var));
    }

    pub fn set(&mut self, var: Var, value: Value, blends: bool) {
        let (name, ty) = (c::var_name(self.kernel, var), self.bounds.var_type(self.kernel, var));
        let mut new = match self.shapes.var(var) {
            Shape::Varying => self.truncated_vector(value, ty),
            _ => self.scalar(value),
        };
        if blends && !self.all_on {
            new = self.select(ty, "on", &new, &name);
        }
        put!(self, "{name} = {new};");
    }
}
