//! What each pure operation computes. Folding and the interpreter both follow this.

use crate::{BinaryOp, CompareOp, Constant, Kernel, Op, SubgroupOp, Type, UnaryOp, Value};

/// Runs a float expression in the operands' own precision.
macro_rules! on_floats {
    ($ty:expr, |$($x:ident),*| $body:expr) => {
        if $ty == Type::F32 {
            $(let $x = f32::from_bits($x.bits() as u32);)*
            Constant::from($body)
        } else {
            $(let $x = f64::from_bits($x.bits());)*
            Constant::from($body)
        }
    };
}

/// [`Op::Unary`].
#[inline]
pub fn unary(op: UnaryOp, a: Constant) -> Constant {
    let (ty, bits) = (a.ty(), a.bits());
    let int = |bits| Constant::from_bits(ty, bits);
    match op {
        UnaryOp::Neg if ty.is_float() => on_floats!(ty, |a| -a),
        UnaryOp::Neg => int(bits.wrapping_neg()),
        UnaryOp::Not => int(!bits),
        UnaryOp::CountOnes => int(bits.count_ones().into()),
        UnaryOp::LeadingZeros => int((bits.leading_zeros() - (64 - ty.bits())).into()),
        UnaryOp::TrailingZeros => int(bits.trailing_zeros().min(ty.bits()).into()),
        UnaryOp::Abs => on_floats!(ty, |a| a.abs()),
        UnaryOp::Sqrt => on_floats!(ty, |a| a.sqrt()),
        UnaryOp::Floor => on_floats!(ty, |a| a.floor()),
        UnaryOp::Ceil => on_floats!(ty, |a| a.ceil()),
        UnaryOp::Trunc => on_floats!(ty, |a| a.trunc()),
        UnaryOp::Round => on_floats!(ty, |a| a.round()),
        UnaryOp::RoundTiesEven => on_floats!(ty, |a| a.round_ties_even()),
    }
}

/// [`Op::Binary`], or `None` for a division that must not run.
#[inline]
pub fn binary(op: BinaryOp, a: Constant, b: Constant) -> Option<Constant> {
    let ty = a.ty();
    if ty.is_float() {
        return Some(match op {
            BinaryOp::Add => on_floats!(ty, |a, b| a + b),
            BinaryOp::Sub => on_floats!(ty, |a, b| a - b),
            BinaryOp::Mul => on_floats!(ty, |a, b| a * b),
            BinaryOp::Div => on_floats!(ty, |a, b| a / b),
            BinaryOp::Rem => on_floats!(ty, |a, b| a % b),
            BinaryOp::Min => on_floats!(ty, |a, b| a.min(b)),
            BinaryOp::Max => on_floats!(ty, |a, b| a.max(b)),
            BinaryOp::CopySign => on_floats!(ty, |a, b| a.copysign(b)),
            _ => return None,
        });
    }
    let (x, y) = (a.as_int(), b.as_int());
    let amount = b.bits() as u32 % ty.bits();
    let result = match op {
        BinaryOp::Div | BinaryOp::Rem if y == 0 || (y == -1 && x == ty.range().0) => return None,
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::Div => x / y,
        BinaryOp::Rem => x % y,
        BinaryOp::MulHigh => x.wrapping_mul(y) >> ty.bits(),
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::Shl => x << amount,
        BinaryOp::Shr => x >> amount,
        BinaryOp::Min => x.min(y),
        BinaryOp::Max => x.max(y),
        BinaryOp::CopySign => return None,
    };
    Some(Constant::from_bits(ty, result as u64))
}

/// [`Op::Compare`].
#[inline]
pub fn compare(op: CompareOp, a: Constant, b: Constant) -> bool {
    let order =
        if a.ty().is_float() { a.as_float().partial_cmp(&b.as_float()) } else { Some(a.as_int().cmp(&b.as_int())) };
    order.map_or(op == CompareOp::Ne, |order| match op {
        CompareOp::Eq => order.is_eq(),
        CompareOp::Ne => order.is_ne(),
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
    })
}

/// [`Op::MulAdd`].
#[inline]
pub fn mul_add(a: Constant, b: Constant, c: Constant) -> Constant {
    on_floats!(a.ty(), |a, b, c| a.mul_add(b, c))
}

/// [`Op::Cast`].
#[inline]
pub fn cast(a: Constant, to: Type) -> Constant {
    if a.ty().is_float() { Constant::from_float(to, a.as_float()) } else { Constant::from_int(to, a.as_int()) }
}

/// The result of `op`, of type `ty`, if it is exact and its operands are constants.
pub fn fold(kernel: &Kernel, ty: Type, op: &Op) -> Option<Constant> {
    let known = |value: Value| kernel.constant(value);
    Some(match *op {
        Op::Constant(constant) => constant,
        Op::Unary(op, a) => unary(op, known(a)?),
        Op::Binary(op, a, b) => binary(op, known(a)?, known(b)?)?,
        Op::Compare(op, a, b) => compare(op, known(a)?, known(b)?).into(),
        Op::MulAdd(a, b, c) => mul_add(known(a)?, known(b)?, known(c)?),
        Op::Select(condition, a, b) => known(if known(condition)?.bits() != 0 { a } else { b })?,
        Op::Cast(a) => cast(known(a)?, ty),
        Op::Bitcast(a) => Constant::from_bits(ty, known(a)?.bits()),
        Op::Subgroup(SubgroupOp::Id, ref of) => (known(of[0])?.bits() / u64::from(kernel.subgroup_size?)).into(),
        Op::Subgroup(SubgroupOp::Lane, ref of) => (known(of[0])?.bits() % u64::from(kernel.subgroup_size?)).into(),
        Op::Subgroup(SubgroupOp::Shuffle, ref of) => known(of[0])?,
        _ => return None,
    })
}
