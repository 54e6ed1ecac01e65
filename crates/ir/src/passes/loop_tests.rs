//! One test before a counted loop, in place of the checks in each of its trips.
//!
//! An index that is [affine](Affine) in the counter moves by the same step in each trip. So it is below a
//! length in all of them if its lowest value leaves room for the distance that it goes.

use super::simplify::Values;
use crate::BinaryOp::{self, Add, Max, Min, Mul, Sub};
use crate::analysis::{Affine, comparisons};
use crate::{Block, CompareOp, Kernel, Op, Stmt, StmtId, StmtKind, Type, Value, is_longer, jumps_out, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most statements in a loop that is written twice, with its checks and without.
const MAX_DOUBLED: usize = 120;

/// What shows, before a loop, that some of its checks pass. It is no part of the kernel's body.
pub struct LoopTest {
    /// The `Let`s that it needs. Any item may compute them where the loop stands.
    pub values: Block,
    /// Whether the loop has a trip. If it has none, the conditions mean nothing.
    pub runs: Value,
    /// What must all be true.
    pub conditions: Vec<Value>,
    /// The checks' conditions that are then true in every trip.
    pub settled: Vec<Value>,
}

impl LoopTest {
    /// Whether a loop with this body is short enough to be written twice.
    pub fn may_double(body: &[Stmt]) -> bool {
        !is_longer(body, MAX_DOUBLED)
    }
}

/// Finds tests, and adds their values to a kernel's arena.
pub struct LoopTester<'k>(Values<'k>);

impl<'k> LoopTester<'k> {
    /// One serves all the loops of a kernel.
    pub fn new(kernel: &'k mut Kernel) -> Self {
        Self(Values::new(kernel))
    }

    /// The test of each `For` in the block that has a check to settle.
    pub fn of_loops(&mut self, block: &[Stmt]) -> FxHashMap<StmtId, LoopTest> {
        let mut tests = FxHashMap::default();
        walk(block, &mut |stmt| {
            if let StmtKind::For { index, start, end, ref body, .. } = stmt.kind {
                tests.extend(self.of_trips(index, [start, end], body).map(|test| (stmt.id, test)));
            }
        });
        tests
    }

    /// The test for running `body` with `counter`, which may be a builtin, at each of `start..end`.
    pub fn of_trips(&mut self, counter: Value, [start, end]: [Value; 2], body: &[Stmt]) -> Option<LoopTest> {
        let mut inside = FxHashSet::default();
        walk(body, &mut |stmt| inside.extend(stmt.value()));
        self.0.at = body.first()?.at;
        let (scope, mut settled) = (self.0.enter(), Vec::new());
        let mut search =
            Search { values: &mut self.0, counter, start, end, inside, conditions: Vec::new(), lens: Vec::new() };
        // A check that some trips skip may well be false in those.
        for stmt in body.iter().take_while(|stmt| !jumps_out(std::slice::from_ref(stmt))) {
            let StmtKind::Check { holds, .. } = stmt.kind else { continue };
            let before = (search.conditions.len(), search.lens.len());
            if search.settle(holds).is_some() {
                settled.push(holds);
            } else {
                search.conditions.truncate(before.0);
                search.lens.truncate(before.1);
            }
        }
        // Short loops notice each comparison, and the least of the lengths is often known further out.
        let least = std::mem::take(&mut search.lens).into_iter().reduce(|a, b| search.values.binary(Min, a, b));
        let mut conditions = search.conditions;
        conditions.extend(least.map(|least| self.0.compare(CompareOp::Le, end, least)));
        conditions.sort();
        conditions.dedup();
        let (runs, values) = (self.0.compare(CompareOp::Lt, start, end), self.0.leave(scope));
        (!settled.is_empty()).then_some(LoopTest { values, runs, conditions, settled })
    }
}

/// Two `U64`s. In trip `t`, counted from 0, an integer has the low bits of `first + t * step`.
#[derive(Clone, Copy)]
struct Line {
    first: Value,
    step: Value,
}

struct Search<'v, 'k> {
    values: &'v mut Values<'k>,
    counter: Value,
    start: Value,
    end: Value,
    /// The values that the loop computes.
    inside: FxHashSet<Value>,
    conditions: Vec<Value>,
    /// The lengths that the counter itself must stay below.
    lens: Vec<Value>,
}

impl Search<'_, '_> {
    fn is_counter(&self, value: Value) -> bool {
        let op = self.values.kernel.op(value);
        value == self.counter || (op.is_ambient() && op == self.values.kernel.op(self.counter))
    }

