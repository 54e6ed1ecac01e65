//! Finds how a loop along an item's own row can be turned although its trips hand variables on, as a sum's do.

use super::{Shape, Shapes};
use ka_ir::{BinaryOp, Kernel, Op, Stmt, StmtId, StmtKind, Type, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most statements of a staged loop's second pass, which is unrolled.
const MAX_STAGED: usize = 24;

/// The part of a loop's body that depends on earlier trips.
pub struct Carried {
    pub statements: FxHashSet<StmtId>,
    pub way: Way,
}

pub enum Way {
    /// The order of the trips does not matter, so each lane folds some, and the lanes are folded at the end.
    Folded(Vec<Fold>),
    /// It does, as in a sum of floats. The rest of the body is turned, and leaves this value of each trip in an
    /// array. The carried part follows with the items as its lanes.
    Staged(Value),
}

/// `var = var op element`.
pub struct Fold {
    pub var: Var,
    pub op: BinaryOp,
    pub element: Value,
    /// It is done only in the trips where this value is as the flag says. An element of 0 would do the same.
    pub condition: Option<(Value, bool)>,
}

impl Fold {
    /// Whether an element of 0 changes nothing. In the other folds, an element that comes twice changes nothing.
    pub fn ignores_zero(&self) -> bool {
        matches!(self.op, BinaryOp::Add | BinaryOp::Xor | BinaryOp::Or)
    }
}

impl Carried {
    /// `body` has no blocks, and makes so many `walks`.
    pub fn of(kernel: &Kernel, shapes: &Shapes, body: &[Stmt], walks: usize) -> Option<Self> {
        let vars = ka_ir::vars_set_in(body);
        let (mut values, mut statements, mut own, mut inputs) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for stmt in body {
            let (mut is_carried, is_get) = match (&stmt.kind, kernel.op_of(stmt)) {
                (_, Some(Op::Get(var))) => (vars.contains(var), true),
                (kind, _) => (matches!(kind, StmtKind::Set(..)), false),
            };
            kernel.for_each_use(&stmt.kind, |it| is_carried |= values.contains(&it));
            if !is_carried {
                own.extend(stmt.value().filter(|_| !is_get));
                continue;
            }
            match stmt.kind {
                StmtKind::Let(value) if (is_get || kernel.is_speculable(value)) && !shapes.is_guessed(value) => {
                    values.insert(value);
                }
                StmtKind::Set(..) => {}
                _ => return None,
            }
            statements.insert(stmt.id);
            kernel.for_each_use(&stmt.kind, |it| inputs.extend(own.get(&it).copied()));
        }
        let carried = Vec::from_iter(body.iter().filter(|stmt| statements.contains(&stmt.id)));
        let way = match (folds(kernel, shapes, &carried), &Vec::from_iter(inputs)[..]) {
            (Some(folds), _) if walks > 0 => Way::Folded(folds),
            // The array is turned round as each walk would have been, so it must spare more than one.
            (_, &[input]) if walks > 1 && carried.len() <= MAX_STAGED => {
                let is_vector_of_floats = kernel.ty(input).is_float() && shapes.value(input) == Shape::Varying;
                is_vector_of_floats.then_some(Way::Staged(input))?
            }
            _ => return None,
        };
        Some(Self { statements, way })
    }
}

/// The folds, if the statements are nothing else: one read, one operation and one write of each variable, and perhaps
/// a select that skips the operation.
fn folds(kernel: &Kernel, shapes: &Shapes, carried: &[&Stmt]) -> Option<Vec<Fold>> {
    let values = FxHashSet::from_iter(carried.iter().filter_map(|stmt| stmt.value()));
    let (mut folds, mut sets) = (Vec::new(), FxHashMap::<Var, usize>::default());
    for stmt in carried {
        let StmtKind::Set(var, new) = stmt.kind else { continue };
        let is_old = |it| values.contains(&it) && *kernel.op(it) == Op::Get(var);
        let (new, condition) = match *kernel.op(new) {
            Op::Select(condition, ..) if values.contains(&condition) => return None,
            Op::Select(condition, new, old) if is_old(old) => (new, Some((condition, true))),
            Op::Select(condition, old, new) if is_old(old) => (new, Some((condition, false))),
            _ => (new, None),
        };
        let Op::Binary(op, a, b) = *kernel.op(new) else { return None };
        let (_, element) = [(a, b), (b, a)].into_iter().find(|&(old, it)| is_old(old) && !values.contains(&it))?;
        let has_no_order = match op {
            // Only the sign of a zero can differ, which is not promised.
            BinaryOp::Min | BinaryOp::Max => kernel.ty(new) != Type::Bool,
            BinaryOp::Add | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => kernel.ty(new).is_integer(),
            _ => false,
        };
        *sets.entry(var).or_default() += 1;
        (has_no_order && sets[&var] == 1 && shapes.var(var) == Shape::Varying).then_some(())?;
        let fold = Fold { var, op, element, condition };
        folds.push((condition.is_none() || fold.ignores_zero()).then_some(fold)?);
    }
    let statements = folds.iter().map(|fold| 3 + usize::from(fold.condition.is_some()));
    (carried.len() == statements.sum()).then_some(folds)
}
