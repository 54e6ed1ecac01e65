//! Lays a range of up to six dimensions out on the three axes along which a GPU's driver runs workgroups.
//!
//! The last dimension goes on axis 0, the one before it on axis 1, and all the others on axis 2. A range that is past
//! the driver's limits runs in pieces, each of which is told where it starts. A [`Layout`] gives both sides of that:
//! the [pass](Layout::apply) by which an item finds its place, and the [plan](Layout::plan) of each launch.

mod pass;
mod plan;

pub use pass::{Parameter, Placed};
pub use plan::{Grid, Piece, Tile};

use crate::{Kernel, Type};

/// The most groups that any GPU takes along axes 1 and 2, and that WebGPU does along axis 0.
pub const PORTABLE_GROUPS: u64 = 65_535;

/// The bits that [`Argument::Tile`] has for each dimension.
const TILE_FIELD: u32 = 4;

/// What a target can do.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most items along each axis of a workgroup.
    pub workgroup: [u32; 3],
    /// The most workgroups along each axis of a piece.
    pub groups: [u64; 3],
    /// The most items in a piece.
    pub items: u64,
    /// Whether a group that the kernel leaves open is one row of the driver's, whose items the kernel arranges.
    pub tiles_in_rows: bool,
    /// Whether 64-bit arithmetic is as cheap as any.
    pub is_wide: bool,
}

/// A number that a kernel is given for each piece. Each but the last two is of a dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// The items of the whole range.
    Shape(u8),
    /// The piece's first group.
    Origin(u8),
    /// The piece's groups.
    Count(u8),
    /// What stands in for a division by those.
    Reciprocal(u8),
    /// The logarithm of each extent of an open group.
    Tile,
    /// 0, which a compiler can't know.
    Zero,
}

impl Argument {
    /// What generated code calls it.
    pub fn name(self) -> String {
        match self {
            Self::Shape(d) => format!("shape{d}"),
            Self::Origin(d) => format!("origin{d}"),
            Self::Count(d) => format!("count{d}"),
            Self::Reciprocal(d) => format!("reciprocal{d}"),
            Self::Tile => "tile".into(),
            Self::Zero => "zero".into(),
        }
    }
}

/// How one kernel's launches are laid out on one target.
#[derive(Clone, Debug)]
pub struct Layout {
    rank: usize,
    narrow: bool,
    /// If there is none, the kernel can't tell, and each launch picks one.
    group: Option<Vec<u32>>,
    /// Whether a workgroup has the group's items in one row, and not in its shape.
    is_row: bool,
    limits: Limits,
}

impl Layout {
    /// The layout for the kernel's rank and group.
    pub fn new(kernel: &Kernel, limits: Limits) -> Self {
        let is_row = kernel.group.as_ref().map_or(limits.tiles_in_rows, |group| !limits.has_room_for(group));
        Self { rank: kernel.rank.into(), narrow: kernel.narrow, group: kernel.group.clone(), is_row, limits }
    }

    /// The workgroup's shape, if it is the same for each launch.
    pub fn fixed_workgroup(&self) -> Option<[u32; 3]> {
        self.group.as_deref().map(|group| self.workgroup(group))
    }

    fn workgroup(&self, group: &[u32]) -> [u32; 3] {
        if self.is_row {
            return [group.iter().product(), 1, 1];
        }
        std::array::from_fn(|axis| group.iter().rev().nth(axis).copied().unwrap_or(1))
    }

    /// How many dimensions come after `d`.
    fn after(&self, d: usize) -> usize {
        self.rank - 1 - d
    }

    fn index_type(&self) -> Type {
        if self.narrow && !self.limits.is_wide { Type::U32 } else { Type::U64 }
    }

    /// Whether pieces may start at different places in a dimension.
    fn has_origin(&self, d: usize) -> bool {
        let holds_narrow_rows = self.limits.groups[0] >= i32::MAX as u64 && self.limits.items >= u32::MAX.into();
        self.after(d) > 0 || !(self.narrow && holds_narrow_rows)
    }
}

impl Limits {
    /// The most items of a workgroup in the dimension that has this many after it.
    fn extent(&self, after: usize) -> u32 {
        self.workgroup.get(after).copied().unwrap_or(1)
    }

    fn has_room_for(&self, group: &[u32]) -> bool {
        group.iter().rev().enumerate().all(|(after, &extent)| extent <= self.extent(after))
    }
}
