//! Runs the batches of a launch.

use crate::batch::{Batch, Progress};
use crate::checker::{MAX_ITEMS, Shadows};
use crate::code::{Code, Place};
use crate::context::{Context, Stop};
use crate::grid::Grid;
use crate::handover::Handovers;
use crate::heap::Heap;
use crate::undo::Undo;
use ka_core::backend::{Fault, Launch};
use ka_core::{Error, ErrorKind, Result};

/// The most bytes of batches that may be under way at once, while some wait for later ones.
const MAX_RESIDENT_BYTES: usize = 1 << 30;

/// The rounds in which atomics may change, with no batch finishing, before more batches are let in. Those would
/// only add to a crowd at a lock.
const BUSY_ROUNDS: u32 = 4096;

/// The trips that a run may make backwards, beyond a few times those that it made forwards.
const SPARE_TRIPS: u64 = 1 << 16;

/// The items that are tried, of a range that is too large to check.
const TRIED_ITEMS: u64 = 1 << 22;

/// Memory that a queue keeps from one launch to the next, so that a launch seldom allocates.
#[derive(Default)]
pub struct Workspace {
    batches: Vec<Batch>,
    buffer_shadows: Shadows,
}

impl Workspace {
    /// Runs a launch up to its end or its first fault.
    pub fn run(&mut self, code: &Code, launch: &Launch<'_>, heap: &mut Heap) -> Result<Option<Fault>> {
        let grid = Grid::new(code, launch.shape);
        let mut context = Context {
            code,
            launch,
            grid,
            heap,
            buffer_shadows: &mut self.buffer_shadows,
            handovers: None,
            undo: None,
            is_backwards: false,
            trips_left: u64::MAX,
        };
        let outcome = if context.grid.items > MAX_ITEMS {
            try_start(&mut self.batches, &mut context)
        } else if code.has_fences {
            run_both_ways(&mut self.batches, &mut context)
        } else {
            run_once(&mut self.batches, &mut context)
        };
        self.batches.truncate(1);
        self.buffer_shadows.trim();
        match outcome {
            Ok(()) | Err(Stop::OutOfTrips) => Ok(None),
            Err(Stop::Fault(fault)) => Ok(Some(fault)),
            Err(Stop::Error(error)) => Err(error),
        }
    }
}

/// A range that is too large to check is often a length that wrapped, and its first fault says so best. If its first
/// items have none, it is refused and leaves the buffers as they were.
fn try_start(batches: &mut Vec<Batch>, context: &mut Context<'_>) -> Result<(), Stop> {
    context.grid.items = TRIED_ITEMS.next_multiple_of(context.grid.width as u64);
    (context.trips_left, context.undo) = (4 * TRIED_ITEMS, Some(Undo::default()));
    if let stop @ Err(Stop::Fault(_)) = run_once(batches, context) {
        return stop;
    }
    let mut trial = context.undo.take();
    context.exchange(&mut trial);
    let message = format!(
        "the interpreter checks at most {MAX_ITEMS} items for races in one launch; launch a smaller range, or use \
         another device"
    );
    Err(Error::new(ErrorKind::LimitExceeded, message).into())
}

/// An item that takes data without making sure that it is ready gets away with it if the giver happens to run first.
/// So the launch runs again in the opposite order, only to be checked. That ends early if items wait for earlier ones.
fn run_both_ways(batches: &mut Vec<Batch>, context: &mut Context<'_>) -> Result<(), Stop> {
    context.undo = Some(Undo::default());
    run_once(batches, context)?;
    let mut results = context.undo.replace(Undo::default());
    context.exchange(&mut results);
    context.is_backwards = true;
    context.trips_left = (u64::MAX - context.trips_left).saturating_mul(4).saturating_add(SPARE_TRIPS);
    let outcome = run_once(batches, context);
    let mut trial = context.undo.take();
    context.exchange(&mut trial);
    context.exchange(&mut results);
    outcome
}

fn run_once(batches: &mut Vec<Batch>, context: &mut Context<'_>) -> Result<(), Stop> {
    let Context { code, launch, .. } = *context;
    context.buffer_shadows.reset(code.memories.iter().map(|memory| match (&memory.place, memory.granule) {
        (&Place::Buffer { slot }, Some(size)) => launch.buffers[slot].len / size,
        _ => 0,
    }));
    context.handovers = code.has_fences.then(|| Handovers::new(context.grid.width));
    take_turns(batches, context)
}

/// Batches run one after another, unless they stall: then more are let in, in case they wait for those.
fn take_turns(batches: &mut Vec<Batch>, context: &mut Context<'_>) -> Result<(), Stop> {
    let most = (MAX_RESIDENT_BYTES / Batch::footprint(context)).max(2);
    let mut waiting = 0..context.grid.batches();
    let (mut resident, mut prepared, mut allowed, mut busy_rounds) = (0, 0, 1, 0);
    loop {
        while resident < allowed
            && let Some(number) = if context.is_backwards { waiting.next_back() } else { waiting.next() }
        {
            if resident == prepared {
                batches.resize_with(batches.len().max(prepared + 1), Batch::default);
                batches[prepared].prepare(context)?;
                prepared += 1;
            }
            batches[resident].start(number, context);
            resident += 1;
        }
        if resident == 0 {
            return Ok(());
        }
        let (before, mut is_busy) = (resident, false);
        for position in (0..resident).rev() {
            match batches[position].run(context)? {
                Progress::Finished => {
                    resident -= 1;
                    batches.swap(position, resident);
                }
                Progress::Busy => is_busy = true,
                Progress::Stalled => {}
            }
        }
        busy_rounds = if resident == before && is_busy { (busy_rounds + 1) % BUSY_ROUNDS } else { 0 };
        if resident == before && busy_rounds == 0 {
            allowed = (allowed * 2).min(most);
        }
    }
}
