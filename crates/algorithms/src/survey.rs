//! What a CPU finds out before a long sort, so that it can leave passes out.
//!
//! The *findings* are one word, which stays on the device: the host queues every pass, and one that is not needed ends
//! at once. The passes that do run come first, so each knows which way it moves the elements.

use crate::cut::piece;
use crate::lanes;
use ka_core::{
    Atomic, Buffer, Device, DeviceSlice, Element, Result, device, global_id, global_size, group_id, kernel, subgroup,
};
use std::ops::Range;

/// The findings have these bits, and above them one for each pass that elements in no order need.
const NOT_IN_ORDER: u32 = 1;
const NOT_REVERSED: u32 = 2;
const FIRST_PASS: u32 = 2;

/// Findings to which no group has added yet.
pub fn findings(device: &Device) -> Result<Buffer<u32>> {
    device.zeros(1)
}

/// How some elements stand.
#[device]
#[derive(Clone, Copy)]
pub struct Order {
    pub is_sorted: bool,
    /// Whether turning them round sorts them.
    pub is_reversed: bool,
}

#[device]
impl Order {
    /// Of each position in `firsts` and the next. A pair either `rises` or `falls`, or both if its order can't show.
    pub fn of(firsts: Range<usize>, rises: impl Fn(usize) -> bool, falls: impl Fn(usize) -> bool) -> Self {
        Self { is_sorted: lanes::all(firsts.clone(), rises), is_reversed: lanes::all(firsts, falls) }
    }

    /// Adds this group's findings to those of the others.
    pub fn report(self, passes: u32, findings: &[Atomic<u32>]) {
        let bits = if self.is_sorted { 0 } else { NOT_IN_ORDER } | if self.is_reversed { 0 } else { NOT_REVERSED };
        if subgroup::lane() == 0 {
            findings[0].fetch_or(bits | passes << FIRST_PASS);
        }
    }
}

/// The pairs of neighbours that this group looks at, among `len` elements, by the position of the first.
#[device]
pub fn own_pairs(run_len: usize, len: usize) -> Range<usize> {
    piece(group_id(), run_len, len - 1)
}

/// A bit for each pass that is needed.
#[device]
pub fn passes(findings: u32) -> u32 {
    if !findings & (NOT_IN_ORDER | NOT_REVERSED) == 0 { findings >> FIRST_PASS } else { 0 }
}

/// Ends a sort whose passes went back and forth between `x` and `spare`.
pub fn finish<T: Element>(
    device: &Device,
    x: &mut DeviceSlice<T>,
    spare: &DeviceSlice<T>,
    findings: &DeviceSlice<u32>,
) -> Result<()> {
    device.launch(x.len(), settle(x, spare, findings))
}

#[kernel]
fn settle<T: Element>(x: &mut [T], spare: &[T], findings: &[u32]) {
    let at = global_id();
    if passes(findings[0]).count_ones() % 2 == 1 {
        x[at] = spare[at];
    } else if findings[0] & (NOT_IN_ORDER | NOT_REVERSED) == NOT_IN_ORDER && at < global_size() / 2 {
        x.swap(at, global_size() - 1 - at);
    }
}
