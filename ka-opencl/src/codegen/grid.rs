//! The work-items of a launch, and the pieces in which a driver can take them.

/// The work-items of one launch, by OpenCL dimension: the first varies fastest.
///
/// The runtime enqueues a large grid in pieces, in each of which OpenCL's ids start at 0. A kernel finds its
/// place by adding the [origin](super::convention::Needs::origin_axes), since Intel and NVIDIA cut OpenCL's own offset to 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The number of work-groups. None is 0.
    pub groups: [u64; 3],
    /// The shape of each. PoCL compiles the kernel again for each new one.
    pub local: [usize; 3],
}

/// Drivers count one command's work-items in 32 bits.
const MAX_ITEMS: u64 = 1 << 31;

/// The most work-groups that GPUs take along the second and third dimensions.
const MAX_OUTER_GROUPS: u64 = 65_535;

/// What one command runs, in work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

impl Grid {
    pub fn new(groups: [u64; 3], local: [usize; 3]) -> Self {
        Self { groups, local }
    }

    /// Covers the grid with pieces of at most `max_items`, or of one group. The first is the largest.
    pub fn pieces(&self, max_items: u64) -> impl Iterator<Item = Piece> {
        let mut room = (max_items.min(MAX_ITEMS) / self.local.iter().product::<usize>() as u64).max(1);
        let step: [u64; 3] = std::array::from_fn(|axis| {
            let step = self.groups[axis].min(room).min(if axis == 0 { u64::MAX } else { MAX_OUTER_GROUPS });
            room /= step;
            step
        });
        let next = move |&(mut first): &[u64; 3]| {
            let axis = (0..3).find(|&axis| self.groups[axis] - first[axis] > step[axis])?;
            first[..axis].fill(0);
            first[axis] += step[axis];
            Some(first)
        };
        std::iter::successors(Some([0; 3]), next).map(move |first| Piece {
            origin: std::array::from_fn(|axis| first[axis] as usize * self.local[axis]),
            size: std::array::from_fn(|axis| {
                step[axis].min(self.groups[axis] - first[axis]) as usize * self.local[axis]
            }),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_each_item_once() {
        let grid = Grid::new([5, 3, 4], [2, 3, 1]);
        for max_items in [1, 6, 13, 30, 70, 100, 200, u64::MAX] {
            let mut runs = [[[0; 10]; 9]; 4];
            for Piece { origin, size } in grid.pieces(max_items) {
                assert!(size.iter().product::<usize>() as u64 <= max_items.max(6));
                for plane in &mut runs[origin[2]..][..size[2]] {
                    for row in &mut plane[origin[1]..][..size[1]] {
                        row[origin[0]..][..size[0]].iter_mut().for_each(|count| *count += 1);
                    }
                }
            }
            assert_eq!(runs, [[[1; 10]; 9]; 4], "{max_items}");
        }
    }

    #[test]
    fn only_a_grid_past_the_drivers_limits_is_split() {
        let count = |groups| Grid::new(groups, [256, 1, 1]).pieces(u64::MAX).count();
        assert_eq!([count([1 << 23, 1, 1]), count([(1 << 23) + 1, 1, 1]), count([1, 70_000, 1])], [1, 2, 2]);
    }
}
