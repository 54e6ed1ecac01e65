//! The passes that keep the bits of a GPU's floats.

use ka_fuzz::small::{Given, after, assert_count};
use ka_ir::passes::{hide_constant_operands, set_signs_by_bits};
use ka_ir::{BinaryOp, Kernel, MathFn, Op, Type, UnaryOp, Value};

#[test]
fn a_sign_is_set_by_bits_unless_only_arithmetic_sees_it() {
    let ops: [fn(Value) -> Op; 3] =
        [|x| Op::Unary(UnaryOp::Neg, x), |x| Op::Unary(UnaryOp::Abs, x), |x| Op::Binary(BinaryOp::CopySign, x, x)];
    for (op, is_added) in ops.into_iter().flat_map(|op| [(op, true), (op, false)]) {
        let pass = |kernel: &mut Kernel| set_signs_by_bits(kernel, &mut |b| b.constant(0u32));
        let kernel = after(pass, |b, Given { out, local, .. }| {
            let x = b.load(Type::F32, out, local);
            let signed = b.value(Type::F32, op(x));
            let result = if is_added { b.binary(BinaryOp::Add, signed, x) } else { signed };
            b.store(out, local, result);
        });
        assert_count(&kernel, "| 2147483648", usize::from(!is_added));
    }
}

#[test]
fn only_an_inexact_function_has_its_operand_hidden() {
    let pass = |kernel: &mut Kernel| hide_constant_operands(kernel, &mut |b| b.constant(0u32));
    let kernel = after(pass, |b, Given { out, local, .. }| {
        let x = b.constant(0.75f32);
        let (root, power) = (b.unary(UnaryOp::Sqrt, x), b.value(Type::F32, Op::Math(MathFn::Powf, vec![x, x])));
        let product = b.binary(BinaryOp::Mul, root, power);
        b.store(out, local, product);
    });
    assert_count(&kernel, "0.75 - ", 1);
    assert_count(&kernel, "sqrt(0.75)", 1);
}
