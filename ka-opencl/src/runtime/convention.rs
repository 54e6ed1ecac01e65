//! How a kernel is called: its signature in OpenCL C, and the arguments that a launch gives it.
//!
//! The arguments are each buffer that the kernel uses, the mailbox if it can fault, the scratch
//! buffer if it has one, and one struct of every scalar, which so takes one call to set. On PoCL,
//! where each buffer adds to the cost of a launch, the mailbox is an address in that struct instead.
//! So are the buffers of an outlined kernel, which finds the struct in a block.

use super::blocks::BLOCK_BYTES;
use super::driver::Buffer;
use super::mailbox::{self, Mailbox};
use super::{Facts, Grid};
use ka_core::backend::Launch;
use ka_core::{Error, ErrorKind, Result};
use ka_ir::analysis::Usage;
use ka_ir::c::{self, Dialect, OpenClC};
use ka_ir::{Access, Kernel, ParamRole, Space, Type};

/// The most values that a [`Grid`] hands to its kernel.
pub const MAX_EXTRAS: usize = 8;

/// Each work-item's scratch memory starts at a multiple of this.
const SCRATCH_ALIGNMENT: usize = 128;

/// What a generator's code needs besides the kernel's own arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// How many of [`Grid::extras`] it reads.
    pub extras: usize,
    /// The bytes of scratch memory for each work-item. Its contents start unspecified.
    pub scratch_bytes: usize,
    /// Whether the buffers that it writes may be `restrict`.
    pub restrict_writes: bool,
    /// Whether it reads the bytes of each buffer, as `ka_bytes{slot}`.
    pub buffer_sizes: bool,
    /// Whether it is made with [`Convention::outlined`], and not with [`Convention::entry`].
    pub is_outlined: bool,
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
    /// Where a slice starts: in its buffer, or in the host's memory if the kernel takes a block.
    Offset(usize),
    Size(usize),
    Extra(usize),
    Slot,
    MailboxAddress,
}

struct BufferArgument {
    name: String,
    slot: usize,
    is_written: bool,
}

impl BufferArgument {
    fn pointer(&self) -> &'static str {
        if self.is_written { "global uchar *" } else { "global const uchar *" }
    }
}

/// The calling convention of one kernel.
pub struct Convention {
    name: String,
    facts: Facts,
    needs: Needs,
    fast_math: bool,
    can_fault: bool,
    takes_block: bool,
    buffers: Vec<BufferArgument>,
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

        let (name, fast_math, can_fault) = (c::kernel_name(kernel), kernel.fast_math, usage.has_checks);
        let mut convention =
            Self { name, facts: facts.clone(), needs, fast_math, can_fault, takes_block: false, buffers, fields };
        convention.takes_block = facts.is_pocl && needs.is_outlined && convention.scalar_bytes() <= BLOCK_BYTES;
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

    /// What the source starts with: pragmas for the kernel's float mode, and these macros.
    ///
    /// - `KA_FAULT(site, item, a, b, c, d)` reports a fault, and goes on. It needs `ka_mailbox` and
    ///   `ka_slot` in scope, which a kernel with no checks lacks.
    /// - `KA_FAULTED()` tells whether any item of the launch has reported one.
    /// - `KA_OPERAND(x)` stands round each operand of a function of the float library.
    /// - `KA_FENCE()` orders a work-item's accesses for the whole device.
    pub fn prelude(&self) -> String {
        let mut text = String::from(if self.fast_math {
            "#pragma OPENCL FP_CONTRACT ON\n#pragma clang fp contract(fast)\n"
        } else {
            "#pragma OPENCL FP_CONTRACT OFF\n"
        });
        let extensions = [
            ("cl_khr_fp64", self.facts.has_f64),
            ("cl_khr_int64_base_atomics", self.facts.has_atomics64),
            ("cl_khr_int64_extended_atomics", self.facts.has_atomics64),
        ];
        for (name, _) in extensions.into_iter().filter(|&(_, present)| present) {
            text += &format!("#pragma OPENCL EXTENSION {name} : enable\n");
        }
        text += if self.facts.is_pocl { include_str!("pocl/floats.cl") } else { "#define KA_OPERAND(x) (x)\n" };
        let fence = match self.facts {
            Facts { is_pocl: true, .. } => "__atomic_thread_fence(__ATOMIC_SEQ_CST)",
            Facts { is_nvidia: true, .. } => r#"__asm__ volatile("membar.gl;" ::: "memory")"#,
            _ => "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
        };
        text += &format!("#define KA_FENCE() {fence}\n");
        let faulted = if self.can_fault { "(ka_mailbox[ka_slot] != 0)" } else { "false" };
        text += &format!("#define KA_FAULTED() {faulted}\n\n");
        if self.can_fault {
            text += &mailbox::source(if self.facts.is_pocl { "__attribute__((noinline, cold))\n" } else { "" });
            text += "\n";
        }
        text += "typedef struct {\n";
        for Field { name, packed, .. } in &self.fields {
            text += &format!("    {} {name};\n", OpenClC.type_name(*packed));
        }
        text + "} ka_scalars;\n"
    }

    /// The kernel's signature, its opening brace, and declarations of:
    ///
    /// - each parameter that it uses, by [`c::param_name`];
    /// - each buffer that it uses, by [`c::memory_name`], as a `global uchar *` to its first byte;
    /// - `ulong ka_shape0` and so on, for the launch's shape, and `ulong ka_extra0` and so on;
    /// - `global uchar *ka_scratch`, the work-item's own, aligned to 128, if it asked for any.
    pub fn entry(&self) -> String {
        let scratch = self.scratch().map(|scratch| format!("    global uchar *const ka_scratch = {scratch};\n"));
        let parameters = self.parameters().join(",\n    ");
        format!(
            "kernel void {}(\n    {parameters}\n) {{\n{}{}",
            self.name,
            self.declarations(),
            scratch.unwrap_or_default()
        )
    }

