//! Where a rank stands among those on its machine.

use crate::wire::Wire;
use ka_core::Result;
use std::num::NonZero;

#[derive(Clone, Copy)]
pub struct Node {
    /// This rank's number there.
    pub rank: usize,
    /// Its share of the hardware threads that it may run on. It is at least 1.
    pub threads: usize,
}

impl Node {
    /// Every rank must call it.
    pub fn find(wire: &Wire) -> Result<Self> {
        let node = wire.split_by_node()?;
        // A launcher binds two ranks either to the same cores, or to none in common.
        let sharers = node.split(first_allowed_core())?.size;
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        Ok(Self { rank: node.rank, threads: (threads / sharers).max(1) })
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
