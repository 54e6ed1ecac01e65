//! How subgroups line up with the items' indices, which shows that `global_id() / size` is the same in each.

use super::Affine;
use crate::{BinaryOp, Builtin, CompareOp, Kernel, MAX_SUBGROUP_SIZE, Op, SubgroupOp, Value};

/// How many sums are followed from a value to an index. The limit keeps the time linear.
const MAX_STEPS: usize = 8;

pub(super) struct Alignment<'k> {
    kernel: &'k Kernel,
    group: &'k [u32],
    size: u32,
}

impl<'k> Alignment<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        let (group, size) = (kernel.group.as_deref(), kernel.subgroup_size);
        Self { kernel, group: group.unwrap_or_default(), size: size.unwrap_or(MAX_SUBGROUP_SIZE) }
    }

    /// Whether all the items of a subgroup have the same index along the dimension.
    pub fn have_one_index(&self, dimension: u8) -> bool {
        let later = self.group.get(usize::from(dimension) + 1..);
        later.is_some_and(|later| later.iter().product::<u32>().is_multiple_of(self.size))
    }

    /// If `op` can't tell a subgroup's lanes apart by their indices, the other values that it depends on.
    pub fn drops_the_lane(&self, op: &Op) -> Option<Vec<Value>> {
        let known = |value| self.kernel.constant(value).map(|constant| constant.bits());
        let (index, unit) = match *op {
            Op::Binary(BinaryOp::Shr, a, by) => (a, 1 << (known(by)? % u64::from(self.kernel.ty(a).bits()))),
            Op::Binary(BinaryOp::Div, a, by) => (a, known(by)?),
            Op::Compare(op @ (CompareOp::Lt | CompareOp::Le), a, b) => match known(a) {
                Some(bound) => (b, bound.wrapping_add((op == CompareOp::Lt).into())),
                None => (a, known(b)?.wrapping_add((op == CompareOp::Le).into())),
            },
            _ => return None,
        };
        unit.is_multiple_of(self.size.into()).then(|| self.starts_of(index))?
    }

    /// If the value is the lane plus a multiple of the size, the values that this multiple depends on.
    fn starts_of(&self, mut value: Value) -> Option<Vec<Value>> {
        let mut starts = Vec::new();
        let is_row = |d: u8| usize::from(d) + 1 == self.group.len();
        let fills_rows = self.group.last()?.is_multiple_of(self.size);
        for _ in 0..MAX_STEPS {
            value = self.before_casts(value);
            value = match *self.kernel.op(value) {
                _ if !self.kernel.ty(value).is_unsigned() => return None,
                Op::Subgroup(SubgroupOp::Lane, _) => return Some(starts),
                Op::Builtin(Builtin::LocalIndex(0)) if is_row(0) => return Some(starts),
                Op::Builtin(Builtin::LocalIndex(d) | Builtin::GlobalIndex(d)) if is_row(d) && fills_rows => {
                    return Some(starts);
                }
                Op::Binary(BinaryOp::Add, a, b) => {
                    let (start, rest) = [(a, b), (b, a)].into_iter().find(|&(start, _)| self.is_multiple(start))?;
                    starts.push(start);
                    rest
                }
                _ => return None,
            };
        }
        None
    }

    /// Looks through casts between unsigned integers, which keep the bits that tell lanes apart.
    fn before_casts(&self, mut value: Value) -> Value {
        while let Op::Cast(from) = *self.kernel.op(value)
            && [from, value].into_iter().all(|value| self.kernel.ty(value).is_unsigned())
        {
            value = from;
        }
        value
    }

    /// Whether the value is sure to be a multiple of the size.
    fn is_multiple(&self, value: Value) -> bool {
        Affine::of_low_bits(self.kernel, value, self.size.ilog2(), |_| false).terms.is_empty()
    }
}
