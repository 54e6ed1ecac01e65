//! Lays out shared and private arrays.
//!
//! A private array is stored lane by lane: element `i` of every lane, then element `i + 1`. An access
//! at a uniform index is then a whole vector.

use crate::split::Split;
use ka_core::{Error, ErrorKind, Result};
use ka_ir::{Memory, Space, Type, walk};
use std::collections::{BTreeMap, BTreeSet};

/// The most bytes of arrays for one thread.
const MAX_BYTES: u64 = 64 << 20;

/// The bytes of a cache line. Each array starts on one.
pub const CACHE_LINE: u64 = 64;

/// The arrays on a thread's stack.
#[derive(Default)]
pub struct Storage {
    pub arrays: BTreeMap<Memory, Array>,
    pub bytes: u64,
}

pub struct Array {
    pub ty: Type,
    /// The scalars that it has room for, with its margins.
    pub len: u64,
    /// The scalars before its first and after its last, so that a vector with any lane inside is safe.
    pub margin: u64,
    /// For a private array, the distance from one element of an item to the next.
    pub pitch: u64,
}

impl Storage {
    /// The layout for vectors of up to `lanes`, where a group's items take up `slots` lanes in all.
    pub fn of(split: &Split, lanes: u32, slots: u64) -> Result<Self> {
        let kernel = &split.kernel;
        let mut used = BTreeSet::from_iter(split.tallies.values().map(|tally| tally.array));
        walk(&kernel.body, &mut |stmt| used.extend(kernel.memory_of(stmt)));
        let mut arrays = BTreeMap::new();
        for memory in used {
            let (ty, len, margin, pitch) = match kernel.memories[memory].space {
                Space::Shared { ty, len } => (ty, len, u64::from(lanes).max(CACHE_LINE / u64::from(ty.size())), 1),
                Space::Private { ty, len } if split.carried.contains_key(&memory) => (ty, len, 0, slots),
                Space::Private { ty, len } => (ty, len, 0, lanes.into()),
                Space::Buffer { .. } | Space::Constant { .. } => continue,
            };
            let len = u64::from(len.max(1)) * pitch + 2 * margin;
            arrays.insert(memory, Array { ty, len, margin, pitch });
        }
        let bytes = arrays.values().map(Array::bytes).sum();
        let total = bytes - split.tallies.values().map(|tally| arrays[&tally.array].bytes()).sum::<u64>();
        if total > MAX_BYTES {
            let message = format!(
                "a group of `{}` ({}) keeps {total} bytes across its barriers, and the limit is {MAX_BYTES}: \
                 use smaller groups or smaller arrays",
                kernel.name, kernel.at
            );
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        Ok(Self { arrays, bytes })
    }
}

impl Array {
    fn bytes(&self) -> u64 {
        (self.len * u64::from(self.ty.size())).next_multiple_of(CACHE_LINE)
    }
}
