//! Shares a launch's items out among PoCL's work-items.
//!
//! The range is cut into *boxes*: of whole groups if the kernel can observe groups, and else of items. A few
//! work-items take boxes from a counter until none is left. PoCL itself would hand a thread its whole share at once,
//! whatever those items cost.

use crate::streaming;
use crate::tally::{self, Tally};
use ka_core::backend::Launch;
use ka_ir::MAX_RANK;
use ka_opencl::runtime::Grid;

/// Enough boxes that threads finish together even where items differ in cost.
const BOXES_PER_THREAD: u64 = 64;

/// A work-item takes this part of one thread's share of the boxes that are left.
const TAKES_PER_SHARE: u64 = 6;

/// PoCL may hand a thread two work-items while another gets none, unless there are twice as many as threads.
const WORK_ITEMS_PER_THREAD: u64 = 2;

/// Enough items that finding a box costs little beside running it.
const MAX_BOX_ITEMS: u64 = 8192;

/// The items in a row of a tall box.
const TALL_BOX_ROW: u64 = 32;

/// What a launch tells its work-items, after the extents of a box.
#[derive(Clone, Copy)]
pub enum Extra {
    /// Whether its data are too large for the cache.
    IsLarge,
    /// The elements of the longest buffer that is tallied, or 0 if all are updated directly.
    TallyLen,
    /// Into how many parts a work-item divides the boxes that are left, when it takes one of those.
    Shares,
}

impl Extra {
    pub const COUNT: usize = 3;

    pub fn position(self, rank: usize) -> usize {
        rank + self as usize
    }
}

/// What the choice of boxes depends on, besides the launch's shape.
pub struct Tiling {
    pub group: Option<Vec<u32>>,
    /// The dimension along which a box grows first.
    pub axis: usize,
    pub threads: u64,
    /// The lanes of the widest vector.
    pub lanes: u64,
    /// Fewer items than this are faster as scalars.
    pub shortest_vector: u64,
    /// The rows that the kernel runs at once.
    pub rows: u64,
    /// Whether rows should be short, so that the next row finds in the cache what this one brought in.
    pub is_tall: bool,
    /// The bytes from which a launch is too large for the cache.
    pub large: u64,
    pub tallies: Vec<Tally>,
}

impl Tiling {
    pub fn grid(&self, launch: &Launch<'_>) -> Grid {
        let lens = self.tallies.iter().map(|tally| launch.buffers[tally.slot].len as u64 / u64::from(tally.ty.size()));
        let (mut grid, rank) = (self.boxes(launch.shape), launch.shape.len());
        let threads = self.threads.min(grid.groups[0]);
        grid.groups[0] = if threads == 1 { 1 } else { threads * WORK_ITEMS_PER_THREAD };
        // Each thread clears its tally and merges it, which too few items would not make up for.
        let pays =
            |&len: &u64| len <= tally::MAX_LEN.into() && len / 4 <= launch.shape.iter().product::<u64>() / threads;
        grid.extras[Extra::TallyLen.position(rank)] = lens.max().filter(pays).unwrap_or(0);
        grid.extras[Extra::Shares.position(rank)] = threads * TAKES_PER_SHARE;
        grid.extras[Extra::IsLarge.position(rank)] = streaming::pays(launch, self.axis, self.large).into();
        grid
    }

    /// A grid of the boxes. The extras are a box's extents, in groups or items.
    fn boxes(&self, shape: &[u64]) -> Grid {
        let (mut units, mut unit_items) = ([1; MAX_RANK], 1);
        for (d, &extent) in shape.iter().enumerate() {
            let group = self.group.as_ref().map_or(1, |group| u64::from(group[d]));
            units[d] = extent.div_ceil(group);
            unit_items *= group;
        }
        let total: u64 = units.iter().product();
        let mut room = (total / (self.threads * BOXES_PER_THREAD)).min(MAX_BOX_ITEMS / unit_items).max(1);
        let mut grid = Grid::new([1; 3], [1; 3]);
        let others = (0..shape.len()).rev().filter(|&d| d != self.axis);
        for (nth, d) in std::iter::once(self.axis).chain(others).enumerate() {
            let multiple = match nth {
                _ if self.group.is_some() || total <= self.threads * (self.shortest_vector - 1) => 1,
                0 => self.lanes,
                1 => self.rows,
                _ => 1,
            };
            let is_cut_short = self.is_tall && self.group.is_none() && nth == 0 && units[d] < total;
            let extent = if is_cut_short { room.min(TALL_BOX_ROW) } else { room }.next_multiple_of(multiple);
            grid.extras[d] = extent.min(units[d]);
            grid.groups[0] *= units[d].div_ceil(grid.extras[d]);
            room = (room / grid.extras[d]).max(1);
        }
        grid
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn boxes(group: Option<Vec<u32>>, shape: &[u64]) -> (u64, Vec<u64>) {
        let grid = Tiling {
            group,
            axis: shape.len() - 1,
            threads: 2,
            lanes: 16,
            shortest_vector: 3,
            rows: 1,
            is_tall: false,
            large: 0,
            tallies: Vec::new(),
        }
        .boxes(shape);
        (grid.groups[0], grid.extras[..shape.len()].to_vec())
    }

    #[test]
    fn a_box_of_items_holds_whole_vectors() {
        assert_eq!(boxes(None, &[100]), (7, vec![16]));
        assert_eq!(boxes(None, &[1 << 24]), (2048, vec![8192]));
    }

    #[test]
    fn so_few_items_that_scalars_finish_first_get_a_box_each() {
        assert_eq!([boxes(None, &[4]), boxes(None, &[5])], [(4, vec![1]), (1, vec![5])]);
    }

    #[test]
    fn short_rows_and_small_groups_share_a_box() {
        assert_eq!(boxes(None, &[1 << 20, 3]), (385, vec![2730, 3]));
        assert_eq!(boxes(Some(vec![1, 2]), &[1 << 20, 2]), (256, vec![4096, 1]));
    }
}
