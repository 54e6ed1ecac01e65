//! Finds loops that constants alone bring to an end, such as a reduction's `while step > 0 { ..; step /= 2 }`.

use crate::{Constant, Kernel, Label, Op, Stmt, StmtKind, Value, Var, contains, eval, vars_set_in};
use rustc_hash::FxHashMap;

/// Enough to halve or double through every bit of a `usize`.
const MAX_TRIPS: u64 = 66;

/// The most times that each such loop starts its body.
pub(super) fn of_short_loops(kernel: &Kernel) -> FxHashMap<Label, u64> {
    let mut trips = FxHashMap::default();
    search(kernel, &kernel.body, &mut trips);
    trips
}

fn search(kernel: &Kernel, block: &[Stmt], trips: &mut FxHashMap<Label, u64>) {
    let mut known = FxHashMap::default();
    for stmt in block {
        match stmt.kind {
            StmtKind::Set(var, value) => set(&mut known, var, kernel.constant(value)),
            StmtKind::Loop { label, ref body } => {
                trips.extend(simulate(kernel, label, body, std::mem::take(&mut known)).map(|count| (label, count)));
            }
            _ => stmt.kind.blocks().for_each(|inner| forget_what_is_set(inner, &mut known)),
        }
        stmt.kind.blocks().for_each(|inner| search(kernel, inner, trips));
    }
}

/// Runs the statements that every trip runs, as far as they depend on `known` variables alone.
fn simulate(kernel: &Kernel, label: Label, body: &[Stmt], mut known: FxHashMap<Var, Constant>) -> Option<u64> {
    body.iter().flat_map(|stmt| stmt.kind.blocks()).for_each(|inner| forget_what_is_set(inner, &mut known));
    if contains(body, &|stmt| stmt.kind == StmtKind::Continue(label)) {
        return None;
    }
    for trip in 1..=MAX_TRIPS {
        let mut values = FxHashMap::default();
        for stmt in body {
            let get = |value: Value| kernel.constant(value).or_else(|| values.get(&value).copied());
            match stmt.kind {
                StmtKind::Let(value) => {
                    let result = match *kernel.op(value) {
                        Op::Get(var) => known.get(&var).copied(),
                        Op::Unary(op, a) => get(a).map(|a| eval::unary(op, a)),
                        Op::Binary(op, a, b) => get(a).zip(get(b)).and_then(|(a, b)| eval::binary(op, a, b)),
                        Op::Compare(op, a, b) => get(a).zip(get(b)).map(|(a, b)| eval::compare(op, a, b).into()),
                        Op::Cast(a) => get(a).map(|a| eval::cast(a, kernel.ty(value))),
                        _ => None,
                    };
                    values.extend(result.map(|result| (value, result)));
                }
                StmtKind::Set(var, value) if known.contains_key(&var) => set(&mut known, var, get(value)),
                StmtKind::If { condition, ref then, .. }
                    if get(condition) == Some(true.into())
                        && then.last().is_some_and(|last| last.kind == StmtKind::Break(label)) =>
                {
                    return Some(trip);
                }
                _ => {}
            }
        }
        if known.is_empty() {
            break;
        }
    }
    None
}

/// Floats are left out, since devices may round them differently.
fn set(known: &mut FxHashMap<Var, Constant>, var: Var, value: Option<Constant>) {
    match value.filter(|value| !value.ty().is_float()) {
        Some(value) => known.insert(var, value),
        None => known.remove(&var),
    };
}

fn forget_what_is_set(block: &[Stmt], known: &mut FxHashMap<Var, Constant>) {
    vars_set_in(block).iter().for_each(|var| _ = known.remove(var));
}
