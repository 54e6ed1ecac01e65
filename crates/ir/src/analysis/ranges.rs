//! Bounds on integers.

use super::{Facts, Interval, ambient_range};
use crate::{Kernel, Op, Stmt, StmtKind, Value, Var, ends_in_jump};

/// The walks in which the ranges of variables must settle, or else nothing is assumed of them.
const MAX_WALKS: usize = 6;

/// The range of each integer and `Bool`, for the items that compute it where it stands.
///
/// It draws on types, constants, the group's shape, [`Kernel::narrow`], the bounds of loops, and the
/// conditions and checks that come before. So a range says nothing of the padding of a ragged group, of
/// an item that would not have reached the value, or of what comes from a variable that was never set.
#[derive(Clone, Debug)]
pub struct Ranges {
    values: Vec<Interval>,
    vars: Vec<Interval>,
}

impl Ranges {
    /// Analyses a kernel.
    pub fn of(kernel: &Kernel) -> Self {
        let mut walk = Walk {
            kernel,
            facts: Facts::default(),
            values: kernel.values.handles().map(|value| ambient_range(kernel, value)).collect(),
            assumed: vec![None; kernel.vars.len()],
            was_read: Vec::new(),
            stored: Vec::new(),
            has_settled: false,
        };
        if !(0..MAX_WALKS).any(|_| walk.run()) {
            walk.assumed = kernel.vars.iter().map(|(_, def)| Some(Interval::full(def.ty))).collect();
            walk.run();
        }
        // What was really stored is as true as what was assumed, and takes back some of the widening.
        let vars = kernel.vars.iter().map(|(var, def)| walk.stored[var.index()].unwrap_or(Interval::full(def.ty)));
        let vars: Vec<_> = vars.collect();
        if walk.assumed != walk.stored {
            walk.assumed = vars.iter().copied().map(Some).collect();
            walk.run();
        }
        Self { values: walk.values, vars }
    }

    /// The range of a value.
    pub fn value(&self, value: Value) -> Interval {
        self.values[value.index()]
    }

    /// The range of all that a variable is ever set to.
    pub fn var(&self, var: Var) -> Interval {
        self.vars[var.index()]
    }
}

struct Walk<'k> {
    kernel: &'k Kernel,
    facts: Facts,
    values: Vec<Interval>,
    /// What a read of each variable is taken to give. It only grows.
    assumed: Vec<Option<Interval>>,
    was_read: Vec<bool>,
    /// What this walk has seen each variable set to.
    stored: Vec<Option<Interval>>,
    has_settled: bool,
}

impl Walk<'_> {
    /// Says whether all that it assumed proved true.
    fn run(&mut self) -> bool {
        self.was_read = vec![false; self.assumed.len()];
        self.stored = vec![None; self.assumed.len()];
        self.has_settled = true;
        self.scope(&self.kernel.body, |_| {});
        self.has_settled
    }

    fn scope(&mut self, block: &[Stmt], enter: impl FnOnce(&mut Self)) {
        let mark = self.facts.mark();
        enter(self);
        block.iter().for_each(|stmt| self.stmt(&stmt.kind));
        self.facts.forget(mark);
    }

    fn stmt(&mut self, kind: &StmtKind) {
        let kernel = self.kernel;
        match *kind {
            StmtKind::Let(value) => {
                let ty = kernel.ty(value);
                let range = match *kernel.op(value) {
                    Op::Get(var) => {
                        self.was_read[var.index()] = true;
                        *self.assumed[var.index()].get_or_insert(Interval::full(ty))
                    }
                    ref op => self.facts.range_of(kernel, ty, op),
                };
                self.facts.restrict(kernel, value, range);
                self.values[value.index()] = range;
            }
            StmtKind::Set(var, value) => self.set(var, self.facts.range(kernel, value)),
            StmtKind::If { condition, ref then, ref otherwise } => {
                self.scope(then, |this| this.facts.assume(kernel, condition, true));
                self.scope(otherwise, |this| this.facts.assume(kernel, condition, false));
                for (arm, holds) in [(then, false), (otherwise, true)] {
                    if ends_in_jump(arm) {
                        self.facts.assume(kernel, condition, holds);
                    }
                }
            }
            StmtKind::Block { ref body, .. } | StmtKind::Loop { ref body, .. } => self.scope(body, |_| {}),
            StmtKind::For { index, start, end, ref body, .. } => self.scope(body, |this| {
                this.facts.enter_for(kernel, index, start, end);
                this.values[index.index()] = this.facts.range(kernel, index);
            }),
            StmtKind::Check { holds, .. } => self.facts.assume(kernel, holds, true),
            _ => {}
        }
    }

    fn set(&mut self, var: Var, range: Interval) {
        let stored = &mut self.stored[var.index()];
        *stored = Some(stored.map_or(range, |stored| stored.union(range)));
        let assumed = self.assumed[var.index()].get_or_insert(range);
        if !self.was_read[var.index()] {
            *assumed = assumed.union(range);
        } else if !assumed.contains(range) {
            // A bound that has moved once would probably go on moving.
            let full = Interval::full(self.kernel.vars[var].ty);
            if range.min < assumed.min {
                assumed.min = if range.min >= 0 { 0 } else { full.min };
            }
            if range.max > assumed.max {
                assumed.max = full.max;
            }
            self.has_settled = false;
        }
    }
}
