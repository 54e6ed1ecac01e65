//! Finds races, and reads of shared memory that was never written.
//!
//! Two accesses are in order if one item made both, if a barrier of their group stands between them, or if
//! fences and atomics [hand the first over](crate::handover) to the item that makes the second.
//!
//! Without fences, it is enough to remember for each scalar two reads and two writes that are not in order with each
//! other, and are of different groups if any are: whichever access comes next, it cannot be after both. With fences
//! it can be after any number, so then all are remembered that no later one is after.

use crate::code::{Pc, Place};
use crate::handover::Knowledge;
use crate::heap::resize;
use crate::moment::Moment;
use ka_core::{Error, Result};
use ka_ir::Memory;

/// Records are made for this many neighbouring scalars at once, when the first is accessed.
const PAGE: usize = 64;

/// The most records that are kept for the next launch.
const KEPT_RECORDS: usize = 1 << 20;

const ITEM_BITS: u32 = 40;

/// The most items that a [`Stamp`] tells apart.
pub const MAX_ITEMS: u64 = 1 << ITEM_BITS;

/// The most instructions that a [`Stamp`] tells apart.
pub const MAX_INSTRUCTIONS: usize = (1 << (u64::BITS - ITEM_BITS)) - 1;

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
#[repr(C, packed(4))]
pub struct Stamp {
    /// The instruction, above the item, which counts lanes through all batches.
    pc_and_item: u64,
    epoch: u32,
}

impl Stamp {
    const NONE: Self = Self { pc_and_item: u64::MAX, epoch: 0 };

    /// No access, but the position of a [`Crowd`], counted from 1.
    fn for_crowd(number: u32) -> Self {
        Self { epoch: number, ..Self::NONE }
    }

    fn crowd(self) -> Option<usize> {
        (self.epoch as usize).checked_sub(1).filter(|_| !self.is_some())
    }

    fn is_some(self) -> bool {
        self.pc_and_item != u64::MAX
    }

    fn item(self) -> u64 {
        self.pc_and_item % MAX_ITEMS
    }

    pub fn batch_and_lane(self, width: usize) -> (u64, usize) {
        (self.item() / width as u64, (self.item() % width as u64) as usize)
    }

    pub fn pc(self) -> Pc {
        (self.pc_and_item >> ITEM_BITS) as Pc
    }
}

/// What the accesses of one instruction's lanes have in common.
pub struct Witness<'a> {
    /// The stamp of lane 0.
    first: Stamp,
    width: u64,
    last_barrier: u32,
    access: Access,
    starts_unwritten: bool,
    /// What has been handed over to each lane, if the kernel has fences.
    knowledge: Option<&'a [Knowledge]>,
}

impl<'a> Witness<'a> {
    pub fn new(now: Moment, width: usize, access: Access, place: &Place, knowledge: Option<&'a [Knowledge]>) -> Self {
        let width = width as u64;
        Self {
            first: Stamp { pc_and_item: (now.pc as u64) << ITEM_BITS | (now.batch * width), epoch: now.epoch },
            width,
            last_barrier: now.last_barrier,
            access,
            starts_unwritten: matches!(place, Place::Shared { .. }),
            knowledge,
        }
    }
}

/// One lane's access, and how it is compared with earlier ones.
trait Newcomer: Copy {
    /// Fails unless all the accesses to this position are before it.
    fn check(self, records: &mut Records, position: usize) -> Result<(), Problem>;

    fn add(self, records: &mut Records, position: usize) -> Result<(), Problem>;
}

/// An access in a kernel with no fence.
#[derive(Clone, Copy)]
struct Unfenced<'a> {
    own: Stamp,
    witness: &'a Witness<'a>,
}

impl Unfenced<'_> {
    #[inline]
    fn is_of_batch(self, earlier: Stamp) -> bool {
        earlier.item().wrapping_sub(self.witness.first.item()) < self.witness.width
    }

    #[inline]
    fn races_with(self, earlier: Stamp) -> bool {
        earlier.is_some()
            && earlier.item() != self.own.item()
            && !(self.is_of_batch(earlier) && earlier.epoch < self.witness.last_barrier)
    }
}

