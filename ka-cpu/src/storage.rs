//! Lays out shared and private arrays.
//!
//! A private array is stored lane by lane: element `i` of every lane, then element `i + 1`. An access
//! at a uniform index is then a whole vector.

use crate::ir;
use crate::split::Split;
use ka_core::{Error, ErrorKind, Result};
use ka_ir::{Memory, Space, Type, walk};
use ka_opencl::runtime::POCL_STACK_BYTES;
use std::collections::{BTreeMap, BTreeSet};

/// The most bytes of arrays for one work-item.
const MAX_BYTES: u64 = 64 << 20;

/// The bytes of a cache line. Each array starts on one.
pub const CACHE_LINE: u64 = 64;

/// Where each array of a work-item lives.
#[derive(Default)]
pub struct Storage {
    pub arrays: BTreeMap<Memory, Array>,
    pub scratch_bytes: u64,
}

pub struct Array {
    pub ty: Type,
    /// The scalars that it has room for, with its margins.
    pub len: u64,
    /// The scalars before its first and after its last, so that a vector with any lane inside is safe.
    pub margin: u64,
    /// For a private array, the distance from one element of an item to the next.
    pub pitch: u64,
    /// Its place in the scratch buffer, if the stack has no room for it.
    pub scratch_offset: Option<u64>,
}

impl Storage {
    /// The layout for vectors of up to `lanes`, where a group's items take up `slots` lanes in all.
    pub fn of(split: &Split, lanes: u32, slots: u64) -> Result<Self> {
        let kernel = &split.kernel;
        let mut used = BTreeSet::from_iter(split.tallies.values().map(|tally| tally.array));
        walk(&kernel.body, &mut |stmt| used.extend(ir::memory_of(kernel, stmt)));
        let mut arrays = Vec::new();
        for memory in used {
            let (ty, len, margin, pitch) = match kernel.memories[memory].space {
                Space::Shared { ty, len } => (ty, len, u64::from(lanes).max(CACHE_LINE / u64::from(ty.size())), 1),
                Space::Private { ty, len } if split.carried.contains_key(&memory) => (ty, len, 0, slots),
                Space::Private { ty, len } => (ty, len, 0, lanes.into()),
                Space::Buffer { .. } | Space::Constant { .. } => continue,
            };
            let len = u64::from(len.max(1)) * pitch + 2 * margin;
            arrays.push((memory, Array { ty, len, margin, pitch, scratch_offset: None }));
        }
        arrays.sort_by_key(|(_, array)| array.bytes());

        let (mut storage, mut total) = (Self::default(), 0);
        for (memory, mut array) in arrays {
            total += array.bytes();
            // The rest of the stack is for the vectors that the compiler spills.
            if total > POCL_STACK_BYTES as u64 / 2 {
                array.scratch_offset = Some(storage.scratch_bytes);
                storage.scratch_bytes += array.bytes();
            }
            storage.arrays.insert(memory, array);
        }
        if total > MAX_BYTES {
            let message = format!(
                "a group of `{}` ({}) keeps {total} bytes across its barriers, and the limit is {MAX_BYTES}: \
                 use smaller groups or smaller arrays",
                kernel.name, kernel.at
            );
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        Ok(storage)
    }
}

impl Array {
    fn bytes(&self) -> u64 {
        (self.len * u64::from(self.ty.size())).next_multiple_of(CACHE_LINE)
    }
}
