//! Loops that go along an item's own row until a trip leaves them.

use crate::drafts::{Slice, assert_has, run};
use crate::rows::{ITEMS, along_rows};
use crate::support::{source, with};
use crate::{DRIVERS, assert_same};
use BinaryOp::*;
use ka_fuzz::Case;
use ka_ir::*;

/// Each pitch with the first trip: too few trips for a scan, just enough, whole vectors, ragged, many, and none.
const ROWS: [(u64, u64); 8] = [(3, 0), (33, 2), (33, 1), (64, 0), (67, 2), (127, 0), (600, 7), (70, 90)];

/// Whether the low bits of an element are all set.
fn is_hit(b: &mut Builder<'_>, element: Value, mask: u64) -> Value {
    let (low, mask) = (with(b, And, element, mask), b.constant(Constant::from_bits(b.kernel.ty(element), mask)));
    b.compare(CompareOp::Eq, low, mask)
}

/// The first trip that has a hit, and its element.
fn position(b: &mut Builder<'_>, x: Slice, [start, first, end]: [Value; 3], mask: u64) -> Vec<Value> {
    let zero = b.constant(Constant::from_bits(x.ty, 0));
    let vars = [b.var("", end), b.var("", zero)];
    b.count(first, end, |b, label, k| {
        let index = b.binary(Add, start, k);
        let element = x.load(b, index);
        let is_hit = is_hit(b, element, mask);
        b.when(is_hit, |b| {
            b.set(vars[0], k);
            b.set(vars[1], element);
            b.push(StmtKind::Break(label));
        });
    });
    vars.map(|var| b.get(var)).into()
}

fn run_each_row(mut case: Case, ty: Type) {
    assert_has(&case, "resumes_at");
    case.buffers.push(Vec::new());
    ROWS.into_iter().for_each(|(pitch, first)| run(&mut case, ty, ITEMS * pitch, &[pitch, first, 0]));
}

#[test]
fn a_search_finds_the_first_hit_near_or_far() {
    for (ty, mask) in [(Type::U8, 63), (Type::U32, 3), (Type::U64, 255)] {
        run_each_row(along_rows(ty, |b, x, _, row| position(b, x, row, mask)), ty);
    }
}

#[test]
fn each_item_may_have_bounds_of_its_own() {
    let ragged = along_rows(Type::U16, |b, x, _, [start, first, pitch]| {
        let (late, early) = (with(b, Rem, start, 11), with(b, Rem, start, 53));
        let (first, early) = (b.binary(Add, first, late), b.binary(Min, early, pitch));
        let end = b.binary(Sub, pitch, early);
        position(b, x, [start, first, end], 127)
    });
    run_each_row(ragged, Type::U16);
}

#[test]
fn what_the_last_trip_that_stayed_set_is_kept() {
    let taking = along_rows(Type::U32, |b, x, _, [start, first, end]| {
        let zero = b.constant(0u32);
        let [before, between, seen] = [(); 3].map(|()| b.var("", zero));
        b.count(first, end, |b, label, k| {
            let index = b.binary(Add, start, k);
            let element = x.load(b, index);
            let high = with(b, Shr, element, 8);
            for (bits, var) in [(element, between), (high, before)] {
                let is_hit = is_hit(b, bits, 63);
                b.when(is_hit, |b| {
                    let last = b.get(before);
                    b.set(seen, last);
                    b.push(StmtKind::Break(label));
                });
                b.set(var, bits);
            }
        });
        [before, between, seen].map(|var| b.get(var)).into()
    });
    run_each_row(taking, Type::U32);
}

#[test]
fn a_row_that_runs_past_its_buffer_faults_only_if_the_search_gets_there() {
    let mut search = along_rows(Type::U8, |b, x, _, row| position(b, x, row, 255));
    let (pitch, len) = (200, ITEMS * 200 - 50);
    search.scalars = vec![len, pitch, 0, 0];
    for (hit, faults) in [(Some(len - 1), false), (Some(len - 140), false), (None, true)] {
        search.buffers.truncate(1);
        search.buffers.extend([(0..len).map(|at| if Some(at) == hit { 255 } else { 0 }).collect(), Vec::new()]);
        assert_eq!(search.interpret().unwrap().fault.is_some(), faults);
        DRIVERS.iter().for_each(|driver| assert_same(&search, &**driver, &format!("a hit at {hit:?}")));
    }
}

#[test]
fn a_loop_whose_trips_depend_on_earlier_ones_is_not_scanned() {
    let summing = along_rows(Type::U32, |b, x, _, [start, first, end]| {
        let zero = b.constant(0u32);
        let sum = b.var("", zero);
        b.count(first, end, |b, label, k| {
            let index = b.binary(Add, start, k);
            let (element, before) = (x.load(b, index), b.get(sum));
            let after = b.binary(Add, before, element);
            b.set(sum, after);
            let is_hit = is_hit(b, element, 63);
            b.when(is_hit, |b| b.push(StmtKind::Break(label)));
        });
        vec![b.get(sum)]
    });
    assert!(!source(&summing).contains("resumes_at"));
}
