//! Finds the counters of loops.
//!
//! `loop { if i >= n { break } ..; i += 1 }` becomes a `For`. In a `For`, another variable that moves by a
//! constant on each trip is computed from the index.

use crate::analysis::comparisons;
use crate::{
    BinaryOp, Block, Builder, CompareOp, Copier, Kernel, Label, Op, Stmt, StmtKind, Value, Var, ends_in_jump, walk,
    walk_mut,
};
use rustc_hash::FxHashMap;

/// The most statements that are copied for the test that ends a loop.
const MAX_COPIED: usize = 32;

/// Says whether it changed anything.
pub fn run(kernel: &mut Kernel) -> bool {
    let mut changed = false;
    let items_meet = kernel.items_meet();
    kernel.rewrite(|builder, mut stmt| {
        match &mut stmt.kind {
            StmtKind::Loop { label, body } => {
                if let Some(body) = count(builder, *label, body, items_meet) {
                    stmt.kind = StmtKind::Block { label: *label, body };
                    changed = true;
                }
            }
            StmtKind::For { label, index, start, body, .. } => {
                changed |= derive_from_index(builder, *label, *index, *start, body);
            }
            _ => {}
        }
        builder.keep(stmt);
    });
    changed
}

/// Whether a `Loop` must end: each trip starts with a test that it stays only while a rising counter is below something.
pub fn must_end(kernel: &Kernel, label: Label, body: &[Stmt]) -> bool {
    let test = body.iter().find(|stmt| stmt.value().is_none());
    let Some(StmtKind::If { condition, then: exit, .. }) = test.map(|stmt| &stmt.kind) else { return false };
    let rises = |counter: &Counter| {
        counter.op == BinaryOp::Add && kernel.constant(counter.step).is_some_and(|step| step.as_int() == 1)
    };
    let stays_if = comparisons(kernel, *condition, false).0;
    let is_limited =
        |counter: &Counter| stays_if.iter().any(|&(op, low, _)| op == CompareOp::Lt && low == counter.read);
    ends_in_jump(exit) && counters(kernel, label, body).iter().any(|counter| rises(counter) && is_limited(counter))
}

/// A variable that every whole trip of a loop sets once, to `read op step`.
struct Counter {
    var: Var,
    read: Value,
    op: BinaryOp,
    step: Value,
}

fn counters(kernel: &Kernel, label: Label, body: &[Stmt]) -> Vec<Counter> {
    let mut sets = FxHashMap::<Var, usize>::default();
    walk(body, &mut |stmt| {
        if let StmtKind::Set(var, _) = stmt.kind {
            *sets.entry(var).or_default() += 1;
        }
    });
    let (mut reads, mut counters) = (FxHashMap::default(), Vec::new());
    for stmt in body.iter().take_while(|stmt| !stmt.has(&StmtKind::Continue(label))) {
        match stmt.kind {
            StmtKind::Let(value) => {
                if let Op::Get(var) = *kernel.op(value) {
                    reads.insert(value, var);
                }
            }
            StmtKind::Set(var, value) if sets[&var] == 1 => {
                if let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), read, step) = *kernel.op(value)
                    && reads.get(&read) == Some(&var)
                    && kernel.ty(step).is_integer()
                    && kernel.op(step).is_ambient()
                {
                    counters.push(Counter { var, read, op, step });
                }
            }
            _ => {}
        }
    }
    counters
}

/// The `For` and what follows its last trip, for a `Block` that has the loop's label.
fn count(builder: &mut Builder<'_>, label: Label, body: &mut Block, items_meet: bool) -> Option<Block> {
    let kernel = &mut *builder.kernel;
    let test = body.iter().position(|stmt| !matches!(stmt.kind, StmtKind::Let(_)))?;
    let StmtKind::If { condition, then: exit, otherwise } = &body[test].kind else { return None };
    let Op::Compare(CompareOp::Le, end, index) = *kernel.op(*condition) else { return None };
    let is_simple = |stmt: &Stmt| stmt.kind.blocks().next().is_none() && stmt.kind != StmtKind::Continue(label);
    let is_invariant = !body[..test].iter().any(|stmt| stmt.kind == StmtKind::Let(end));
    if !(otherwise.is_empty() && ends_in_jump(exit) && exit.iter().all(is_simple) && is_invariant)
        || test + exit.len() > MAX_COPIED
    {
        return None;
    }
    // Items that return cause no divergence, but those that leave a `For` on different trips do.
    if items_meet && exit.last()?.kind == StmtKind::Return {
        return None;
    }
    let counter = counters(kernel, label, body).into_iter().find(|counter| counter.read == index)?;
    if counter.op != BinaryOp::Add || kernel.constant(counter.step)?.as_int() != 1 {
        return None;
    }
    let mut copier = Copier::default();
    let ending = [copier.copy(kernel, &body[..test]), copier.copy(kernel, exit)].concat();
    body.remove(test);
    body.retain(|stmt| stmt.kind != StmtKind::Let(index));
    kernel.values[index].op = Op::LoopIndex;
    let trips = kernel.add_label();
    walk_mut(body, &mut |stmt| {
        if stmt.kind == StmtKind::Continue(label) {
            stmt.kind = StmtKind::Continue(trips);
        }
    });
    Some(builder.nested(|builder| {
        let start = builder.get(counter.var);
        builder.push(StmtKind::For { label: trips, index, start, end, body: std::mem::take(body) });
        builder.extend(ending);
    }))
}

/// Writes what must stand before the loop, and says whether it changed anything.
fn derive_from_index(builder: &mut Builder<'_>, label: Label, index: Value, start: Value, body: &mut Block) -> bool {
    let counters = counters(builder.kernel, label, body);
    let firsts: Vec<_> = counters.iter().map(|counter| builder.get(counter.var)).collect();
    let head = builder.nested(|builder| {
        for (counter, first) in counters.iter().zip(firsts) {
            let ty = builder.kernel.ty(first);
            let [index, start] = [index, start].map(|value| builder.cast(value, ty));
            let trips = builder.binary(BinaryOp::Sub, index, start);
            let distance = builder.binary(BinaryOp::Mul, trips, counter.step);
            builder.kernel.values[counter.read].op = Op::Binary(counter.op, first, distance);
        }
    });
    body.splice(..0, head);
    !counters.is_empty()
}
