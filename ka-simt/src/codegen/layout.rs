//! Lays a range of up to six dimensions out on a grid of blocks.
//!
//! The last dimension goes on `x`, the one before it on `y`, and all the others on `z`. A range that is
//! past the grid's limits runs in pieces, each of which is told where it starts.

use super::dialect::Cpp;
use super::signature::Argument;
use ka_ir::c::{Dialect, builtin_name};
use ka_ir::{Builtin, Kernel, MAX_RANK, Type};

/// The most threads in a block whose size the kernel leaves open.
pub(crate) const MAX_FREE_BLOCK: u32 = 256;

/// Such a block shrinks to no fewer than this, unless the whole range is smaller.
pub(crate) const MIN_FREE_BLOCK: u32 = 64;

/// With this many blocks for each multiprocessor, none has a quarter more work than the mean.
const BLOCKS_PER_MULTIPROCESSOR: u64 = 4;

const AXES: [char; 3] = ['x', 'y', 'z'];
const MAX_BLOCK_SHAPE: [u32; 3] = [1024, 1024, 64];
const MAX_GRID_SHAPE: [u64; 3] = [(1 << 31) - 1, 65_535, 65_535];

/// HIP counts a launch's threads in 32 bits.
const MAX_THREADS: u64 = u32::MAX as u64;

pub(crate) struct Layout {
    rank: usize,
    narrow: bool,
    blocks: Blocks,
}

enum Blocks {
    /// The kernel can't tell, so each launch picks a shape.
    Free,
    /// A block has the shape of the kernel's group.
    Shaped(Vec<u32>),
    /// A block has the items of the kernel's group in one row, since their shape doesn't fit.
    Flat(Vec<u32>),
}

impl Layout {
    pub(super) fn new(kernel: &Kernel) -> Self {
        let blocks = match kernel.group.clone() {
            None => Blocks::Free,
            Some(group) if as_block(&group).is_some() => Blocks::Shaped(group),
            Some(group) => Blocks::Flat(group),
        };
        Self { rank: kernel.rank.into(), narrow: kernel.narrow, blocks }
    }

    pub fn is_free(&self) -> bool {
        matches!(self.blocks, Blocks::Free)
    }

    pub(super) fn max_block(&self) -> u32 {
        match &self.blocks {
            Blocks::Free => MAX_FREE_BLOCK,
            Blocks::Shaped(group) | Blocks::Flat(group) => group.iter().product(),
        }
    }

    fn index_type(&self) -> Type {
        if self.narrow { Type::U32 } else { Type::U64 }
    }

    /// The `x` axis always has room for a narrow launch.
    fn has_origin(&self, d: usize) -> bool {
        !self.narrow || d + 1 < self.rank
    }

    /// The dimensions that share `z` with an earlier one.
    fn folded(&self) -> std::ops::Range<usize> {
        1..self.rank.saturating_sub(2)
    }

    /// What [`builtins`](Self::builtins) must be told of each piece.
    pub(super) fn parameters(&self) -> Vec<(String, Type, Argument)> {
        let origins = (0..self.rank).filter(|&d| self.has_origin(d));
        let mut all =
            Vec::from_iter(origins.map(|d| (format!("ka_origin{d}"), self.index_type(), Argument::Origin(d))));
        for d in self.folded() {
            all.push((format!("ka_count{d}"), Type::U32, Argument::Count(d)));
            all.push((format!("ka_reciprocal{d}"), Type::U64, Argument::Reciprocal(d)));
        }
        all
    }

    /// Declares the builtins. If the last groups may be ragged, their padding then returns.
    pub(super) fn builtins(&self, may_be_ragged: bool) -> String {
        let index = Cpp.type_name(self.index_type());
        let mut lines = Vec::new();
        let mut past_the_end = Vec::new();
        let mut on_z = String::from("blockIdx.z");
        for d in (0..self.rank).rev() {
            let [group, local, global, shape] =
                [Builtin::GroupIndex, Builtin::LocalIndex, Builtin::GlobalIndex, Builtin::GlobalShape]
                    .map(|builtin| builtin_name(builtin(d as u8)));
            let block = match self.rank - 1 - d {
                axis @ (0 | 1) => format!("blockIdx.{}", AXES[axis]),
                _ if d == 0 => on_z.clone(),
                _ => {
                    lines.push(format!("const u32 ka_outer{d} = (u32)({on_z} * ka_reciprocal{d} >> 32);"));
                    format!("({} - ka_outer{d} * ka_count{d})", std::mem::replace(&mut on_z, format!("ka_outer{d}")))
                }
            };
            let origin = if self.has_origin(d) { format!("ka_origin{d} + ") } else { String::new() };
            let (position, extent) = self.in_block(d);
            lines.push(format!("const u64 {group} = {origin}{block}, {local} = {position};"));
            lines.push(format!("const u64 {global} = ({index}){group} * {extent} + ({index}){local};"));
            past_the_end.push(format!("({index}){global} >= ({index}){shape}"));
        }
        if may_be_ragged {
            lines.push(format!("if ({}) return;", past_the_end.join(" || ")));
        }
        lines.iter().map(|line| format!("    {line}\n")).collect()
    }

