//! Moves checks from each item to the launch.
//!
//! Most checks compare an index that comes from the item's position with a length that is an argument.
//! The launch knows the range of both, so a little arithmetic on intervals settles them for all items.

mod search;

use crate::analysis::Interval;
use crate::{BinaryOp, CompareOp, Constant, Kernel, Type};

/// A longer proof would add noticeably to the cost of a launch.
const MAX_PROOF_STEPS: usize = 512;

/// In a kernel with more statements than this for each check that goes, the gain is not worth a second compile.
const STATEMENTS_PER_CLAIM: usize = 1000;

/// Removes the checks that a launch's shape and scalars usually settle, if that is worth it.
///
/// What is left means the same as the original in each launch for which the proof [holds](Proof::holds).
/// A backend keeps the original for the others. The kernel must have been [optimised](super::optimise).
pub fn prove_checks_at_launch(kernel: &mut Kernel) -> Option<Proof> {
    let mut body = kernel.body.clone();
    let proof = search::remove_checks(kernel, &mut body).pruned();
    let pays = proof.claims.len() * STATEMENTS_PER_CLAIM > crate::size(&body);
    if !pays || proof.steps.len() > MAX_PROOF_STEPS {
        return None;
    }
    kernel.body = body;
    super::clean_up(kernel, None);
    Some(proof)
}

/// What a launch must show to be true.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    steps: Vec<Step>,
    claims: Vec<Claim>,
}

/// Room for the range of each step of a proof, which is `None` where no item gets that far.
#[derive(Debug)]
pub struct ProofScratch(Vec<Option<Interval>>);

impl Default for ProofScratch {
    fn default() -> Self {
        Self(Vec::with_capacity(MAX_PROOF_STEPS))
    }
}

/// Gives a range of integers, from the ranges of two earlier steps. One that its rule has no use for is step 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Step(Rule, [usize; 2]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rule {
    Fixed(Interval),
    Param(usize, Type),
    Shape(usize),
    Cast(Type),
    Binary(BinaryOp, Type),
    /// Those of the first that are at least this far below one of the second.
    Below(u8),
    /// Those of the first that are at least this far above one of the second.
    Above(u8),
    /// Those of the first that differ from one of the second.
    Unlike,
}

impl Step {
    #[inline]
    fn range(self, earlier: &[Option<Interval>], shape: &[u64], scalars: &[u64]) -> Option<Interval> {
        let Self(rule, [a, b]) = self;
        match rule {
            Rule::Fixed(range) => Some(range),
            Rule::Param(param, ty) => Some(Interval::point(Constant::from_bits(ty, scalars[param]).as_int())),
            Rule::Shape(d) => Some(Interval::point(shape[d].into())),
            Rule::Cast(ty) => Some(earlier[a]?.wrap(ty)),
            Rule::Binary(op, ty) => {
                Some(Interval::exact(op, ty, earlier[a]?, earlier[b]?).map_or(Interval::full(ty), |it| it.wrap(ty)))
            }
            Rule::Below(gap) => earlier[a]?.intersection(Interval::new(i128::MIN, earlier[b]?.max - i128::from(gap))),
            Rule::Above(gap) => earlier[a]?.intersection(Interval::new(earlier[b]?.min + i128::from(gap), i128::MAX)),
            Rule::Unlike => {
                let (own, other) = (earlier[a]?, earlier[b]?.single());
                let [low, high] = [own.min, own.max].map(|end| i128::from(other == Some(end)));
                own.intersection(Interval::new(own.min + low, own.max - high))
            }
        }
    }
}

/// That a comparison holds between all the integers of one step and all those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Claim(CompareOp, usize, usize);

impl Proof {
    /// Whether no removed check would fail in a launch of this shape, with these bits for the parameters.
    /// It allocates nothing.
    pub fn holds(&self, shape: &[u64], scalars: &[u64], ProofScratch(ranges): &mut ProofScratch) -> bool {
        ranges.clear();
        for step in &self.steps {
            ranges.push(step.range(ranges, shape, scalars));
        }
        self.claims.iter().all(|&Claim(op, a, b)| {
            ranges[a].zip(ranges[b]).is_none_or(|(a, b)| match op {
                CompareOp::Lt => a.max < b.min,
                CompareOp::Le => a.max <= b.min,
                CompareOp::Ne => a.intersection(b).is_none(),
                CompareOp::Eq => a.single().is_some() && a == b,
            })
        })
    }

    /// The proof without the steps that no claim needs.
    fn pruned(self) -> Self {
        let mut is_needed = vec![false; self.steps.len()];
        self.claims.iter().flat_map(|&Claim(_, a, b)| [a, b]).for_each(|step| is_needed[step] = true);
        for (index, Step(_, operands)) in self.steps.iter().enumerate().rev() {
            if is_needed[index] {
                operands.iter().for_each(|&operand| is_needed[operand] = true);
            }
        }
        let (mut steps, mut moved_to) = (Vec::new(), Vec::new());
        for (Step(rule, operands), is_needed) in self.steps.into_iter().zip(is_needed) {
            moved_to.push(steps.len());
            steps.extend(is_needed.then(|| Step(rule, operands.map(|operand| moved_to[operand]))));
        }
        Self { steps, claims: self.claims.iter().map(|&Claim(op, a, b)| Claim(op, moved_to[a], moved_to[b])).collect() }
    }
}
