//! Finds the checks that a launch can prove, and the steps that do it.
//!
//! One check that can't be proved costs a launch all the others, so a check that is in doubt stays.

use super::{Claim, Proof, Rule, Step};
use crate::analysis::{Interval, ambient_range, comparisons};
use crate::{BinaryOp, Block, Builtin, CompareOp, Kernel, Op, Param, StmtKind, Type, Value, ends_in_jump};
use rustc_hash::{FxHashMap, FxHashSet};

/// Takes those checks out of `body`, which is a copy of the kernel's. The proof also shows that `sizes` are narrow.
pub(super) fn remove_checks(kernel: &Kernel, body: &mut Block, sizes: &[Param]) -> Proof {
    let mut search = Search {
        kernel,
        proof: Proof::default(),
        steps: FxHashMap::default(),
        claims: FxHashSet::default(),
        known: FxHashMap::default(),
        undo: Vec::new(),
    };
    search.scope(body, |_| {});
    for size in sizes {
        let [size, most] = [Rule::Param(size.index(), Type::U64), Rule::Fixed(Interval::point(i32::MAX.into()))];
        let claim = Claim(CompareOp::Le, search.leaf(size), search.leaf(most));
        search.proof.claims.push(claim);
    }
    search.proof
}

/// How well a launch knows a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grasp {
    Exact,
    Bounded,
    Unknown,
}

#[derive(Clone, Copy)]
struct Known {
    step: usize,
    grasp: Grasp,
}

/// Ambient values may stand more than once, so they go by what they are.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Name {
    Ambient(Op),
    Computed(Value),
}

struct Search<'k> {
    kernel: &'k Kernel,
    proof: Proof,
    /// What the proof has already.
    steps: FxHashMap<Step, usize>,
    claims: FxHashSet<Claim>,
    /// For the items that reach the statement at hand.
    known: FxHashMap<Name, Known>,
    undo: Vec<(Name, Option<Known>)>,
}

