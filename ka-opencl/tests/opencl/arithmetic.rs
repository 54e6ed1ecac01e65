//! Every exact operation gives what `ka_ir::eval` does, on the values at which C and Rust differ.

use crate::support::*;
use BinaryOp::*;
use ka_ir::*;

const NUMBERS: [Type; 10] =
    [Type::I8, Type::I16, Type::I32, Type::I64, Type::U8, Type::U16, Type::U32, Type::U64, Type::F32, Type::F64];

fn edges(ty: Type) -> Vec<Constant> {
    if ty.is_float() {
        let limits = [7, 8, 15, 16, 31, 32, 63, 64].map(|bits| 2f64.powi(bits));
        let others =
            [0.0, 0.1, 0.499_999_97, 0.5, 1.0, 2.5, 3.0, 8_388_609.0, 1e-42, 1e-310, 3e38, 1e308, f64::INFINITY];
        let magnitudes = limits.into_iter().chain(others).chain([f64::NAN]);
        return magnitudes.flat_map(|x| [x, -x]).map(|x| Constant::from_float(ty, x)).collect();
    }
    let (least, greatest) = ty.range();
    let numbers = [0, 1, -1, 2, 7, -7, 8, 33, 64, 100, least, least + 1, greatest, greatest - 1, 0x1234_5678_9ABC_DEF1];
    numbers.map(|number| Constant::from_int(ty, number)).to_vec()
}

/// The operations on `a` and `b`, which are of type `ty`, each with its result's type.
fn operations(ty: Type, a: Value, b: Value) -> Vec<(Type, Op)> {
    use UnaryOp::*;
    let (unary, binary): (&[_], &[_]) = match ty {
        Type::Bool => (&[Not], &[And, Or, Xor]),
        _ if ty.is_float() => (
            &[Neg, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundTiesEven],
            &[Add, Sub, Mul, Div, Rem, Min, Max, CopySign],
        ),
        _ => (
            &[Neg, Not, CountOnes, LeadingZeros, TrailingZeros],
            &[Add, Sub, Mul, Div, Rem, MulHigh, And, Or, Xor, Shl, Shr, Min, Max],
        ),
    };
    let comparisons = [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le];
    (unary.iter().map(|&op| (ty, Op::Unary(op, a))))
        .chain(binary.iter().map(|&op| (ty, Op::Binary(op, a, b))))
        .chain(comparisons.map(|op| (Type::Bool, Op::Compare(op, a, b))))
        .chain(NUMBERS.map(|to| (to, Op::Cast(a))))
        .chain(ty.is_float().then_some((ty, Op::MulAdd(a, b, a))))
        .collect()
}

fn to_bits(b: &mut Builder<'_>, mut value: Value) -> Value {
    let ty = b.kernel.ty(value);
    if ty.is_float() || ty.is_signed() {
        value = b.value(ty.unsigned(), Op::Bitcast(value));
    }
    b.cast(value, Type::U64)
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.chunks(8).map(bytemuck::pod_read_unaligned)
}

