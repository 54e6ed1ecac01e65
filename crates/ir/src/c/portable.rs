//! A whole kernel in portable C, for backends outside this workspace.
//!
//! `ka_core::backend::CSource` states what they rely on. They can't be changed along with the IR, so a new
//! operation must be written in C, or as a macro that has a default in `portable.c`.

use super::scalar::Scalar;
use super::{AtomicCall, Dialect, IntFunction, Loads, body, builtin_name, comment, memory_name, param_name, tables};
use crate::analysis::Usage;
use crate::{AtomicOp, Builtin, Kernel, Space, Type, Valid};

const OPENING: &str = "\
KA_FUNCTION void ka_item(void *ka_context, const uint64_t *ka_shape, const uint64_t *ka_scalars,
                         void *const *ka_buffers, void *ka_shared, uint64_t ka_group, uint32_t ka_local) {
";

/// The function `ka_item` and all that it needs. The kernel must have been through
/// [`keep_in_step`](crate::passes::keep_in_step), and have no exchanges.
pub fn portable_source(valid: Valid<'_>) -> String {
    let kernel = &*valid;
    [
        include_str!("portable.c"),
        &tables(&PortableC, kernel),
        &format!("\n{}\n", comment(&format!("{}, from {}", kernel.name, kernel.at))),
        OPENING,
        &builtins(kernel),
        &arguments(kernel),
        &body(&PortableC, valid, Loads::Plain, &[]),
        "}\n",
    ]
    .concat()
}

/// Declares the builtins, from the row-major positions of the group and the item. Padding then returns.
fn builtins(kernel: &Kernel) -> String {
    let mut text = String::new();
    for d in (0..kernel.rank).rev() {
        let extent = kernel.group.as_ref().map_or(1, |group| group[usize::from(d)]);
        let [shape, group, local, global] =
            [Builtin::GlobalShape, Builtin::GroupIndex, Builtin::LocalIndex, Builtin::GlobalIndex]
                .map(|builtin| builtin_name(builtin(d)));
        text += &format!("    const uint64_t {shape} = ka_shape[{d}];\n");
        if d == 0 {
            text += &format!("    const uint64_t {group} = ka_group, {local} = ka_local;\n");
        } else {
            let groups = format!("(({shape} - 1) / {extent} + 1)");
            text += &format!("    const uint64_t {group} = ka_group % {groups}, {local} = ka_local % {extent};\n");
            text += &format!("    ka_group /= {groups}, ka_local /= {extent};\n");
        }
        text += &format!("    if ({local} >= {shape} - {group} * {extent}) return;\n");
        text += &format!("    const uint64_t {global} = {group} * {extent} + {local};\n");
    }
    text
}

/// Declares the parameters and buffers that the kernel uses.
fn arguments(kernel: &Kernel) -> String {
    let (usage, mut text) = (Usage::of(kernel), String::new());
    for (param, def) in kernel.params.iter().filter(|&(param, _)| usage.uses_param(param)) {
        let word = def.ty.unsigned();
        let bits = format!("({})ka_scalars[{}]", PortableC.type_name(word), param.index());
        let value = Scalar { dialect: &PortableC, ty: word }.bitcast(def.ty, &bits);
        text += &format!("    const {} {} = {value};\n", PortableC.type_name(def.ty), param_name(kernel, param));
    }
    for (memory, def) in kernel.memories.iter().filter(|&(memory, _)| usage.uses_memory(memory)) {
        if let Space::Buffer { slot, .. } = def.space {
            text += &format!("    void *const {} = ka_buffers[{slot}];\n", memory_name(kernel, memory));
        }
    }
    text
}

struct PortableC;

impl Dialect for PortableC {
    fn type_name(&self, ty: Type) -> &'static str {
        match ty {
            Type::Bool => "bool",
            Type::I8 => "int8_t",
            Type::I16 => "int16_t",
            Type::I32 => "int32_t",
            Type::I64 => "int64_t",
            Type::U8 => "uint8_t",
            Type::U16 => "uint16_t",
            Type::U32 => "uint32_t",
            Type::U64 => "uint64_t",
            Type::F32 => "float",
            Type::F64 => "double",
        }
    }

    fn long_suffix(&self) -> &'static str {
        "LL"
    }

    fn bitcast(&self, from: Type, to: Type, value: &str) -> String {
        let function = if from.is_float() { "word" } else { "float" };
        format!("(({})ka_{function}{}({value}))", self.type_name(to), to.bits())
    }

    fn float_function(&self, name: &str, ty: Type) -> String {
        match (name, ty) {
            ("fmin" | "fmax", _) => format!("ka_{name}{}", ty.bits()),
            (_, Type::F32) => format!("{name}f"),
            _ => name.to_owned(),
        }
    }

    fn int_function(&self, function: IntFunction, ty: Type) -> &'static str {
        match (function, ty) {
            (IntFunction::CountOnes, _) => "ka_count_ones",
            (IntFunction::LeadingZeros, Type::U32) => "ka_leading_zeros32",
            (IntFunction::LeadingZeros, _) => "ka_leading_zeros64",
            (IntFunction::MulHigh, Type::I32) => "ka_mul_high_i32",
            (IntFunction::MulHigh, Type::U32) => "ka_mul_high_u32",
            (IntFunction::MulHigh, Type::I64) => "ka_mul_high_i64",
            (IntFunction::MulHigh, _) => "ka_mul_high_u64",
        }
    }

    fn array_qualifier(&self, space: &Space) -> &'static str {
        if matches!(space, Space::Constant { .. }) { "KA_TABLE " } else { "" }
    }

    fn pointer_qualifier(&self, _space: &Space) -> &'static str {
        ""
    }

    fn shared_block(&self) -> Option<&'static str> {
        Some("(char *)ka_shared")
    }

    fn atomic(&self, call: &AtomicCall<'_>) -> Option<String> {
        let function = match call.op {
            AtomicOp::Swap if call.ty.is_unsigned() => format!("ka_swap{}", call.ty.bits()),
            AtomicOp::CompareExchange if call.ty.is_unsigned() => "KA_COMPARE_EXCHANGE".to_owned(),
            _ => return None,
        };
        Some(format!("({function}({}, {}))", call.pointer, call.operands.join(", ")))
    }

    fn barrier(&self) -> &'static str {
        "KA_BARRIER();"
    }

    fn fence(&self) -> &'static str {
        "KA_FENCE();"
    }

    /// C would need nothing, but the text may be compiled as C++.
    fn keep_loop(&self) -> &'static str {
        "{ volatile char ka_kept = 0; (void)ka_kept; }"
    }
}
