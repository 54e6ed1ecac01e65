//! Which integers fit narrower lanes than their type's. Those need fewer registers and instructions.

use ka_ir::analysis::{Interval, Ranges};
use ka_ir::{BinaryOp, Kernel, Op, StmtKind, Type, UnaryOp, Value, Var, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// The ranges of a kernel's values, in the lanes that are on.
pub struct Bounds {
    ranges: Ranges,
    analysed_values: usize,
    analysed_vars: usize,
    /// For each value that was added as a copy, the one that was analysed.
    originals: FxHashMap<Value, Value>,
    /// The 32-bit integers that come from narrow ones by steps that all fit 16 bits, as sums of pixels do.
    shorts: FxHashSet<Value>,
}

impl Bounds {
    pub fn of(kernel: &Kernel) -> Self {
        let mut bounds = Self {
            ranges: Ranges::of(kernel),
            analysed_values: kernel.values.len(),
            analysed_vars: kernel.vars.len(),
            originals: FxHashMap::default(),
            shorts: FxHashSet::default(),
        };
        walk(&kernel.body, &mut |stmt| match stmt.kind {
            StmtKind::Let(value) if bounds.is_made_of_shorts(kernel, value) => _ = bounds.shorts.insert(value),
            _ => {}
        });
        bounds
    }

    fn is_made_of_shorts(&self, kernel: &Kernel, value: Value) -> bool {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        let is_made_so = match *kernel.op(value) {
            Op::Cast(a) => kernel.ty(a).is_integer() && kernel.ty(a).size() <= 2,
            Op::Binary(Add | Sub | Mul | And | Or | Xor | Min | Max, a, b) | Op::Select(_, a, b) => {
                self.are_short(kernel, &[a, b])
            }
            Op::Binary(Shl | Shr, a, b) => {
                self.are_short(kernel, &[a]) && kernel.constant(b).is_some_and(|it| it.bits() < 16)
            }
            Op::Binary(Div | Rem, a, b) => {
                self.are_short(kernel, &[a, b]) && kernel.constant(b).is_some_and(|it| it.as_int() > 0)
            }
            _ => false,
        };
        is_made_so && kernel.ty(value).size() == 4 && self.short_type(kernel, &[value]).is_some()
    }

    /// Whether they are short, or some short and the rest constant, and one 16-bit type holds them.
    fn are_short(&self, kernel: &Kernel, values: &[Value]) -> bool {
        values.iter().any(|value| self.shorts.contains(value))
            && values.iter().all(|value| self.shorts.contains(value) || kernel.constant(*value).is_some())
            && self.short_type(kernel, values).is_some()
    }

    fn short_type(&self, kernel: &Kernel, values: &[Value]) -> Option<Type> {
        [Type::I16, Type::U16].into_iter().find(|&ty| values.iter().all(|&value| self.fits(kernel, value, ty)))
    }

    pub fn add_copy(&mut self, copy: Value, original: Value) {
        self.originals.insert(copy, self.originals.get(&original).copied().unwrap_or(original));
    }

    pub fn range(&self, kernel: &Kernel, value: Value) -> Interval {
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
        if is_long(ty) && var.index() < self.analysed_vars && self.ranges.var(var).fits(Type::U32) {
            Type::U32
        } else {
            ty
        }
    }

    /// The cheapest type that holds all of these values, which have one type.
    pub fn common_type(&self, kernel: &Kernel, values: &[Value]) -> Type {
        if let Some(short) = self.short_type(kernel, values).filter(|_| self.are_short(kernel, values)) {
            return short;
        }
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

    /// For an integer whose low bits follow from those of its operands: the type to work them out in.
    pub fn low_type(&self, kernel: &Kernel, value: Value) -> Option<Type> {
        if self.shorts.contains(&value) {
            return match *kernel.op(value) {
                Op::Binary(_, a, b) => self.short_type(kernel, &[a, b]),
                _ => Some(Type::U16),
            };
        }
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
