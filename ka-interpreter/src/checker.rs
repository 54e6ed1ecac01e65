//! Finds races, and reads of shared memory that was never written.
//!
//! Two accesses are in order if one item made both, or if a barrier of their group stands between
//! them. For each scalar it is enough to remember two reads and two writes that are not in order with
//! each other: whichever item comes next, it cannot have made both.

use crate::batch::Moment;
use crate::code::{Pc, Place};
use crate::heap::{refill, resize};
use ka_core::{Error, Result};
use ka_ir::Memory;

/// Records are made for this many neighbouring scalars at once, when the first is accessed.
const PAGE: usize = 64;

/// The most records that are kept for the next launch.
const KEPT_RECORDS: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Load,
    Store,
    Atomic { reads: bool },
}

pub enum Problem {
    OutOfBounds { len: usize },
    NeverWritten,
    Race(Stamp),
    Error(Error),
}

/// One access to a scalar.
#[derive(Clone, Copy)]
pub struct Stamp {
    /// Counts lanes through all batches.
    item: u32,
    epoch: u32,
    pc: u32,
}

impl Stamp {
    const NONE: Self = Self { item: u32::MAX, epoch: 0, pc: u32::MAX };

    fn is_some(self) -> bool {
        self.pc != Self::NONE.pc
    }

    pub fn batch_and_lane(self, width: usize) -> (u64, usize) {
        ((self.item as usize / width) as u64, self.item as usize % width)
    }

    pub fn pc(self) -> Pc {
        self.pc as Pc
    }
}

/// What the accesses of one instruction's lanes have in common.
pub struct Witness {
    /// The stamp of lane 0.
    first: Stamp,
    width: u32,
    access: Access,
    checks_races: bool,
    starts_unwritten: bool,
}

impl Witness {
    pub fn new(now: Moment, width: usize, access: Access, checks_races: bool, place: &Place) -> Self {
        Self {
            first: Stamp { item: (now.batch * width as u64) as u32, epoch: now.epoch, pc: now.pc as u32 },
            width: width as u32,
            access,
            checks_races,
            starts_unwritten: matches!(place, Place::Shared { .. }),
        }
    }

    #[inline]
    fn races_with(&self, own: Stamp, earlier: Stamp) -> bool {
        let is_same_batch = earlier.item.wrapping_sub(self.first.item) < self.width;
        self.checks_races
            && earlier.is_some()
            && earlier.item != own.item
            && !(is_same_batch && earlier.epoch != own.epoch)
    }

    #[inline]
    fn check(&self, own: Stamp, earlier: Pair) -> Result<(), Problem> {
        earlier.into_iter().find(|&stamp| self.races_with(own, stamp)).map_or(Ok(()), |stamp| Err(Problem::Race(stamp)))
    }

    #[inline]
    fn check_atomics(&self, own: Stamp, atomics: &Records, position: usize) -> Result<(), Problem> {
        if atomics.pairs.is_empty() { Ok(()) } else { self.check(own, atomics.get(position)) }
    }

    #[inline]
    fn add(&self, own: Stamp, pair: &mut Pair) {
        pair[usize::from(self.races_with(own, pair[0]))] = own;
    }
}

type Pair = [Stamp; 2];

/// What is remembered of the accesses to some of a kernel's memories.
#[derive(Default)]
pub struct Shadows {
    /// Where each memory starts, in pages.
    starts: Vec<usize>,
    reads: Records,
    writes: Records,
    /// These are apart, since atomic operations race with plain accesses alone.
    atomic_reads: Records,
    atomic_writes: Records,
}

impl Shadows {
    pub const BYTES_PER_SCALAR: usize = 4 * size_of::<Pair>();

    /// Forgets everything. `lens` bounds the positions in each memory.
    pub fn reset(&mut self, lens: impl Iterator<Item = usize>) -> Result<()> {
        let mut pages = 0;
        self.starts.clear();
        for len in lens {
            self.starts.push(pages);
            pages += len.div_ceil(PAGE);
        }
        self.all().into_iter().try_for_each(|records| records.reset(pages))
    }

    fn all(&mut self) -> [&mut Records; 4] {
        [&mut self.reads, &mut self.writes, &mut self.atomic_reads, &mut self.atomic_writes]
    }

    /// Gives back the memory that a large launch took.
    pub fn trim(&mut self) {
        if self.all().iter().map(|records| records.pairs.capacity() + records.pages.capacity()).sum::<usize>()
            > KEPT_RECORDS
        {
            *self = Self::default();
        }
    }

    /// Checks and notes one access. `changed` says whether it left the scalar with other bits.
    #[inline]
    pub fn record(
        &mut self,
        memory: Memory,
        position: usize,
        witness: &Witness,
        lane: usize,
        changed: bool,
    ) -> Result<(), Problem> {
        let position = self.starts[memory.index()] * PAGE + position;
        let own = Stamp { item: witness.first.item.wrapping_add(lane as u32), ..witness.first };
        let writes = self.writes.get(position);
        let reads = matches!(witness.access, Access::Load | Access::Atomic { reads: true });
        if reads && witness.starts_unwritten && !writes[0].is_some() && !self.atomic_writes.get(position)[0].is_some() {
            return Err(Problem::NeverWritten);
        }
        match witness.access {
            Access::Load => {
                witness.check(own, writes)?;
                witness.check_atomics(own, &self.atomic_writes, position)?;
                witness.add(own, self.reads.entry(position)?);
            }
            Access::Store => {
                witness.check(own, self.reads.get(position))?;
                witness.check_atomics(own, &self.atomic_reads, position)?;
                witness.check_atomics(own, &self.atomic_writes, position)?;
                if changed {
                    witness.check(own, writes)?;
                }
                witness.add(own, self.writes.entry(position)?);
            }
            Access::Atomic { reads: true } if !changed => {
                witness.check(own, writes)?;
                witness.add(own, self.atomic_reads.entry(position)?);
            }
            Access::Atomic { .. } => {
                witness.check(own, writes)?;
                witness.check(own, self.reads.get(position))?;
                witness.add(own, self.atomic_writes.entry(position)?);
            }
        }
        Ok(())
    }
}

/// A sparse array of pairs.
#[derive(Default)]
struct Records {
    /// Where each page is in `pairs`, counted in pages from 1; 0 if it has none.
    pages: Vec<u32>,
    pairs: Vec<Pair>,
}

impl Records {
    fn reset(&mut self, pages: usize) -> Result<()> {
        self.pairs.clear();
        refill(&mut self.pages, pages, 0)
    }

    #[inline]
    fn get(&self, position: usize) -> Pair {
        match self.pages[position / PAGE] as usize {
            0 => [Stamp::NONE; 2],
            page => self.pairs[(page - 1) * PAGE + position % PAGE],
        }
    }

    #[inline]
    fn entry(&mut self, position: usize) -> Result<&mut Pair, Problem> {
        let page = &mut self.pages[position / PAGE];
        if *page == 0 {
            let len = self.pairs.len() + PAGE;
            resize(&mut self.pairs, len, [Stamp::NONE; 2]).map_err(Problem::Error)?;
            *page = (len / PAGE) as u32;
        }
        Ok(&mut self.pairs[(*page as usize - 1) * PAGE + position % PAGE])
    }
}
