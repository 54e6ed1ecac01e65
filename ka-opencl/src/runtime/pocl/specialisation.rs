//! PoCL makes a kernel's machine code on its own threads, at the first launch of each form of grid.
//!
//! It does so under a lock that every launch in the process needs, so a warm-up on another queue would stall them too.

use crate::runtime::handle::Handle;
use cl3::event::{CL_EVENT_COMMAND_EXECUTION_STATUS, CL_RUNNING, get_event_info};
use std::fmt;
use std::time::Duration;

/// A grid is small if it has fewer work-items than this along every dimension.
const SMALL_GRID: usize = 65_535;

/// How many forms of one kernel are remembered.
const REMEMBERED: usize = 32;

/// A form of grid that has machine code of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Specialisation {
    local: [usize; 3],
    is_small: bool,
}

impl Specialisation {
    /// Whether PoCL, having this code loaded, uses it for `other`.
    fn serves(self, other: Self) -> bool {
        self.local == other.local && (other.is_small || !self.is_small)
    }
}

/// As PoCL names its folder.
impl fmt::Display for Specialisation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.local;
        write!(f, "{x}-{y}-{z}-goffs0{}", if self.is_small { "-smallgrid" } else { "" })
    }
}

/// The forms in which a kernel has run, latest first, which is the order in which PoCL tries them.
#[derive(Default)]
pub struct Specialisations([Option<Specialisation>; REMEMBERED]);

impl Specialisations {
    /// Notes a launch, and tells whether PoCL has yet to load machine code for it.
    pub fn launching(&mut self, local: [usize; 3], size: [usize; 3]) -> bool {
        let is_small = size.iter().all(|&size| size < SMALL_GRID);
        let wanted = Specialisation { local, is_small };
        let known = self.0.iter().position(|known| known.is_some_and(|known| known.serves(wanted)));
        self.0[..=known.unwrap_or(REMEMBERED - 1)].rotate_right(1);
        if known.is_none() {
            self.0[0] = Some(wanted);
        }
        known.is_none()
    }

    pub fn latest(&self) -> Option<Specialisation> {
        self.0[0]
    }
}

/// Waits until a launch starts to run, and so has been compiled.
pub fn wait_for_machine_code(launch: &Handle) {
    // Statuses count down, and a failure is negative.
    while get_event_info(launch.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS).is_ok_and(|now| now.to_int() > CL_RUNNING) {
        std::thread::sleep(Duration::from_micros(200));
    }
}
