//! The state of a launch that is under way, and the ways in which it stops.

use crate::checker::Shadows;
use crate::code::Code;
use crate::grid::Grid;
use crate::handover::Handovers;
use crate::heap::Heap;
use crate::moment::Moment;
use crate::undo::Undo;
use ka_core::Error;
use ka_core::backend::{Cause, Fault, Launch};

/// What all the batches of a launch share.
pub struct Context<'a> {
    pub code: &'a Code,
    pub launch: &'a Launch<'a>,
    pub grid: Grid<'a>,
    pub heap: &'a mut Heap,
    pub buffer_shadows: &'a mut Shadows,
    /// It is there if the kernel has fences.
    pub handovers: Option<Handovers>,
    /// It is there if this run may be taken back.
    pub undo: Option<Undo>,
    /// Whether the last items run first.
    pub is_backwards: bool,
    /// The jumps that lanes may still make.
    pub trips_left: u64,
}

impl Context<'_> {
    #[inline]
    pub fn count_trips(&mut self, lanes: usize) -> Result<(), Stop> {
        self.trips_left = self.trips_left.checked_sub(lanes as u64).ok_or(Stop::OutOfTrips)?;
        Ok(())
    }

    /// Exchanges what the buffers hold for what `undo` does.
    pub fn exchange(&mut self, undo: &mut Option<Undo>) {
        undo.iter_mut().for_each(|undo| undo.exchange(self.launch.buffers, self.heap));
    }
}

/// Why a launch ends early.
pub enum Stop {
    Fault(Fault),
    Error(Error),
    /// A run that is only a trial has used up its trips.
    OutOfTrips,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Moment {
    pub fn fault(self, context: &Context<'_>, lane: usize, cause: Cause) -> Stop {
        Stop::Fault(Fault { slot: context.launch.mailbox_slot, item: context.grid.item(self.batch, lane), cause })
    }

    pub fn found(self, context: &Context<'_>, lane: usize, message: String) -> Stop {
        self.fault(context, lane, Cause::Found { message, at: context.code.lines[self.pc] })
    }
}
