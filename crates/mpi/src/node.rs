//! Where a rank stands among those on its machine.

use crate::element::stable_hash;
use crate::wire::processor_name;
use bytemuck::{Pod, Zeroable};
use ka_core::Result;
use std::num::NonZero;

/// Where a rank runs. A launcher binds two ranks either to the same cores, or to none in common.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Placement {
    machine: u64,
    first_core: u64,
}

impl Placement {
    pub fn own() -> Result<Self> {
        Ok(Self { machine: stable_hash(&processor_name()?), first_core: first_allowed_core().into() })
    }
}

#[derive(Clone, Copy)]
pub struct Node {
    /// This rank's number there.
    pub rank: usize,
    /// Its share of the hardware threads that it may run on. It is at least 1.
    pub threads: usize,
}

impl Node {
    /// That of the rank which has `placements[rank]`.
    pub fn among(placements: &[Placement], rank: usize) -> Self {
        let sharers = placements.iter().filter(|&&placement| placement == placements[rank]).count();
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        let rank = placements[..rank].iter().filter(|placement| placement.machine == placements[rank].machine).count();
        Self { rank, threads: (threads / sharers).max(1) }
    }
}

#[cfg(target_os = "linux")]
fn first_allowed_core() -> u16 {
    // SAFETY: the set is plain integers, the call writes no more than its size, and each index lies within it.
    unsafe {
        let mut allowed = std::mem::zeroed::<libc::cpu_set_t>();
        libc::sched_getaffinity(0, size_of_val(&allowed), &mut allowed);
        (0..libc::CPU_SETSIZE as u16).find(|&core| libc::CPU_ISSET(core.into(), &allowed)).unwrap_or(0)
    }
}

/// Elsewhere, ranks are taken to be unbound.
#[cfg(not(target_os = "linux"))]
fn first_allowed_core() -> u16 {
    0
}
