//! Each shortcut of the compiler, on both sides of the test that decides whether it is taken.

use crate::support::{case, check, memory, param, source, with, words};
use crate::{DRIVERS, assert_same};
use BinaryOp::*;
use fastrand::Rng;
use ka_fuzz::Case;
use ka_ir::*;

/// Each of 70 items adds up `x[i + scale * k - shift]` for `k` in `start..end`, with that index made in the type `ty`.
fn sums_in_a_loop(ty: Type, is_in_place: bool) -> Case {
    let mut sums = case(70, None, |b, out, id| {
        let x = memory(b, Space::Buffer { slot: 1, access: Access::Read, element_size: 4 });
        let ([start, end, scale, shift], len, zero) =
            ([ty; 4].map(|ty| param(b, ty)), b.constant(200u64), b.constant(0u32));
        let (i, sum) = (if ty == Type::U64 { id } else { b.cast(id, ty) }, b.var("", zero));
        if is_in_place {
            let old = b.load(Type::U32, out, id);
            let new = with(b, Add, old, 1);
            b.store(out, id, new);
        }
        b.count(start, end, |b, _, k| {
            let scaled = b.binary(Mul, scale, k);
            let shifted = b.binary(Sub, scaled, shift);
            let index = b.binary(Add, i, shifted);
            let index = if ty == Type::U64 { index } else { b.cast(index, Type::U64) };
            let holds = b.compare(CompareOp::Lt, index, len);
            check(b, holds);
            let (element, before) = (b.load(Type::U32, x, index), b.get(sum));
            let after = b.binary(Add, before, element);
            b.set(sum, after);
        });
        let sum = b.get(sum);
        b.store(out, id, sum);
    });
    sums.kernel.narrow = true;
    sums.buffers.push((0..200u32).flat_map(|it| it.pow(3).to_le_bytes()).collect());
    sums
}

#[test]
fn a_loop_without_its_checks_faults_exactly_when_it_would_have() {
    // Each first pair just fits and just doesn't. The rest wrap, or have no trip.
    let launches: [[i64; 4]; 11] = [
        [0, 14, 10, 0],
        [0, 14, 10, -1],
        [2, 5, 3, 6],
        [2, 5, 3, 7],
        [0, 4, -10, -30],
        [0, 4, -10, -29],
        [-3, 3, 2, -6],
        [0, 3, 1 << 31, 0],
        [0, 3, i64::MIN, 0],
        [1 << 30, (1 << 30) + 2, 4, 0],
        [9, 3, 1000, 0],
    ];
    for (n, (ty, is_in_place)) in [(Type::U64, false), (Type::I32, true), (Type::U32, false)].into_iter().enumerate() {
        let mut sums = sums_in_a_loop(ty, is_in_place);
        assert!(source(&sums).contains("const long t"), "the case no longer has a test before its loop");
        for launch in launches {
            sums.scalars = launch.map(|it| it as u64 & ty.mask()).into();
            // SAFETY: each access follows its check.
            let (found, expected) = (unsafe { sums.run(&*DRIVERS[n]) }.unwrap(), sums.interpret().unwrap());
            assert_eq!(found.fault.is_some(), expected.fault.is_some(), "{launch:?} in {ty}");
            assert!(found.fault.is_some() || found.buffers == expected.buffers, "{launch:?} in {ty}");
        }
    }
}

