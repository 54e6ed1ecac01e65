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

/// Gives a range of integers. Its operands are earlier steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    Fixed {
        min: i128,
        max: i128,
    },
    Param(usize, Type),
    Shape(usize),
    Cast(usize, Type),
    Binary(BinaryOp, Type, usize, usize),
    /// Those of the first that are at least `gap` below one of the second.
    Below {
        value: usize,
        bound: usize,
        gap: u8,
    },
    /// Those of the first that are at least `gap` above one of the second.
    Above {
        value: usize,
        bound: usize,
        gap: u8,
    },
    /// Those of the first that differ from one of the second.
    Unlike {
        value: usize,
        other: usize,
    },
}

impl Step {
    fn operands(&mut self) -> impl Iterator<Item = &mut usize> {
        let operands = match self {
            Self::Fixed { .. } | Self::Param(..) | Self::Shape(_) => [None, None],
            Self::Cast(a, _) => [Some(a), None],
            Self::Binary(_, _, a, b)
            | Self::Below { value: a, bound: b, .. }
            | Self::Above { value: a, bound: b, .. }
            | Self::Unlike { value: a, other: b } => [Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }

    #[inline]
    fn range(self, earlier: &[Option<Interval>], shape: &[u64], scalars: &[u64]) -> Option<Interval> {
        let within = |value: usize, min, max| earlier[value]?.intersection(Interval::new(min, max));
        match self {
            Self::Fixed { min, max } => Some(Interval::new(min, max)),
            Self::Param(param, ty) => Some(Interval::point(Constant::from_bits(ty, scalars[param]).as_int())),
            Self::Shape(d) => Some(Interval::point(shape[d].into())),
            Self::Cast(a, ty) => Some(earlier[a]?.wrap(ty)),
            Self::Binary(op, ty, a, b) => {
                Some(Interval::exact(op, ty, earlier[a]?, earlier[b]?).map_or(Interval::full(ty), |it| it.wrap(ty)))
            }
            Self::Below { value, bound, gap } => within(value, i128::MIN, earlier[bound]?.max - i128::from(gap)),
            Self::Above { value, bound, gap } => within(value, earlier[bound]?.min + i128::from(gap), i128::MAX),
            Self::Unlike { value, other } => {
                let (Interval { min, max }, other) = (earlier[value]?, earlier[other]?.single());
                within(value, min + i128::from(other == Some(min)), max - i128::from(other == Some(max)))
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
    fn pruned(mut self) -> Self {
        let mut is_needed = vec![false; self.steps.len()];
        self.claims.iter().flat_map(|&Claim(_, a, b)| [a, b]).for_each(|step| is_needed[step] = true);
        for (index, step) in self.steps.iter_mut().enumerate().rev() {
            if is_needed[index] {
                step.operands().for_each(|operand| is_needed[*operand] = true);
            }
        }
        let (mut steps, mut moved_to) = (Vec::new(), Vec::new());
        for (mut step, is_needed) in self.steps.into_iter().zip(is_needed) {
            moved_to.push(steps.len());
            step.operands().for_each(|operand| *operand = moved_to[*operand]);
            steps.extend(is_needed.then_some(step));
        }
        Self { steps, claims: self.claims.iter().map(|&Claim(op, a, b)| Claim(op, moved_to[a], moved_to[b])).collect() }
    }
}
