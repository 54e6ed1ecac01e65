//! Which steps of a kernel may follow which.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

/// A place in the flow of control. Steps are ordered as they were lowered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Step(usize);

/// For each step, those that may run just before it.
pub(super) struct Paths(Vec<SmallVec<[Step; 2]>>);

impl Paths {
    pub fn new() -> Self {
        Self(vec![smallvec![]])
    }

    /// The step that is being lowered.
    pub fn here(&self) -> Step {
        Step(self.0.len() - 1)
    }

    /// Goes on to a new step, which follows any of these.
    pub fn follow(&mut self, before: impl IntoIterator<Item = Step>) -> Step {
        self.0.push(before.into_iter().collect());
        self.here()
    }

    /// Goes on to a new step, which follows this one.
    pub fn advance(&mut self) -> Step {
        self.follow([self.here()])
    }

    /// Notes that this step may be followed by an earlier one.
    pub fn loop_back(&mut self, to: Step) {
        let here = self.here();
        self.0[to.0].push(here);
    }

    /// The steps that may run between `start` and any of `ends`, with no return to `start` or to what is before it.
    pub fn between(&self, start: Step, ends: &[Step]) -> impl Iterator<Item = Step> {
        let (mut waiting, mut seen) = (ends.to_vec(), FxHashSet::default());
        std::iter::from_fn(move || {
            let step = waiting.pop()?;
            waiting.extend(self.0[step.0].iter().filter(|&&before| before > start && seen.insert(before)));
            Some(step)
        })
    }
}