#[test]
fn rows_go_through_windows_and_fault_exactly_when_they_would_have() {
    let mut scanning = case(70, None, |b, _, id| {
        let [from, to] = [(1, Access::Read), (2, Access::Write)]
            .map(|(slot, access)| memory(b, Space::Buffer { slot, access, element_size: 4 }));
        let ([first, pitch, trips], [zero, len]) =
            ([(); 3].map(|()| param(b, Type::U64)), [0u64, 1400].map(|it| b.constant(it)));
        let scaled = b.binary(Mul, id, pitch);
        let (row, word) = (b.binary(Add, first, scaled), b.cast(id, Type::U32));
        // A loop that only mapped its row would be left to the C compiler.
        let state = b.var("", word);
        b.count(zero, trips, |b, _, k| {
            let index = b.binary(Add, row, k);
            let holds = b.compare(CompareOp::Lt, index, len);
            check(b, holds);
            let (element, before) = (b.load(Type::U32, from, index), b.get(state));
            let tripled = with(b, Mul, before, 3);
            let after = b.binary(Add, tripled, element);
            b.set(state, after);
            b.store(to, index, after);
        });
    });
    scanning.kernel.narrow = true;
    scanning.buffers.extend([(1..=1400u32).flat_map(u32::to_le_bytes).collect(), vec![0; 5600]]);
    assert!(source(&scanning).matches(" window").count() > 2, "the case no longer has windows");
    // Each first of a pair just fits, and the second just doesn't. The last wrap round to rows that fit.
    let launches: [[i64; 3]; 7] = [
        [0, 20, 20],
        [1, 20, 20],
        [1380, -20, 19],
        [1379, -20, 19],
        [0, 1 << 32, 5],
        [0, i64::MIN, 5],
        [9, 1 << 61, 5],
    ];
    for (driver, launch) in DRIVERS.iter().flat_map(|driver| launches.map(|launch| (driver, launch))) {
        scanning.scalars = launch.map(|it| it as u64).into();
        // SAFETY: each access follows its check.
        let (found, expected) = (unsafe { scanning.run(&**driver) }.unwrap(), scanning.interpret().unwrap());
        assert_eq!(found.fault.is_some(), expected.fault.is_some(), "{launch:?}");
        assert!(found.fault.is_some() || found.buffers == expected.buffers, "{launch:?}");
    }
}

#[test]
fn a_window_may_be_longer_than_its_table() {
    for (driver, ty) in DRIVERS.iter().zip([Type::U64, Type::U8, Type::I16]) {
        // Each item hashes a table from some place up to its first odd element, or its end.
        let mut hashing = case(75, None, |b, out, id| {
            let table = memory(b, Space::Buffer { slot: 1, access: Access::Read, element_size: ty.size() });
            let (len, square, word) = (param(b, Type::U64), b.binary(Mul, id, id), b.cast(id, Type::U32));
            let (start, hash, zero) = (b.binary(Rem, square, len), b.var("", word), b.constant(0u32));
            b.count(start, len, |b, label, index| {
                let (element, mut mixed) = (b.load(ty, table, index), b.get(hash));
                let element = b.cast(element, Type::U32);
                // Enough arithmetic for vectors to be worth their while.
                for _ in 0..10 {
                    let scaled = with(b, Mul, mixed, 33);
                    mixed = b.binary(Xor, scaled, element);
                }
                b.set(hash, mixed);
                let low = with(b, And, element, 1);
                let is_odd = b.compare(CompareOp::Ne, low, zero);
                b.when(is_odd, |b| b.push(StmtKind::Break(label)));
            });
            let hash = b.get(hash);
            b.store(out, id, hash);
        });
        hashing.kernel.narrow = true;
        assert!(source(&hashing).contains(" window"), "the case no longer has a window");
        let mut rng = Rng::with_seed(0);
        for len in [1, 3, 4, 5, 15, 16, 17, 31, 32, 33, 100] {
            let table = (0..len * u64::from(ty.size())).map(|_| rng.u8(..) & !u8::from(rng.u8(..8) > 0));
            hashing.scalars = vec![len];
            hashing.buffers.splice(1.., [table.collect()]);
            assert_same(&hashing, &**driver, &format!("{len} of {ty}"));
        }
    }
}

#[test]
fn vectors_leave_the_last_dimension_only_for_one_that_runs_along_memory() {
    // Item `[r, c]` reads `bias[r]`, and writes `out[r * pitch + c * step]` or `out[r + c * step]`.
    let has_vectors_along_first = |has_pitch| {
        let mut biasing = case(64, None, |b, out, row| {
            let bias = memory(b, Space::Buffer { slot: 1, access: Access::Read, element_size: 4 });
            let (column, [pitch, step]) = (b.builtin(Builtin::GlobalIndex(1)), [(); 2].map(|()| param(b, Type::U64)));
            let (start, along) = (if has_pitch { b.binary(Mul, row, pitch) } else { row }, b.binary(Mul, column, step));
            let (index, value) = (b.binary(Add, start, along), b.load(Type::U32, bias, row));
            let word = b.cast(index, Type::U32);
            let mixed = (0..10).fold(value, |mixed, _| b.binary(Mul, mixed, word));
            b.store(out, index, mixed);
        });
        biasing.kernel.rank = 2;
        source(&biasing).contains("count0 - local0")
    };
    assert_eq!([false, true].map(has_vectors_along_first), [true, false]);
}