impl Newcomer for Unfenced<'_> {
    #[inline]
    fn check(self, records: &mut Records, position: usize) -> Result<(), Problem> {
        records.get(position).map_or(Ok(()), |pair| no_race(pair, |stamp| self.races_with(stamp)))
    }

    #[inline]
    fn add(self, records: &mut Records, position: usize) -> Result<(), Problem> {
        let [first, second] = records.entry(position)?;
        if !self.races_with(*first) {
            *first = self.own;
        } else if !(self.is_of_batch(*first) && second.is_some() && !self.is_of_batch(*second)) {
            // Batches that poll take turns, and a barrier must not come to hide the access of another.
            *second = self.own;
        }
        Ok(())
    }
}

/// An access in a kernel with fences.
#[derive(Clone, Copy)]
struct Fenced<'a>(Unfenced<'a>, &'a Knowledge);

impl Fenced<'_> {
    fn races_with(self, earlier: Stamp) -> bool {
        self.0.races_with(earlier) && !self.1.includes(earlier.item(), earlier.epoch, self.0.witness.width)
    }

    fn is_after(self, crowd: &Crowd) -> bool {
        crowd.successor.is_some() && !self.races_with(crowd.successor)
    }
}

impl Newcomer for Fenced<'_> {
    fn check(self, records: &mut Records, position: usize) -> Result<(), Problem> {
        let Some(pair) = records.get(position) else { return Ok(()) };
        no_race(pair, |stamp| self.races_with(stamp))?;
        if let Some(crowd) = pair[1].crowd().map(|crowd| &mut records.crowds[crowd])
            && !self.is_after(crowd)
        {
            no_race(crowd.stamps.iter().copied(), |stamp| self.races_with(stamp))?;
            crowd.successor = self.0.own;
        }
        Ok(())
    }

    fn add(self, records: &mut Records, position: usize) -> Result<(), Problem> {
        let (own, crowds) = (self.0.own, records.crowds.len());
        let [first, second] = records.entry(position)?;
        if !self.races_with(*first) {
            *first = own;
        } else if let Some(crowd) = second.crowd() {
            let crowd = &mut records.crowds[crowd];
            if self.is_after(crowd) {
                crowd.stamps.clear();
            }
            crowd.add(own, |stamp| self.races_with(stamp)).map_err(Problem::Error)?;
        } else if !self.races_with(*second) {
            *second = own;
        } else {
            let stamps = vec![std::mem::replace(second, Stamp::for_crowd(crowds as u32 + 1)), own];
            resize(&mut records.crowds, crowds + 1, Crowd { stamps, successor: Stamp::NONE })
                .map_err(Problem::Error)?;
        }
        Ok(())
    }
}

#[inline]
fn no_race(stamps: impl IntoIterator<Item = Stamp>, races: impl Fn(Stamp) -> bool) -> Result<(), Problem> {
    stamps.into_iter().find(|&stamp| races(stamp)).map_or(Ok(()), |stamp| Err(Problem::Race(stamp)))
}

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
    pub fn reset(&mut self, lens: impl Iterator<Item = usize>) {
        let mut pages = 0;
        self.starts.clear();
        for len in lens {
            self.starts.push(pages);
            pages += len.div_ceil(PAGE);
        }
        self.all().into_iter().for_each(Records::clear);
    }

    fn all(&mut self) -> [&mut Records; 4] {
        [&mut self.reads, &mut self.writes, &mut self.atomic_reads, &mut self.atomic_writes]
    }

    /// Gives back the memory that a large launch took.
    pub fn trim(&mut self) {
        self.all().into_iter().for_each(|records| records.crowds = Vec::new());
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
        witness: &Witness<'_>,
        lane: usize,
        changed: bool,
    ) -> Result<(), Problem> {
        let position = self.starts[memory.index()] * PAGE + position;
        let reads = matches!(witness.access, Access::Load | Access::Atomic { reads: true });
        if reads && witness.starts_unwritten && !self.writes.has_any(position) && !self.atomic_writes.has_any(position)
        {
            return Err(Problem::NeverWritten);
        }
        let own = Stamp { pc_and_item: witness.first.pc_and_item + lane as u64, ..witness.first };
        let new = Unfenced { own, witness };
        match witness.knowledge {
            None => self.admit(new, witness.access, position, changed),
            Some(lanes) => self.admit_fenced(Fenced(new, &lanes[lane]), position, changed),
        }
    }

    #[inline(never)]
    fn admit_fenced(&mut self, new: Fenced<'_>, position: usize, changed: bool) -> Result<(), Problem> {
        self.admit(new, new.0.witness.access, position, changed)
    }

    #[inline]
    fn admit(&mut self, new: impl Newcomer, access: Access, position: usize, changed: bool) -> Result<(), Problem> {
        match access {
            Access::Load => {
                new.check(&mut self.writes, position)?;
                new.check(&mut self.atomic_writes, position)?;
                new.add(&mut self.reads, position)
            }
            Access::Store => {
                new.check(&mut self.reads, position)?;
                new.check(&mut self.atomic_reads, position)?;
                new.check(&mut self.atomic_writes, position)?;
                if changed {
                    new.check(&mut self.writes, position)?;
                }
                new.add(&mut self.writes, position)
            }
            Access::Atomic { reads: true } if !changed => {
                new.check(&mut self.writes, position)?;
                new.add(&mut self.atomic_reads, position)
            }
            Access::Atomic { .. } => {
                new.check(&mut self.writes, position)?;
                new.check(&mut self.reads, position)?;
                new.add(&mut self.atomic_writes, position)
            }
        }
    }
}

