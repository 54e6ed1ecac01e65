//! Corners of Rust where a careless lowering would compute something else, and say nothing.
use ka::prelude::*;
use std::cmp::Ordering;

#[ka::device]
fn closure_outlives_reference(n: u32) -> [u32; 3] {
    let table = [n, n + 1, n * 3, 7, n ^ 5, 2];
    let flat = || table.chunks(2).flat_map(|pair| (0..2).map(|k| pair[k]));
    [flat().zip(1..).map(|(x, k)| x * k).sum(), flat().max().unwrap(), flat().nth(3).unwrap()]
}
same_as_host!(a_closure_outlives_the_variable_that_held_its_reference: closure_outlives_reference(u32) -> [u32; 3], 0..9);

#[derive(ka::Value)]
struct Tally(u32);

/// No assignment here is followed by a call of the closure that wrote the variable.
#[ka::device]
fn assigned_when_done(n: u32) -> [u32; 3] {
    let mut until_full = Tally(0);
    let mut add = |x| {
        until_full.0 += x;
        until_full.0
    };
    for x in 0..n {
        if add(x) > 20 {
            until_full = Tally(1000);
            break;
        }
    }

    let table = [n, 2, 3];
    let mut rest = &table[..];
    let mut skip = || rest = &rest[1..];
    if n % 3 == 1 {
        rest = &table[2..]
    } else {
        skip()
    }

    let (mut batch, mut x) = (Tally(0), 0);
    'batches: loop {
        let mut is_full_after = |x| {
            batch.0 += x;
            batch.0 > 9
        };
        while x < n {
            x += 1;
            if is_full_after(x) {
                batch = Tally(1);
                continue 'batches;
            }
        }
        break;
    }
    [until_full.0, rest[0], batch.0]
}
same_as_host!(a_variable_is_free_after_a_closures_last_call: assigned_when_done(u32) -> [u32; 3], 0..12);

#[ka::device]
trait Cursor {
    fn advance(&mut self);
}

#[ka::device]
impl Cursor for &[u32] {
    fn advance(&mut self) {
        *self = &self[1..];
    }
}

#[ka::device]
fn captured_references(n: u32) -> [u32; 4] {
    let table = [n, n + 10, n + 20, n + 30];
    let mut rest = &table[..];
    let first = || rest[0] + rest.len() as u32;
    rest = &rest[1..];
    let (before, after) = (first(), rest[0]);
    let mut assign = || rest = &rest[1..];
    assign();
    let assigned = rest[0];
    let mut advance = || rest.advance();
    advance();
    [before, after, assigned, rest[0]]
}
same_as_host!(a_closure_captures_what_a_reference_points_to: captured_references(u32) -> [u32; 4], 0..3);

#[ka::device]
#[allow(clippy::needless_borrow)]
fn coerced_parameter(n: u32) -> [u32; 2] {
    let mut pair = (n, 1);
    let copy = |pair: &(u32, u32)| *pair;
    let reference = &pair;
    let old = copy(&reference);
    pair.0 += 5;
    [old.0, pair.0]
}
same_as_host!(the_argument_of_a_closure_is_coerced: coerced_parameter(u32) -> [u32; 2], 0..3);

#[ka::device]
fn same<T>(value: T) -> T {
    value
}

#[ka::device]
fn same_item<I: Iterator>(_: I, item: I::Item) -> I::Item {
    item
}

/// No signature shows that these parameters are references.
#[ka::device]
#[allow(clippy::needless_borrow)]
fn coerced_to_generic_types(n: u32) -> [u32; 3] {
    let pair = [n, n + 1];
    let mut reference = &pair[0];
    let (by_parameter, by_item) = (same::<&u32>(&reference), same_item(pair.iter(), &reference));
    reference = &pair[1];
    [*by_parameter, *by_item, *reference]
}
same_as_host!(an_argument_is_coerced_to_a_generic_type: coerced_to_generic_types(u32) -> [u32; 3], 0..3);

#[ka::device]
fn promoted_in_a_loop(n: u32) -> u32 {
    let (start, mut sum) = ([[n; 2]; 2], 0);
    let mut current = &start;
    for k in 0..n as usize {
        sum += current[k % 2][1];
        current = &[[100; 2]; 2];
    }
    sum
}
same_as_host!(a_promoted_constant_outlives_its_loop: promoted_in_a_loop(u32) -> u32, 0..5);

/// Ordered by its first field alone.
#[derive(Clone, Copy, ka::Value)]
struct Keyed(u32, u32);

#[ka::device]
mod keyed_order {
    use super::{Keyed, Ordering};

    impl PartialEq for Keyed {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0
        }
    }

    impl Eq for Keyed {}

    impl PartialOrd for Keyed {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    impl Ord for Keyed {
        fn cmp(&self, other: &Self) -> Ordering {
            self.0.cmp(&other.0)
        }
    }
}

#[ka::device]
fn ties(n: u32) -> [u32; 6] {
    let (own, low, high) = (Keyed(n, 0), Keyed(1, 1), Keyed(3, 2));
    let all = [own, low, high];
    let (least, most) = (all.into_iter().min().unwrap(), all.into_iter().max().unwrap());
    [own.clamp(low, high), own.clamp(low, Keyed(1, 3)), own.min(low), own.max(high), least, most].map(|keyed| keyed.1)
}
same_as_host!(ties_go_as_they_do_in_std: ties(u32) -> [u32; 6], 0..5);

/// Its two orders disagree about NaN, as those of many such wrappers do.
#[ka::device]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Total(f32);

impl Eq for Total {}

#[ka::device]
#[allow(clippy::derive_ord_xor_partial_ord)]
impl Ord for Total {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

#[ka::device]
fn extremes(bits: u32) -> [u32; 2] {
    let all = [1.0, f32::from_bits(bits), 0.0].map(Total);
    [all.into_iter().min(), all.into_iter().max()].map(|found| found.unwrap().0.to_bits())
}
same_as_host!(an_iterators_extremes_use_cmp: extremes(u32) -> [u32; 2], [0x7fc0_0000, 0xffc0_0000, 1 << 31, 1 << 30]);

#[ka::device]
fn double(n: u32) -> u32 {
    n * 2
}

#[ka::device]
fn halve(n: u32) -> u32 {
    n / 2
}

#[ka::kernel]
fn choose_by_reference(out: &mut [u32]) {
    let a: fn(u32) -> u32 = double;
    let b: fn(u32) -> u32 = halve;
    let chosen = if global_id() == 0 { &a } else { &b };
    out[global_id()] = chosen(5);
}

#[ka::kernel]
fn outlive_a_tuple(out: &mut [u32], x: &[u32]) {
    let flat = x.chunks(2).enumerate().flat_map(|pair| (0..2).map(|k| pair.1[k]));
    out[0] = flat.zip(1..).map(|(x, k)| x * k).sum();
}

#[test]
fn what_lowering_cannot_follow_is_refused() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut out, x) = (device.zeros(2)?, device.upload(&[1, 2, 3, 4])?);
    for (outcome, advice) in [
        (device.launch(2, choose_by_reference(&mut out)), "branch on an enum"),
        (device.launch(1, outlive_a_tuple(&mut out, &x)), "add `move`"),
    ] {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(advice) && error.contains(file!()), "{error}");
    }
    Ok(())
}
