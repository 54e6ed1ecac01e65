//! A CPU's vectors. A long run goes to a group that is one subgroup, whose items are the lanes.

use ka_core::{Device, NdRange, barrier, device, subgroup};
use std::array::from_fn;
use std::ops::Range;

/// The launch of such groups.
pub fn range<const N: usize>(device: &Device, groups: [usize; N]) -> NdRange {
    let lanes = device.info().subgroup_size;
    NdRange::groups(groups).group(from_fn::<_, N, _>(|at| if at == N - 1 { lanes } else { 1 }))
}

/// Starts a kernel. Groups that have a barrier are whole, so it needs no second version for empty lanes.
#[device]
pub fn begin() {
    if subgroup::size() > 1 {
        barrier();
    }
}

/// This lane's position in vector number `vector`.
#[device]
pub fn position(vector: usize) -> usize {
    vector * subgroup::size() + subgroup::lane()
}

/// Calls `visit` with this lane's share of `positions`.
#[device]
pub fn each(positions: Range<usize>, mut visit: impl FnMut(usize)) {
    let vectors = positions.len() / subgroup::size();
    for vector in 0..vectors {
        visit(positions.start + position(vector));
    }
    if position(vectors) < positions.len() {
        visit(positions.start + position(vectors));
    }
}

/// Whether `test` is true of all `positions`. It stops at the first vector for which it is not.
#[device]
pub fn all(positions: Range<usize>, test: impl Fn(usize) -> bool) -> bool {
    let vectors = positions.len() / subgroup::size();
    for vector in 0..vectors {
        if !subgroup::all(test(positions.start + position(vector))) {
            return false;
        }
    }
    subgroup::all(position(vectors) >= positions.len() || test(positions.start + position(vectors)))
}