/// The second may stand for a [`Crowd`].
type Pair = [Stamp; 2];

/// The accesses to a scalar that its pair has no room for.
#[derive(Clone)]
struct Crowd {
    stamps: Vec<Stamp>,
    /// An access that is after them all, if one is known. What is after that needs no other comparison.
    successor: Stamp,
}

impl Crowd {
    /// Rather than grow, it first forgets the accesses that are before the new one, or before another of their item.
    fn add(&mut self, own: Stamp, races: impl Fn(Stamp) -> bool) -> Result<()> {
        self.successor = Stamp::NONE;
        if self.stamps.len() == self.stamps.capacity() {
            self.stamps.retain(|&stamp| races(stamp));
            self.stamps.sort_unstable_by_key(|stamp| (stamp.item(), !stamp.epoch));
            self.stamps.dedup_by_key(|stamp| stamp.item());
            // With as much room as it has stamps, that work is seldom repeated.
            let kept = self.stamps.len();
            resize(&mut self.stamps, 2 * kept, own)?;
            self.stamps.truncate(kept);
        }
        self.stamps.push(own);
        Ok(())
    }
}

/// A sparse array of pairs.
#[derive(Default)]
struct Records {
    /// Where each page is in `pairs`, counted in pages from 1; 0 if it has none. It ends at the last that has.
    pages: Vec<u32>,
    pairs: Vec<Pair>,
    crowds: Vec<Crowd>,
}

impl Records {
    fn clear(&mut self) {
        self.pages.clear();
        self.pairs.clear();
        self.crowds.clear();
    }

    #[inline]
    fn locate(&self, position: usize) -> Option<usize> {
        Some((*self.pages.get(position / PAGE)? as usize).checked_sub(1)? * PAGE + position % PAGE)
    }

    #[inline]
    fn get(&self, position: usize) -> Option<Pair> {
        self.locate(position).map(|index| self.pairs[index])
    }

    #[inline]
    fn has_any(&self, position: usize) -> bool {
        self.get(position).is_some_and(|[first, _]| first.is_some())
    }

    #[inline]
    fn entry(&mut self, position: usize) -> Result<&mut Pair, Problem> {
        let index = match self.locate(position) {
            Some(index) => index,
            None => self.add_page(position / PAGE).map_err(Problem::Error)? + position % PAGE,
        };
        Ok(&mut self.pairs[index])
    }

    /// Says where it starts in `pairs`.
    #[cold]
    fn add_page(&mut self, page: usize) -> Result<usize> {
        let (start, pages) = (self.pairs.len(), self.pages.len().max(page + 1));
        resize(&mut self.pages, pages, 0)?;
        resize(&mut self.pairs, start + PAGE, [Stamp::NONE; 2])?;
        self.pages[page] = (start / PAGE + 1) as u32;
        Ok(start)
    }
}
