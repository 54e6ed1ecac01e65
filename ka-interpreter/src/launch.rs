//! Runs the batches of a launch.

use crate::batch::{Batch, Progress, Stop};
use crate::checker::Shadows;
use crate::code::{Code, Place};
use crate::grid::Grid;
use crate::heap::Heap;
use ka_core::Result;
use ka_core::backend::{Fault, Launch};

/// The most bytes of batches that may be under way at once, while some wait for later ones.
const MAX_RESIDENT_BYTES: usize = 1 << 30;

/// What all the batches of a launch share.
pub struct Context<'a> {
    pub code: &'a Code,
    pub launch: &'a Launch<'a>,
    pub grid: Grid<'a>,
    pub heap: &'a mut Heap,
    pub buffer_shadows: &'a mut Shadows,
    pub checks_races: bool,
}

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
        let checks_races = !code.has_fences && grid.items < u32::MAX.into();
        self.buffer_shadows.reset(code.memories.iter().map(|memory| match (&memory.place, memory.granule) {
            (&Place::Buffer { slot }, Some(size)) if checks_races => launch.buffers[slot].len / size,
            _ => 0,
        }))?;
        let mut context = Context { code, launch, grid, heap, buffer_shadows: &mut self.buffer_shadows, checks_races };
        let outcome = take_turns(&mut self.batches, &mut context);
        self.batches.truncate(1);
        self.buffer_shadows.trim();
        match outcome {
            Ok(()) => Ok(None),
            Err(Stop::Fault(fault)) => Ok(Some(fault)),
            Err(Stop::Error(error)) => Err(error),
        }
    }
}

/// Batches run one after another, unless they stall: then more are let in, in case they wait for those.
fn take_turns(batches: &mut Vec<Batch>, context: &mut Context<'_>) -> Result<(), Stop> {
    let most = (MAX_RESIDENT_BYTES / Batch::footprint(context)).max(2);
    let mut waiting = 0..context.grid.batches();
    let (mut resident, mut prepared, mut allowed) = (0, 0, 1);
    loop {
        while resident < allowed
            && let Some(number) = waiting.next()
        {
            if resident == prepared {
                batches.resize_with(batches.len().max(prepared + 1), Batch::default);
                batches[prepared].prepare(context)?;
                prepared += 1;
            }
            batches[resident].start(number, context)?;
            resident += 1;
        }
        if resident == 0 {
            return Ok(());
        }
        let before = resident;
        for position in (0..resident).rev() {
            if batches[position].run(context)? == Progress::Finished {
                resident -= 1;
                batches.swap(position, resident);
            }
        }
        if resident == before {
            allowed = (allowed * 2).min(most);
        }
    }
}
