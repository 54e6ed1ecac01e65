//! How a kernel is called: the arguments that a launch gives it.
//!
//! They are each buffer that the kernel uses, the mailbox if it can fault, the scratch buffer if it has one, and one
//! struct of every scalar, which so takes one call to set. On PoCL each argument adds to the cost of a launch, so the
//! mailbox and the buffers are addresses in that struct instead. A worker finds even the struct in its block.

mod source;

use super::blocks::SCALAR_BYTES;
use super::driver::Buffer;
use super::mailbox::Mailbox;
use super::{DeviceFence, Facts, Grid};
use ka_core::backend::Launch;
use ka_core::{Error, ErrorKind, Result};
use ka_ir::analysis::Usage;
use ka_ir::{Access, Kernel, ParamRole, Space, StmtKind, Type, c};

/// The most values that a [`Grid`] hands to its kernel.
pub const MAX_EXTRAS: usize = 9;

/// Each work-item's scratch memory starts at a multiple of this.
const SCRATCH_ALIGNMENT: usize = 128;

/// What a generator's code needs besides the kernel's own arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// How many of [`Grid::extras`] it reads.
    pub extras: usize,
    /// Along how many of OpenCL's dimensions it reads where its piece of the grid starts, as `ka_origin{axis}`.
    pub origin_axes: usize,
    /// The bytes of scratch memory for each work-item. Its contents start unspecified.
    pub scratch_bytes: usize,
    /// Whether the buffers that it writes may be `restrict`.
    pub restrict_writes: bool,
    /// Whether it reads the bytes of each buffer, as `ka_bytes{slot}`.
    pub buffer_sizes: bool,
    /// Where its body stands.
    pub form: Form,
}

/// Where the body of a kernel stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// In the kernel's own function, as one with local memory must.
    #[default]
    Direct,
    /// In a function that is inlined, whose parameters say that buffers which came as addresses are `restrict`.
    Inlined,
    /// In a function of its own, which PoCL compiles only once. The work-items share out the work themselves:
    /// `global ulong *ka_counter` is the same in each of them, and starts at 0. This form is only for PoCL.
    Worker,
}

/// A field of the struct of scalars.
struct Field {
    name: String,
    /// The type that the kernel's code sees.
    ty: Type,
    /// The type in the struct, which is narrower where every value fits.
    packed: Type,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Param(usize),
    Shape(usize),
    /// Where a slice starts: in its buffer, or in the host's memory if the kernel takes addresses.
    Offset(usize),
    Size(usize),
    Extra(usize),
    Origin(usize),
    Slot,
    MailboxAddress,
}

struct BufferArgument {
    name: String,
    slot: usize,
    is_written: bool,
}

/// The calling convention of one kernel.
pub struct Convention {
    name: String,
    facts: Facts,
    needs: Needs,
    fast_math: bool,
    can_fault: bool,
    /// How its fences are written, if it has any.
    fence: Option<DeviceFence>,
    buffers: Vec<BufferArgument>,
    scalar_bytes: usize,
    /// Largest first, so that none needs padding.
    fields: Vec<Field>,
}

impl Convention {
    /// The convention for the parameters and buffers that the body of `kernel` uses.
    pub fn new(kernel: &Kernel, facts: &Facts, mut needs: Needs) -> Result<Self> {
        needs.scratch_bytes = needs.scratch_bytes.next_multiple_of(SCRATCH_ALIGNMENT);
        let usage = Usage::of(kernel);
        let extent = if kernel.narrow { Type::U32 } else { Type::U64 };
        let wide = |name, packed, source| Field { name, ty: Type::U64, packed, source };

        let mut fields = Vec::new();
        for param in kernel.params.handles().filter(|&param| usage.uses_param(param)) {
            let ty = kernel.params[param].ty;
            let packed = if kernel.params[param].role == ParamRole::Plain { c::stored_type(ty) } else { extent };
            fields.push(Field { name: c::param_name(kernel, param), ty, packed, source: Source::Param(param.index()) });
        }
        fields.extend((0..kernel.rank.into()).map(|d| wide(format!("ka_shape{d}"), extent, Source::Shape(d))));
        fields.extend((0..needs.extras).map(|n| wide(format!("ka_extra{n}"), Type::U64, Source::Extra(n))));
        fields.extend((0..needs.origin_axes).map(|n| wide(format!("ka_origin{n}"), extent, Source::Origin(n))));
        let mut buffers = Vec::new();
        for memory in kernel.memories.handles().filter(|&memory| usage.uses_memory(memory)) {
            if let Space::Buffer { slot, access, .. } = kernel.memories[memory].space {
                let slot = slot as usize;
                fields.push(wide(format!("ka_offset{slot}"), Type::U64, Source::Offset(slot)));
                fields
                    .extend(needs.buffer_sizes.then(|| wide(format!("ka_bytes{slot}"), Type::U64, Source::Size(slot))));
                let name = c::memory_name(kernel, memory);
                buffers.push(BufferArgument { name, slot, is_written: access == Access::Write });
            }
        }
        if usage.has_checks {
            fields.push(Field { name: "ka_slot".into(), ty: Type::U32, packed: Type::U32, source: Source::Slot });
            fields.extend(facts.is_pocl.then(|| wide("ka_address".into(), Type::U64, Source::MailboxAddress)));
        }
        fields.sort_by_key(|field| std::cmp::Reverse(field.packed.size()));
        let sizes = fields.iter().map(|field| field.packed.size() as usize);
        let scalar_bytes = sizes.sum::<usize>().next_multiple_of(fields[0].packed.size() as usize);

        let (name, fast_math, can_fault) = (c::kernel_name(kernel), kernel.fast_math, usage.has_checks);
        let fence = usage.has_fences.then(|| facts.fence.ok_or_else(|| no_fence(kernel))).transpose()?;
        let convention =
            Self { name, facts: facts.clone(), needs, fast_math, can_fault, fence, buffers, scalar_bytes, fields };
        convention.check_size(kernel)?;
        Ok(convention)
    }

