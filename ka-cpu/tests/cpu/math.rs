//! Our own functions on floats, against the host's.

use crate::DRIVERS;
use crate::support::memory;
use ka_core::backend::{Backend, Driver};
use ka_fuzz::Case;
use ka_ir::*;
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI};

const RANDOM_SAMPLES: usize = 20_000;

// Rust's own versions of these are short formulas, which lose digits near 1 and overflow early.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Function {
    Math(MathFn),
    Round,
    Remainder,
}

use Function::Math;

/// A function, and the host's version of it.
type Subject = (Function, fn(f64, f64) -> f64);

const FUNCTIONS: [Subject; 25] = [
    (Math(MathFn::Exp), |x, _| x.exp()),
    (Math(MathFn::Exp2), |x, _| x.exp2()),
    (Math(MathFn::ExpM1), |x, _| x.exp_m1()),
    (Math(MathFn::Ln), |x, _| x.ln()),
    (Math(MathFn::Log2), |x, _| x.log2()),
    (Math(MathFn::Log10), |x, _| x.log10()),
    (Math(MathFn::Ln1p), |x, _| x.ln_1p()),
    (Math(MathFn::Cbrt), |x, _| x.cbrt()),
    (Math(MathFn::Sin), |x, _| x.sin()),
    (Math(MathFn::Cos), |x, _| x.cos()),
    (Math(MathFn::Tan), |x, _| x.tan()),
    (Math(MathFn::Asin), |x, _| x.asin()),
    (Math(MathFn::Acos), |x, _| x.acos()),
    (Math(MathFn::Atan), |x, _| x.atan()),
    (Math(MathFn::Sinh), |x, _| x.sinh()),
    (Math(MathFn::Cosh), |x, _| x.cosh()),
    (Math(MathFn::Tanh), |x, _| x.tanh()),
    (Math(MathFn::Asinh), |x, _| asinh(x)),
    (Math(MathFn::Acosh), |x, _| acosh(x)),
    (Math(MathFn::Atanh), |x, _| atanh(x)),
    (Math(MathFn::Powf), f64::powf),
    (Math(MathFn::Atan2), f64::atan2),
    (Math(MathFn::Hypot), f64::hypot),
    (Function::Round, |x, _| x.round()),
    (Function::Remainder, |x, y| x % y),
];

/// Results that people rely on to the last bit, each with its function and operands.
fn exact_cases(ty: Type) -> Vec<(MathFn, [f64; 2], f64)> {
    use MathFn::*;
    let (doublings, most_tens) = if ty == Type::F32 { (-149..128, 10) } else { (-1074..1024, 22) };
    let mut cases = vec![(Asin, [1.0; 2], FRAC_PI_2), (Acos, [-1.0; 2], PI), (Acos, [0.0; 2], FRAC_PI_2)];
    cases.extend([(Atan, [1.0; 2], FRAC_PI_4), (Atan2, [3.0; 2], FRAC_PI_4), (Atan2, [0.0, -1.0], PI)]);
    cases.extend([(Sin, [FRAC_PI_2; 2], 1.0), (Cos, [PI; 2], -1.0), (Tanh, [30.0; 2], 1.0)]);
    cases.extend([Exp, Cos, Cosh].map(|function| (function, [0.0; 2], 1.0)));
    for n in doublings.map(f64::from) {
        cases.extend([(Exp2, [n; 2], n.exp2()), (Log2, [n.exp2(); 2], n), (Powf, [2.0, n], n.exp2())]);
    }
    cases.extend((0..=most_tens).map(|n| (Log10, [10u128.pow(n) as f64; 2], n.into())));
    for n in (1..256).map(f64::from) {
        cases.extend([(Cbrt, [n * n * n; 2], n), (Hypot, [3.0 * n, 4.0 * n], 5.0 * n), (Powf, [n * n, 0.5], n)]);
        let powers = std::iter::successors(Some(-n), |power| Some(power * -n)).zip(1..60);
        let fits = |(power, _): &(f64, i32)| power.abs() < if ty == Type::F32 { 1.6e7 } else { 9e15 };
        cases.extend(powers.take_while(fits).map(|(power, k)| (Powf, [-n, k.into()], power)));
    }
    cases
}

