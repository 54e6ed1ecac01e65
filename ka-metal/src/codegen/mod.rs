//! Turns a kernel into a `naga::Module`.
//!
//! Passes over the IR first put all that WebGPU lacks in terms of what it has: [`faults`], [`memory`] and
//! [`grid`], which ask for [`arguments`] as they go. Then [`emit`] translates what is left.

pub mod arguments;
mod emit;
pub mod faults;
pub mod grid;
mod limits;
pub mod memory;
mod scratch;
pub mod target;
#[cfg(test)]
mod tests;

pub use target::Target;

use arguments::Arguments;
use ka_core::__private::on_large_stack;
use ka_core::backend::{Listing, validate};
use ka_core::{Error, ErrorKind, Result};
use ka_ir::analysis::Usage;
use ka_ir::grid::Layout;
use ka_ir::{Kernel, Op, Type, passes};
use memory::{Bound, Resources};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ModuleInfo, ValidationFlags, Validator};
use scratch::Scratch;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A kernel as wgpu takes it, and how to launch it.
pub struct Shader {
    pub module: naga::Module,
    pub arguments: Arguments,
    pub layout: Layout,
    pub resources: Resources,
    pub scratch: Option<Scratch>,
    /// Whether naga must keep each index in bounds, though the kernel checks them.
    pub clamps_indices: bool,
}

/// Generates and validates the shader of an optimised kernel, and lists its source.
pub fn generate(optimised: &Kernel, target: &Target, listing: &mut Listing) -> Result<Shader> {
    with_deep_stack(|| translate(optimised, target, listing))
}

/// Runs work of naga's, which in a debug build takes tens of KiB of stack for each level of nesting.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let panicked =
        || Error::new(ErrorKind::Internal, "building a shader panicked; this is a bug in ka, so please report it");
    on_large_stack(|| catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(panicked())))
}

fn translate(optimised: &Kernel, target: &Target, listing: &mut Listing) -> Result<Shader> {
    let usage = Usage::of(optimised);
    limits::check_operations(optimised, target)?;
    let kernel = listing.typed.insert(optimised.clone());
    passes::set_signs_by_bits(kernel, &mut |b| b.constant(0u32));
    passes::narrow_indices(kernel);
    passes::keep_in_step(kernel);

    let mut kernel = kernel.clone();
    let mut arguments = Arguments::default();
    let mailbox = faults::report_to_mailbox(&mut kernel, &mut arguments, target);
    let group_size = grid::group_size(&kernel);
    let scratch = scratch::move_large_arrays(&mut kernel, group_size, target);
    let own_buffers = [mailbox.zip(Some(Bound::Mailbox)), scratch.map(|scratch| (scratch.memory, Bound::Scratch))];
    let own_buffers = own_buffers.into_iter().flatten().collect();
    let resources = memory::access_by_cells(&mut kernel, &mut arguments, &own_buffers, target);
    let layout = grid::layout(&mut kernel, scratch);
    grid::define_ambients(&mut kernel, &layout, &mut arguments, !usage.needs_whole_groups(), target);
    limits::flatten_branches(&mut kernel, target)?;
    limits::check_resources(&kernel, &resources, &arguments, target)?;

    let module = emit::module(validate(&kernel, "the backend")?, &arguments, &resources, group_size, target);
    let info = Validator::new(ValidationFlags::all(), target.capabilities)
        .validate(&module)
        .map_err(|error| bug(&kernel, format!("{:?}", error.as_inner())))?;
    // After a loop that lavapipe has cut short, what the optimiser proved of an index no longer holds. Metal compiles with
    // fast math, in which all that comes of a NaN or an infinity is undefined, a check of bounds included.
    let clamps_indices = target.is_lavapipe || (target.is_metal && floats_decide_integers(optimised));
    let source = if target.is_metal { msl(&module, &info, clamps_indices) } else { wgsl(&module, &info) };
    listing.source = Some(source.map_err(|error| bug(&kernel, error))?);
    Ok(Shader { module, arguments, layout, resources, scratch, clamps_indices })
}

fn floats_decide_integers(kernel: &Kernel) -> bool {
    let decides = |ty: Type, op: &Op| match *op {
        Op::Cast(from) | Op::Bitcast(from) | Op::Compare(_, from, _) => kernel.ty(from).is_float() && !ty.is_float(),
        _ => false,
    };
    kernel.find_let(decides).is_some()
}

/// MSL that stands by itself: each resource has the buffer index of its turn.
fn msl(module: &naga::Module, info: &ModuleInfo, clamps_indices: bool) -> Result<String, String> {
    use naga::back::msl;
    let mut slots = 0..;
    let mut resources = msl::EntryPointResources { immediates_buffer: slots.next(), ..Default::default() };
    for (_, global) in module.global_variables.iter() {
        let mutable = global.space.access().contains(naga::StorageAccess::STORE);
        let target = |binding| (binding, msl::BindTarget { buffer: slots.next(), mutable, ..Default::default() });
        resources.resources.extend(global.binding.map(target));
    }
    resources.sizes_buffer = slots.next();
    let policy = if clamps_indices { BoundsCheckPolicy::Restrict } else { BoundsCheckPolicy::Unchecked };
    let options = msl::Options {
        bounds_check_policies: BoundsCheckPolicies { index: policy, buffer: policy, ..Default::default() },
        lang_version: (3, 0),
        per_entry_point_map: [(module.entry_points[0].name.clone(), resources)].into(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    let (source, written) =
        msl::write_string(module, info, &options, &Default::default()).map_err(|error| error.to_string())?;
    written.entry_point_names.into_iter().try_for_each(|name| name.map(drop)).map_err(|error| error.to_string())?;
    Ok(source)
}

fn wgsl(module: &naga::Module, info: &ModuleInfo) -> Result<String, String> {
    use naga::back::wgsl;
    wgsl::write_string(module, info, wgsl::WriterFlags::empty()).map_err(|error| error.to_string())
}

fn bug(kernel: &Kernel, why: String) -> Error {
    let message = format!("naga refused kernel `{}`: {why}; this is a bug in ka, so please report it", kernel.name);
    Error::new(ErrorKind::Internal, message)
}
