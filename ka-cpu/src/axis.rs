//! Chooses the dimension along which a vector's items lie.

use crate::style::Style;
use ka_ir::analysis::Affine;
use ka_ir::{Builtin, Kernel, Op, Space, Value, walk};
use rustc_hash::FxHashMap;

/// A row of fewer items than this spends much of its time in vectors that are partly off.
const SHORT: u64 = 32;

/// It is the last, unless groups are too thin there, or some other runs along memory in its place.
pub fn of(kernel: &Kernel) -> u8 {
    let (dimensions, last) = (0..kernel.rank, kernel.rank - 1);
    match &kernel.group {
        Some(group) => dimensions.max_by_key(|&d| group[usize::from(d)].min(4)).unwrap_or(last),
        None => {
            let (usual, extent) = (dimension_along_memory(kernel).unwrap_or(last), |d| kernel.extents[usize::from(d)]);
            let is_overruled = Style::LongAxis.is_of(kernel) && extent(usual).is_some_and(|extent| extent < SHORT);
            dimensions.max_by_key(|&d| extent(d).unwrap_or(u64::MAX)).filter(|_| is_overruled).unwrap_or(usual)
        }
    }
}

/// The one dimension that is a plain term in indices of buffers, if some index has it beside a scaled last one.
/// An index with only one of them, as of a bias for each row, says nothing of how the rows lie.
fn dimension_along_memory(kernel: &Kernel) -> Option<u8> {
    // The dimensions that each value comes from, as bits.
    let (last, mut known) = (1 << (kernel.rank - 1), FxHashMap::<Value, u8>::default());
    let (mut plain, mut is_across_rows) = (0, false);
    walk(&kernel.body, &mut |stmt| {
        let of = |value| match *kernel.op(value) {
            Op::Builtin(Builtin::GlobalIndex(d)) => 1 << d,
            _ => known.get(&value).copied().unwrap_or(0),
        };
        if let Some(at) = kernel.address_of(stmt)
            && matches!(kernel.memories[at.memory].space, Space::Buffer { .. })
        {
            // A coefficient is most likely the size of an element, and a second factor the length of a row.
            let [mut alone, mut scaled] = [0, 0];
            for (_, factors) in Affine::of_low_bits(kernel, at.index, 32, |it| of(it) == 0).terms {
                factors.iter().for_each(|&it| *(if factors.len() == 1 { &mut alone } else { &mut scaled }) |= of(it));
            }
            plain |= alone;
            is_across_rows |= alone != 0 && scaled & last != 0;
        } else if let Some(value) = stmt.value() {
            let mut dimensions = 0;
            kernel.op(value).for_each_operand(|operand| dimensions |= of(operand));
            known.insert(value, dimensions);
        }
    });
    (is_across_rows && plain.is_power_of_two()).then_some(plain.trailing_zeros() as u8)
}
