//! Ways to arrange a kernel's items, which change no result.

use ka_ir::analysis::Usage;
use ka_ir::passes::{Interleaving, interleave};
use ka_ir::{Kernel, Stmt, contains, size};
use std::fmt;

/// The most statements that all of an item's copies may have, so that a compile stays short.
const MAX_SIZE: usize = 4096;

/// The most bytes of arrays that they may have. More would be set aside for every thread that the GPU can hold.
const MAX_PRIVATE_BYTES: u64 = 1024;

/// With fewer items than this for each multiprocessor, merging groups would leave it idle.
const ITEMS_PER_UNIT: u64 = 512;

/// Each pair is for the dimension before the last, and the last. The others have 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Schedule {
    /// The group, for a kernel that leaves it open. With none, the backend picks one.
    group: Option<[u32; 2]>,
    /// How many groups run as one.
    copies: [u32; 2],
    /// See [`Kernel::style`].
    style: Option<&'static str>,
}

impl Schedule {
    /// The backend's own.
    pub const PLAIN: Self = Self { group: None, copies: [1, 1], style: None };

    pub fn styled(style: &'static str) -> Self {
        Self { style: Some(style), ..Self::PLAIN }
    }

    /// Whether it changes the groups.
    pub fn regroups(&self) -> bool {
        self.group.is_some() || self.copies != [1, 1]
    }

    /// Those that often win, for launches of about this shape on a GPU with this many multiprocessors.
    pub fn worth_trying(kernel: &Kernel, shape: &[u64], units: u32) -> Vec<Self> {
        let has_loop = contains(&kernel.body, &Stmt::is_loop);
        let [line, row, tile, square] = [[1, 256], [1, 128], [8, 32], [16, 8]].map(Some);
        let all: &[_] = match (kernel.group.is_some(), shape.len()) {
            (true, 1) => &[(None, [1, 2]), (None, [1, 4]), (None, [1, 8])],
            (true, _) => &[(None, [2, 1]), (None, [2, 2]), (None, [4, 2]), (None, [4, 4])],
            (false, 1) if has_loop => &[(line, [1, 2]), (line, [1, 4]), (Some([1, 1024]), [1, 1])],
            (false, 1) => &[(line, [1, 2]), (line, [1, 4]), (line, [1, 8])],
            // Items whose loops differ do best in a square. Those that share their loads do best merged.
            (false, _) if has_loop => {
                &[(square, [1, 1]), (row, [8, 1]), (tile, [2, 2]), (tile, [4, 4]), (square, [4, 4])]
            }
            (false, _) => &[(row, [4, 1]), (row, [8, 1]), (row, [4, 2]), (tile, [2, 2]), (square, [4, 1])],
        };
        let (items, private_bytes) = (shape.iter().product::<u64>(), Usage::of(kernel).private_bytes);
        let suits = |it: &Self| {
            let copies = it.copies[0] * it.copies[1];
            let fills_the_gpu = copies == 1 || items / u64::from(copies) >= ITEMS_PER_UNIT * u64::from(units);
            let is_small = size(&kernel.body) * copies as usize <= MAX_SIZE
                && private_bytes * u64::from(copies) <= MAX_PRIVATE_BYTES;
            fills_the_gpu && is_small && it.fits(kernel, shape)
        };
        all.iter().map(|&(group, copies)| Self { group, copies, style: None }).filter(suits).collect()
    }

    /// Whether a launch of this shape has a merged group, and keeps the promise of [`Kernel::narrow`].
    pub fn fits(&self, kernel: &Kernel, shape: &[u64]) -> bool {
        let mut padded = 1u64;
        let has_room = shape.iter().enumerate().all(|(d, &extent)| {
            let after = shape.len() - 1 - d;
            let open = self.group.map_or(1, |group| of_dimension(group, after));
            let group = u64::from(kernel.group.as_ref().map_or(open, |group| group[d]));
            padded = padded.saturating_mul(extent.div_ceil(group).saturating_mul(group));
            extent >= group * u64::from(of_dimension(self.copies, after))
        });
        !self.regroups() || (has_room && (!kernel.narrow || padded <= i32::MAX as u64))
    }

    /// Rewrites an optimised kernel, unless it can't have this schedule. The result tells how to launch it.
    pub fn apply(&self, kernel: &mut Kernel) -> Option<Vec<Interleaving>> {
        let rank = usize::from(kernel.rank);
        kernel.style = self.style;
        if let Some(group) = self.group {
            kernel.group = Some((0..rank).rev().map(|after| of_dimension(group, after)).collect());
        }
        let copies = (0..rank).map(|after| (rank - 1 - after, of_dimension(self.copies, after)));
        copies.filter(|&(_, copies)| copies > 1).map(|(d, copies)| interleave(kernel, d as u8, copies)).collect()
    }
}

/// The number for the dimension that has this many after it.
fn of_dimension(pair: [u32; 2], after: usize) -> u32 {
    pair.into_iter().rev().nth(after).unwrap_or(1)
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.group {
            Some([rows, columns]) => write!(f, "groups of {rows}×{columns}")?,
            None if self.regroups() => write!(f, "the same groups")?,
            None => write!(f, "{}", self.style.unwrap_or("constants alone"))?,
        }
        match self.copies {
            [1, 1] => Ok(()),
            [rows, columns] => write!(f, ", merged {rows}×{columns}"),
        }
    }
}
