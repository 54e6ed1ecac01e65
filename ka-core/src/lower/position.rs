//! Where an item is in its range and its group.

use super::{Flow, Lowering, Val};
use crate::ErrorKind;
use ka_ir::{BinaryOp, Builtin, MAX_RANK, Op, ParamRole, Type, Value};

#[derive(Default)]
pub(super) struct Position {
    /// Where the range starts in each dimension, unless that is 0 in all.
    offsets: Vec<Value>,
    /// The rank that the kernel's code asked for, if the range has another.
    pub wanted_rank: Option<u8>,
}

impl Lowering {
    pub(super) fn declare_offsets(&mut self) {
        if self.target.has_offset {
            self.position.offsets =
                (0..self.kernel.rank).map(|_| self.new_param(Type::U64, ParamRole::Extent, "start")).collect();
        }
    }

    /// A builtin along each dimension.
    pub(crate) fn axes(&mut self, builtin: fn(u8) -> Builtin) -> Vec<Value> {
        (0..self.kernel.rank).map(|axis| self.value(Type::U64, Op::Builtin(builtin(axis)))).collect()
    }

    /// The item's index, from where the range starts.
    pub(crate) fn global_index(&mut self) -> Vec<Value> {
        let mut index = self.axes(Builtin::GlobalIndex);
        for (index, offset) in index.iter_mut().zip(self.position.offsets.clone()) {
            *index = self.binary(BinaryOp::Add, *index, offset);
        }
        index
    }

    pub(crate) fn global_id(&mut self) -> Flow<Val> {
        if self.target.has_offset && self.kernel.rank > 1 {
            let reason = "`global_id()` has no meaning in a range that has an offset and several dimensions: use `global_index()`";
            return self.refuse(ErrorKind::InvalidInput, reason);
        }
        let (index, shape) = (self.global_index(), self.axes(Builtin::GlobalShape));
        Ok(self.row_major(&index, &shape))
    }

    /// The number of groups along each dimension. A ragged last one counts.
    pub(crate) fn group_counts(&mut self) -> Vec<Value> {
        let pairs = self.axes(Builtin::GlobalShape).into_iter().zip(self.axes(Builtin::GroupShape));
        let count = |(items, extent)| {
            let last = self.binary_with(BinaryOp::Sub, items, 1);
            let last_group = self.binary(BinaryOp::Div, last, extent);
            self.binary_with(BinaryOp::Add, last_group, 1)
        };
        pairs.map(count).collect()
    }

    pub(crate) fn row_major(&mut self, index: &[Value], shape: &[Value]) -> Val {
        let zero = self.constant(0u64);
        let step = |position, (&index, &extent)| {
            let scaled = self.binary(BinaryOp::Mul, position, extent);
            self.binary(BinaryOp::Add, scaled, index)
        };
        index.iter().zip(shape).fold(zero, step).into()
    }

    pub(crate) fn product(&mut self, extents: &[Value]) -> Val {
        let one = self.constant(1u64);
        extents.iter().fold(one, |product, &extent| self.binary(BinaryOp::Mul, product, extent)).into()
    }

    /// The result of the function `name`, which the kernel takes as an array of `rank`.
    pub(crate) fn per_axis(&mut self, name: &str, rank: usize, values: Vec<Value>) -> Flow<Val> {
        if rank == values.len() {
            return Ok(Val::array(values.into_iter().map(Val::Scalar)));
        }
        self.position.wanted_rank = (1..=MAX_RANK).contains(&rank).then_some(rank as u8);
        let reason = format!(
            "`{name}()` is used with {rank} dimensions, but the range has {}: launch it with {rank}",
            values.len()
        );
        self.refuse(ErrorKind::InvalidInput, reason)
    }
}
