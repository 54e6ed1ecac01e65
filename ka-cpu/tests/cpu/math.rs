//! Our own transcendental functions, against the host's.

use crate::DRIVERS;
use ka_fuzz::Case;
use ka_ir::*;

const SAMPLES: usize = 40_001;

type HostFn = fn(f64, f64) -> f64;

/// Each function, and the host's version of it.
const FUNCTIONS: [(MathFn, HostFn); 6] = [
    (MathFn::Exp, |x, _| x.exp()),
    (MathFn::Ln, |x, _| x.ln()),
    (MathFn::Sin, |x, _| x.sin()),
    (MathFn::Cos, |x, _| x.cos()),
    (MathFn::Tanh, |x, _| x.tanh()),
    (MathFn::Powf, f64::powf),
];

/// Special values, any bits at all, ordinary sizes, and the neighbours of the zeros of each function.
fn samples(ty: Type, seed: u64) -> Vec<Constant> {
    let specials = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-42, 1e-310];
    let mut rng = fastrand::Rng::with_seed(seed);
    let draw = |index| {
        let value = match rng.u8(..8) {
            _ if index < 4000 => return Constant::from_float(ty, f64::from(index) * std::f64::consts::FRAC_PI_2),
            0 => rng.choice(specials).unwrap(),
            1 => return Constant::from_bits(ty, rng.u64(..)),
            2 => 1.0 + (rng.f64() - 0.5) / f64::from(1 << rng.u8(..24)),
            3 => f64::from(rng.u32(..1 << 20)) * std::f64::consts::FRAC_PI_2,
            _ => (2.0 * rng.f64() - 1.0) * rng.choice([0.01, 1.0, 4.0, 20.0, 110.0, 750.0, 7000.0]).unwrap(),
        };
        Constant::from_float(ty, value)
    };
    (0..SAMPLES as u32).map(draw).collect()
}

/// A launch that writes each function of the samples to a buffer of its own.
fn case(ty: Type, inputs: &[Vec<Constant>; 2]) -> Case {
    let mut kernel = Kernel { name: "math".into(), rank: 1, ..Kernel::default() };
    let mut b = Builder::new(&mut kernel);
    let i = b.builtin(Builtin::GlobalIndex(0));
    let buffer = |b: &mut Builder<'_>, slot, access| {
        b.kernel
            .memories
            .push(MemoryDef { space: Space::Buffer { slot, access, element_size: ty.size() }, name: "".into() })
    };
    let operands = [0, 1].map(|slot| {
        let memory = buffer(&mut b, slot, Access::Read);
        b.load(ty, memory, i)
    });
    for (slot, (function, _)) in (2..).zip(FUNCTIONS) {
        let (memory, result) =
            (buffer(&mut b, slot, Access::Write), Op::Math(function, operands[..function.arity()].to_vec()));
        let result = b.value(ty, result);
        b.store(memory, i, result);
    }
    kernel.body = b.finish();
    let size = ty.size() as usize;
    let bytes =
        |values: &Vec<Constant>| values.iter().flat_map(|it| it.bits().to_le_bytes().into_iter().take(size)).collect();
    let buffers = inputs.iter().map(bytes).chain(FUNCTIONS.map(|_| vec![0; SAMPLES * size])).collect();
    Case { kernel, shape: vec![SAMPLES as u64], scalars: Vec::new(), buffers }
}

#[test]
fn transcendentals_are_within_three_ulp_of_the_hosts() {
    for (ty, driver) in [(Type::F32, &DRIVERS[1]), (Type::F64, &DRIVERS[0])] {
        let inputs = [samples(ty, 1), samples(ty, 2)];
        // SAFETY: each buffer has an element for each item.
        let outcome = unsafe { case(ty, &inputs).run(&**driver) }.unwrap();
        for ((function, reference), results) in FUNCTIONS.iter().zip(&outcome.buffers[2..]) {
            for ((x, y), bytes) in inputs[0].iter().zip(&inputs[1]).zip(results.chunks(ty.size() as usize)) {
                let found = Constant::from_bits(ty, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
                let expected = Constant::from_float(ty, reference(x.as_float(), y.as_float()));
                let both_nan = found.as_float().is_nan() && expected.as_float().is_nan();
                let is_close = found.bits().abs_diff(expected.bits()) <= 3;
                assert!(both_nan || is_close, "{function:?}({x}, {y}) in {ty} is {found}, not {expected}");
            }
        }
    }
}
