//! Lays a range of up to six dimensions out on OpenCL's three axes.
//!
//! The last dimension goes on axis 0, the one before it on axis 1, and all the others on axis 2.

use super::Grid;
use crate::facts::Facts;
use ka_core::backend::Launch;
use ka_ir::c::builtin_name;
use ka_ir::{Builtin, Kernel};

/// The work-items in a work-group when the kernel leaves that open.
const USUAL_SIZE: usize = 256;

/// On a CPU, a launch of fewer items than this gets a quarter of that, so that it still spreads over the cores.
const FEW_ITEMS: u64 = 65_535;

pub struct Layout {
    rank: u8,
    is_pocl: bool,
    max_local_shape: [usize; 3],
    groups: Groups,
}

enum Groups {
    /// The kernel can't tell, so each launch picks a shape.
    Free { max_size: usize, is_cpu: bool },
    /// A work-group has the shape of the kernel's group.
    Shaped(Vec<u32>),
    /// A work-group has the items of the kernel's group in one row, since its shape doesn't fit.
    Flat(Vec<u32>),
}

impl Layout {
    pub fn new(facts: &Facts, kernel: &Kernel, max_size: usize) -> Self {
        let groups = match kernel.group.clone() {
            None => Groups::Free { max_size: max_size.min(USUAL_SIZE), is_cpu: facts.is_cpu },
            Some(group) if group.len() <= 3 && fits(on_axes(&group), facts.max_local_shape) => Groups::Shaped(group),
            Some(group) => Groups::Flat(group),
        };
        Self { rank: kernel.rank, is_pocl: facts.is_pocl, max_local_shape: facts.max_local_shape, groups }
    }

    /// The work-group's shape, if it is the same for each launch.
    fn fixed_local(&self) -> Option<[usize; 3]> {
        match &self.groups {
            Groups::Free { .. } => None,
            Groups::Shaped(group) => Some(on_axes(group)),
            Groups::Flat(group) => Some([on_axes(group).iter().product(), 1, 1]),
        }
    }

