//! Chooses the dimension along which a vector's items lie.

use ka_ir::{BinaryOp, Builtin, Kernel, Op, Space, StmtKind, Value, walk};
use rustc_hash::FxHashMap;

/// It is the last, unless groups are too thin there, or some other runs along memory in its place.
pub fn of(kernel: &Kernel) -> u8 {
    let (dimensions, last) = (0..kernel.rank, kernel.rank - 1);
    match &kernel.group {
        Some(group) => dimensions.max_by_key(|&d| group[usize::from(d)].min(4)).unwrap_or(last),
        None => dimension_along_memory(kernel).unwrap_or(last),
    }
}

/// The dimensions that an integer is a sum of, as bits, whether they have a factor or not.
#[derive(Clone, Copy, Default)]
struct Terms {
    plain: u8,
    scaled: u8,
}

/// The one dimension that is a plain term in indices of buffers, if some index has it beside a scaled last one.
/// An index with only one of them, as of a bias for each row, says nothing of how the rows lie.
fn dimension_along_memory(kernel: &Kernel) -> Option<u8> {
    let (last, mut known) = (1 << (kernel.rank - 1), FxHashMap::<Value, Terms>::default());
    let (mut plain, mut is_across_rows) = (0, false);
    walk(&kernel.body, &mut |stmt| {
        let terms = |value| match *kernel.op(value) {
            Op::Builtin(Builtin::GlobalIndex(d)) => Terms { plain: 1 << d, scaled: 0 },
            _ => known.get(&value).copied().unwrap_or_default(),
        };
        if let Some(at) = kernel.address_of(stmt)
            && matches!(kernel.memories[at.memory].space, Space::Buffer { .. })
        {
            let index = terms(at.index);
            plain |= index.plain;
            is_across_rows |= index.plain != 0 && index.scaled & last != 0;
        } else if let StmtKind::Let(value) = stmt.kind {
            let mut sum = Terms::default();
            kernel.op(value).for_each_operand(|operand| sum.add(terms(operand)));
            // A constant factor is most likely the size of an element, and any other the length of a row.
            if let Op::Binary(BinaryOp::Mul, a, b) = *kernel.op(value)
                && [a, b].iter().all(|&factor| kernel.constant(factor).is_none())
            {
                sum = Terms { plain: 0, scaled: sum.plain | sum.scaled };
            }
            known.insert(value, sum);
        }
    });
    (is_across_rows && plain.is_power_of_two()).then_some(plain.trailing_zeros() as u8)
}

impl Terms {
    fn add(&mut self, other: Self) {
        (self.plain, self.scaled) = (self.plain | other.plain, self.scaled | other.scaled);
    }
}