    /// Whether the value is known before the loop, and stays as it is.
    fn is_fixed(&self, value: Value) -> bool {
        !self.inside.contains(&value) && !self.is_counter(value)
    }

    /// Adds conditions that imply this one in every trip, if it can.
    fn settle(&mut self, holds: Value) -> Option<()> {
        if self.is_fixed(holds) {
            self.conditions.push(holds);
            return Some(());
        }
        let (parts, are_all) = comparisons(self.values.kernel, holds, true);
        are_all.then_some(())?;
        parts.into_iter().try_for_each(|(op, index, len)| match op {
            _ if !self.is_fixed(len) => None,
            CompareOp::Lt if self.is_counter(index) => {
                self.lens.push(len);
                Some(())
            }
            CompareOp::Lt | CompareOp::Le if self.values.kernel.ty(index) == Type::U64 => {
                // A bound that wraps to 0 only makes the test fail.
                let (line, bound) =
                    (self.line(index)?, self.values.with_constant(Add, len, (op == CompareOp::Le).into()));
                self.require_below(line, bound)
            }
            _ => None,
        })
    }

    fn line(&mut self, value: Value) -> Option<Line> {
        let form = Affine::of(self.values.kernel, value, |it| self.is_fixed(it));
        let zero = self.values.constant(0u64);
        let mut sum = Line { first: zero, step: zero };
        for (coefficient, factors) in form.terms {
            let mut product = Line { first: self.values.constant(coefficient as u64), step: zero };
            for factor in factors {
                let factor = self.line_of_factor(factor)?;
                let (moving, fixed) = if product.step == zero { (factor, product) } else { (product, factor) };
                (fixed.step == zero).then_some(())?;
                product = self.each(Mul, moving, [fixed.first; 2]);
            }
            sum = self.each(Add, sum, [product.first, product.step]);
        }
        Some(sum)
    }

    fn each(&mut self, op: BinaryOp, line: Line, [first, step]: [Value; 2]) -> Line {
        Line { first: self.values.binary(op, line.first, first), step: self.values.binary(op, line.step, step) }
    }

    /// All 64 bits of this line are right: it is the factor, extended as its type says.
    fn line_of_factor(&mut self, factor: Value) -> Option<Line> {
        if self.is_fixed(factor) || self.is_counter(factor) {
            let (first, step) = if self.is_fixed(factor) { (factor, 0u64) } else { (self.start, 1) };
            return Some(Line { first: self.values.cast(first, Type::U64), step: self.values.constant(step) });
        }
        let Op::Cast(narrow) = *self.values.kernel.op(factor) else { return None };
        let types = [narrow, factor].map(|it| self.values.kernel.ty(it));
        // An integer of fewer bits is often meant to wrap.
        let [ty @ (Type::I32 | Type::U32), Type::I64 | Type::U64] = types else { return None };
        if self.is_fixed(narrow) || self.is_counter(narrow) {
            return self.line_of_factor(narrow);
        }
        let (line, count) = (self.line(narrow)?, self.values.constant(1u64 << ty.bits()));
        let first = self.values.with_constant(Sub, line.first, ty.range().0);
        self.require_below(Line { first, ..line }, count)?;
        Some(line)
    }

    /// Requires that the line stays below `bound`, and so does not wrap.
    fn require_below(&mut self, Line { first, step }: Line, bound: Value) -> Option<()> {
        let it = &mut *self.values;
        let [start, end] = [self.start, self.end].map(|bound| it.cast(bound, Type::U64));
        let (trips, signed) = (it.binary(Sub, end, start), it.cast(step, Type::I64));
        let [down, up] = [Min, Max].map(|op| it.with_constant(op, signed, 0));
        let [down, up] = [down, up].map(|part| it.cast(part, Type::U64));
        let (steps, stride) = (it.with_constant(Sub, trips, 1), it.binary(Sub, up, down));
        let (distance, descent) = (it.binary(Mul, stride, steps), it.binary(Mul, down, steps));
        let (lowest, at_least) = (it.binary(Add, first, descent), it.binary(Max, bound, distance));
        let (room, root) = (it.binary(Sub, at_least, distance), it.constant(1u64 << 32));
        // The distance itself must not wrap.
        let may_wrap = it.kernel.constant(stride).is_none_or(|stride| stride.bits() > 1);
        for &(a, b) in &[(lowest, room), (stride, root), (steps, root)][..if may_wrap { 3 } else { 1 }] {
            let is_below = it.compare(CompareOp::Lt, a, b);
            match it.kernel.constant(is_below) {
                Some(known) => (known.bits() != 0).then_some(())?,
                None => self.conditions.push(is_below),
            }
        }
        Some(())
    }
}