/// Pairs of special values, any bits at all, ordinary sizes, and the places where the functions are hardest.
fn samples(ty: Type) -> Vec<[f64; 2]> {
    let (greatest, least, epsilon) = match ty {
        Type::F32 => (f32::MAX.into(), f32::MIN_POSITIVE.into(), f32::EPSILON.into()),
        _ => (f64::MAX, f64::MIN_POSITIVE, f64::EPSILON),
    };
    let ordinary = [0.0, 0.5, 0.5 - epsilon / 4.0, 1.0, 2.0, 2.5, 3.0, 1.0 / epsilon + 1.0];
    let extreme = [least * epsilon, least / 3.0, least, greatest, f64::INFINITY, f64::NAN];
    let specials = Vec::from_iter(ordinary.into_iter().chain(extreme).flat_map(|it| [it, -it]));
    let mut pairs = Vec::from_iter(specials.iter().flat_map(|&x| specials.iter().map(move |&y| [x, y])));
    pairs.extend((0..3000).map(|turns| [f64::from(turns) * FRAC_PI_2, FRAC_PI_2]));

    let mut rng = fastrand::Rng::with_seed(1);
    let draw = |rng: &mut fastrand::Rng| {
        let size = match rng.u8(..12) {
            0 => rng.choice(&specials).copied().unwrap(),
            1 | 2 => Constant::from_bits(ty, rng.u64(..)).as_float(),
            3 => 1.0 + (rng.f64() - 0.5) * epsilon.powf(rng.f64()),
            4 => (36.0 * rng.f64()).exp2().round() * FRAC_PI_2,
            5 => greatest.ln() + LN_2 * (4.0 * rng.f64() - 2.0),
            _ => rng.f64() * rng.choice([0.01, 1.0, 1.0, 2.0, 4.0, 20.0, 160.0, 1100.0]).unwrap(),
        };
        if rng.u8(..3) == 0 { -size } else { size }
    };
    pairs.extend((0..RANDOM_SAMPLES).map(|index| {
        let (x, y) = (draw(&mut rng), draw(&mut rng));
        // A power is hardest when it is nearly out of range.
        [x, if index % 4 == 0 { (2.2 * rng.f64() - 1.1) * greatest.ln() / x.ln() } else { y }]
    }));
    pairs
}

/// A launch that writes each function of two buffers to a buffer of its own, in the items whose first operand is not
/// `skipped`.
fn case(functions: &[Subject], ty: Type, inputs: &[[Constant; 2]], skipped: Option<f64>) -> Case {
    let mut kernel = Kernel { name: "math".into(), rank: 1, ..Kernel::default() };
    let mut b = Builder::new(&mut kernel);
    let i = b.builtin(Builtin::GlobalIndex(0));
    let buffer = |b: &mut Builder<'_>, slot, access| memory(b, Space::Buffer { slot, access, element_size: ty.size() });
    let operands @ [x, y] = [0, 1].map(|slot| {
        let memory = buffer(&mut b, slot, Access::Read);
        b.load(ty, memory, i)
    });
    let skipped = skipped.map(|it| b.constant(Constant::from_float(ty, it)));
    let runs = match skipped {
        Some(skipped) => b.compare(CompareOp::Ne, x, skipped),
        None => b.constant(true),
    };
    b.when(runs, |b| {
        for (slot, &(function, _)) in (2..).zip(functions) {
            let op = match function {
                Math(function) => Op::Math(function, operands[..function.arity()].to_vec()),
                Function::Round => Op::Unary(UnaryOp::Round, x),
                Function::Remainder => Op::Binary(BinaryOp::Rem, x, y),
            };
            let (memory, result) = (buffer(b, slot, Access::Write), b.value(ty, op));
            b.store(memory, i, result);
        }
    });
    kernel.body = b.finish();
    let size = ty.size() as usize;
    let bytes = |k: usize| inputs.iter().flat_map(|it| it[k].bits().to_le_bytes().into_iter().take(size)).collect();
    let buffers = [0, 1].map(bytes).into_iter().chain(functions.iter().map(|_| vec![0; inputs.len() * size])).collect();
    Case { kernel, shape: vec![inputs.len() as u64], scalars: Vec::new(), buffers }
}

/// Each function's results.
fn run(case: &Case, ty: Type, driver: &dyn Driver) -> Vec<Vec<Constant>> {
    // SAFETY: each buffer has an element for each item.
    let outcome = unsafe { case.run(driver) }.unwrap();
    let float = |bytes: &[u8]| Constant::from_bits(ty, bytes.iter().rfold(0, |bits, &it| bits << 8 | u64::from(it)));
    outcome.buffers[2..].iter().map(|buffer| buffer.chunks(ty.size() as usize).map(float).collect()).collect()
}

