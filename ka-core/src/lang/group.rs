//! Collectives: operations that all the items of a group make together.
//!
//! Each is a barrier, so every item that has not returned must reach it. Values combine in the order of
//! [`local_id`](super::local_id), by an operator that is associative and need not be commutative.

use super::{barrier, for_devices, group_size, local_id};
use crate::kernel::Count;
use crate::stdlib::primitives::{element, hidden_state};
use crate::value::Value;
use ka_ir::Builtin;
use ka_macros::{device_function, twins};

/// Items combine in runs of this many, and then the runs do, so neither walk is long.
const RUN: usize = 32;

/// Shared memory with an element for each item of the group.
#[twins]
fn per_item<'a, T: Value>() -> &'a mut [T] {
    builtin!(|cx, []| {
        let shape = cx.axes(Builtin::GroupShape);
        let len = cx.product(&shape);
        let len = cx.scalar(len)?;
        cx.shared_slice(&T::layout(), "collective", Count::GroupSize, len)
    })
}

/// Where values of one type are exchanged, and which items are there to give one. Each item lowers
/// its own flag when it is done, so that of an item which has returned is down.
#[twins]
fn exchange<'a, T: Value>() -> (&'a mut [T], &'a mut [bool]) {
    let is_present = hidden_state(|| {
        let flags = per_item::<bool>();
        *element(flags, local_id()) = false;
        flags
    });
    (hidden_state(|| per_item::<T>()), is_present)
}

/// The values of the items before `end`, combined. Every item gives `value`.
#[twins]
fn combine_before<T: Value + Copy>(value: T, end: usize, op: impl Fn(T, T) -> T) -> Option<T> {
    let ((values, is_present), own) = (exchange::<T>(), local_id());
    (*element(values, own), *element(is_present, own)) = (value, true);
    barrier();
    // The first item of each run that is present scans the run.
    let (start, size) = (own / RUN * RUN, group_size());
    if !(start..own).any(|item| *element(is_present, item)) {
        let mut total = value;
        for item in own + 1..size.min(start + RUN) {
            if *element(is_present, item) {
                total = op(total, *element(values, item));
                *element(values, item) = total;
            }
        }
    }
    barrier();
    let mut result = None;
    for start in (0..end).step_by(RUN) {
        if let Some(last) = (start..end.min(start + RUN)).rev().find(|&item| *element(is_present, item)) {
            let total = *element(values, last);
            result = Some(result.map_or(total, |before| op(before, total)));
        }
    }
    barrier();
    *element(is_present, own) = false;
    result
}

for_devices! {
    /// The values of all the items, combined. Every item gets the result.
    pub fn reduce[T: Value + Copy](value: T, op: impl Fn(T, T) -> T) -> T {
        combine_before(value, group_size(), op).unwrap_unchecked()
    }

    /// The values of the items up to and including this one, combined.
    pub fn inclusive_scan[T: Value + Copy](value: T, op: impl Fn(T, T) -> T) -> T {
        combine_before(value, local_id() + 1, op).unwrap_unchecked()
    }

    /// `start` and the values of the items before this one, combined.
    pub fn exclusive_scan[T: Value + Copy](value: T, start: T, op: impl Fn(T, T) -> T) -> T {
        combine_before(value, local_id(), &op).map_or(start, |before| op(start, before))
    }

    /// The value of the item whose `local_id()` is `from`, which must not have returned.
    pub fn broadcast[T: Value + Copy](value: T, from: usize) -> T {
        let (values, _) = exchange::<T>();
        *element(values, local_id()) = value;
        barrier();
        let result = values[from];
        barrier();
        result
    }
}

/// Whether `holds` is true in some item.
#[device_function]
pub fn any(holds: bool) -> bool {
    reduce(holds, |a, b| a | b)
}

/// Whether `holds` is true in every item.
#[device_function]
pub fn all(holds: bool) -> bool {
    reduce(holds, |a, b| a & b)
}