    /// A whole kernel that runs `body` and then `epilogue`. The body sees what [`entry`](Self::entry) declares, and
    /// `ka_work_item` in place of `get_global_id(0)`. It is a function of its own, or PoCL would compile it twice.
    pub fn outlined(&self, body: &str, epilogue: &str) -> String {
        let (name, mut outer) = (&self.name, self.parameters());
        let mut arguments =
            Vec::from_iter(outer.iter().filter_map(|it| it.rsplit([' ', '*']).next()).map(String::from));
        let (mut inner, mut unpacking) = (outer.clone(), "");
        if self.takes_block {
            for (argument, buffer) in arguments.iter_mut().zip(&self.buffers) {
                *argument = format!("({})ka_args.ka_offset{}", buffer.pointer(), buffer.slot);
            }
            outer.drain(..self.buffers.len());
            *outer.last_mut().expect("the scalars are there") = "const ulong ka_block".into();
            unpacking = "    const ka_scalars ka_args = *(global const ka_scalars *)ka_block;\n";
        }
        inner.push("const ulong ka_work_item".into());
        arguments.push("get_global_id(0)".into());
        inner.extend(self.scratch().map(|_| "global uchar *restrict ka_scratch".into()));
        arguments.extend(self.scratch());
        let ([outer, inner], arguments) = ([outer, inner].map(|it| it.join(",\n    ")), arguments.join(", "));
        format!(
            "__attribute__((noinline)) void run_{name}(\n    {inner}\n) {{\n{}{body}}}\n\n\
             kernel void {name}(\n    {outer}\n) {{\n{unpacking}    run_{name}({arguments});\n{epilogue}}}\n",
            self.declarations()
        )
    }

    fn parameters(&self) -> Vec<String> {
        let mut parameters = Vec::from_iter(self.buffers.iter().map(|buffer| {
            let restrict = if !buffer.is_written || self.needs.restrict_writes { "restrict " } else { "" };
            format!("{}{restrict}ka_buffer{}", buffer.pointer(), buffer.slot)
        }));
        parameters.extend(self.takes_mailbox().then(|| "volatile global uint *ka_mailbox".into()));
        parameters.extend(self.scratch().map(|_| "global uchar *ka_scratches".into()));
        parameters.push("const ka_scalars ka_args".into());
        parameters
    }

    fn declarations(&self) -> String {
        let mut text = String::new();
        for Field { name, ty, source, .. } in &self.fields {
            if !matches!(source, Source::Offset(_)) {
                text += &format!("    const {} {name} = ka_args.{name};\n", OpenClC.type_name(*ty));
            }
        }
        for buffer @ BufferArgument { name, slot, .. } in &self.buffers {
            let offset = if self.takes_block { String::new() } else { format!(" + ka_args.ka_offset{slot}") };
            text += &format!("    {}const {name} = ka_buffer{slot}{offset};\n", buffer.pointer());
        }
        if self.can_fault && !self.takes_mailbox() {
            text += "    volatile global uint *const ka_mailbox = (volatile global uint *)ka_address;\n";
        }
        text
    }

    /// The address of the work-item's scratch memory, if it has any.
    fn scratch(&self) -> Option<String> {
        let [x, y, z] = [0, 1, 2].map(|axis| format!("(get_global_id({axis}) - get_global_offset({axis}))"));
        let index = format!("{x} + get_global_size(0) * ({y} + get_global_size(1) * {z})");
        (self.needs.scratch_bytes > 0).then(|| format!("ka_scratches + ({index}) * {}", self.needs.scratch_bytes))
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// The build options for the kernel's float mode. None lets the compiler assume that floats are
    /// finite, since a NaN could then get past a bounds check.
    pub(super) fn options(&self) -> &'static str {
        match (self.fast_math, self.facts.rounds_correctly) {
            (true, _) => "-cl-std=CL1.2 -w -cl-unsafe-math-optimizations",
            (false, true) => "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt",
            (false, false) => "-cl-std=CL1.2 -w",
        }
    }

    /// Whether the mailbox is one of the buffer arguments.
    pub(super) fn takes_mailbox(&self) -> bool {
        self.can_fault && !self.facts.is_pocl
    }

    /// Whether its scalars and buffers reach it in a [block](super::blocks).
    pub(super) fn takes_block(&self) -> bool {
        self.takes_block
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
        let mut sizes = self.fields.iter().map(|field| field.packed.size() as usize);
        let alignment = sizes.next().expect("a kernel has a dimension");
        (alignment + sizes.sum::<usize>()).next_multiple_of(alignment)
    }

    /// Fills the struct of scalars.
    pub(super) fn pack(&self, launch: &Launch<'_>, grid: &Grid, mailbox: &Mailbox, mut bytes: &mut [u8]) {
        for field in &self.fields {
            let value = match field.source {
                Source::Param(index) => launch.scalars[index],
                Source::Shape(dimension) => launch.shape[dimension],
                Source::Offset(slot) if self.takes_block => {
                    let bytes = launch.buffers[slot];
                    (Buffer::of(bytes).address.expect("only `opencl` takes users' buffers") + bytes.offset) as u64
                }
                Source::Offset(slot) => launch.buffers[slot].offset as u64,
                Source::Size(slot) => launch.buffers[slot].len as u64,
                Source::Extra(index) => grid.extras[index],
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