    fn check_size(&self, kernel: &Kernel) -> Result<()> {
        let pointers =
            self.buffers.len() + usize::from(self.takes_mailbox()) + usize::from(self.needs.scratch_bytes > 0);
        let (bytes, limit) = (pointers * 8 + self.scalar_bytes(), self.facts.max_argument_bytes);
        // PoCL states a limit, but keeps arguments on the heap.
        if bytes <= limit || self.facts.is_pocl {
            return Ok(());
        }
        let message = format!(
            "the arguments of `{}` ({}) take {bytes} bytes, and this device takes {limit}: pass large values in a buffer",
            kernel.name, kernel.at
        );
        Err(Error::new(ErrorKind::LimitExceeded, message))
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// The build options for the kernel's float mode. None lets the compiler assume that floats are
    /// finite, since a NaN could then get past a bounds check.
    pub(super) fn options(&self) -> String {
        // The later languages allow ragged work-groups, at a cost to every kernel.
        let language = match self.fence {
            Some(DeviceFence::OpenCl2) => "CL2.0 -cl-uniform-work-group-size",
            Some(DeviceFence::OpenCl3) => "CL3.0 -cl-uniform-work-group-size",
            _ => "CL1.2",
        };
        let floats = match (self.fast_math, self.facts.rounds_correctly) {
            (true, _) => " -cl-unsafe-math-optimizations",
            (false, true) => " -cl-fp32-correctly-rounded-divide-sqrt",
            (false, false) => "",
        };
        format!("-cl-std={language} -w{floats}")
    }

    /// Whether the mailbox is one of the buffer arguments.
    pub(super) fn takes_mailbox(&self) -> bool {
        self.can_fault && !self.facts.is_pocl
    }

    /// Whether its buffers are addresses among the scalars, and so unknown to the driver.
    pub(super) fn takes_addresses(&self) -> bool {
        self.facts.knows_addresses
    }

    /// Whether it takes the address of a [block](super::blocks).
    pub(super) fn takes_block(&self) -> bool {
        self.needs.form == Form::Worker
    }

    /// Whether the struct of scalars is in that block, and not an argument.
    pub(super) fn has_scalars_in_block(&self) -> bool {
        self.takes_block() && self.scalar_bytes() <= SCALAR_BYTES
    }

    pub(super) fn scratch_bytes(&self) -> usize {
        self.needs.scratch_bytes
    }

    /// The slots of the buffer arguments, in order.
    pub(super) fn buffer_slots(&self) -> impl Iterator<Item = usize> {
        self.buffers.iter().map(|buffer| buffer.slot)
    }

    /// The size of the struct of scalars.
    pub(super) fn scalar_bytes(&self) -> usize {
        self.scalar_bytes
    }

    /// Fills the struct of scalars, for the piece of `grid` that starts at `origin`.
    pub(super) fn pack(
        &self,
        launch: &Launch<'_>,
        grid: &Grid,
        origin: [usize; 3],
        mailbox: &Mailbox,
        mut bytes: &mut [u8],
    ) {
        for field in &self.fields {
            let value = match field.source {
                Source::Param(index) => launch.scalars[index],
                Source::Shape(dimension) => launch.shape[dimension],
                Source::Offset(slot) if self.takes_addresses() => {
                    let bytes = launch.buffers[slot];
                    (Buffer::of(bytes).address.expect("this device takes no buffer of a user's") + bytes.offset) as u64
                }
                Source::Offset(slot) => launch.buffers[slot].offset as u64,
                Source::Size(slot) => launch.buffers[slot].len as u64,
                Source::Extra(index) => grid.extras[index],
                Source::Origin(axis) => origin[axis] as u64,
                Source::Slot => launch.mailbox_slot.into(),
                Source::MailboxAddress => mailbox.address(),
            };
            let (own, rest) = bytes.split_at_mut(field.packed.size() as usize);
            // A copy of a length that is not constant is a call, which would cost more than all the rest.
            match own.len() {
                8 => own.copy_from_slice(&value.to_le_bytes()),
                4 => own.copy_from_slice(&(value as u32).to_le_bytes()),
                len => own.copy_from_slice(&value.to_le_bytes()[..len]),
            }
            bytes = rest;
        }
    }
}

fn no_fence(kernel: &Kernel) -> Error {
    let mut at = kernel.at;
    ka_ir::walk(&kernel.body, &mut |stmt| at = if stmt.kind == StmtKind::Fence { stmt.at } else { at });
    let message = format!(
        "kernel `{}` calls `fence()` at {at}, but this OpenCL driver has no fence that reaches other groups; \
         hand the data over in a second launch",
        kernel.name
    );
    Error::new(ErrorKind::Unsupported, message)
}
