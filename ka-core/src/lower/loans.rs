//! Refuses a kernel in which a closure would see an assignment that Rust hides from it.
//!
//! A closure that writes a variable holds it here by reference, as a whole. rustc may instead have moved
//! a part of it in, or captured what a reference in it points to. Only then does the borrow checker let
//! other code replace that part while the closure lives, so such a replacement is what is looked for.

use super::storage::{NodeId, Time};
use super::val::Closure;
use super::{Flow, Lowering, Val};

/// The latest use of a node by a closure that holds it by reference.
#[derive(Clone, Copy)]
pub(super) struct Loan {
    closure_made: Time,
    used: Time,
}

impl Lowering {
    /// Lowers the `call` of a closure that refers to these variables.
    pub(super) fn lend(
        &mut self,
        closure: &Closure,
        variables: &[NodeId],
        call: impl FnOnce(&mut Self) -> Flow<Val>,
    ) -> Flow<Val> {
        let mut replaced = self.storage.trees(variables);
        for &node in &replaced {
            self.storage[node].loan.take_if(|loan| loan.closure_made == closure.made);
        }
        replaced.retain(|&node| self.storage[node].last_replaced >= closure.idle_since.get());
        let called = self.storage.tick();
        let result = call(self);
        for node in self.storage.trees(variables) {
            if self.storage[node].last_read >= called {
                self.storage[node].loan = Some(Loan { closure_made: closure.made, used: called });
            }
        }
        closure.idle_since.set(self.storage.tick());
        match replaced.into_iter().find(|&node| self.storage[node].last_read >= called) {
            Some(node) => self.refuse_replacement(node),
            None => result,
        }
    }

    /// Notes that a node gets a new reference, or a new value that is not `Copy`.
    pub(super) fn note_replacement(&mut self, node: NodeId) -> Flow<()> {
        self.storage[node].last_replaced = self.storage.now;
        match self.storage[node].loan {
            // The call is lowered already, but comes after this on the loop's next trip.
            Some(loan) if self.storage.loop_began_between(loan.closure_made, loan.used) => {
                self.refuse_replacement(node)
            }
            _ => Ok(()),
        }
    }

    fn refuse_replacement<T>(&self, node: NodeId) -> Flow<T> {
        self.unsupported(format_args!(
            "`{0}` is assigned while a closure that writes it is alive: make the closure after that, or pass \
             `&mut {0}` to it",
            self.storage[node].name
        ))
    }
}