#[test]
fn tallies_end_as_direct_updates_would() {
    let mut rng = Rng::with_seed(0);
    let kinds = [
        [(Type::U32, Sub), (Type::I64, Min), (Type::F32, Max)],
        [(Type::U64, And), (Type::I32, Max), (Type::U32, Xor)],
    ];
    for (driver, updates) in DRIVERS.iter().zip(kinds) {
        let mut counting = case(5001, None, |b, _, id| {
            let len = param(b, Type::U64);
            let mixed = with(b, Mul, id, 0x9e37_79b9_7f4a_7c15);
            let high = with(b, Shr, mixed, 50);
            let (index, mostly_ones) = (b.binary(Rem, high, len), with(b, Or, mixed, 0x7fff_f0ff_7fff_fff0));
            for (slot, (ty, op)) in (1..).zip(updates) {
                let memory = memory(b, Space::Buffer { slot, access: Access::Write, element_size: ty.size() });
                let operand = if op == And { mostly_ones } else { b.cast(mixed, ty) };
                b.value(ty, Op::Atomic(AtomicOp::Update(op), Address { memory, index }, vec![operand]));
            }
        });
        assert_eq!(source(&counting).matches("_tally_room[").count(), 3);
        for len in [1, 300, 5000, 30_000] {
            counting.scalars = vec![len];
            counting.buffers.truncate(1);
            counting
                .buffers
                .extend(updates.map(|(ty, _)| (0..len * u64::from(ty.size())).map(|_| rng.u8(..127)).collect()));
            assert_same(&counting, &**driver, &format!("{updates:?} on {len} elements"));
        }
    }
}

#[test]
fn a_butterfly_loads_and_stores_at_each_distance() {
    let butterfly = case(256, Some(128), |b, out, id| {
        let (part, l) = (memory(b, Space::Shared { ty: Type::U32, len: 128 }), b.builtin(Builtin::LocalIndex(0)));
        let (word, [first, last]) = (b.cast(id, Type::U32), [1u64, 128].map(|it| b.constant(it)));
        b.store(part, l, word);
        b.count(first, last, |b, _, bits| {
            b.push(StmtKind::Barrier);
            let partner = b.binary(Xor, l, bits);
            let is_lower = b.compare(CompareOp::Lt, l, partner);
            b.when(is_lower, |b| {
                let [mine, theirs] = [l, partner].map(|at| b.load(Type::U32, part, at));
                let (tripled, sum) = (with(b, Mul, theirs, 3), b.binary(Add, mine, theirs));
                b.store(part, l, tripled);
                b.store(part, partner, sum);
            });
        });
        b.push(StmtKind::Barrier);
        let (mine, bits) = (b.load(Type::U32, part, l), b.builtin(Builtin::GroupIndex(0)));
        let bits = with(b, Add, bits, 21);
        let place = b.binary(Xor, id, bits);
        b.store(out, place, mine);
    });
    assert!(source(&butterfly).contains("store_flipped"), "the case is no longer a butterfly");
    DRIVERS.iter().for_each(|driver| assert_same(&butterfly, &**driver, "butterfly"));
}

#[test]
fn a_counter_is_uniform_in_its_loop_and_each_lanes_own_after_it() {
    let search = case(100, None, |b, out, id| {
        let (zero, table) =
            (b.constant(0u64), memory(b, Space::Constant { ty: Type::U64, bits: (0..99).map(|it| it * it).collect() }));
        let position = b.var("", zero);
        b.repeat(|b, label| {
            let here = b.get(position);
            let entry = b.load(Type::U64, table, here);
            let is_found = b.compare(CompareOp::Le, id, entry);
            b.when(is_found, |b| b.push(StmtKind::Break(label)));
            let next = with(b, Add, here, 1);
            b.set(position, next);
        });
        let found = b.get(position);
        let found = b.cast(found, Type::U32);
        b.store(out, id, found);
    });
    assert!(!source(&search).contains("offsets"), "the loop gathers");
    assert_same(&search, &*DRIVERS[1], "search");
}

#[test]
fn a_launch_too_large_for_the_cache_writes_every_element() {
    let items = (1 << 23) + 5;
    let counting = case(items, None, |b, out, id| {
        // The buffer starts half-way into a line.
        let ahead = with(b, Add, id, 8);
        let (word, len) = (b.cast(ahead, Type::U32), b.builtin(Builtin::GlobalShape(0)));
        let is_inside = b.compare(CompareOp::Lt, ahead, len);
        b.when(is_inside, |b| b.store(out, ahead, word));
    });
    assert!(source(&counting).contains("stream_u32"));
    // SAFETY: the store is inside the buffer.
    let found = words(&unsafe { counting.run(&*DRIVERS[1]) }.unwrap().buffers[0]);
    assert!(found.into_iter().eq([0; 8].into_iter().chain(8..items as u32)));
}

