//! One launch, from its arguments to the driver. Once its kernel is cached, nothing here allocates.

use super::arguments::INLINE_BUFFERS;
use super::build::{Build, BuildKey};
use super::context::Context;
use super::groups::Grid;
use super::journal::{Launched, Touch};
use super::stream::Work;
use super::thread::Thread;
use super::variant::Lowered;
use super::{Arguments, Device, NdRange, borrowed, invalid, printing};
use crate::Result;
use crate::backend::{Bytes, Launch};
use crate::kernel::{KernelSource, Target};
use crate::reflect::{self, Job};
use ka_ir::{Access, MAX_RANK};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub(super) fn launch(
    device: &Device,
    range: &NdRange,
    source: &KernelSource,
    arguments: &mut Arguments<'_>,
) -> Result<()> {
    let context = device.context();
    context.check_alive()?;
    arguments.require_accepted(source.name)?;
    arguments.regions().try_for_each(|(region, _)| region.require_on(device))?;
    let target = context.target(range.count.len(), range.has_offset());
    if target.has_offset {
        arguments.scalars.extend(range.start.iter().map(|&start| start as u64));
    }

    let lowered = lower(context, source, target, arguments)?;
    if lowered.needs.has_seed {
        // A default would repeat the same numbers at every step.
        let unseeded = || invalid(format!("kernel `{0}` draws random numbers: launch `{0}(..).seed(n)`", source.name));
        arguments.scalars.push(arguments.seed.ok_or_else(unseeded)?);
    }
    let run = |arguments: &Arguments<'_>| launch_lowered(device, range, source, target, &lowered, arguments);
    let run = |arguments: &Arguments<'_>| {
        match &lowered.needs.output {
            None => run(arguments),
            Some(output) => {
                printing::launch(device, source.name, range, output, |region| run(&arguments.with_buffer(region)))
            }
        }?;
        let regions = || arguments.regions().map(|(region, _)| region);
        let has_loan = arguments.has_host_views || regions().any(|region| region.loan().is_some());
        if has_loan { device.stream.hear_for_loan(regions()) } else { Ok(()) }
    };
    if arguments.has_host_views && !context.takes_host_memory {
        return borrowed::with_mirrors(device, arguments, |slot| lowered.stored_slots.contains(&slot), run);
    }
    run(arguments)
}

/// `arguments` has the hidden ones too.
fn launch_lowered(
    device: &Device,
    range: &NdRange,
    source: &KernelSource,
    target: Target,
    lowered: &Lowered,
    arguments: &Arguments<'_>,
) -> Result<()> {
    let context = device.context();
    lowered.check(arguments, range.count.len())?;
    let grid = Grid::new(range, lowered, context.info())?;
    if grid.is_empty() {
        return Ok(());
    }
    let key = BuildKey { kernel: source.key, target, variant: lowered.variant(&grid, arguments) };
    let (build, was_cached) = build(context, source, key, lowered);
    let outcome = enqueue(device, &build, range, &grid, arguments);
    // Only now, since some drivers finish their compile at the first launch.
    if !was_cached || reflect::has_hooks() {
        announce(context, &build, was_cached);
    }
    outcome
}

/// `build` must be the variant that was chosen for this grid and these arguments.
fn enqueue(device: &Device, build: &Arc<Build>, range: &NdRange, grid: &Grid, arguments: &Arguments<'_>) -> Result<()> {
    let program = build.program()?;
    if build.stages.needs_whole_groups {
        grid.require_whole_groups(build.source.name)?;
    }
    let shape: SmallVec<[u64; MAX_RANK]> = grid.shape.iter().map(|&extent| extent as u64).collect();
    let hint = grid.group.filter(|_| build.key.variant.group.is_none());
    let hint: Option<SmallVec<[u32; MAX_RANK]>> = hint.map(|hint| hint.iter().map(|&extent| extent as u32).collect());
    let mut buffers = SmallVec::<[Bytes<'_>; INLINE_BUFFERS]>::new();
    buffers.extend(arguments.buffers.iter().map(|(memory, _)| memory.bytes()));
    let touches = arguments.regions().map(|(region, access)| match access {
        Access::Read => (region, Touch::Read),
        Access::Write => (region, Touch::Update),
    });
    let launched = Launched { build: build.clone(), thread: Thread::current(), start: range.start, shape: grid.shape };
    let queued = device.stream.submit(Work::Launch(launched), touches, |queue, mailbox_slot| {
        let scalars = &arguments.scalars;
        let launch = Launch { shape: &shape, group_hint: hint.as_deref(), scalars, buffers: &buffers, mailbox_slot };
        // SAFETY: `Kernel` is sealed, so the arguments were bound for this code, and `Lowered::check` has
        // compared the two. The program is the variant that was chosen for these very arguments.
        unsafe { queue.launch(program, &launch) }
    });
    // Even work that failed may have been queued in part.
    queued.and(if arguments.has_host_views { device.stream.wait() } else { Ok(()) })?;
    device.context().counters.launches.fetch_add(1, Relaxed);
    Ok(())
}

fn lower(
    context: &Arc<Context>,
    source: &KernelSource,
    target: Target,
    arguments: &Arguments<'_>,
) -> Result<Arc<Lowered>> {
    let make = || Lowered::new(source, &target, arguments).map(Arc::new);
    let lowered = context.lowered.get_or_make(&(source.key, target), make);
    lowered.inspect_err(|error| announce(context, &Arc::new(Build::unlowered(*source, target, error.clone())), false))
}

/// Gives the build, and whether it was cached. One that failed is given too, but is not kept.
fn build(context: &Arc<Context>, source: &KernelSource, key: BuildKey, lowered: &Lowered) -> (Arc<Build>, bool) {
    let mut was_cached = true;
    let (Ok(build) | Err(build)) = context.builds.get_or_make(&key, || {
        was_cached = false;
        let build = Arc::new(Build::new(context, *source, key, lowered));
        if build.program.is_ok() { Ok(build) } else { Err(build) }
    });
    (build, was_cached)
}

/// Tells reflection of a lookup. No lock is held, so a hook may do anything.
#[cold]
fn announce(context: &Arc<Context>, build: &Arc<Build>, was_cached: bool) {
    let job = Job::new(context, build, was_cached);
    if let Some(dir) = context.dump.as_ref().filter(|_| !was_cached) {
        reflect::dump(&job, dir);
    }
    reflect::notify(&job);
}
