//! Binary searches, one for each item.

use crate::check;
use crate::key::precedes;
use ka_core::{Device, DeviceSlice, Int, Number, Result, global_id, kernel};

/// Sets each `out[i]` to the number of elements of `sorted` that come before `queries[i]`.
///
/// That is the first place where it could be inserted. The order is that of [`sort`](crate::sort).
pub fn lower_bounds<K: Number, I: Int>(
    device: &Device,
    out: &mut DeviceSlice<I>,
    sorted: &DeviceSlice<K>,
    queries: &DeviceSlice<K>,
) -> Result<()> {
    bounds::<K, I, false>(device, out, sorted, queries)
}

/// As [`lower_bounds`], but the elements that equal the query count too, which gives the last such place.
pub fn upper_bounds<K: Number, I: Int>(
    device: &Device,
    out: &mut DeviceSlice<I>,
    sorted: &DeviceSlice<K>,
    queries: &DeviceSlice<K>,
) -> Result<()> {
    bounds::<K, I, true>(device, out, sorted, queries)
}

fn bounds<K: Number, I: Int, const IS_UPPER: bool>(
    device: &Device,
    out: &mut DeviceSlice<I>,
    sorted: &DeviceSlice<K>,
    queries: &DeviceSlice<K>,
) -> Result<()> {
    check::length("out", out.len(), queries.len(), "a search writes one for each of `queries`")?;
    check::positions::<I>(sorted.len())?;
    device.launch(queries.len(), search::<K, I, IS_UPPER>(out, sorted, queries))
}

/// Every item makes the same number of steps, so none waits for its neighbours.
#[kernel]
fn search<K: Number, I: Int, const IS_UPPER: bool>(out: &mut [I], sorted: &[K], queries: &[K]) {
    let query = queries[global_id()];
    let counts = |key| if IS_UPPER { !precedes(query, key) } else { precedes(key, query) };
    let (mut first, mut candidates) = (0, sorted.len() + 1);
    while candidates > 1 {
        let half = candidates / 2;
        first += if counts(sorted[first + half - 1]) { half } else { 0 };
        candidates -= half;
    }
    out[global_id()] = I::from_usize(first);
}
