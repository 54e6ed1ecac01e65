//! The OpenCL C that receives a kernel's arguments.

use super::{BufferArgument, Convention, Field, Form, Source};
use crate::runtime::mailbox;
use ka_ir::c::{Dialect, OpenClC};

const SCALARS: &str = "const ka_scalars ka_args";
const MAILBOX: &str = "volatile global uint *ka_mailbox";

impl Convention {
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
        text += if self.facts.is_pocl { include_str!("../pocl/floats.cl") } else { "#define KA_OPERAND(x) (x)\n" };
        if let Some(fence) = self.facts.fence {
            text += &format!("#define KA_FENCE() {}\n", fence.source());
        }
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

    /// A whole kernel that runs `body` and then `epilogue`, which a `return` skips only in the direct form. The body sees:
    ///
    /// - each parameter that it uses, by [`ka_ir::c::param_name`];
    /// - each buffer that it uses, by [`ka_ir::c::memory_name`], as a `global uchar *` to its first byte;
    /// - `ulong ka_shape0` and so on, for the launch's shape, and so too `ka_extra0` and `ka_origin0`;
    /// - `global uchar *ka_scratch`, the work-item's own, aligned to 128, if it asked for any.
    pub fn kernel(&self, body: &str, epilogue: &str) -> String {
        let (name, locals, declarations) = (&self.name, self.locals(), self.declarations());
        let mut entry = format!("kernel void {name}(\n    {}\n) {{\n", self.parameters().join(",\n    "));
        if self.has_scalars_in_block() {
            entry += &format!("    {SCALARS} = *(global const ka_scalars *)(ka_block + sizeof(ulong));\n");
        }
        let attributes = match self.needs.form {
            Form::Direct => {
                let locals = locals.iter().map(|(declaration, value)| format!("    {declaration} = {value};\n"));
                return format!("{entry}{}{declarations}{body}{epilogue}}}\n", String::from_iter(locals));
            }
            Form::Inlined => "static __attribute__((always_inline))",
            Form::Worker => "__attribute__((noinline))",
        };
        let passed_on = [(MAILBOX, "ka_mailbox"), (SCALARS, "ka_args")];
        let passed_on = passed_on[usize::from(!self.takes_mailbox())..].iter().copied();
        let (parameters, arguments): (Vec<_>, Vec<_>) =
            locals.iter().map(|(declaration, value)| (&**declaration, &**value)).chain(passed_on).unzip();
        format!(
            "{attributes} void run_{name}(\n    {}\n) {{\n{declarations}{body}}}\n\n\
             {entry}    run_{name}(\n        {}\n    );\n{epilogue}}}\n",
            parameters.join(",\n    "),
            arguments.join(",\n        ")
        )
    }

    fn parameters(&self) -> Vec<String> {
        let buffers = self.buffers.iter().filter(|_| !self.takes_addresses());
        let mut parameters = Vec::from_iter(buffers.map(|it| format!("{}ka_buffer{}", self.pointer(it), it.slot)));
        parameters.extend(self.takes_mailbox().then(|| MAILBOX.into()));
        parameters.extend((self.needs.scratch_bytes > 0).then(|| "global uchar *ka_scratches".into()));
        parameters.extend(self.takes_block().then(|| "const ulong ka_block".into()));
        parameters.extend((!self.has_scalars_in_block()).then(|| SCALARS.into()));
        parameters
    }

    /// The declaration and the value of each pointer that the body gets from those parameters.
    fn locals(&self) -> Vec<(String, String)> {
        let mut locals = Vec::from_iter(self.buffers.iter().map(|buffer @ BufferArgument { name, slot, .. }| {
            let start = if self.takes_addresses() { "(global uchar *)".into() } else { format!("ka_buffer{slot} + ") };
            (format!("{}{name}", self.pointer(buffer)), format!("{start}ka_args.ka_offset{slot}"))
        }));
        if self.needs.scratch_bytes > 0 {
            let [x, y, z] = [0, 1, 2].map(|axis| format!("get_global_id({axis})"));
            let index = format!("{x} + get_global_size(0) * ({y} + get_global_size(1) * {z})");
            let own = format!("ka_scratches + ({index}) * {}", self.needs.scratch_bytes);
            locals.push(("global uchar *restrict ka_scratch".into(), own));
        }
        locals
            .extend(self.takes_block().then(|| ("global ulong *ka_counter".into(), "(global ulong *)ka_block".into())));
        locals
    }

    fn pointer(&self, buffer: &BufferArgument) -> &'static str {
        match (buffer.is_written, self.needs.restrict_writes) {
            (false, _) => "global const uchar *restrict ",
            (true, true) => "global uchar *restrict ",
            (true, false) => "global uchar *",
        }
    }

    fn declarations(&self) -> String {
        let mut text = String::new();
        for Field { name, ty, source, .. } in &self.fields {
            if !matches!(source, Source::Offset(_)) {
                text += &format!("    const {} {name} = ka_args.{name};\n", OpenClC.type_name(*ty));
            }
        }
        if self.can_fault && !self.takes_mailbox() {
            text += "    volatile global uint *const ka_mailbox = (volatile global uint *)ka_address;\n";
        }
        text
    }
}