impl Search<'_> {
    fn scope(&mut self, block: &mut Block, enter: impl FnOnce(&mut Self)) {
        let mark = self.undo.len();
        enter(self);
        block.retain_mut(|stmt| self.keeps(&mut stmt.kind));
        for (name, before) in self.undo.drain(mark..).rev() {
            match before {
                Some(before) => self.known.insert(name, before),
                None => self.known.remove(&name),
            };
        }
    }

    fn keeps(&mut self, kind: &mut StmtKind) -> bool {
        match *kind {
            StmtKind::Let(value) if self.kernel.ty(value).is_integer() => self.define(value),
            StmtKind::Check { holds, .. } => return !self.claim(holds),
            StmtKind::If { condition, ref mut then, ref mut otherwise } => {
                self.scope(then, |this| this.assume(condition, true));
                self.scope(otherwise, |this| this.assume(condition, false));
                for (arm, holds) in [(then, false), (otherwise, true)] {
                    if ends_in_jump(arm) {
                        self.assume(condition, holds);
                    }
                }
            }
            StmtKind::For { index, start, end, ref mut body, .. } => self.scope(body, |this| {
                this.order(index, end, 1);
                this.order(start, index, 0);
            }),
            StmtKind::Block { ref mut body, .. } | StmtKind::Loop { ref mut body, .. } => self.scope(body, |_| {}),
            _ => {}
        }
        true
    }

    fn step(&mut self, step: Step) -> usize {
        *self.steps.entry(step).or_insert_with(|| {
            self.proof.steps.push(step);
            self.proof.steps.len() - 1
        })
    }

    fn leaf(&mut self, rule: Rule) -> usize {
        self.step(Step(rule, [0; 2]))
    }

    fn name(&self, value: Value) -> Name {
        let op = self.kernel.op(value);
        if op.is_ambient() { Name::Ambient(op.clone()) } else { Name::Computed(value) }
    }

    fn learn(&mut self, value: Value, step: Step, grasp: Grasp) {
        let (name, step) = (self.name(value), self.step(step));
        let before = self.known.insert(name.clone(), Known { step, grasp });
        self.undo.push((name, before));
    }

    /// What is known of an integer here.
    fn get(&mut self, value: Value) -> Known {
        if let Some(&known) = self.known.get(&self.name(value)) {
            return known;
        }
        let (ty, anywhere) = (self.kernel.ty(value), Rule::Fixed(ambient_range(self.kernel, value)));
        let (step, grasp) = match (self.kernel.op(value), &self.kernel.group) {
            (Op::Constant(_), _) => (self.leaf(anywhere), Grasp::Exact),
            (Op::Param(param), _) => (self.leaf(Rule::Param(param.index(), ty)), Grasp::Exact),
            (&Op::Builtin(Builtin::GlobalShape(d)), _) => (self.leaf(Rule::Shape(d.into())), Grasp::Exact),
            (&Op::Builtin(Builtin::GlobalIndex(d)), _) => (self.global_index(d), Grasp::Bounded),
            (Op::Builtin(Builtin::LocalIndex(_)), Some(_)) => (self.leaf(anywhere), Grasp::Bounded),
            (&Op::Builtin(Builtin::GroupIndex(d)), Some(group)) => {
                let extent = Rule::Fixed(Interval::point(group[usize::from(d)].into()));
                let operands = [self.global_index(d), self.leaf(extent)];
                (self.step(Step(Rule::Binary(BinaryOp::Div, ty), operands)), Grasp::Bounded)
            }
            _ => (self.leaf(Rule::Fixed(Interval::full(ty))), Grasp::Unknown),
        };
        Known { step, grasp }
    }

    fn global_index(&mut self, d: u8) -> usize {
        let operands = [Rule::Fixed(Interval::full(Type::U64)), Rule::Shape(d.into())].map(|rule| self.leaf(rule));
        self.step(Step(Rule::Below(1), operands))
    }

    fn define(&mut self, value: Value) {
        use BinaryOp::*;
        let ty = self.kernel.ty(value);
        match *self.kernel.op(value) {
            Op::Cast(a) if self.kernel.ty(a).is_integer() => {
                let a = self.get(a);
                self.learn(value, Step(Rule::Cast(ty), [a.step, 0]), a.grasp);
            }
            Op::Binary(op, a, b) => {
                let (a, b) = (self.get(a), self.get(b));
                let grasp = match op {
                    Add | Sub | Mul | Div | Shl | Shr | Max => a.grasp.max(b.grasp),
                    Min if a.grasp.max(b.grasp) == Grasp::Exact => Grasp::Exact,
                    Min | And => a.grasp.min(b.grasp).max(Grasp::Bounded),
                    Rem => b.grasp.max(Grasp::Bounded),
                    Or | Xor | MulHigh | CopySign => Grasp::Unknown,
                };
                self.learn(value, Step(Rule::Binary(op, ty), [a.step, b.step]), grasp);
            }
            _ => {}
        }
    }

    fn assume(&mut self, condition: Value, holds: bool) {
        for (op, a, b) in comparisons(self.kernel, condition, holds).0 {
            match op {
                CompareOp::Lt => self.order(a, b, 1),
                CompareOp::Le => self.order(a, b, 0),
                CompareOp::Eq => [(a, b), (b, a)].into_iter().for_each(|(low, high)| self.order(low, high, 0)),
                CompareOp::Ne => [(a, b), (b, a)].into_iter().for_each(|(value, other)| self.differ(value, other)),
            }
        }
    }

    /// Learns that `low + gap <= high`.
    fn order(&mut self, low: Value, high: Value, gap: u8) {
        let (a, b) = (self.get(low), self.get(high));
        self.learn(low, Step(Rule::Below(gap), [a.step, b.step]), a.grasp.min(b.grasp.max(Grasp::Bounded)));
        self.learn(high, Step(Rule::Above(gap), [b.step, a.step]), b.grasp);
    }

    fn differ(&mut self, value: Value, other: Value) {
        let (a, b) = (self.get(value), self.get(other));
        self.learn(value, Step(Rule::Unlike, [a.step, b.step]), a.grasp);
    }

    /// Has the launch prove a condition, if it is likely to manage.
    fn claim(&mut self, condition: Value) -> bool {
        let (terms, are_all) = comparisons(self.kernel, condition, true);
        let terms = Vec::from_iter(terms.into_iter().map(|(op, a, b)| (op, self.get(a), self.get(b))));
        let is_likely = |&(op, a, b): &(CompareOp, Known, Known)| match (a.grasp.min(b.grasp), a.grasp.max(b.grasp)) {
            (Grasp::Exact, Grasp::Exact) => true,
            (Grasp::Exact, Grasp::Bounded) => matches!(op, CompareOp::Lt | CompareOp::Le),
            _ => false,
        };
        if !are_all || !terms.iter().all(is_likely) {
            return false;
        }
        let claims = terms.into_iter().map(|(op, a, b)| Claim(op, a.step, b.step));
        self.proof.claims.extend(claims.filter(|&claim| self.claims.insert(claim)));
        true
    }
}
