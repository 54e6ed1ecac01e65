//! The patterns of first drafts that have code of their own: short periods, short branches, neighbours and rows.

use crate::support::{case, check, memory, param, source, with};
use crate::{DRIVERS, assert_same};
use BinaryOp::*;
use fastrand::Rng;
use ka_fuzz::Case;
use ka_ir::*;

/// A buffer, and the parameter that has its length.
#[derive(Clone, Copy)]
pub struct Slice {
    pub memory: Memory,
    pub ty: Type,
    pub len: Value,
}

impl Slice {
    pub fn new(b: &mut Builder<'_>, slot: u32, access: Access, ty: Type) -> Self {
        Self { memory: memory(b, Space::Buffer { slot, access, element_size: ty.size() }), ty, len: extent(b) }
    }

    pub fn check(self, b: &mut Builder<'_>, index: Value) {
        let holds = b.compare(CompareOp::Lt, index, self.len);
        check(b, holds);
    }

    pub fn load(self, b: &mut Builder<'_>, index: Value) -> Value {
        self.check(b, index);
        b.load(self.ty, self.memory, index)
    }

    pub fn store(self, b: &mut Builder<'_>, index: Value, value: Value) {
        self.check(b, index);
        b.store(self.memory, index, value);
    }
}

pub fn extent(b: &mut Builder<'_>) -> Value {
    let param = b.kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Extent, name: "".into() });
    b.value(Type::U64, Op::Param(param))
}

/// `a * by + plus`.
pub fn scaled(b: &mut Builder<'_>, a: Value, by: Value, plus: Value) -> Value {
    let product = b.binary(Mul, a, by);
    b.binary(Add, product, plus)
}

/// Mixes integers into a word, with enough arithmetic for vectors to be worth their while.
pub fn hash(b: &mut Builder<'_>, values: &[Value]) -> Value {
    values.iter().cycle().take(values.len().max(8)).fold(b.constant(1u32), |hash, &value| {
        let word = if b.kernel.ty(value) == Type::U32 { value } else { b.cast(value, Type::U32) };
        let (odd, high) = (b.constant(0x9e37_79b1u32), with(b, Shr, hash, 7));
        let mixed = scaled(b, hash, odd, word);
        b.binary(Xor, mixed, high)
    })
}

