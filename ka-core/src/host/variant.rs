//! A kernel is lowered once, and then specialised into a fixed few variants.

use super::groups::Grid;
use super::{Arguments, Extents};
use crate::kernel::{Count, GroupShape, KernelSource, LaunchNeeds, MAX_SHARED_ARGUMENTS, Target};
use crate::{Error, ErrorKind, Result};
use ka_ir::analysis::Usage;
use ka_ir::{Access, Builtin, Op, ParamRole, Space};

/// What [`ka_ir::Kernel::narrow`] promises of items and extents, and of the bytes of a buffer.
const NARROW_COUNT: u64 = 1 << 31;
const NARROW_BYTES: u64 = 1 << 32;

/// A valid kernel as it came from Rust, and what a launch must know to pick a variant.
pub(crate) struct Lowered {
    pub ir: ka_ir::Kernel,
    pub needs: LaunchNeeds,
    /// The group that the kernel's attribute fixes.
    pub group: Option<GroupShape>,
    pub observes_groups: bool,
    pub has_subgroups: bool,
    /// Whether it has barriers or shared memory.
    pub cooperates: bool,
    /// The slot of each buffer that it may write.
    written_slots: Vec<usize>,
    /// Those of them that it has a store or an atomic for.
    pub stored_slots: Vec<usize>,
    slots: usize,
    /// That of each parameter.
    roles: Vec<ParamRole>,
}

/// The facts about a launch that are compiled into its code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// Set if the kernel observes groups.
    pub group: Option<Extents>,
    /// Set if the kernel has operations on subgroups.
    pub subgroup_size: Option<u32>,
    /// Whether each view's last stride is 1.
    pub unit_stride: bool,
    /// See [`ka_ir::Kernel::narrow`].
    pub narrow: bool,
    /// The elements that each `Shared` argument has room for.
    pub shared: [u32; MAX_SHARED_ARGUMENTS],
}

impl Lowered {
    pub fn new(source: &KernelSource, target: &Target, arguments: &Arguments<'_>) -> Result<Self> {
        let (ir, needs) = (source.lower)(target, &arguments.closures)?;
        validate(&ir, "lowering")?;
        let usage = Usage::of(&ir);
        let (mut slots, mut written_slots, mut stored_slots) = (0, Vec::new(), Vec::new());
        for (handle, memory) in ir.memories.iter() {
            if let Space::Buffer { slot, access, .. } = memory.space {
                slots = slots.max(slot as usize + 1);
                written_slots.extend((access == Access::Write).then_some(slot as usize));
                stored_slots.extend(usage.writes(handle).then_some(slot as usize));
            }
        }
        let Usage { observes_groups, has_subgroups, .. } = usage;
        let cooperates = usage.needs_whole_groups();
        Ok(Self {
            roles: ir.params.iter().map(|(_, param)| param.role).collect(),
            ir,
            needs,
            group: (source.group)(),
            observes_groups,
            has_subgroups,
            cooperates,
            written_slots,
            stored_slots,
            slots,
        })
    }

    /// The driver trusts a launch to fit its kernel, so a disagreement must end here.
    #[inline]
    pub(super) fn check(&self, arguments: &Arguments<'_>, rank: usize) -> Result<()> {
        let bound = (arguments.scalars.len(), arguments.buffers.len(), rank);
        let expected = (self.ir.params.len(), self.slots, self.ir.rank.into());
        let name = &self.ir.name;
        if bound != expected {
            Err(bug(format!("kernel `{name}` takes {expected:?} scalars, buffers and dimensions, but got {bound:?}")))
        } else if self.written_slots.iter().any(|&slot| arguments.buffers[slot].1 != Access::Write) {
            Err(bug(format!("kernel `{name}` writes a buffer that it was given only to read")))
        } else {
            Ok(())
        }
    }

    /// The most specialised variant that is right for this launch.
    #[inline(always)]
    pub(super) fn variant(&self, grid: &Grid, arguments: &Arguments<'_>) -> Variant {
        let mut unit_stride = true;
        let mut narrow = (grid.padded_items() as u64) < NARROW_COUNT
            && arguments.buffers.iter().all(|(memory, _)| (memory.len() as u64) < NARROW_BYTES);
        for (&role, &bits) in self.roles.iter().zip(&arguments.scalars) {
            narrow &= role == ParamRole::Plain || bits < NARROW_COUNT;
            unit_stride &= role != ParamRole::InnerStride || bits == 1;
        }
        let (group, shared) = (grid.group.filter(|_| self.observes_groups), self.shared_capacities(arguments));
        Variant { group, subgroup_size: grid.subgroup_size, unit_stride, narrow, shared }
    }

    /// Each length, rounded up to three significant bits, so that many lengths share a variant.
    #[inline]
    pub(super) fn shared_capacities(&self, arguments: &Arguments<'_>) -> [u32; MAX_SHARED_ARGUMENTS] {
        let mut capacities = [0; MAX_SHARED_ARGUMENTS];
        for (capacity, param) in capacities.iter_mut().zip(&self.needs.shared_lens) {
            let len = arguments.scalars[param.index()].clamp(1, u32::MAX.into());
            *capacity = len.next_multiple_of(1 << len.ilog2().saturating_sub(2)).try_into().unwrap_or(u32::MAX);
        }
        capacities
    }

    /// The kernel with the variant's facts written into it.
    pub fn specialise(&self, variant: &Variant) -> ka_ir::Kernel {
        let mut kernel = self.ir.clone();
        kernel.narrow = variant.narrow;
        kernel.group = variant.group.map(|group| group.iter().map(|&extent| extent as u32).collect());
        if let Some(size) = variant.subgroup_size {
            ka_ir::passes::set_subgroup_size(&mut kernel, size);
        }
        let items: u32 = kernel.group.iter().flatten().product();
        for &(memory, count) in &self.needs.sized_memories {
            let count = match count {
                Count::GroupSize => items,
                Count::Subgroups => items.div_ceil(variant.subgroup_size.unwrap_or(1)),
                Count::Argument(position) => variant.shared[position],
            };
            // A length that saturates is past every device's limit.
            if let Space::Shared { len, .. } = &mut kernel.memories[memory].space {
                *len = len.saturating_mul(count);
            }
        }
        for value in kernel.values.handles() {
            let known = match (kernel.op(value), &variant.group) {
                (&Op::Builtin(Builtin::GroupShape(dimension)), Some(group)) => group.get(dimension as usize).copied(),
                (&Op::Param(param), _) if kernel.params[param].role == ParamRole::InnerStride => {
                    variant.unit_stride.then_some(1)
                }
                _ => None,
            };
            if let Some(known) = known {
                kernel.values[value].op = Op::Constant((known as u64).into());
            }
        }
        kernel
    }
}

/// Checks the work of `step`.
pub fn validate<'k>(kernel: &'k ka_ir::Kernel, step: &str) -> Result<ka_ir::Valid<'k>> {
    ka_ir::validate(kernel).map_err(|error| bug(format!("{step} made invalid IR of kernel `{}`: {error}", kernel.name)))
}

#[cold]
pub(super) fn bug(what: String) -> Error {
    Error::new(ErrorKind::Internal, format!("{what}; this is a bug in ka, so please report it"))
}