    /// A thread's position in its block along dimension `d`, and the block's extent there.
    fn in_block(&self, d: usize) -> (String, String) {
        match (&self.blocks, AXES.get(self.rank - 1 - d)) {
            (Blocks::Flat(group), _) => {
                let inner: u32 = group[d + 1..].iter().product();
                (format!("threadIdx.x / {inner}U % {}U", group[d]), format!("{}U", group[d]))
            }
            (_, None) => ("0U".into(), "1U".into()),
            (Blocks::Free, Some(axis)) => (format!("threadIdx.{axis}"), format!("blockDim.{axis}")),
            (Blocks::Shaped(group), Some(axis)) => (format!("threadIdx.{axis}"), format!("{}U", group[d])),
        }
    }

    /// The grid for a launch. A free block has the shape of `hint` if it can, and else at most `size` threads.
    pub fn grid(&self, shape: &[u64], hint: Option<&[u32]>, size: u32, warp_size: u32) -> Grid {
        let block = match &self.blocks {
            Blocks::Free => (hint.and_then(as_block).filter(|block| block.iter().product::<u32>() <= MAX_FREE_BLOCK))
                .unwrap_or_else(|| free_block(shape, size, warp_size)),
            Blocks::Shaped(group) => as_block(group).expect("it was found to fit"),
            Blocks::Flat(group) => [group.iter().product(), 1, 1],
        };
        let mut grid = Grid { rank: self.rank, block, groups: [1; MAX_RANK], step: [1; MAX_RANK] };
        let mut room = MAX_GRID_SHAPE;
        let mut room_in_all = MAX_THREADS / u64::from(block.iter().product::<u32>());
        for (from_last, d) in (0..self.rank).rev().enumerate() {
            let extent = match &self.blocks {
                Blocks::Flat(group) => group[d],
                _ => block.get(from_last).copied().unwrap_or(1),
            };
            let room = &mut room[from_last.min(2)];
            grid.groups[d] = shape[d].div_ceil(extent.into());
            grid.step[d] = grid.groups[d].min(*room).min(room_in_all);
            *room /= grid.step[d];
            room_in_all /= grid.step[d];
        }
        grid
    }
}

/// The block that has the shape of `group`, if there can be one.
fn as_block(group: &[u32]) -> Option<[u32; 3]> {
    let mut extents = group.iter().rev().copied();
    let block = [(); 3].map(|()| extents.next().unwrap_or(1));
    let fits = block.iter().zip(MAX_BLOCK_SHAPE).all(|(&extent, max)| extent <= max);
    (fits && extents.all(|extent| extent == 1)).then_some(block)
}

/// The threads in a free block: `most`, or fewer if that would leave some of the multiprocessors idle.
pub(crate) fn spread_block_size(shape: &[u64], most: u32, multiprocessors: u32) -> u32 {
    let blocks = BLOCKS_PER_MULTIPROCESSOR * u64::from(multiprocessors.max(1));
    let share = shape.iter().product::<u64>() / blocks;
    1 << share.clamp(MIN_FREE_BLOCK.into(), most.into()).ilog2()
}

/// A tile of at most `size` threads, a power of two. It is a warp wide, or wider if the range is flat.
fn free_block(shape: &[u64], size: u32, warp_size: u32) -> [u32; 3] {
    let covering = |axis: usize, most: u32| {
        let items = shape.iter().rev().nth(axis).copied().unwrap_or(1);
        (items.min(most.min(MAX_BLOCK_SHAPE[axis]).into()) as u32).next_power_of_two()
    };
    let room = size / covering(0, warp_size.min(size));
    let y = covering(1, room);
    let z = covering(2, room / y);
    [covering(0, size / y / z), y, z]
}

