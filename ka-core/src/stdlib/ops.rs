//! The operator traits, and their twins for primitives.

use ka_macros::twins;

/// A primitive or a reference to one, on which the operators are the IR's own.
pub trait Primitive {}

macro_rules! primitives {
    ($($ty:ty)*) => {$(impl Primitive for $ty {})*};
}
primitives!(bool i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 half::f16 half::bf16);
impl<T: Primitive> Primitive for &T {}

pub mod mirrors {
    use super::*;
    use ka_ir::{BinaryOp, UnaryOp};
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
                    builtin!(|cx, [a, b]| cx.operator(BinaryOp::$op, a, b))
                }
            }

            #[twins]
            #[diagnostic::on_unimplemented(message = $assign_message, note = "add `#[ka::device]` to the `impl` of this operator")]
            pub trait $assign<Rhs = Self>: Sized {
                fn $assign_method(&mut self, other: Rhs);
            }

            #[twins]
            #[diagnostic::do_not_recommend]
            impl<L: Primitive, R: Primitive> $assign<R> for L {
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
                    builtin!(|cx, [a]| cx.unary_operator(UnaryOp::$name, a))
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
