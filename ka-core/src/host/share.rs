//! How the processes of one job share a machine's devices and cores.

use super::Device;
use super::registry::Registry;
use crate::Result;
use std::sync::OnceLock;

static CPU_THREADS: OnceLock<usize> = OnceLock::new();

/// As [`Device::best`], for the process whose `turn` it is. A CPU's driver that has yet to start is asked for no more
/// than `threads`.
pub fn open_share(turn: usize, threads: usize) -> Result<Device> {
    CPU_THREADS.get_or_init(|| threads);
    Device::best_of(&Registry::linked().in_turn(turn))
}

/// The threads that a CPU's driver should start, if this process has only a share of the cores.
pub fn cpu_threads() -> Option<usize> {
    CPU_THREADS.get().copied()
}
