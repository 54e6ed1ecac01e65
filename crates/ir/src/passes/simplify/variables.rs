//! What each variable holds at one place, as a walk goes through a kernel.

use crate::{Value, Var};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// It was never set, so it may be taken to hold anything.
    Unset,
    Value(Value),
    /// It holds the value, or was never set.
    ValueOrUnset(Value),
    Unknown,
}

impl Content {
    fn meet(self, other: Self) -> Self {
        match (self.value(), other.value()) {
            _ if self == other => self,
            (Some(a), Some(b)) if a == b => Self::ValueOrUnset(a),
            (Some(value), _) | (_, Some(value)) if self == Self::Unset || other == Self::Unset => {
                Self::ValueOrUnset(value)
            }
            _ => Self::Unknown,
        }
    }

    fn value(self) -> Option<Value> {
        if let Self::Value(value) | Self::ValueOrUnset(value) = self { Some(value) } else { None }
    }
}

pub struct Variables {
    contents: Vec<Content>,
    /// What each change on the path to here replaced.
    path: Vec<(Var, Content)>,
    /// What every change replaced, including those that went back to an earlier place.
    history: Vec<(Var, Content)>,
}

/// A place where paths meet again.
pub struct Join {
    /// The length of the path where they parted.
    start: usize,
    /// The length of the history at the latest arrival.
    seen: usize,
    /// The variables that may differ from what they held at the start.
    changed: FxHashMap<Var, Content>,
    is_reached: bool,
}

impl Variables {
    pub fn new(len: usize) -> Self {
        Self { contents: vec![Content::Unset; len], path: Vec::new(), history: Vec::new() }
    }

    pub fn get(&self, var: Var) -> Content {
        self.contents[var.index()]
    }

    pub fn set(&mut self, var: Var, content: Content) {
        let before = std::mem::replace(&mut self.contents[var.index()], content);
        if before != content {
            self.path.push((var, before));
            self.history.push((var, before));
        }
    }

    pub fn fork(&self) -> Join {
        Join { start: self.path.len(), seen: self.history.len(), changed: FxHashMap::default(), is_reached: false }
    }

    /// Notes that the path to here leads to `join`.
    pub fn arrive(&self, join: &mut Join) {
        // Either list has all that matters. Taking the shorter keeps many exits and deep nesting cheap.
        let (mut changes, path) = (&self.history[join.seen..], &self.path[join.start..]);
        if changes.len() > path.len() + join.changed.len() {
            changes = path;
            join.changed.iter_mut().for_each(|(&var, content)| *content = content.meet(self.get(var)));
        }
        for &(var, before) in changes {
            let content = join.changed.entry(var).or_insert(if join.is_reached { before } else { self.get(var) });
            *content = content.meet(self.get(var));
        }
        (join.seen, join.is_reached) = (self.history.len(), true);
    }

    /// Goes back to where the paths of `join` parted.
    pub fn rewind(&mut self, join: &Join) {
        for (var, before) in self.path.drain(join.start..).rev() {
            self.history.push((var, std::mem::replace(&mut self.contents[var.index()], before)));
        }
    }

    /// Goes on from `join`, and says whether any path got there.
    pub fn resume(&mut self, join: Join, is_in_scope: impl Fn(Value) -> bool) -> bool {
        self.rewind(&join);
        for (var, content) in join.changed {
            let is_lost = content.value().is_some_and(|value| !is_in_scope(value));
            self.set(var, if is_lost { Content::Unknown } else { content });
        }
        join.is_reached
    }
}
