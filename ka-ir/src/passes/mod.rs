//! Rewrites that keep a valid kernel's meaning.

use crate::{Builtin, Constant, Kernel, Op};

/// Runs the passes that suit every device.
pub fn optimise(kernel: &mut Kernel) {
    let Some(group) = &kernel.group else { return };
    for value in kernel.values.handles() {
        if let Op::Builtin(Builtin::GroupShape(d)) = kernel.values[value].op
            && let Some(&extent) = group.get(usize::from(d))
        {
            kernel.values[value].op = Op::Constant(Constant::from(u64::from(extent)));
        }
    }
}

mod lockstep;

pub use lockstep::{IN_STEP_SHARED_BYTES, LAUNCH_FAULTED, REPORT_FAULT, keep_in_step};