#[test]
fn rows_of_a_group_that_run_at_once_keep_their_own_sums() {
    let mut products = case(12 * 48, None, |b, out, row| {
        let tile = memory(b, Space::Shared { ty: Type::U32, len: 6 * 24 });
        let [r, c, column] =
            [Builtin::LocalIndex(0), Builtin::LocalIndex(1), Builtin::GlobalIndex(1)].map(|it| b.builtin(it));
        let at = |b: &mut Builder<'_>, row, pitch, column| {
            let start = with(b, Mul, row, pitch);
            b.binary(Add, start, column)
        };
        let (id, [zero, six]) = (at(b, row, 48, column), [0u64, 6].map(|it| b.constant(it)));
        let word = b.cast(id, Type::U32);
        let sum = b.var("", word);
        b.count(zero, six, |b, _, _| {
            let (own, so_far) = (at(b, r, 24, c), b.get(sum));
            b.store(tile, own, so_far);
            b.push(StmtKind::Barrier);
            b.count(zero, six, |b, _, k| {
                let [left, right] = [at(b, r, 24, k), at(b, k, 24, c)].map(|at| b.load(Type::U32, tile, at));
                let (product, before) = (b.binary(Mul, left, right), b.get(sum));
                let after = b.binary(Add, before, product);
                b.set(sum, after);
            });
            b.push(StmtKind::Barrier);
        });
        let sum = b.get(sum);
        b.store(out, id, sum);
    });
    (products.kernel.rank, products.kernel.group, products.shape) = (2, Some(vec![6, 24]), vec![12, 48]);
    assert!(source(&products).contains("by_row"), "the case no longer runs rows at once");
    DRIVERS.iter().for_each(|driver| assert_same(&products, &**driver, "products"));
}

#[test]
fn elements_at_any_index_are_gathered_a_block_at_a_time() {
    let mut gathering = case(75, None, |b, out, id| {
        let (len, mut hash) = (param(b, Type::U64), b.cast(id, Type::U32));
        let (scrambled, turned) = (b.binary(Mul, id, id), with(b, Add, id, 70));
        for (slot, ty, index) in [(1, Type::U32, scrambled), (2, Type::U64, turned), (3, Type::U32, id)] {
            let fields = [5, 2, 9][slot as usize - 1];
            let x = memory(b, Space::Buffer { slot, access: Access::Read, element_size: ty.size() });
            let element = if index == id { id } else { b.binary(Rem, index, len) };
            let first = with(b, Mul, element, fields);
            for field in 0..fields {
                let (at, tripled) = (with(b, Add, first, field), with(b, Mul, hash, 3));
                let loaded = b.load(ty, x, at);
                let loaded = if ty == Type::U32 { loaded } else { b.cast(loaded, Type::U32) };
                hash = b.binary(Xor, tripled, loaded);
            }
        }
        // Enough arithmetic for vectors to be worth their while.
        for _ in 0..30 {
            let high = with(b, Shr, hash, 7);
            hash = b.binary(Xor, hash, high);
        }
        b.store(out, id, hash);
    });
    let mut rng = Rng::with_seed(0);
    gathering.scalars = vec![37];
    gathering.buffers.extend([37 * 20, 37 * 16, 75 * 36].map(|bytes| (0..bytes).map(|_| rng.u8(..)).collect()));
    assert!(source(&gathering).contains("u32x4 *)&"), "the case no longer gathers blocks");
    assert_same(&gathering, &*DRIVERS[1], "gathering");
}

#[test]
fn an_item_that_starts_again_also_finishes_again() {
    let mut overwriting = case(40_001, None, |b, out, id| {
        let (period, default, zero) = (param(b, Type::U64), b.constant(u32::MAX), b.constant(0u64));
        b.store(out, id, default);
        let phase = b.binary(Rem, id, period);
        let (is_inside, word) = (b.compare(CompareOp::Ne, phase, zero), b.cast(id, Type::U32));
        b.when(is_inside, |b| b.store(out, id, word));
    });
    assert!(source(&overwriting).contains("next < end"), "the case no longer has vectors that overlap");
    // A guess then fails in a vector that overlaps the one before it, whatever their width.
    for period in [13, 23, 45, 90] {
        overwriting.scalars = vec![period];
        assert_same(&overwriting, &*DRIVERS[1], &format!("a period of {period}"));
    }
}