/// The blocks of one launch.
pub(crate) struct Grid {
    rank: usize,
    /// The threads in each.
    pub block: [u32; 3],
    /// Their number in each dimension.
    groups: [u64; MAX_RANK],
    /// The most that one piece has of those.
    step: [u64; MAX_RANK],
}

/// A box of blocks that one call of the driver runs.
pub(crate) struct Piece {
    pub origin: [u64; MAX_RANK],
    pub count: [u64; MAX_RANK],
    /// Their number on each axis.
    pub blocks: [u32; 3],
}

impl Piece {
    /// `n * reciprocal >> 32` is `n / count`, since both are below 2^16 on the `z` axis.
    pub fn reciprocal(&self, d: usize) -> u64 {
        (1 << 32) / self.count[d] + 1
    }
}

impl Grid {
    pub fn pieces(&self) -> impl Iterator<Item = Piece> {
        let next = |&(mut origin): &[u64; MAX_RANK]| {
            let d = (0..self.rank).rfind(|&d| self.groups[d] - origin[d] > self.step[d])?;
            origin[d] += self.step[d];
            origin[d + 1..].fill(0);
            Some(origin)
        };
        std::iter::successors(Some([0; MAX_RANK]), next).map(|origin| {
            let count = std::array::from_fn(|d| self.step[d].min(self.groups[d] - origin[d]));
            let mut blocks = [1; 3];
            for (from_last, &count) in count[..self.rank].iter().rev().enumerate() {
                blocks[from_last.min(2)] *= count as u32;
            }
            Piece { origin, count, blocks }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(shape: &[u64], group: Option<&[u32]>) -> Grid {
        let kernel = Kernel { rank: shape.len() as u8, group: group.map(Vec::from), ..Kernel::default() };
        Layout::new(&kernel).grid(shape, None, 256, 32)
    }

    #[test]
    fn a_free_block_follows_the_range() {
        let shapes: [&[u64]; 6] = [&[1 << 20], &[5], &[1000, 1000], &[2, 1000], &[1000, 3], &[9, 1000, 1, 1]];
        let blocks = [[256, 1, 1], [8, 1, 1], [32, 8, 1], [128, 2, 1], [4, 64, 1], [1, 1, 64]];
        assert_eq!(shapes.map(|shape| grid(shape, None).block), blocks);
    }

    #[test]
    fn a_small_range_takes_small_blocks() {
        let shapes: [&[u64]; 5] = [&[1], &[16_384], &[300, 300], &[135_168], &[1 << 40]];
        assert_eq!(shapes.map(|shape| spread_block_size(shape, 256, 132)), [64, 64, 128, 256, 256]);
        assert_eq!(spread_block_size(&[1 << 40], 128, 132), 128);
    }

    #[test]
    fn pieces_are_within_the_limits_and_cover_the_range() {
        let cases: [(&[u64], &[u32]); 5] = [
            (&[1 << 33], &[1]),
            (&[1 << 34], &[1024]),
            (&[70_001, 1 << 20], &[1, 256]),
            (&[300, 300, 300, 2, 2], &[1, 1, 1, 2, 2]),
            (&[128 << 17, 2, 2], &[128, 2, 2]),
        ];
        for (shape, group) in cases {
            let grid = grid(shape, Some(group));
            let (mut items, mut origins) = (0, std::collections::HashSet::new());
            for piece in grid.pieces() {
                let threads: u64 = piece.blocks.iter().chain(&grid.block).map(|&extent| u64::from(extent)).product();
                assert!(piece.blocks.iter().zip(MAX_GRID_SHAPE).all(|(&blocks, max)| u64::from(blocks) <= max));
                assert!(threads <= MAX_THREADS && origins.insert(piece.origin), "{shape:?}");
                items += threads;
            }
            assert!(origins.len() > 1);
            assert_eq!(items, shape.iter().product(), "{shape:?}");
        }
    }

    #[test]
    fn a_reciprocal_divides_exactly() {
        for count in 1..=MAX_GRID_SHAPE[2] {
            let reciprocal = Piece { origin: [0; MAX_RANK], count: [count; MAX_RANK], blocks: [1; 3] }.reciprocal(0);
            let last_multiple = MAX_GRID_SHAPE[2] / count * count;
            for n in [last_multiple - 1, last_multiple, MAX_GRID_SHAPE[2]] {
                assert_eq!((n * reciprocal) >> 32, n / count);
            }
        }
    }
}
