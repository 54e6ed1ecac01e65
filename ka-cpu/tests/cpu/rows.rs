//! Loops that fold or sum an item's own row, and the stretches of a row of items in which no remainder comes round.

use crate::drafts::{Slice, assert_has, extent, hash, reading, run, scaled};
use crate::support::{check, param, source, with, words};
use crate::{DRIVERS, assert_same};
use BinaryOp::*;
use ka_fuzz::Case;
use ka_ir::*;

/// Whole vectors at each width, and a part of one.
pub const ITEMS: u64 = 37;

/// Each pitch with the first trip: too few trips to be folded or staged, just enough, ragged, several stages, and none.
const ROWS: [(u64, u64); 10] =
    [(3, 0), (32, 1), (32, 0), (64, 1), (64, 0), (67, 2), (127, 0), (257, 0), (600, 7), (70, 90)];

/// Runs `body` in most of the items, with the start of the item's row and the bounds of a loop along it.
pub fn along_rows(ty: Type, body: impl FnOnce(&mut Builder<'_>, Slice, Slice, [Value; 3]) -> Vec<Value>) -> Case {
    reading(ITEMS, ty, |b, out, id, x| {
        let ([pitch, first], to) = ([(); 2].map(|()| extent(b)), Slice::new(b, 2, Access::Write, ty));
        let (start, place, off) = (b.binary(Mul, id, pitch), with(b, Rem, id, 7), b.constant(3u64));
        let is_on = b.compare(CompareOp::Ne, place, off);
        b.when(is_on, |b| {
            let mut words = Vec::new();
            for result in body(b, x, to, [start, first, pitch]) {
                let ty = b.kernel.ty(result);
                let bits = if ty.is_float() { b.value(ty.unsigned(), Op::Bitcast(result)) } else { result };
                words.extend([bits, with(b, Shr, bits, u64::from(ty.bits() / 2))]);
            }
            let word = hash(b, &words);
            b.store(out, id, word);
        });
    })
}

/// Gives `x` ordinary floats, or NaNs too, and runs each kind of row. The last misses its last element.
fn run_on_floats(case: &mut Case, ty: Type, has_nans: bool) {
    let mut rng = fastrand::Rng::with_seed(1);
    for ((pitch, first), missing) in ROWS.map(|row| (row, 0)).into_iter().chain([((100, 0), 1)]) {
        let len = ITEMS * pitch;
        let floats = (0..len).map(|_| if has_nans && rng.u8(..4) == 0 { f64::NAN } else { rng.f64() * 9.0 - 4.0 });
        let bytes =
            |it: f64| if ty == Type::F32 { (it as f32).to_le_bytes().to_vec() } else { it.to_le_bytes().into() };
        case.buffers.truncate(1);
        case.buffers.extend([floats.flat_map(bytes).collect(), vec![0; (len * u64::from(ty.size())) as usize]]);
        case.scalars = vec![len - missing, pitch, first, len];
        DRIVERS.iter().for_each(|driver| assert_same(case, &**driver, &format!("{ty}, from {first} to {pitch}")));
    }
}

/// `var = var op element`.
fn fold(b: &mut Builder<'_>, var: Var, op: BinaryOp, element: Value) {
    let old = b.get(var);
    let new = b.binary(op, old, element);
    b.set(var, new);
}

#[test]
fn integers_are_folded_along_their_rows() {
    for (ty, ops) in [(Type::U8, [Add, Max, Xor]), (Type::I32, [Min, Add, Or]), (Type::U64, [Xor, Min, And])] {
        let mut folding = along_rows(ty, |b, x, _, [start, first, end]| {
            let own = b.cast(end, ty);
            let vars = ops.map(|_| b.var("", own));
            b.count(first, end, |b, _, k| {
                let index = b.binary(Add, start, k);
                let (element, trip) = (x.load(b, index), b.cast(k, ty));
                // Few trips change what `And` and `Or` have.
                let rare = with(b, And, element, 63);
                let one = b.constant(Constant::from_bits(ty, 1));
                let (is_rare, plain) = (b.compare(CompareOp::Eq, rare, one), b.binary(Add, element, trip));
                let last = b.value(ty, Op::Select(is_rare, plain, own));
                vars.into_iter().zip(ops).zip([element, plain, last]).for_each(|((var, op), it)| fold(b, var, op, it));
            });
            vars.map(|var| b.get(var)).into()
        });
        assert_has(&folding, "fold");
        folding.buffers.push(Vec::new());
        for ((pitch, first), missing) in ROWS.map(|row| (row, 0)).into_iter().chain([((100, 0), 1)]) {
            run(&mut folding, ty, ITEMS * pitch - missing, &[pitch, first, 0]);
        }
    }
}

#[test]
fn a_fold_may_skip_trips() {
    // `Min` has no element that changes nothing, so its loop stays as it is.
    for (ops, is_folded) in [([Add, Xor], true), ([Or, Min], false)] {
        let mut skipping = along_rows(Type::U32, |b, x, _, [start, first, end]| {
            let own = b.constant(0x8000_0100u32);
            let vars = ops.map(|_| b.var("", own));
            b.count(first, end, |b, _, k| {
                let index = b.binary(Add, start, k);
                let element = x.load(b, index);
                let is_small = b.test(CompareOp::Lt, element, 1 << 28);
                for (side, (var, op)) in vars.into_iter().zip(ops).enumerate() {
                    let old = b.get(var);
                    let options = [old, b.binary(op, old, element)];
                    let new = b.select(is_small, options[1 - side], options[side]);
                    b.set(var, new);
                }
            });
            vars.map(|var| b.get(var)).into()
        });
        assert_eq!(source(&skipping).contains("fold"), is_folded);
        skipping.buffers.push(Vec::new());
        ROWS.iter().for_each(|&(pitch, first)| run(&mut skipping, Type::U32, ITEMS * pitch, &[pitch, first, 0]));
    }
}

#[test]
fn the_greatest_and_least_floats_of_a_row_leave_out_its_nans() {
    let mut extremes = along_rows(Type::F32, |b, x, _, [start, first, end]| {
        let vars = [f32::MIN, f32::MAX].map(|it| b.constant(it)).map(|it| b.var("", it));
        b.count(first, end, |b, _, k| {
            let index = b.binary(Add, start, k);
            let element = x.load(b, index);
            vars.into_iter().zip([Max, Min]).for_each(|(var, op)| fold(b, var, op, element));
        });
        vars.map(|var| b.get(var)).into()
    });
    assert_has(&extremes, "fold");
    run_on_floats(&mut extremes, Type::F32, true);
}

#[test]
fn a_staged_sum_of_floats_keeps_its_order() {
    for ty in [Type::F32, Type::F64] {
        let mut summing = along_rows(ty, |b, x, to, [start, first, end]| {
            let own = b.cast(start, ty);
            let [sum, scale, weighted] = [own; 3].map(|it| b.var("", it));
            b.count(first, end, |b, _, k| {
                let (index, scale) = (b.binary(Add, start, k), b.get(scale));
                let element = x.load(b, index);
                let product = b.binary(Mul, element, scale);
                to.store(b, index, product);
                fold(b, sum, Add, product);
                // This one depends on the sum so far.
                let so_far = b.get(sum);
                let term = b.binary(Sub, so_far, scale);
                fold(b, weighted, Add, term);
            });
            vec![b.get(sum), b.get(weighted)]
        });
        assert_has(&summing, "on_stage");
        run_on_floats(&mut summing, ty, false);
    }
}

#[test]
fn a_staged_sum_adds_the_exponentials_that_it_stores() {
    let mut summing = reading(ITEMS, Type::F32, |b, out, id, x| {
        let (pitch, to) = (extent(b), Slice::new(b, 2, Access::Write, Type::F32));
        let (start, zero, nothing) = (b.binary(Mul, id, pitch), b.constant(0u64), b.constant(0f32));
        let sum = b.var("", nothing);
        b.count(zero, pitch, |b, _, k| {
            let index = b.binary(Add, start, k);
            let element = x.load(b, index);
            let power = b.value(Type::F32, Op::Math(MathFn::Exp, [element].into_iter().collect()));
            to.store(b, index, power);
            fold(b, sum, Add, power);
        });
        let sum = b.get(sum);
        b.store(out, id, sum);
    });
    ["on_stage", "__builtin_prefetch"].iter().for_each(|code| assert_has(&summing, code));
    let floats = |bytes: &[u8]| Vec::from_iter(words(bytes).into_iter().map(f32::from_bits));
    for pitch in [63, 64, 95, 256, 1000, 2101] {
        let len = ITEMS * pitch;
        let x = Vec::from_iter((0..len).map(|k| (k * 37 % 1009) as f32 / 100.0 - 5.0));
        summing.buffers.truncate(1);
        summing.buffers.extend([x.iter().flat_map(|it| it.to_le_bytes()).collect(), vec![0; 4 * len as usize]]);
        summing.scalars = vec![len, pitch, len];
        for driver in DRIVERS.iter() {
            // SAFETY: each access to a row follows its check, and each item has a sum.
            let found = unsafe { summing.run(&**driver) }.unwrap();
            let (sums, powers) = (floats(&found.buffers[0]), floats(&found.buffers[2]));
            assert!(x.iter().zip(&powers).all(|(x, power)| (power / x.exp() - 1.0).abs() < 1e-6), "{pitch}");
            assert_eq!(sums, Vec::from_iter(powers.chunks(pitch as usize).map(|row| row.iter().sum::<f32>())));
        }
    }
}

#[test]
fn a_stretch_ends_where_a_remainder_comes_round_or_a_check_fails() {
    for ty in [Type::U64, Type::U32] {
        let mut wrapping = reading(1, Type::U8, |b, out, row, x| {
            let (width, shift, [period, limit]) = (extent(b), param(b, Type::U64), [(); 2].map(|()| extent(b)));
            let (column, zero) = (b.builtin(Builtin::GlobalIndex(1)), b.constant(0u64));
            let has_period = b.compare(CompareOp::Ne, period, zero);
            check(b, has_period);
            // The sum may wrap round its own type too.
            let shifted = b.binary(Add, column, shift);
            let [shifted, period] = [shifted, period].map(|it| if ty == Type::U64 { it } else { b.cast(it, ty) });
            let (near, far) = (b.binary(Rem, shifted, period), b.binary(Rem, column, width));
            let near = if ty == Type::U64 { near } else { b.cast(near, Type::U64) };
            let [a, c] = [near, far].map(|index| x.load(b, index));
            let (index, is_inside) = (scaled(b, row, width, column), b.compare(CompareOp::Lt, column, limit));
            check(b, is_inside);
            let word = hash(b, &[a, c, near]);
            b.store(out, index, word);
        });
        wrapping.kernel.rank = 2;
        assert_has(&wrapping, "first_remainder");
        let max = ty.mask();
        for width in [5, 64, 129, 701] {
            (wrapping.shape, wrapping.buffers[0]) = (vec![3, width], vec![0; 12 * width as usize]);
            for (shift, period) in [(1, width), (width - 1, width), (0, 1), (9, 64), (3, 200), (0, 900), (7, 2)] {
                run(&mut wrapping, Type::U8, 900, &[width, shift, period, width]);
            }
            run(&mut wrapping, Type::U8, 900, &[width, max - 300, 900, width]);
            // One row only, so that one item alone faults.
            wrapping.shape[0] = 1;
            run(&mut wrapping, Type::U8, 900, &[width, 0, 900, width - 1]);
            run(&mut wrapping, Type::U8, width + 9, &[width, 10, 900, width]);
        }
    }
}