fn agrees_with_eval(ty: Type) {
    let edges = edges(ty);
    let pairs: Vec<_> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
    let count = operations(ty, Value::new(0), Value::new(0)).len();
    let case = case(&[pairs.len() as u64], None, [vec![0; 2 * pairs.len() * count]], |b, [out]| {
        let i = b.builtin(Builtin::GlobalIndex(0));
        let [x, y] = [0, 1].map(|side| {
            let table = memory(b, Space::Constant { ty, bits: pairs.iter().map(|pair| pair[side].bits()).collect() });
            b.load(ty, table, i)
        });
        let first = with(b, i, Mul, count as i128);
        for (n, (result, op)) in (0..).zip(operations(ty, x, y)) {
            let mut may_run = b.constant(true);
            if ty.is_integer() && matches!(op, Op::Binary(Div | Rem, ..)) {
                let (not_least, not_minus_one) = (is(b, x, CompareOp::Ne, ty.range().0), is(b, y, CompareOp::Ne, -1));
                let fits = if ty.is_signed() { b.binary(Or, not_least, not_minus_one) } else { may_run };
                let not_zero = is(b, y, CompareOp::Ne, 0);
                may_run = b.binary(And, fits, not_zero);
            }
            b.when(may_run, |b| {
                let value = b.value(result, op);
                let (bits, index) = (to_bits(b, value), with(b, first, Add, n));
                b.store(out, index, bits);
            });
        }
    });

    let outcome = run(&case);
    let mut results = words(&outcome.buffers[0]);
    let mut wrong = Vec::new();
    for [x, y] in pairs {
        let mut known = Kernel::default();
        for (result, op) in operations(ty, known.add_constant(x), known.add_constant(y)) {
            let got = Constant::from_bits(result, results.next().unwrap());
            let Some(expected) = eval::fold(&known, result, &op) else { continue };
            let both = |test: fn(f64) -> bool| result.is_float() && test(got.as_float()) && test(expected.as_float());
            let may_differ = both(f64::is_nan) || (matches!(op, Op::Binary(Min | Max, ..)) && both(|x| x == 0.0));
            if got != expected && !may_differ {
                wrong.push(format!("{op:?} of {x}, {y} as {result}: {got}, not {expected}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{} wrong on {ty}:\n{}", wrong.len(), wrong[..wrong.len().min(30)].join("\n"));
}

#[test]
fn integers_wrap_and_are_never_promoted() {
    NUMBERS.into_iter().filter(|ty| ty.is_integer()).chain([Type::Bool]).for_each(agrees_with_eval);
}

#[test]
fn f32_is_ieee_and_its_casts_saturate() {
    agrees_with_eval(Type::F32);
}

#[test]
fn f64_is_ieee_and_its_casts_saturate() {
    agrees_with_eval(Type::F64);
}

#[test]
fn literals_and_parameters_keep_every_bit() {
    let constants: Vec<_> = NUMBERS.into_iter().chain([Type::Bool]).flat_map(edges).collect();
    let passed: Vec<_> = constants.iter().copied().step_by(5).collect();
    let expected: Vec<_> = constants.iter().chain(&passed).map(|constant| constant.bits()).collect();
    let mut case = case(&[1], None, [vec![0; 2 * expected.len()]], |b, [out]| {
        let mut values: Vec<_> = constants.iter().map(|&constant| b.constant(constant)).collect();
        for constant in &passed {
            let param =
                b.kernel.params.push(ParamDef { ty: constant.ty(), role: ParamRole::Plain, name: "int".into() });
            values.push(b.value(constant.ty(), Op::Param(param)));
        }
        for (index, value) in (0u64..).zip(values) {
            let (bits, index) = (to_bits(b, value), b.constant(index));
            b.store(out, index, bits);
        }
    });
    case.scalars = passed.iter().map(|constant| constant.bits()).collect();
    assert_eq!(words(&run(&case).buffers[0]).collect::<Vec<_>>(), expected);
}

#[test]
fn a_product_and_a_sum_are_not_fused() {
    let x = 1.0 + f32::EPSILON;
    assert_ne!(x * x - x * x, x.mul_add(x, -(x * x)));
    let case = case(&[1], None, [vec![x.to_bits(), (x * x).to_bits()]], |b, [data]| {
        let [first, second] = [0u64, 1].map(|index| b.constant(index));
        let [x, square] = [first, second].map(|index| b.load(Type::F32, data, index));
        let product = b.binary(Mul, x, x);
        let difference = b.binary(Sub, product, square);
        b.store(data, first, difference);
    });
    assert_eq!(output(&case)[0], 0);
}

#[test]
fn atomics_of_every_type_lose_no_update() {
    for ty in [Type::I32, Type::U64, Type::F32, Type::F64] {
        let updates = [Add, Sub, Min, Max].map(AtomicOp::Update);
        let case = case(&[1000], None, [vec![0; 8 * ty.size() as usize / 4]], |b, [memory]| {
            let i = b.builtin(Builtin::GlobalIndex(0));
            let (i, seven) = (b.cast(i, ty), b.constant(Constant::from_int(ty, 7)));
            let zero = b.constant(Constant::from_int(ty, 0));
            let others = [AtomicOp::Swap, AtomicOp::Store].map(|op| (op, vec![seven]));
            let exchanges = [vec![zero, seven], vec![seven, i]].map(|operands| (AtomicOp::CompareExchange, operands));
            for (index, (op, operands)) in
                (0u64..).zip(updates.map(|op| (op, vec![i])).into_iter().chain(others).chain(exchanges))
            {
                let index = b.constant(index);
                b.value(ty, Op::Atomic(op, Address { memory, index }, operands));
            }
        });
        let bytes = |number| Constant::from_int(ty, number).bits().to_le_bytes().into_iter().take(ty.size() as usize);
        let expected: Vec<_> = [499_500, -499_500, 0, 999, 7, 7, 7, 0].into_iter().flat_map(bytes).collect();
        assert_eq!(run(&case).buffers[0], expected, "{ty}");
    }
}

#[test]
fn transcendentals_are_within_four_ulp() {
    use MathFn::*;
    type Reference = fn(f64) -> f64;
    let functions: [(MathFn, Reference); 23] = [
        (Exp, f64::exp),
        (Exp2, f64::exp2),
        (ExpM1, f64::exp_m1),
        (Ln, f64::ln),
        (Log2, f64::log2),
        (Log10, f64::log10),
        (Ln1p, f64::ln_1p),
        (Cbrt, f64::cbrt),
        (Sin, f64::sin),
        (Cos, f64::cos),
        (Tan, f64::tan),
        (Asin, f64::asin),
        (Acos, f64::acos),
        (Atan, f64::atan),
        (Sinh, f64::sinh),
        (Cosh, f64::cosh),
        (Tanh, f64::tanh),
        (Asinh, f64::asinh),
        (Acosh, f64::acosh),
        (Atanh, f64::atanh),
        (Powf, |x| x.powf(3.0)),
        (Atan2, |x| x.atan2(3.0)),
        (Hypot, |x| x.hypot(3.0)),
    ];
    let magnitudes = [0.0, 1e-9, 0.01, 0.3, 0.75, 1.0, 1.5, 3.25, 20.0, 88.0, 1e3, 1e10, f64::INFINITY];
    for ty in [Type::F32, Type::F64] {
        let inputs = Vec::from_iter(magnitudes.iter().flat_map(|&x| [x, -x]).map(|x| Constant::from_float(ty, x)));
        let case = case(&[inputs.len() as u64], None, [vec![0; 2 * inputs.len() * functions.len()]], |b, [out]| {
            let table = memory(b, Space::Constant { ty, bits: inputs.iter().map(|x| x.bits()).collect() });
            let i = b.builtin(Builtin::GlobalIndex(0));
            let operands = [b.load(ty, table, i), b.constant(Constant::from_int(ty, 3))];
            let first = with(b, i, Mul, functions.len() as i128);
            for (n, (function, _)) in (0..).zip(functions) {
                let value = b.value(ty, Op::Math(function, operands[..function.arity()].to_vec()));
                let (bits, index) = (to_bits(b, value), with(b, first, Add, n));
                b.store(out, index, bits);
            }
        });
        let outcome = run(&case);
        let calls = inputs.iter().flat_map(|x| functions.map(|function| (x, function)));
        for ((x, (function, reference)), bits) in calls.zip(words(&outcome.buffers[0])) {
            let (got, expected) = (Constant::from_bits(ty, bits), Constant::from_float(ty, reference(x.as_float())));
            let both_nan = got.as_float().is_nan() && expected.as_float().is_nan();
            assert!(both_nan || bits.abs_diff(expected.bits()) <= 4, "{function:?}({x}_{ty}) is {got}, not {expected}");
        }
    }
}

#[test]
fn with_fast_math_a_nan_still_casts_to_zero() {
    let mut case = case(&[3], None, [[f32::NAN, 2.5, f32::INFINITY].map(f32::to_bits).to_vec()], |b, [data]| {
        let i = b.builtin(Builtin::GlobalIndex(0));
        let x = b.load(Type::F32, data, i);
        let square = b.binary(Mul, x, x);
        store_u32(b, data, i, square);
    });
    case.kernel.fast_math = true;
    assert_eq!(output(&case), [0, 6, u32::MAX]);
}