/// A kernel that has a slice `x` to read, besides the word for each item. Its first scalar is the length of `x`.
pub fn reading(items: u64, ty: Type, body: impl FnOnce(&mut Builder<'_>, Memory, Value, Slice)) -> Case {
    let mut reading = case(items, None, |b, out, id| {
        let x = Slice::new(b, 1, Access::Read, ty);
        body(b, out, id, x);
    });
    reading.kernel.narrow = true;
    reading.buffers.push(Vec::new());
    reading
}

/// Gives it `len` random elements of `ty` and its other scalars, and runs it at each width.
pub fn run(case: &mut Case, ty: Type, len: u64, scalars: &[u64]) {
    let mut rng = Rng::with_seed(len);
    case.buffers[1] = Vec::from_iter((0..len * u64::from(ty.size())).map(|_| rng.u8(..)));
    case.scalars = [&[len], scalars].concat();
    for driver in DRIVERS.iter() {
        assert_same(case, &**driver, &format!("{len} of {ty}, with {scalars:?}"));
    }
}

pub fn assert_has(case: &Case, code: &str) {
    assert!(source(case).contains(code), "the case no longer has `{code}`\n{}", case.kernel);
}

#[test]
fn lanes_that_lie_close_together_load_their_own_elements() {
    for ty in [Type::U8, Type::U32, Type::U64] {
        let mut sharing = reading(203, ty, |b, out, id, x| {
            let (by, last) = (extent(b), b.constant(202u64));
            let backwards = b.binary(Sub, last, id);
            let (third, rest) = (with(b, Div, backwards, 3), with(b, Rem, id, 11));
            let indices = [with(b, Div, id, 2), third, rest, b.binary(Rem, id, by)];
            let mut values = Vec::from_iter(indices.map(|index| x.load(b, index)));
            // The first lane is often off here.
            let (bit, zero, nothing) = (with(b, And, values[0], 1), with(b, And, values[0], 0), b.constant(0u32));
            let (is_even, late) = (b.compare(CompareOp::Eq, bit, zero), b.var("", nothing));
            b.when(is_even, |b| {
                let index = with(b, Div, id, 5);
                let value = x.load(b, index);
                let word = hash(b, &[value]);
                b.set(late, word);
            });
            values.push(b.get(late));
            let word = hash(b, &values);
            b.store(out, id, word);
        });
        ["FirstLane", "LeastLane", "Memory"].iter().for_each(|start| assert_has(&sharing, &format!("_from_{start}")));
        // With 101 elements, the last item alone is past the end.
        for (len, period) in [(102, 1), (102, 5), (102, 37), (300, 100), (101, 16)] {
            run(&mut sharing, ty, len, &[period]);
        }
    }
}

#[test]
fn a_quotient_of_the_position_is_checked_and_loaded_by_its_ends() {
    for (ty, by) in [(Type::U8, 2), (Type::U32, 3), (Type::U64, 5)] {
        let mut sharing = reading(333, ty, |b, out, id, x| {
            let offset = extent(b);
            let moved = b.binary(Add, id, offset);
            let indices = [with(b, Div, moved, by), with(b, Div, id, by)];
            let sum = b.binary(Add, indices[1], offset);
            let values = [indices[0], sum].map(|index| x.load(b, index));
            let word = hash(b, &values);
            b.store(out, id, word);
        });
        assert_has(&sharing, &format!("/ {by}UL"));
        // In the last two, an item near the end is the first that faults.
        for (len, offset) in [(1000, 0), (1000, 7), (332 / by + 2, 1), (332 / by + 1, 1), (332 / by, 0)] {
            run(&mut sharing, ty, len, &[offset]);
        }
    }
}

#[test]
fn a_butterfly_of_pairs_is_right_for_runs_of_any_length() {
    let mut pass = reading(240, Type::U32, |b, _, id, x| {
        let (half, to) = (extent(b), Slice::new(b, 2, Access::Write, Type::U32));
        let (run, within, both) = (b.binary(Div, id, half), b.binary(Rem, id, half), with(b, Mul, half, 2));
        let (own, factor) = (x.load(b, id), x.load(b, within));
        let (first, word) = (scaled(b, run, both, within), hash(b, &[own, factor]));
        for element in [first, b.binary(Add, first, half)] {
            let (real, other) = (with(b, Mul, element, 2), hash(b, &[word, element]));
            let imaginary = with(b, Add, real, 1);
            to.store(b, real, word);
            to.store(b, imaginary, other);
        }
    });
    pass.buffers.push(vec![0; 4 * 960]);
    assert_has(&pass, "unaligned_u64 *)&");
    for half in [1, 3, 8, 20, 48, 120] {
        run(&mut pass, Type::U32, 240, &[half, 960]);
    }
}

#[test]
fn neighbours_load_as_one_and_fault_exactly_when_they_would_have() {
    // Each kind of stride, and each size of word.
    let kinds = [(Type::U8, 3, None), (Type::U16, 2, Some(40)), (Type::U32, 2, None), (Type::U32, 4, Some(5))];
    for (ty, count, stride) in kinds.into_iter().chain([(Type::U64, 2, None), (Type::U32, 9, Some(9))]) {
        let mut neighbours = reading(96, ty, |b, out, id, x| {
            let first = match stride {
                Some(stride) => with(b, Mul, id, stride),
                None => b.binary(Mul, id, id),
            };
            let values = Vec::from_iter((0..count).map(|field| {
                let index = with(b, Add, first, field);
                x.load(b, index)
            }));
            let word = hash(b, &values);
            b.store(out, id, word);
        });
        assert_has(&neighbours, if matches!(stride, Some(5)) { "(!(INSIDE(" } else { "sub_sat(ka_bytes" });
        let len = 95 * stride.unwrap_or(95) + count;
        [len, len - 1].into_iter().for_each(|len| run(&mut neighbours, ty, len, &[]));
    }
}

#[test]
fn fields_of_several_types_are_gathered_under_a_mask() {
    let mut nodes = reading(77, Type::U32, |b, out, id, x| {
        let (count, own) = (extent(b), x.load(b, id));
        let (node, limit) = (with(b, Shr, own, 26), b.cast(count, Type::U32));
        let is_inside = b.compare(CompareOp::Lt, node, limit);
        b.when(is_inside, |b| {
            let node = b.cast(node, Type::U64);
            let first = with(b, Mul, node, 6);
            let values = [Type::F32, Type::U32, Type::I32, Type::F32, Type::U32, Type::F32].into_iter().zip(0..);
            let values = Vec::from_iter(values.map(|(ty, field)| {
                let index = with(b, Add, first, field);
                let value = b.load(ty, x.memory, index);
                if ty.is_float() { b.value(Type::U32, Op::Bitcast(value)) } else { value }
            }));
            let word = hash(b, &values.repeat(4));
            b.store(out, id, word);
        });
    });
    assert_has(&nodes, "words");
    [13, 64].into_iter().for_each(|count| run(&mut nodes, Type::U32, 6 * count, &[count]));
}

#[test]
fn a_short_branch_that_no_lane_takes_neither_loads_nor_faults() {
    let mut logic = reading(333, Type::U8, |b, out, id, x| {
        let ([shift, bound], byte) = ([(); 2].map(|()| param(b, Type::U64)), x.load(b, id));
        let (bound, nothing) = (b.cast(bound, Type::U8), b.constant(0u8));
        let (is_low, result) = (b.compare(CompareOp::Lt, byte, bound), b.var("", nothing));
        b.when(is_low, |b| {
            let index = b.binary(Add, id, shift);
            let other = x.load(b, index);
            b.set(result, other);
        });
        let result = b.get(result);
        let word = hash(b, &[result]);
        b.store(out, id, word);
    });
    assert!(!source(&logic).contains("(then"), "the branch has a test again");
    for (len, shift, bound) in [(334, 1, 100), (340, 7, 2), (333, 1 << 45, 0), (333, 1, 255)] {
        run(&mut logic, Type::U8, len, &[shift, bound]);
    }
}

#[test]
fn rows_that_wrap_round_are_right_at_any_width_and_reach() {
    let mut ring = reading(1, Type::U8, |b, out, row, x| {
        let ([width, reach], column) = ([(); 2].map(|()| extent(b)), b.builtin(Builtin::GlobalIndex(1)));
        let round = b.binary(Add, column, width);
        let sides = [b.binary(Sub, round, reach), b.binary(Add, column, reach)];
        let values = Vec::from_iter((0..6).map(|n| {
            let (row, column) = (with(b, Add, row, n / 2), b.binary(Rem, sides[n as usize % 2], width));
            let index = scaled(b, row, width, column);
            x.load(b, index)
        }));
        let (word, index) = (hash(b, &values), scaled(b, row, width, column));
        b.store(out, index, word);
    });
    ring.kernel.rank = 2;
    assert_has(&ring, "is_first");
    for (width, reach) in
        [(3, 1), (70, 70), (16, 1), (17, 2), (33, 1), (64, 1), (65, 3), (66, 1), (131, 1), (131, 2), (200, 9)]
    {
        (ring.shape, ring.buffers[0]) = (vec![3, width], vec![0; 12 * width as usize]);
        run(&mut ring, Type::U8, 5 * width, &[width, reach]);
    }
}

#[test]
fn a_float_becomes_an_index_of_any_size() {
    for ty in [Type::U64, Type::I64] {
        let mut casting = reading(150, Type::U32, |b, out, id, x| {
            let ([scale, odd_one], odd_item) = ([(); 2].map(|()| param(b, Type::F32)), b.constant(70u64));
            let (word, position) = (x.load(b, id), b.cast(id, Type::F32));
            let (usual, is_odd) = (b.binary(Mul, position, scale), b.compare(CompareOp::Le, id, odd_item));
            let float = b.select(is_odd, odd_one, usual);
            let index = b.cast(float, ty);
            let high = with(b, Shr, index, 32);
            let word = hash(b, &[word, index, high]);
            b.store(out, id, word);
        });
        assert_has(&casting, "if (UNLIKELY(!(all");
        for floats in [[0.7f32, -0.5], [-3.3, f32::NAN], [2e7, 2147483648.0], [1e30, f32::NEG_INFINITY]] {
            run(&mut casting, Type::U32, 150, &floats.map(|it| it.to_bits().into()));
        }
    }
}

#[test]
fn a_row_that_is_walked_again_is_the_same_at_any_length() {
    for ty in [Type::U8, Type::U32] {
        let mut searching = reading(37, ty, |b, out, id, x| {
            let ([pitch, growth], [zero, four]) = ([(); 2].map(|()| extent(b)), [0u64, 4].map(|it| b.constant(it)));
            let (start, nothing) = (b.binary(Mul, id, pitch), b.constant(0u32));
            let sum = b.var("", nothing);
            b.count(zero, four, |b, _, round| {
                // The walks are short, long, short and long.
                let is_long = with(b, And, round, 1);
                let len = scaled(b, is_long, growth, pitch);
                b.count(zero, len, |b, _, k| {
                    let index = b.binary(Add, start, k);
                    let (element, before) = (x.load(b, index), b.get(sum));
                    let after = hash(b, &[before, element]);
                    b.set(sum, after);
                });
            });
            let sum = b.get(sum);
            b.store(out, id, sum);
        });
        assert_has(&searching, "have_moved");
        let room = 1024 / u64::from(ty.size());
        for (pitch, growth) in [(1, 0), (5, 30), (16, 1), (room, 0), (room - 3, 7), (9, room + 50)] {
            run(&mut searching, ty, 37 * pitch + growth, &[pitch, growth]);
        }
    }
}

#[test]
fn a_loop_is_turned_along_rows_of_any_length() {
    let mut scaling = reading(37, Type::U32, |b, _, id, x| {
        let ([pitch, first], to) = ([(); 2].map(|()| extent(b)), Slice::new(b, 2, Access::Write, Type::U32));
        let (start, own, nothing) = (b.binary(Mul, id, pitch), b.cast(id, Type::U32), b.constant(0u32));
        let sum = b.var("", nothing);
        b.count(first, pitch, |b, _, k| {
            let index = b.binary(Add, start, k);
            let (element, before) = (x.load(b, index), b.get(sum));
            let after = hash(b, &[before, element]);
            b.set(sum, after);
        });
        // The items are not all on, and bring values of each shape.
        let (bits, total) = (with(b, And, own, 5), b.get(sum));
        let is_on = b.compare(CompareOp::Ne, bits, nothing);
        b.when(is_on, |b| {
            b.count(first, pitch, |b, _, k| {
                let (index, again) = (b.binary(Add, start, k), b.get(sum));
                let (old, weight) = (to.load(b, index), x.load(b, k));
                let new = hash(b, &[old, weight, total, again, own, start, k]);
                to.store(b, index, new);
            })
        });
    });
    assert_has(&scaling, "EACH_BIT(item");
    for (pitch, first, missing) in [(1, 0, 0), (7, 2, 0), (16, 0, 0), (53, 1, 0), (5, 9, 0), (40, 0, 1)] {
        let len = 37 * pitch - missing;
        scaling.buffers.resize(2, Vec::new());
        scaling.buffers.push((0..len as u32).flat_map(u32::to_le_bytes).collect());
        run(&mut scaling, Type::U32, 37 * pitch, &[pitch, first, len]);
    }
}

#[test]
fn rows_find_in_a_panel_what_they_would_have_loaded() {
    for is_transposed in [false, true] {
        let mut product = reading(1, Type::U32, |b, out, row, x| {
            let ([depth, width], column) = ([(); 2].map(|()| extent(b)), b.builtin(Builtin::GlobalIndex(1)));
            let ([zero, one], nothing) = ([0u64, 1].map(|it| b.constant(it)), b.constant(0u32));
            // Some bands of rows skip the loop, and some leave it early.
            let (band, sum) = (with(b, Shr, row, 2), b.var("", nothing));
            let (kind, limit) = (with(b, Rem, band, 3), with(b, Sub, band, 1));
            let limit = with(b, And, limit, 7);
            let has_loop = b.compare(CompareOp::Ne, kind, zero);
            b.when(has_loop, |b| {
                b.count(one, depth, |b, label, k| {
                    let is_done = b.compare(CompareOp::Eq, k, limit);
                    b.when(is_done, |b| b.push(StmtKind::Break(label)));
                    let index = if is_transposed { scaled(b, column, depth, k) } else { scaled(b, k, width, column) };
                    let (own, before) = (b.binary(Add, row, k), b.get(sum));
                    let [left, right] = [own, index].map(|index| x.load(b, index));
                    let after = scaled(b, left, right, before);
                    b.set(sum, after);
                })
            });
            let (index, sum) = (scaled(b, row, width, column), b.get(sum));
            b.store(out, index, sum);
        });
        product.kernel.rank = 2;
        assert_has(&product, "panel");
        // A box has several bands only in a large launch. The last loop is longer than a panel.
        for (height, width, depth) in [(1201, 75, 4), (5000, 32, 6), (8, 33, 4200)] {
            (product.shape, product.buffers[0]) = (vec![height, width], vec![0; 4 * (height * width) as usize]);
            run(&mut product, Type::U32, (width * depth).max(height + depth), &[depth, width]);
        }
    }
}

#[test]
fn an_array_is_uniform_only_if_every_lane_stores_the_same() {
    for is_masked in [false, true] {
        let mut stacking = reading(75, Type::U32, |b, out, id, x| {
            let (array, zero, four) =
                (memory(b, Space::Private { ty: Type::U32, len: 4 }), b.constant(0u64), b.constant(4u64));
            let (place, own) = (with(b, And, x.len, 3), x.load(b, id));
            let (middle, mark) = (b.constant(1u32 << 31), b.constant(9u32));
            b.count(zero, four, |b, _, k| {
                let shared = x.load(b, k);
                b.store(array, k, shared);
            });
            let is_low = if is_masked { b.compare(CompareOp::Lt, own, middle) } else { b.constant(false) };
            b.when(is_low, |b| b.store(array, place, mark));
            let kept = b.load(Type::U32, array, place);
            let word = hash(b, &[kept, own]);
            b.store(out, id, word);
        });
        assert_eq!(source(&stacking).contains("= *(u32x"), is_masked);
        run(&mut stacking, Type::U32, 75, &[]);
    }
}

#[test]
fn sums_of_floats_are_tallied_in_a_long_buffer() {
    let mut spreading = case(30_000, None, |b, out, id| {
        let (square, float) = (b.binary(Mul, id, id), b.cast(id, Type::F32));
        // These sums are exact in any order. Some cells get only a zero, which changes the sign of theirs.
        let (index, seven) = (with(b, Rem, square, 29_989), b.constant(7f32));
        let share = b.binary(Rem, float, seven);
        b.value(Type::F32, Op::Atomic(AtomicOp::Update(Add), Address { memory: out, index }, vec![share]));
    });
    spreading.buffers[0] = (-0f32).to_le_bytes().repeat(30_000);
    assert_has(&spreading, "tally");
    assert_same(&spreading, &*DRIVERS[2], "floats");
}

#[test]
fn lanes_may_be_half_of_all_addresses_apart() {
    let mut far = reading(37, Type::U32, |b, out, id, x| {
        let index = with(b, Shl, id, 63);
        let is_inside = b.compare(CompareOp::Lt, index, x.len);
        b.when(is_inside, |b| {
            let element = x.load(b, index);
            let word = hash(b, &[element, id]);
            b.store(out, id, word);
        });
    });
    let mut listing = Default::default();
    ka_cpu::generate(&far.kernel, 8, 0, &mut listing).unwrap();
    let warnings = format!("{:?}", listing.warnings);
    assert!(warnings.contains("9223372036854775808 scalars apart"), "{warnings}");
    run(&mut far, Type::U32, 5, &[]);
}
