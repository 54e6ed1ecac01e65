//! Which integers fit 32 bits. Their vectors need half the registers, and have far more instructions.

use ka_ir::analysis::{Interval, Ranges};
use ka_ir::{BinaryOp, Kernel, Op, Type, UnaryOp, Value, Var};
use rustc_hash::FxHashMap;

/// The ranges of a kernel's values, in the lanes that are on.
pub struct Bounds {
    ranges: Ranges,
    analysed_values: usize,
    /// For each value that was added as a copy, the one that was analysed.
    originals: FxHashMap<Value, Value>,
}

impl Bounds {
    pub fn of(kernel: &Kernel) -> Self {
        Self { ranges: Ranges::of(kernel), analysed_values: kernel.values.len(), originals: FxHashMap::default() }
    }

    pub fn add_copy(&mut self, copy: Value, original: Value) {
        self.originals.insert(copy, self.originals.get(&original).copied().unwrap_or(original));
    }

    fn range(&self, kernel: &Kernel, value: Value) -> Interval {
        let value = self.originals.get(&value).copied().unwrap_or(value);
        if value.index() < self.analysed_values { self.ranges.value(value) } else { Interval::full(kernel.ty(value)) }
    }

    /// Whether it is an integer that `ty` can hold.
    pub fn fits(&self, kernel: &Kernel, value: Value, ty: Type) -> bool {
        kernel.ty(value).is_integer() && self.range(kernel, value).fits(ty)
    }

    pub fn is_natural(&self, kernel: &Kernel, value: Value) -> bool {
        self.range(kernel, value).min >= 0
    }

    /// The type in which a varying variable is kept.
    pub fn var_type(&self, kernel: &Kernel, var: Var) -> Type {
        let ty = kernel.vars[var].ty;
        if is_long(ty) && self.ranges.var(var).fits(Type::U32) { Type::U32 } else { ty }
    }

    /// The cheapest type that holds all of these values, which have one type.
    pub fn common_type(&self, kernel: &Kernel, values: &[Value]) -> Type {
        let ty = kernel.ty(values[0]);
        let holds_all = |&narrow: &Type| ty.size() >= 4 && values.iter().all(|&it| self.fits(kernel, it, narrow));
        [Type::I32, Type::U32].into_iter().find(holds_all).unwrap_or(ty)
    }

    /// The cheapest type in which `a` and `b` compare as they do in their own.
    pub fn comparison_type(&self, kernel: &Kernel, a: Value, b: Value) -> Type {
        let is_small = |value| self.fits(kernel, value, Type::I32);
        // An index just below 0 is past any small length, in 32 bits as in 64.
        let is_small_if_signed = match *kernel.op(a) {
            Op::Cast(from) => is_small(from),
            Op::Binary(BinaryOp::Sub, x, y) => is_small(x) && is_small(y),
            Op::Binary(BinaryOp::Add, x, y) => {
                is_small(x) && kernel.constant(y).is_some_and(|y| (i64::from(i32::MIN)..0).contains(&(y.bits() as i64)))
            }
            _ => false,
        };
        match self.common_type(kernel, &[a, b]) {
            Type::U64 if is_small_if_signed && is_small(b) => Type::U32,
            ty => ty,
        }
    }

    /// For a 64-bit integer whose low 32 bits follow from those of its operands: the type to work them out in.
    pub fn low_type(&self, kernel: &Kernel, value: Value) -> Option<Type> {
        let is_short_shift = |amount| kernel.constant(amount).is_some_and(|amount| amount.bits() < 32);
        let ty = match *kernel.op(value) {
            _ if !is_long(kernel.ty(value)) => return None,
            Op::Get(var) => self.var_type(kernel, var),
            Op::Cast(a) if kernel.ty(a).is_float() => return None,
            Op::Cast(_) | Op::Select(..) | Op::Unary(UnaryOp::Neg | UnaryOp::Not, _) => Type::U32,
            Op::Binary(op, a, b) => match op {
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                    Type::U32
                }
                BinaryOp::Shl if is_short_shift(b) => Type::U32,
                BinaryOp::Shr if is_short_shift(b) => self.common_type(kernel, &[a]),
                BinaryOp::Min | BinaryOp::Max => self.common_type(kernel, &[a, b]),
                BinaryOp::Div | BinaryOp::Rem if self.is_natural(kernel, b) => self.common_type(kernel, &[a, b]),
                _ => return None,
            },
            _ => return None,
        };
        Some(ty).filter(|ty| ty.size() == 4)
    }
}

fn is_long(ty: Type) -> bool {
    matches!(ty, Type::U64 | Type::I64)
}