    /// What stands before the kernel's signature.
    pub fn attribute(&self) -> String {
        let attribute = |[x, y, z]: [usize; 3]| format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))\n");
        self.fixed_local().map(attribute).unwrap_or_default()
    }

    /// Declares the builtins. If the last groups may be ragged, their padding then returns.
    pub fn builtins(&self, may_be_ragged: bool) -> String {
        let mut text = String::new();
        let mut declare =
            |builtin, value: String| text += &format!("    const ulong {} = {value};\n", builtin_name(builtin));
        let shape = |d| builtin_name(Builtin::GlobalShape(d));
        for d in 0..self.rank {
            let id = self.global_id(self.axis(d));
            match &self.groups {
                Groups::Free { .. } => declare(Builtin::GlobalIndex(d), self.unfold(d, id, shape)),
                Groups::Shaped(group) => {
                    declare(Builtin::GroupIndex(d), format!("{id} / {}", group[usize::from(d)]));
                    declare(Builtin::LocalIndex(d), format!("get_local_id({})", self.axis(d)));
                    declare(Builtin::GlobalIndex(d), id);
                }
                Groups::Flat(group) => {
                    let extent = |d: u8| group[usize::from(d)];
                    let after = |d: u8| (d..self.rank).map(extent).product::<u32>();
                    let id = if self.axis(d) == 0 { format!("{id} / {}", after(0)) } else { id };
                    let groups = |d| format!("(({} - 1) / {} + 1)", shape(d), extent(d));
                    declare(Builtin::GroupIndex(d), self.unfold(d, id, groups));
                    declare(
                        Builtin::LocalIndex(d),
                        format!("(uint)get_local_id(0) / {} % {}", after(d + 1), extent(d)),
                    );
                    let [group, local] = [Builtin::GroupIndex(d), Builtin::LocalIndex(d)].map(builtin_name);
                    declare(Builtin::GlobalIndex(d), format!("{group} * {} + {local}", extent(d)));
                }
            }
        }
        if may_be_ragged {
            let is_past = |d| format!("{} >= {}", builtin_name(Builtin::GlobalIndex(d)), shape(d));
            text += &format!("    if ({}) return;\n", (0..self.rank).map(is_past).collect::<Vec<_>>().join(" || "));
        }
        text
    }

    /// Where PoCL 7.1 runs a group's first work-item apart from the others, its `get_global_id` is the next group's.
    fn global_id(&self, axis: u8) -> String {
        if self.is_pocl {
            format!("(ka_origin{axis} + get_group_id({axis}) * get_local_size({axis}) + get_local_id({axis}))")
        } else {
            format!("(ka_origin{axis} + get_global_id({axis}))")
        }
    }

    /// How many of OpenCL's axes are in use.
    pub fn axes(&self) -> usize {
        usize::from(self.axis(0)) + 1
    }

    fn axis(&self, dimension: u8) -> u8 {
        (self.rank - 1 - dimension).min(2)
    }

    /// The part of an axis's `index` that belongs to dimension `d`. Padding shows in dimension 0.
    fn unfold(&self, d: u8, index: String, extent: impl Fn(u8) -> String) -> String {
        let inner = (d + 1..self.rank).filter(|&inner| self.axis(inner) == self.axis(d));
        let index = inner.fold(index, |index, inner| format!("{index} / {}", extent(inner)));
        if d > 0 && self.axis(d) == 2 { format!("{index} % {}", extent(d)) } else { index }
    }

    /// A work-group whose size is open gets at most `kernels_limit` work-items.
    pub fn grid(&self, launch: &Launch<'_>, kernels_limit: usize) -> Grid {
        match self.groups {
            Groups::Free { max_size, is_cpu } => {
                let (items, max_size) = (on_axes(launch.shape), max_size.min(kernels_limit));
                // A CPU gains nothing from a hint, and PoCL would compile the kernel again for it.
                let hint = launch.group_hint.filter(|_| !is_cpu).map(on_axes);
                let hint =
                    hint.filter(|&hint| hint.iter().product::<usize>() <= max_size && fits(hint, self.max_local_shape));
                let is_few = is_cpu && launch.shape.iter().product::<u64>() < FEW_ITEMS;
                let size = if is_few { max_size.min(USUAL_SIZE / 4) } else { max_size };
                let local = hint.unwrap_or_else(|| self.free_local(items, size));
                Grid::new(std::array::from_fn(|axis| items[axis].div_ceil(local[axis]) as u64), local)
            }
            Groups::Shaped(ref group) | Groups::Flat(ref group) => {
                let mut groups = [1; 3];
                for (d, (items, extent)) in (0..).zip(launch.shape.iter().zip(group)) {
                    groups[usize::from(self.axis(d))] *= items.div_ceil(u64::from(*extent));
                }
                Grid::new(groups, self.fixed_local().expect("the kernel has a group"))
            }
        }
    }

    /// A work-group of at most `size`. Its extents are powers of 4, so that few shapes ever occur,
    /// and the outermost axis in use takes all the room that the others leave.
    fn free_local(&self, items: [usize; 3], size: usize) -> [usize; 3] {
        let outermost = usize::from(self.axis(0));
        let mut room = size;
        std::array::from_fn(|axis| {
            let wanted = if axis == outermost { usize::MAX } else { items[axis] };
            let mut extent = 1;
            while extent < wanted && extent * 4 <= room.min(self.max_local_shape[axis]) {
                extent *= 4;
            }
            room /= extent;
            extent
        })
    }
}

/// The product of the extents on each axis.
fn on_axes<T: Copy + Into<u64>>(extents: &[T]) -> [usize; 3] {
    let mut axes = [1; 3];
    for (axis, &extent) in extents.iter().rev().enumerate() {
        axes[axis.min(2)] *= extent.into() as usize;
    }
    axes
}

fn fits(local: [usize; 3], max: [usize; 3]) -> bool {
    local.iter().zip(max).all(|(&extent, max)| extent <= max)
}