/// The operands of the exact cases, and then the samples.
fn inputs(ty: Type) -> Vec<[Constant; 2]> {
    let pairs = exact_cases(ty).into_iter().map(|(_, operands, _)| operands).chain(samples(ty));
    pairs.map(|pair| pair.map(|it| Constant::from_float(ty, it))).collect()
}

fn is_within(ulp: u64, a: Constant, b: Constant) -> bool {
    if a.as_float().is_nan() { b.as_float().is_nan() } else { a.bits().abs_diff(b.bits()) <= ulp }
}

fn assert_accurate(functions: &[Subject], ty: Type, inputs: &[[Constant; 2]], results: &[Vec<Constant>]) {
    let exact = exact_cases(ty);
    for ((function, reference), results) in functions.iter().zip(results) {
        for (index, (&[x, y], &found)) in inputs.iter().zip(results).enumerate() {
            let (expected, may_differ) = match exact.get(index) {
                Some(&(listed, _, result)) if Math(listed) == *function => (result, false),
                _ => (reference(x.as_float(), y.as_float()), matches!(function, Math(_))),
            };
            let expected = Constant::from_float(ty, expected);
            let has_no_digits = |it: Constant| it.as_float() == 0.0 || it.as_float().is_infinite();
            let is_limit = has_no_digits(expected) && (has_no_digits(x) || x.as_float().abs() == 1.0);
            let ulp = if may_differ && !is_limit { 3 } else { 0 };
            assert!(is_within(ulp, found, expected), "{function:?} of {x} and {y} in {ty} is {found}, not {expected}");
        }
    }
}

/// The second run differs in all that must not matter: the width, the float mode, the mask and each item's neighbours.
fn assert_accurate_and_repeatable(ty: Type, [first, second]: [&dyn Driver; 2]) {
    let inputs = inputs(ty);
    let results = run(&case(&FUNCTIONS, ty, &inputs, None), ty, first);
    assert_accurate(&FUNCTIONS, ty, &inputs, &results);

    let mut order = Vec::from_iter(0..inputs.len());
    // Among their like, ordinary operands take no slow path.
    order.sort_by_key(|&index| inputs[index][0].bits());
    let skipped = 2.0;
    let mut sorted = case(&FUNCTIONS, ty, &Vec::from_iter(order.iter().map(|&index| inputs[index])), Some(skipped));
    sorted.kernel.fast_math = true;
    for (((function, _), results), again) in FUNCTIONS.iter().zip(results).zip(run(&sorted, ty, second)) {
        for (&index, again) in order.iter().zip(again) {
            let [x, y] = inputs[index];
            let expected = if x.as_float() == skipped { Constant::from_float(ty, 0.0) } else { results[index] };
            assert!(is_within(0, again, expected), "{function:?} of {x} and {y} in {ty} is {again}, and {expected}");
        }
    }
}

#[test]
fn functions_of_f32_are_accurate_and_repeatable() {
    assert_accurate_and_repeatable(Type::F32, [&*DRIVERS[2], &*DRIVERS[1]]);
}

#[test]
fn functions_of_f64_are_accurate_and_repeatable() {
    assert_accurate_and_repeatable(Type::F64, [&*DRIVERS[1], &*DRIVERS[0]]);
}

/// A short kernel has the widest vectors.
#[test]
fn a_function_is_accurate_on_a_vector_of_many_registers() {
    let (ty, functions) = (Type::F64, [(Math(MathFn::Powf), f64::powf as _)]);
    let inputs = inputs(ty);
    assert_accurate(&functions, ty, &inputs, &run(&case(&functions, ty, &inputs, None), ty, &*DRIVERS[1]));
}

#[test]
fn functions_are_accurate_without_fused_multiply_adds() {
    let driver = ka_cpu::Cpu::UNFUSED.open(0).unwrap();
    for ty in [Type::F32, Type::F64] {
        let inputs = inputs(ty);
        let mut case = case(&FUNCTIONS, ty, &inputs, None);
        case.kernel.fast_math = true;
        assert_accurate(&FUNCTIONS, ty, &inputs, &run(&case, ty, &*driver));
    }
}
