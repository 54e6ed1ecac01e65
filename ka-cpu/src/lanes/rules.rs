//! The shape of an operation's result, from those of its operands.

use super::{Along, Context, Shape, Shapes};
use Shape::{Linear, Strided, Uniform, Varying};
use ka_ir::analysis::Affine;
use ka_ir::{AtomicOp, BinaryOp, Builtin, CompareOp, Constant, Kernel, Op, SubgroupOp, Value};

/// Past this stride, the lanes are too far apart for a guess about all of them to be likely.
const MAX_GUESSED_STRIDE: u64 = 1 << 16;

pub struct Rules<'a> {
    pub context: &'a Context<'a>,
    pub shapes: &'a Shapes,
}

impl Rules<'_> {
    fn kernel(&self) -> &Kernel {
        self.context.kernel
    }

    /// The shape that the value is sure to have.
    pub fn proved(&self, value: Value) -> Shape {
        let (kernel, shape) = (self.kernel(), |value| self.shapes.value(value));
        let (ty, op) = (kernel.ty(value), kernel.op(value));
        let mut widest = Uniform;
        op.for_each_operand(|operand| widest = widest.max(shape(operand)));
        let is_uniform = widest == Uniform;
        match *op {
            Op::Builtin(Builtin::GlobalIndex(d) | Builtin::LocalIndex(d)) if Along::Axis(d) == self.context.along => {
                Linear(1)
            }
            Op::Get(var) => self.shapes.var(var),
            Op::Atomic(AtomicOp::Load, ..) if is_uniform => Uniform,
            _ if op.has_effect() => Varying,
            // A vector that has any of these is one subgroup.
            Op::Subgroup(SubgroupOp::Lane, _) => Linear(1),
            Op::Subgroup(SubgroupOp::Shuffle, ref of) if of.iter().all(|&it| shape(it) != Uniform) => Varying,
            Op::Subgroup(..) => Uniform,
            Op::Load(from) if self.context.carried.contains_key(&from.memory) => Varying,
            Op::Load(from) if self.shapes.varying_arrays.contains(&from.memory) => Varying,
            _ if is_uniform => Uniform,
            Op::Compare(CompareOp::Eq | CompareOp::Ne, a, b) if is_same_line(shape(a), shape(b)) => Uniform,
            _ if !ty.is_integer() => Varying,
            Op::Select(condition, a, b) if shape(condition) == Uniform && is_same_line(shape(a), shape(b)) => shape(a),
            _ if widest == Varying => Varying,
            Op::Binary(BinaryOp::Shl, _, by) if shape(by) == Uniform && kernel.constant(by).is_none() => Strided,
            _ => {
                // Where a stride is not known, it only matters that it isn't 0.
                let stride =
                    |it| Some(if let Linear(stride) = shape(it) { stride } else { (shape(it) == Strided).into() });
                let Some(growth) = Affine::of_operands(kernel, value).and_then(|form| form.growth(stride)) else {
                    return Varying;
                };
                match growth.into_constant().filter(|_| widest != Strided) {
                    Some(0) => Uniform,
                    Some(stride) => Linear(stride),
                    None => Strided,
                }
            }
        }
    }

    /// A shape that the value has in most vectors. `emit::guess` writes the test for each of these.
    pub fn guessed(&self, value: Value) -> Option<Shape> {
        let (kernel, shape) = (self.kernel(), |value| self.shapes.value(value));
        let is_near = |value| self.is_near(value);
        match *kernel.op(value) {
            Op::Load(from) if kernel.ty(value).is_integer() => {
                self.context.carried.get(&from.memory).copied().filter(|it| matches!(it, Uniform | Linear(_)))
            }
            Op::Cast(a) if kernel.ty(value).is_integer() && is_near(a) => Some(shape(a)),
            Op::Compare(_, a, b) => [a, b].iter().all(|&it| is_near(it) || shape(it) == Uniform).then_some(Uniform),
            Op::Select(condition, a, b) if shape(condition) == Uniform => self.linear_of_pair(a, b).map(shape),
            Op::Binary(op, a, b) => {
                let linear = self.linear_of_pair(a, b)?;
                self.guessed_binary(op, linear, if linear == a { b } else { a }, linear == a)
            }
            _ => None,
        }
    }

    fn guessed_binary(&self, op: BinaryOp, linear: Value, other: Value, is_left: bool) -> Option<Shape> {
        let (kernel, shape, lanes) = (self.kernel(), self.shapes.value(linear), u64::from(self.context.lanes));
        let constant = kernel.constant(other).map(Constant::bits);
        // Whether most vectors lie between two multiples of the period.
        let is_long = |period: u64| period.is_multiple_of(lanes) || period >= 4 * lanes;
        let has_no_low_bits = constant.is_none_or(|bits| bits.is_multiple_of(lanes));
        match op {
            BinaryOp::Min | BinaryOp::Max => Some(shape),
            _ if shape != Linear(1) => None,
            BinaryOp::Div if is_left && constant.is_none_or(is_long) => Some(Uniform),
            BinaryOp::Rem if is_left && constant.is_none_or(is_long) => Some(shape),
            BinaryOp::Shr if is_left && constant.is_none_or(|by| is_long(1 << (by % 64))) => Some(Uniform),
            BinaryOp::And if self.looks_like_low_bits(other) => {
                constant.is_none_or(|bits| bits >= lanes - 1).then_some(shape)
            }
            BinaryOp::And if has_no_low_bits => Some(Uniform),
            BinaryOp::Or | BinaryOp::Xor if has_no_low_bits => Some(shape),
            _ => None,
        }
    }

    /// Whether it is likely to be one less than a power of two.
    fn looks_like_low_bits(&self, mask: Value) -> bool {
        let kernel = self.kernel();
        match *kernel.op(mask) {
            Op::Constant(bits) => bits.bits() & bits.bits().wrapping_add(1) == 0,
            Op::Binary(BinaryOp::Sub | BinaryOp::Add, _, one) => kernel.constant(one).is_some(),
            _ => false,
        }
    }

    /// The one that is linear, if the other is uniform.
    fn linear_of_pair(&self, a: Value, b: Value) -> Option<Value> {
        [(a, b), (b, a)].into_iter().find(|&(a, b)| self.is_near(a) && self.shapes.value(b) == Uniform).map(|it| it.0)
    }

    /// Whether it is linear, and its lanes cover little of its type.
    pub fn is_near(&self, value: Value) -> bool {
        let Linear(stride) = self.shapes.value(value) else { return false };
        let stride = stride.unsigned_abs();
        stride <= MAX_GUESSED_STRIDE && stride * u64::from(self.context.lanes) <= self.kernel().ty(value).mask() / 4
    }
}

fn is_same_line(a: Shape, b: Shape) -> bool {
    matches!(a, Linear(_)) && a == b
}
