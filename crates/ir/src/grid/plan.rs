//! The workgroups of one launch. Nothing here allocates.

use super::{Argument, Layout, PORTABLE_GROUPS, TILE_FIELD};
use crate::MAX_RANK;

/// How to pick a group that the kernel leaves open. Its extents are powers of two.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// The most items.
    pub size: u32,
    /// The most that the last dimension takes before the others have had their turns.
    pub width: u32,
    /// Whether the extents are powers of 4, so that few shapes ever occur.
    pub is_coarse: bool,
    /// Whether the first dimension takes all the room that is left, even as padding.
    pub is_padded: bool,
}

/// The workgroups of one launch.
pub struct Grid<'a> {
    /// The items along each axis of one.
    pub workgroup: [u32; 3],
    layout: &'a Layout,
    shape: &'a [u64],
    group: [u32; MAX_RANK],
}

/// A box of workgroups that one call of the driver runs.
pub struct Piece<'a> {
    /// Their number along each axis.
    pub groups: [u32; 3],
    grid: &'a Grid<'a>,
    origin: [u64; MAX_RANK],
    count: [u64; MAX_RANK],
}

impl Layout {
    /// The grid for a launch of this shape. An open group has the shape of `hint` if a workgroup can.
    #[inline]
    pub fn plan<'a>(&'a self, shape: &'a [u64], hint: Option<&[u32]>, tile: Tile) -> Grid<'a> {
        let hint = hint.filter(|hint| !self.is_row && self.limits.has_room_for(hint));
        let group = match self.group.as_deref().or(hint) {
            Some(group) => std::array::from_fn(|d| group.get(d).copied().unwrap_or(1)),
            None => self.tile(shape, tile),
        };
        Grid { workgroup: self.workgroup(&group[..self.rank]), layout: self, shape, group }
    }

    fn tile(&self, shape: &[u64], tile: Tile) -> [u32; MAX_RANK] {
        let (mut bits, mut room) = ([0; MAX_RANK], tile.size.ilog2());
        let step = if tile.is_coarse { 2 } else { 1 };
        let mut grow = |d: usize, items: u64| {
            let most = self.limits.extent(if self.is_row { 0 } else { self.after(d) }).ilog2();
            let wanted = (u64::BITS - (items - 1).leading_zeros()).next_multiple_of(step);
            let more = wanted.min(most).saturating_sub(bits[d]).min(room) / step * step;
            (bits[d], room) = (bits[d] + more, room - more);
        };
        let last = self.rank - 1;
        grow(last, shape[last].min(tile.width.into()));
        (0..last).rev().chain([last]).for_each(|d| grow(d, shape[d]));
        if tile.is_padded {
            grow(0, u64::MAX);
        }
        bits.map(|bits| 1 << bits)
    }
}

impl Grid<'_> {
    /// The items in each workgroup.
    pub fn workgroup_size(&self) -> u32 {
        self.workgroup.iter().product()
    }

    /// Covers the range with pieces that are within the target's limits.
    #[inline]
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        self.pieces_of(self.layout.limits.items)
    }

    /// The same with pieces of at most `items`, or of one workgroup.
    #[inline]
    pub fn pieces_of(&self, items: u64) -> impl Iterator<Item = Piece<'_>> {
        let (layout, rank) = (self.layout, self.layout.rank);
        let (mut groups, mut step, mut room) = ([1; MAX_RANK], [1; MAX_RANK], layout.limits.groups);
        // A reciprocal is exact up to there.
        room[2] = room[2].min(PORTABLE_GROUPS);
        let mut room_in_all = (items.min(layout.limits.items) / u64::from(self.workgroup_size())).max(1);
        for d in (0..rank).rev() {
            let room = &mut room[layout.after(d).min(2)];
            groups[d] = self.shape[d].div_ceil(self.group[d].into());
            step[d] = groups[d].min(*room).min(room_in_all);
            assert!(step[d] == groups[d] || layout.has_origin(d), "a narrow launch's row takes one piece");
            *room /= step[d];
            room_in_all /= step[d];
        }
        let next = move |&(mut origin): &[u64; MAX_RANK]| {
            let d = (0..rank).rfind(|&d| groups[d] - origin[d] > step[d])?;
            origin[d] += step[d];
            origin[d + 1..].fill(0);
            Some(origin)
        };
        std::iter::successors(Some([0; MAX_RANK]), next).map(move |origin| {
            let count = std::array::from_fn(|d| step[d].min(groups[d] - origin[d]));
            let mut on_axes = [1; 3];
            (0..rank).for_each(|d| on_axes[layout.after(d).min(2)] *= count[d] as u32);
            Piece { groups: on_axes, grid: self, origin, count }
        })
    }
}

impl Piece<'_> {
    /// What the kernel is given for this piece.
    #[inline]
    pub fn value(&self, argument: Argument) -> u64 {
        match argument {
            Argument::Shape(d) => self.grid.shape[usize::from(d)],
            Argument::Origin(d) => self.origin[usize::from(d)],
            Argument::Count(d) => self.count[usize::from(d)],
            // The high half of `(n + 1) * reciprocal` is `n / count`, since both are below 2^16.
            Argument::Reciprocal(d) => u64::from(u32::MAX) / self.count[usize::from(d)],
            Argument::Zero => 0,
            Argument::Tile => {
                self.grid.group.iter().rev().fold(0, |tile, extent| tile << TILE_FIELD | u64::from(extent.ilog2()))
            }
        }
    }
}
