//! Follows the order that fences and atomics put accesses in.
//!
//! The rules are those of C++ for relaxed atomics between fences. A fence *releases* all that is before it, and an
//! atomic write that follows leaves that on its scalar. A store replaces what was there, and an update adds to it.
//! An atomic read *sees* what is on its scalar, and the next fence makes that *known*: earlier than all that follows.
//! At a barrier the items of a group pool all three, so the fence and the atomic may be those of different items.

use crate::clock::{Clock, Merger};
use crate::moment::Moment;
use rustc_hash::FxHashMap;

/// What the atomics of a launch, and the items that are under way, carry.
pub struct Handovers {
    width: usize,
    batches: FxHashMap<u64, Members>,
    /// By the address of the scalar, since two parameters may be views of the same atomics.
    in_buffers: FxHashMap<usize, Clock>,
    merger: Merger,
}

struct Members {
    lanes: Vec<Knowledge>,
    in_shared_memory: FxHashMap<usize, Clock>,
}

/// Three sets of accesses. Each has, for some items and groups, those of the epochs before a time.
#[derive(Clone, Default)]
pub struct Knowledge {
    known: Clock,
    released: Clock,
    seen: Clock,
}

impl Knowledge {
    /// Whether an access by `item`, which counts lanes through batches of this width, was handed over.
    pub fn includes(&self, item: u64, epoch: u32, width: u64) -> bool {
        epoch < self.known.time(item_key(item)) || epoch < self.known.time(group_key(item - item % width))
    }
}

fn item_key(item: u64) -> u64 {
    2 * item
}

fn group_key(first_item: u64) -> u64 {
    2 * first_item + 1
}

/// One lane's atomic operation.
pub struct Exchange {
    pub lane: usize,
    pub address: usize,
    pub is_shared: bool,
    /// Whether the kernel uses the value that it reads. If not, it has seen nothing.
    pub sees: bool,
    pub effect: Effect,
}

pub enum Effect {
    None,
    Store,
    Update,
}

impl Handovers {
    pub fn new(width: usize) -> Self {
        Self { width, batches: FxHashMap::default(), in_buffers: FxHashMap::default(), merger: Merger::default() }
    }

    pub fn start(&mut self, batch: u64) {
        let lanes = vec![Knowledge::default(); self.width];
        self.batches.insert(batch, Members { lanes, in_shared_memory: FxHashMap::default() });
    }

    pub fn finish(&mut self, batch: u64) {
        self.batches.remove(&batch);
    }

    pub fn lanes(&self, batch: u64) -> &[Knowledge] {
        &self.batches[&batch].lanes
    }

    /// `now` has the epoch that the fence ends.
    pub fn fence(&mut self, now: Moment, active: &[usize]) {
        let members = self.batches.get_mut(&now.batch).expect("it has started");
        let first_item = now.batch * self.width as u64;
        let group = Clock::of(group_key(first_item), now.last_barrier);
        for &lane in active {
            let Knowledge { known, released, seen } = &mut members.lanes[lane];
            self.merger.merge(known, &std::mem::take(seen));
            *released = Clock::of(item_key(first_item + lane as u64), now.epoch + 1);
            self.merger.merge(released, &group);
            self.merger.merge(released, known);
        }
    }

    pub fn barrier(&mut self, batch: u64) {
        let members = self.batches.get_mut(&batch).expect("it has started");
        let mut pool = Knowledge::default();
        for lane in &members.lanes {
            self.merger.merge(&mut pool.known, &lane.known);
            self.merger.merge(&mut pool.released, &lane.released);
            self.merger.merge(&mut pool.seen, &lane.seen);
        }
        members.lanes.fill(pool);
    }

    pub fn atomics(&mut self, batch: u64, exchanges: impl Iterator<Item = Exchange>) {
        let members = self.batches.get_mut(&batch).expect("it has started");
        for Exchange { lane, address, is_shared, sees, effect } in exchanges {
            let scalars = if is_shared { &mut members.in_shared_memory } else { &mut self.in_buffers };
            let Knowledge { released, seen, .. } = &mut members.lanes[lane];
            if sees && let Some(carried) = scalars.get(&address) {
                self.merger.merge(seen, carried);
            }
            match effect {
                Effect::Store if released.is_empty() => _ = scalars.remove(&address),
                Effect::Store => _ = scalars.insert(address, released.clone()),
                Effect::Update if !released.is_empty() => {
                    self.merger.merge(scalars.entry(address).or_default(), released);
                }
                Effect::Update | Effect::None => {}
            }
        }
    }
}
