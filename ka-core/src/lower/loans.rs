//! Refuses a kernel in which a closure would see an assignment that Rust hides from it.
//!
//! A closure that writes a variable holds it here by reference, as a whole. rustc may instead have moved
//! a part of it in, or captured what a reference in it points to. Only then does the borrow checker let
//! other code replace that part on the way to a call of the closure, so such a replacement is what is looked for.

use super::paths::Step;
use super::val::{Closure, NodeId};
use super::{Flow, Lowering, Val};
use ka_ir::Location;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

#[derive(Default)]
pub(super) struct Loans {
    /// By the step that made the closure.
    closures: BTreeMap<Step, Loan>,
    replacements: FxHashMap<Step, (NodeId, Location)>,
    last_replaced: FxHashMap<NodeId, Step>,
}

/// What one closure has done with the variables that it holds by reference.
#[derive(Default)]
struct Loan {
    /// The steps of each call, in order.
    calls: Vec<RangeInclusive<Step>>,
    /// The first step of each call that read a node.
    reads: BTreeMap<NodeId, Vec<Step>>,
}

impl Loan {
    fn is_in_a_call(&self, step: Step) -> bool {
        let position = self.calls.partition_point(|call| *call.end() < step);
        self.calls.get(position).is_some_and(|call| call.contains(&step))
    }
}

impl Lowering {
    /// Lowers the `call` of a closure that refers to these variables.
    pub(super) fn lend(
        &mut self,
        closure: &Closure,
        variables: &[NodeId],
        call: impl FnOnce(&mut Self) -> Flow<Val>,
    ) -> Flow<Val> {
        if variables.is_empty() {
            return call(self);
        }
        let (called, first_step) = (self.storage.tick(), self.paths.advance());
        let result = call(self);
        let loan = self.loans.closures.entry(closure.made).or_default();
        loan.calls.push(first_step..=self.paths.here());
        for node in self.storage.trees(variables) {
            if self.storage[node].last_read >= called {
                loan.reads.entry(node).or_default().push(first_step);
            }
        }
        result
    }

    /// Notes that a node gets a new reference, or a new value that is not `Copy`.
    pub(super) fn note_replacement(&mut self, node: NodeId) {
        let step = self.paths.advance();
        self.loans.replacements.insert(step, (node, self.at));
        self.loans.last_replaced.insert(node, step);
    }

    /// Looks at the whole kernel, once it is lowered.
    pub(super) fn check_loans(&mut self) -> Flow<()> {
        let hidden = self.loans.closures.iter().find_map(|(&made, loan)| self.hidden_replacement(made, loan));
        let Some((node, at)) = hidden else { return Ok(()) };
        self.at = at;
        self.unsupported(format_args!(
            "`{0}` is assigned while a closure that writes it is alive: make the closure after that, or pass \
             `&mut {0}` to it",
            self.storage[node].name
        ))
    }

    fn hidden_replacement(&self, made: Step, loan: &Loan) -> Option<(NodeId, Location)> {
        let Loans { replacements, last_replaced, .. } = &self.loans;
        let mut suspects = loan.reads.iter().filter(|(node, _)| last_replaced.get(node) > Some(&made));
        suspects.find_map(|(&node, reads)| {
            let outside = self.paths.between(made, reads).filter(|&step| !loan.is_in_a_call(step));
            outside.filter_map(|step| replacements.get(&step).copied()).find(|&(replaced, _)| replaced == node)
        })
    }
}
