//! What a tape holds.

use crate::Error;
use crate::host::compile::{differentiable::Differentiable, lowered::Lowered};
use crate::host::memory::storage::{Region, WeakRegion};
use crate::host::range::{Extents, NdRange};
use crate::kernel::{KernelSource, Target};
use ka_ir::Access;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;

/// Bytes of one of the tape's buffers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Place {
    pub buffer: usize,
    pub start: usize,
    pub len: usize,
}

impl Place {
    pub fn bytes(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.buffer == other.buffer && self.start.max(other.start) < self.bytes().end.min(other.bytes().end)
    }

    pub fn covers(self, other: Self) -> bool {
        self.buffer == other.buffer && self.start <= other.start && other.bytes().end <= self.bytes().end
    }
}

/// Why the tape does not know how some bytes were computed.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    /// The host wrote them.
    Host,
    /// The program asked that they count as constants.
    Untaped,
    /// As `Untaped`, but only for some of them.
    UntapedWithGaps,
    /// They have no derivative, for this reason.
    Refused(&'static str),
}

/// All that a launch is, but its buffers.
#[derive(Clone)]
pub(crate) struct Call {
    pub source: KernelSource,
    pub target: Target,
    pub range: NdRange,
    /// The items that the range came to.
    pub shape: Extents,
    pub lowered: Arc<Lowered>,
    pub kernel: Arc<Differentiable>,
    /// With the seed, if it has one.
    pub scalars: Vec<u64>,
}

pub(crate) struct Launch {
    pub call: Call,
    pub slots: Vec<(Place, Access)>,
    /// What each slot held before it, where an adjoint may need that. It is empty once the tape is past its budget.
    pub saved: Vec<Option<Region>>,
    /// What it left in each slot that it writes, if a second run might leave something else.
    pub results: Vec<(Place, Region)>,
    /// Whether it may use through one slot what it writes through another. A kernel is analysed as if none did.
    pub has_aliases: bool,
}

impl Launch {
    pub fn new(call: Call, slots: Vec<(Place, Access)>, saved: Vec<Option<Region>>) -> Self {
        let launch = Self { call, slots, saved, results: Vec::new(), has_aliases: false };
        let primal = &launch.call.kernel.primal;
        let commute = |a, b| a == b || (primal.only_adds(a) && primal.only_adds(b));
        let has_aliases = launch.written().any(|a| launch.used().any(|b| a.1.overlaps(b.1) && !commute(a.0, b.0)));
        Self { has_aliases, ..launch }
    }

    /// The slots that it reads or writes.
    pub fn used(&self) -> impl Iterator<Item = (usize, Place)> {
        let primal = &self.call.kernel.primal;
        self.slots.iter().map(|it| it.0).enumerate().filter(|&(slot, _)| primal.reads(slot) || primal.writes(slot))
    }

    pub fn written(&self) -> impl Iterator<Item = (usize, Place)> {
        self.used().filter(|&(slot, _)| self.call.kernel.primal.writes(slot))
    }

    pub fn is_repeatable(&self) -> bool {
        self.call.kernel.primal.is_repeatable() && !self.has_aliases
    }
}

pub(crate) enum Step {
    /// Tells what some bytes hold, before the first step that needs them. It is no write.
    Load(Place, Region),
    /// Some bytes were overwritten, with what the next `Load` tells.
    Forget(Place, Origin),
    Fill(Place, Box<[u8]>),
    Copy {
        to: Place,
        from: Place,
    },
    Launch(Box<Launch>),
    /// The host has read a buffer.
    Seen {
        buffer: usize,
        at: Option<&'static Location<'static>>,
    },
}

impl Step {
    /// The places that running it again may change.
    pub fn written(&self) -> impl Iterator<Item = Place> {
        let (place, launch) = match self {
            Self::Load(to, _) | Self::Forget(to, _) | Self::Fill(to, _) | Self::Copy { to, .. } => (Some(*to), None),
            Self::Launch(launch) => (None, Some(launch)),
            Self::Seen { .. } => (None, None),
        };
        place.into_iter().chain(launch.into_iter().flat_map(|launch| launch.written().map(|it| it.1)))
    }

    /// The places that running it again needs. A launch leaves some of what it may write as it was.
    pub fn read(&self) -> impl Iterator<Item = Place> {
        let (place, launch) = match self {
            Self::Copy { from, .. } => (Some(*from), None),
            Self::Launch(launch) => (None, Some(launch)),
            _ => (None, None),
        };
        place.into_iter().chain(launch.into_iter().flat_map(|launch| launch.used().map(|it| it.1)))
    }
}

/// A buffer that the tape has met.
pub(crate) struct Tracked {
    /// It does not keep the memory. A view of the host's memory has none.
    pub region: Option<WeakRegion>,
    pub len: usize,
    /// Whether it was made while the tape ran.
    pub is_new: bool,
    /// Whether it depended on a fault when the tape ended.
    pub has_fault: bool,
}

#[derive(Default)]
pub(crate) struct Recording {
    pub steps: Vec<Step>,
    pub buffers: Vec<Tracked>,
    /// By the identity of their regions.
    pub(super) numbers: FxHashMap<usize, usize>,
    /// The most bytes of saved values.
    pub budget: usize,
    /// Why its steps are not what was done.
    pub failure: Option<Error>,
}

impl Recording {
    /// Where a region is, if the tape has met its buffer.
    pub fn find(&self, region: &Region) -> Option<Place> {
        self.numbers.get(&region.identity()).map(|&buffer| Place { buffer, start: region.start(), len: region.len })
    }

    pub fn is_whole(&self, place: Place) -> bool {
        place.len == self.buffers[place.buffer].len
    }
}
