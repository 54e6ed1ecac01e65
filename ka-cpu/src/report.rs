//! Says what will be slow, by the user's line.

use crate::huddle::Huddle;
use crate::lanes::Shape;
use crate::plan::{Plan, Version};
use ka_core::backend::Warning;
use ka_ir::{Address, Kernel, Op, Space, Stmt, StmtKind, walk};
use std::collections::BTreeSet;

const GATHER: &str = "gather: each lane is loaded by itself. Let neighbouring items read neighbouring elements";
const SCATTER: &str = "scatter: each lane is stored by itself. Let neighbouring items write neighbouring elements";
const DIVERGENT_LOOP: &str = "divergent loop: a vector runs until its slowest item is done";
const ATOMIC: &str = "scalarised: an atomic operation runs one lane at a time";
const NATIVE: &str = "scalarised: a native call runs one lane at a time";
const SCALAR_REGION: &str = "scalarised: the items run one at a time from here, as vectors would be no faster";

/// The warnings for the version of each region that runs most items.
pub fn warnings(plan: &Plan<'_>) -> BTreeSet<Warning> {
    let kernel = &plan.split.kernel;
    let mut warnings = BTreeSet::new();
    walk(&kernel.body, &mut |stmt| {
        if let Some(versions) = stmt.kind.label().and_then(|label| plan.regions.get(&label)) {
            let version = versions.fast.as_ref().unwrap_or(&versions.trial);
            let mut report = Report { plan, kernel, version, warnings: &mut warnings };
            if versions.is_scalar() {
                report.warn(stmt, SCALAR_REGION);
            }
            walk(std::slice::from_ref(stmt), &mut |inner| {
                report.problem(inner).into_iter().for_each(|it| report.warn(inner, it))
            });
        }
    });
    warnings
}

struct Report<'a> {
    plan: &'a Plan<'a>,
    kernel: &'a Kernel,
    version: &'a Version,
    warnings: &'a mut BTreeSet<Warning>,
}

impl Report<'_> {
    fn warn(&mut self, stmt: &Stmt, message: &str) {
        self.warnings.insert(Warning { at: stmt.at, message: message.into() });
    }

    fn problem(&self, stmt: &Stmt) -> Option<&'static str> {
        let shapes = &self.version.shapes;
        match stmt.kind {
            _ if shapes.is_walk(stmt) => None,
            StmtKind::Store(to, _) if self.is_scattered(to) => Some(SCATTER),
            StmtKind::Loop { label, .. } | StmtKind::For { label, .. } => {
                let jumps = shapes.jumps(label);
                (jumps.masked_break || jumps.leaks).then_some(DIVERGENT_LOOP)
            }
            StmtKind::Let(value) if shapes.value(value) == Shape::Varying => match *self.kernel.op(value) {
                Op::Load(from) if self.is_scattered(from) && !self.is_huddle(from) => Some(GATHER),
                Op::Atomic(..) => Some(ATOMIC),
                Op::Native(..) => Some(NATIVE),
                _ => None,
            },
            _ => None,
        }
    }

    fn is_huddle(&self, address: Address) -> bool {
        let Version { lanes, shapes, .. } = self.version;
        Huddle::of(self.plan.split, shapes, address, self.plan.native_lanes.min(*lanes)).is_some()
    }

    fn is_scattered(&self, address: Address) -> bool {
        let is_private = matches!(self.kernel.memories[address.memory].space, Space::Private { .. });
        match self.version.shapes.value(address.index) {
            Shape::Uniform => false,
            Shape::Linear(-1..=4) => is_private,
            _ => is_private || !self.version.shapes.is_often_consecutive(address.index),
        }
    }
}
