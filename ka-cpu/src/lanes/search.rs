//! Finds the loops that go along an item's own row until a trip leaves them, as `position` and `any` do.
//!
//! The trips before that one leave nothing behind but what the last of them sets. So a *scan* looks ahead for the trip
//! that leaves, and the loop *resumes* just before it. A scan that stops too soon costs only time.

use super::flow::is_private;
use super::{Shape, Shapes};
use ka_ir::{Block, Kernel, Label, Op, Stmt, StmtKind, Value, contains, ends_in_jump, walk};
use rustc_hash::FxHashSet;

pub struct Search {
    /// The `Let`s and checks that each trip runs. A check that fails stops the scan too.
    pub scan: Block,
    /// The conditions under which a trip leaves.
    pub exits: Vec<Value>,
    /// Whether a trip that stays sets variables.
    pub sets_on_the_way: bool,
    /// The region's shapes, once each lane is at a trip of its own.
    pub resumed: Shapes,
}

impl Search {
    pub fn of(kernel: &Kernel, shapes: &Shapes, label: Label, index: Value, body: &[Stmt]) -> Option<Self> {
        let (vars, mut scan, mut exits) = (ka_ir::vars_set_in(body), Block::new(), Vec::new());
        for stmt in body {
            match stmt.kind {
                StmtKind::Let(value) => {
                    let may_run_early = match kernel.op(value) {
                        Op::Get(var) => !vars.contains(var),
                        op => matches!(op, Op::Load(_)) || kernel.is_speculable(value),
                    };
                    scan.push(may_run_early.then(|| stmt.clone())?);
                }
                StmtKind::Check { .. } => scan.push(stmt.clone()),
                StmtKind::Set(..) => {}
                StmtKind::If { condition, ref then, ref otherwise } if otherwise.is_empty() => {
                    let stays = |it: &Stmt| it.kind == StmtKind::Continue(label) || it.kind.blocks().next().is_some();
                    let leaves = ends_in_jump(then) && !then.iter().any(stays);
                    exits.push((leaves && shapes.value(condition) == Shape::Varying).then_some(condition)?);
                }
                _ => return None,
            }
        }
        // How a private array or a variable is stored was settled for lanes that are all at one trip.
        let uses_array = |stmt: &Stmt| kernel.memory_of(stmt).is_some_and(|it| is_private(kernel, it));
        let may_resume = !contains(body, &uses_array) && vars.iter().all(|&var| shapes.var(var) == Shape::Varying);
        let sets_on_the_way = body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Set(..)));
        (may_resume && !exits.is_empty()).then(|| Self {
            scan,
            exits,
            sets_on_the_way,
            resumed: resumed(kernel, shapes, label, index, body),
        })
    }
}

/// All that follows from the index varies, and the lanes reach the end apart.
fn resumed(kernel: &Kernel, shapes: &Shapes, label: Label, index: Value, body: &[Stmt]) -> Shapes {
    let mut resumed = Shapes {
        values: shapes.values.clone(),
        vars: shapes.vars.clone(),
        varying_arrays: shapes.varying_arrays.clone(),
        labels: shapes.labels.clone(),
        guessed: shapes.guessed.clone(),
        restarts: shapes.restarts.clone(),
        resumed: Some(index),
        ..Shapes::default()
    };
    let mut apart = FxHashSet::from_iter([index]);
    walk(body, &mut |stmt| match stmt.kind {
        StmtKind::Let(value) => {
            let mut is_apart = false;
            kernel.op(value).for_each_operand(|operand| is_apart |= apart.contains(&operand));
            apart.extend(is_apart.then_some(value));
        }
        StmtKind::Set(..) => _ = resumed.blends.insert(stmt.id),
        _ => {}
    });
    resumed.guessed.retain(|value| !apart.contains(value));
    resumed.values.extend(apart.into_iter().map(|value| (value, Shape::Varying)));
    resumed.labels.entry(label).or_default().masked_break = true;
    resumed
}
