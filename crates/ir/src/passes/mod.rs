//! Rewrites that keep a valid kernel's meaning.
//!
//! None changes a float's result, removes a check that may fail or a loop that may not end, changes
//! which fault an item reports, or puts a barrier or an exchange in divergent control flow.

pub mod arrays;
mod checks_first;
pub mod counted_loops;
pub mod dead_code;
mod float_bits;
pub mod hoist;
mod interleave;
pub mod jumps;
mod lockstep;
mod long_casts;
mod loop_tests;
mod narrow;
mod offsets;
mod precompute;
mod proof;
pub mod reloads;
pub mod select;
mod shared_bools;
mod signed;
pub mod simplify;
mod subgroups;
pub mod thread;
pub mod unroll;

pub use checks_first::put_checks_first;
pub use float_bits::{Zero, hide_constant_operands, set_signs_by_bits};
pub use interleave::{Interleaving, interleave};
pub use lockstep::{IN_STEP_SHARED_BYTES, keep_in_step, keep_warps_in_step};
pub use long_casts::round_long_casts_once;
pub use loop_tests::{LoopTest, LoopTester};
pub use narrow::narrow_indices;
pub use offsets::{Offset, fold_offsets};
pub use precompute::{MAX_PRECOMPUTED, Precomputed, precompute};
pub use proof::{Proof, ProofScratch, prove_checks_at_launch};
pub use signed::sign_addresses;
pub use subgroups::set_subgroup_size;

use crate::analysis::Ranges;
use crate::{Kernel, size};
use select::Branches;

/// Each pass opens the way for others, so they run in rounds. These limits keep the time linear.
const MAX_ROUNDS: usize = 8;
const MAX_CLEAN_UPS: usize = 3;

/// The most statements that unrolling adds to a kernel.
const UNROLLING_BUDGET: usize = 16_384;

/// Runs the passes that suit every device. If the kernel's group is set, no `GroupShape` is left.
pub fn optimise(kernel: &mut Kernel) {
    let mut budget = UNROLLING_BUDGET;
    shared_bools::run(kernel);
    clean_up(kernel, None);
    for _ in 0..MAX_ROUNDS {
        let restructured = select::run(kernel, Branches::Logical)
            | thread::run(kernel)
            | counted_loops::run(kernel)
            | arrays::run(kernel);
        // Selects hide what the passes above look for, so they wait until those are done.
        if !(unroll::run(kernel, &mut budget) || restructured || select::run(kernel, Branches::All)) {
            break;
        }
        clean_up(kernel, None);
    }
    // Hoisting parts a value from the conditions that bound it, so checks go first.
    let ranges = Ranges::of(kernel);
    clean_up(kernel, Some(&ranges));
    hoist::run(kernel);
    counted_loops::run(kernel);
    arrays::run(kernel);
    select::run(kernel, Branches::All);
    reloads::run(kernel);
    clean_up(kernel, None);
}

/// Runs the passes that only ever shrink a kernel.
fn clean_up(kernel: &mut Kernel, ranges: Option<&Ranges>) {
    jumps::run(kernel);
    for _ in 0..MAX_CLEAN_UPS {
        let before = size(&kernel.body);
        simplify::run(kernel, ranges);
        dead_code::run(kernel);
        jumps::run(kernel);
        if size(&kernel.body) == before {
            break;
        }
    }
}
