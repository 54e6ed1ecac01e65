//! Writes a kernel as OpenCL C, with one work-item for each item.

mod layout;
mod limits;
mod loop_guards;
mod one_barrier;

use crate::runtime::{Convention, Facts, Form, Generated, Generator, Needs, POCL_STACK_BYTES};
use ka_core::Result;
use ka_core::backend::{CompileJob, DeviceInfo, DeviceKind, Listing, validate};
use ka_ir::analysis::Usage;
use ka_ir::c::{self, Loads, OpenClC};
use ka_ir::passes;
use layout::Layout;

/// The largest group that is run on PoCL, where a group's items share one thread's stack.
const POCL_MAX_GROUP_SIZE: usize = 1024;

pub(crate) struct OpenCl;

// SAFETY: the source is the kernel with all its checks, and the padding of a group returns at once.
unsafe impl Generator for OpenCl {
    fn name(&self) -> &'static str {
        "opencl"
    }

    fn accepts(&self, _facts: &Facts) -> bool {
        true
    }

    fn adjust(&self, facts: &Facts, info: &mut DeviceInfo) {
        info.max_private_memory = if info.kind == DeviceKind::Gpu { 64 << 10 } else { POCL_STACK_BYTES };
        if facts.is_pocl {
            info.max_group_size = info.max_group_size.min(POCL_MAX_GROUP_SIZE);
            // PoCL pads each array, and aborts if they then don't fit.
            info.max_shared_memory /= 2;
        } else {
            info.max_shared_memory = info.max_shared_memory.saturating_sub(passes::IN_STEP_SHARED_BYTES);
        }
    }

    fn generate(&self, facts: &Facts, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Generated> {
        let usage = Usage::of(job.optimised);
        let kernel = listing.typed.insert(job.optimised.clone());
        if !facts.is_cpu {
            passes::narrow_indices(kernel);
        }
        passes::keep_in_step(kernel);
        if facts.is_pocl {
            one_barrier::rewrite(kernel);
            loop_guards::insert(kernel);
        }

        limits::check_tables(facts, job.optimised, &usage)?;
        let layout = Layout::new(facts, kernel, limits::max_group_size(facts, job.optimised, &usage)?);
        // Other items' writes may show through any of these.
        let restrict_writes = !(usage.has_barriers || usage.has_fences || usage.has_natives);
        let is_inlined = facts.knows_addresses && !usage.needs_whole_groups();
        let form = if is_inlined { Form::Inlined } else { Form::Direct };
        let needs = Needs { restrict_writes, form, origin_axes: layout.axes(), ..Needs::default() };
        let convention = Convention::new(job.optimised, facts, needs)?;
        // Rather than save a value across a barrier, PoCL 7 may compute it again, loads and all, though another
        // work-item has written there since. It never repeats a volatile load.
        let loads = if facts.is_pocl && usage.has_barriers { Loads::Volatile } else { Loads::Plain };
        let body = c::body(&OpenClC, validate(kernel, "the backend")?, loads);
        let source = [
            convention.prelude(),
            if facts.is_pocl { loop_guards::definition() } else { String::new() },
            c::tables(&OpenClC, kernel),
            format!("\n{}\n", c::comment(&format!("{}, from {}", kernel.name, kernel.at))),
            // PoCL builds for each work-group's shape anyway. With this attribute, 3.1 can abort if it is asked for the
            // binary of a kernel that is running.
            if facts.is_pocl { String::new() } else { layout.attribute() },
            convention.kernel(&(layout.builtins(!usage.needs_whole_groups()) + &body), ""),
        ]
        .concat();
        // Oclgrind can't run all that its optimiser makes.
        let options = if facts.is_simulator { "-cl-opt-disable" } else { "" }.to_owned();
        Ok(Generated {
            convention,
            source,
            options,
            geometry: Box::new(move |launch, limit| layout.grid(launch, limit)),
        })
    }
}
