//! The operator traits, and their twins for primitives.

use crate::lower::{Flow, Kind, Lowering, Val};
use crate::value::Scalar;
use ka_ir::{BinaryOp, UnaryOp};
use ka_macros::twins;

/// A primitive, another crate's vector of them, or a reference to either. Its operators are the IR's own, lane by lane.
pub trait Primitive {
    /// Whether its `%` is `a - (a / b).floor() * b`, as that of a SIMD vector may be.
    fn ka_remainder_floors() -> bool {
        false
    }
}

macro_rules! primitives {
    ($($ty:ty)*) => {$(impl Primitive for $ty {})*};
}
primitives!(bool i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 half::f16 half::bf16);

impl<T: Primitive> Primitive for &T {
    fn ka_remainder_floors() -> bool {
        T::ka_remainder_floors()
    }
}

/// Whether the field of a vector at this position is private, and so only fills a register.
pub(crate) fn is_padding(vector: &Kind, position: usize) -> bool {
    matches!(vector, Kind::Adt(own) if own.fields.get(position).is_some_and(|field| !field.private_to.is_empty()))
}

/// Applies an operator to primitives, or to each lane if a vector is among them.
fn by_lane<const N: usize>(
    cx: &mut Lowering,
    mut operands: [Val; N],
    operator: &dyn Fn(&mut Lowering, [Val; N]) -> Flow<Val>,
) -> Flow<Val> {
    fn vector(val: &Val) -> Option<(&Kind, &[Val])> {
        if let Val::Record(kind @ Kind::Adt(_), lanes) = val { Some((kind, lanes)) } else { None }
    }
    for operand in &mut operands {
        *operand = cx.load_through(operand.clone())?;
    }
    let Some((kind, lanes)) = operands.iter().find_map(vector) else { return operator(cx, operands) };
    let lane = |at| operands.each_ref().map(|val| vector(val).map_or(val, |(_, lanes)| &lanes[at]).clone());
    let result = |at| if is_padding(kind, at) { Ok(cx.constant(0f32).into()) } else { operator(cx, lane(at)) };
    Ok(Val::Record(kind.clone(), (0..lanes.len()).map(result).collect::<Flow<_>>()?))
}

fn binary(cx: &mut Lowering, op: BinaryOp, remainder_floors: bool, operands: [Val; 2]) -> Flow<Val> {
    by_lane(cx, operands, &|cx, [a, b]| {
        if !(op == BinaryOp::Rem && remainder_floors) {
            return cx.operator(op, a, b);
        }
        let quotient = cx.operator(BinaryOp::Div, a.clone(), b.clone())?;
        let whole =
            cx.unary_operator(UnaryOp::Floor, quotient).and_then(|whole| cx.operator(BinaryOp::Mul, whole, b))?;
        cx.operator(BinaryOp::Sub, a, whole)
    })
}

fn unary(cx: &mut Lowering, op: UnaryOp, operand: [Val; 1]) -> Flow<Val> {
    by_lane(cx, operand, &|cx, [a]| cx.unary_operator(op, a))
}

pub mod mirrors {
    use super::*;
    // Under this name the macros add no mirrors to a bound.
    use std::ops as real;

    macro_rules! binary {
        ($($name:ident::$method:ident, $assign:ident::$assign_method:ident, $op:ident, $message:literal, $assign_message:literal;)*) => {$(
            #[twins]
            #[diagnostic::on_unimplemented(message = $message, note = "add `#[ka::device]` to the `impl` of this operator")]
            pub trait $name<Rhs = Self>: real::$name<Rhs> + Sized {
                fn $method(self, other: Rhs) -> <Self as real::$name<Rhs>>::Output;
            }

            #[twins]
            #[diagnostic::do_not_recommend]
            impl<L: Primitive + real::$name<R>, R: Primitive> $name<R> for L {
                fn $method(self, other: R) -> L::Output {
                    builtin!(|cx, operands| {
                        binary(cx, BinaryOp::$op, L::ka_remainder_floors() || R::ka_remainder_floors(), operands)
                    })
                }
            }

            #[twins]
            #[diagnostic::on_unimplemented(message = $assign_message, note = "add `#[ka::device]` to the `impl` of this operator")]
            pub trait $assign<Rhs = Self>: Sized {
                fn $assign_method(&mut self, other: Rhs);
            }

            // This leaves out vectors, since for those Rust evaluates the place before the operand.
            #[twins]
            #[diagnostic::do_not_recommend]
            impl<L: Scalar, R: Primitive> $assign<R> for L {
                fn $assign_method(&mut self, other: R) {
                    builtin!(|cx, [place, b]| cx.operator_assign(BinaryOp::$op, place, b))
                }
            }
        )*};
    }
    binary! {
        Add::add, AddAssign::add_assign, Add, "a kernel can't use `{Self} + {Rhs}`", "a kernel can't use `{Self} += {Rhs}`";
        Sub::sub, SubAssign::sub_assign, Sub, "a kernel can't use `{Self} - {Rhs}`", "a kernel can't use `{Self} -= {Rhs}`";
        Mul::mul, MulAssign::mul_assign, Mul, "a kernel can't use `{Self} * {Rhs}`", "a kernel can't use `{Self} *= {Rhs}`";
        Div::div, DivAssign::div_assign, Div, "a kernel can't use `{Self} / {Rhs}`", "a kernel can't use `{Self} /= {Rhs}`";
        Rem::rem, RemAssign::rem_assign, Rem, "a kernel can't use `{Self} % {Rhs}`", "a kernel can't use `{Self} %= {Rhs}`";
        BitAnd::bitand, BitAndAssign::bitand_assign, And, "a kernel can't use `{Self} & {Rhs}`", "a kernel can't use `{Self} &= {Rhs}`";
        BitOr::bitor, BitOrAssign::bitor_assign, Or, "a kernel can't use `{Self} | {Rhs}`", "a kernel can't use `{Self} |= {Rhs}`";
        BitXor::bitxor, BitXorAssign::bitxor_assign, Xor, "a kernel can't use `{Self} ^ {Rhs}`", "a kernel can't use `{Self} ^= {Rhs}`";
        Shl::shl, ShlAssign::shl_assign, Shl, "a kernel can't use `{Self} << {Rhs}`", "a kernel can't use `{Self} <<= {Rhs}`";
        Shr::shr, ShrAssign::shr_assign, Shr, "a kernel can't use `{Self} >> {Rhs}`", "a kernel can't use `{Self} >>= {Rhs}`";
    }

    macro_rules! unary {
        ($($name:ident::$method:ident, $message:literal;)*) => {$(
            #[twins]
            #[diagnostic::on_unimplemented(message = $message, note = "add `#[ka::device]` to the `impl` of this operator")]
            pub trait $name: real::$name + Sized {
                fn $method(self) -> <Self as real::$name>::Output;
            }

            #[twins]
            #[diagnostic::do_not_recommend]
            impl<T: Primitive + real::$name> $name for T {
                fn $method(self) -> T::Output {
                    builtin!(|cx, operand| unary(cx, UnaryOp::$name, operand))
                }
            }
        )*};
    }
    unary! {
        Neg::neg, "a kernel can't use `-` on `{Self}`";
        Not::not, "a kernel can't use `!` on `{Self}`";
    }

    #[twins]
    pub trait Index<I>: real::Index<I> {
        fn index(&self, index: I) -> &<Self as real::Index<I>>::Output;
    }

    #[twins]
    pub trait IndexMut<I>: Index<I> {
        fn index_mut(&mut self, index: I) -> &mut <Self as real::Index<I>>::Output;
    }
}
