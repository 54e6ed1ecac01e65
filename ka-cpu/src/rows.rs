//! Runs several rows of a range at once, so that a loop loads what they share only once.
//!
//! In a matrix product, each row of the result reads the same elements of the right-hand matrix. The
//! region is rewritten to do the work of `ROWS` items, one below the other, with one copy of each
//! statement that does not depend on the row. The rows must all take the same branches.

use crate::bounds::Bounds;
use crate::ir;
use ka_ir::{BinaryOp, Block, Builder, Builtin, CompareOp, Kernel, Op, Site, Space, Stmt, StmtKind, Value, Var, walk};
use rustc_hash::{FxHashMap, FxHashSet};

/// The rows that run at once.
pub const ROWS: usize = 4;

/// A larger region has enough work to hide its loads behind.
const MAX_STATEMENTS: usize = 250;

/// The kernel's only region, for `ROWS` rows at once, if that spares loads. It can't tell which row
/// failed a check, and it has checks of its own, so it must be left at any that fails.
pub fn combine(kernel: &mut Kernel, bounds: &mut Bounds) -> Option<Block> {
    let (region, axis) = (kernel.body.last()?.clone(), kernel.rank.checked_sub(1)?);
    let region = [region];
    let mut statements = 0;
    walk(&region, &mut |_| statements += 1);
    if kernel.group.is_some() || statements > MAX_STATEMENTS {
        return None;
    }
    let row = Builtin::GlobalIndex(axis.checked_sub(1)?);
    let by_row = Dependents::of(kernel, &region, |op| *op == Op::Builtin(row));
    let by_column = Dependents::of(kernel, &region, |op| *op == Op::Builtin(Builtin::GlobalIndex(axis)));
    let by_data = Dependents::of(kernel, &region, |op| matches!(op, Op::Load(_) | Op::Get(_)));

    let is_shared_load = |stmt: &Stmt| matches!(ir::op_of(kernel, stmt), Some(Op::Load(at)) if by_column.has(at.index) && !by_row.has(at.index));
    let gains = |stmt: &Stmt| ir::is_loop(stmt) && stmt.kind.blocks().any(|body| ir::contains(body, &is_shared_load));
    let is_obstacle = |stmt: &Stmt| match stmt.kind {
        StmtKind::If { condition, .. } => by_row.has(condition) && by_data.has(condition),
        StmtKind::For { start, end, .. } => by_row.has(start) || by_row.has(end),
        StmtKind::Fence => true,
        _ => {
            ir::op_of(kernel, stmt).is_some_and(Op::has_effect)
                || ir::memory_of(kernel, stmt)
                    .is_some_and(|it| matches!(kernel.memories[it].space, Space::Private { .. }))
        }
    };
    if !ir::contains(&region, &gains) || ir::contains(&region, &is_obstacle) {
        return None;
    }
    let mut b = Builder::new(kernel);
    let mut combiner = Combiner { by_row, values: FxHashMap::default(), vars: FxHashMap::default() };
    combiner.block(&mut b, &region);
    combiner.values.iter().for_each(|(&(original, _), &copy)| bounds.add_copy(copy, original));
    Some(b.finish())
}

/// The values and variables that are computed from some source.
#[derive(Default)]
struct Dependents {
    values: FxHashSet<Value>,
    vars: FxHashSet<Var>,
}

impl Dependents {
    fn of(kernel: &Kernel, region: &[Stmt], is_source: impl Fn(&Op) -> bool) -> Self {
        let mut this = Self::default();
        this.values.extend(kernel.values.iter().filter(|(_, def)| is_source(&def.op)).map(|(value, _)| value));
        loop {
            let known_vars = this.vars.len();
            walk(region, &mut |stmt| match stmt.kind {
                _ if !this.affects(kernel, stmt) => {}
                StmtKind::Let(value) | StmtKind::For { index: value, .. } => _ = this.values.insert(value),
                StmtKind::Set(var, _) => _ = this.vars.insert(var),
                _ => {}
            });
            if this.vars.len() == known_vars {
                return this;
            }
        }
    }

    fn has(&self, value: Value) -> bool {
        self.values.contains(&value)
    }

    fn affects(&self, kernel: &Kernel, stmt: &Stmt) -> bool {
        let mut affects = match (&stmt.kind, ir::op_of(kernel, stmt)) {
            (StmtKind::Set(var, _), _) | (_, Some(Op::Get(var))) => self.vars.contains(var),
            _ => false,
        };
        ir::for_each_use(kernel, stmt, |value| affects |= self.has(value));
        affects
    }
}

struct Combiner {
    by_row: Dependents,
    /// The copies for the rows after the first.
    values: FxHashMap<(Value, usize), Value>,
    vars: FxHashMap<(Var, usize), Var>,
}

impl Combiner {
    /// Each row does a whole stretch of simple statements before the next row does, which needs the
    /// fewest registers. A store ends a stretch, so that every row's checks come before it.
    fn block(&mut self, b: &mut Builder<'_>, block: &[Stmt]) {
        let is_simple =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let(_) | StmtKind::Set(..) | StmtKind::Check { .. });
        for stretch in block.chunk_by(|a, b| is_simple(a) && is_simple(b)) {
            if stretch[0].kind.blocks().next().is_some() {
                self.compound(b, &stretch[0]);
                continue;
            }
            b.extend(stretch.iter().cloned());
            for (row, stmt) in (1..ROWS).flat_map(|row| stretch.iter().map(move |stmt| (row, stmt))) {
                if self.by_row.affects(b.kernel, stmt) {
                    b.at = stmt.at;
                    self.repeat(b, &stmt.kind, row);
                }
            }
        }
    }

    fn compound(&mut self, b: &mut Builder<'_>, stmt: &Stmt) {
        b.at = stmt.at;
        if let StmtKind::If { condition, .. } = stmt.kind
            && self.by_row.has(condition)
        {
            for row in 1..ROWS {
                let other = self.value(b, condition, row);
                let holds = b.compare(CompareOp::Eq, condition, other);
                b.push(StmtKind::Check { holds, site: Site::new(0), values: Vec::new() });
            }
        }
        let mut stmt = stmt.clone();
        for inner in stmt.kind.blocks_mut() {
            *inner = b.nested(|b| self.block(b, inner));
        }
        b.extend([stmt]);
    }

    /// Writes a simple statement again, for a later row.
    fn repeat(&mut self, b: &mut Builder<'_>, kind: &StmtKind, row: usize) {
        let mut kind = kind.clone();
        kind.for_each_operand_mut(|operand| *operand = self.value(b, *operand, row));
        match &mut kind {
            StmtKind::Let(value) => {
                let mut op = b.kernel.op(*value).clone();
                op.for_each_operand_mut(|operand| *operand = self.value(b, *operand, row));
                if let Op::Get(var) = &mut op {
                    *var = self.var(b, *var, row);
                }
                let copy = b.kernel.add_value(b.kernel.ty(*value), op);
                self.values.insert((std::mem::replace(value, copy), row), copy);
            }
            StmtKind::Set(var, _) => *var = self.var(b, *var, row),
            _ => {}
        }
        b.push(kind);
    }

    fn value(&mut self, b: &mut Builder<'_>, value: Value, row: usize) -> Value {
        if self.by_row.has(value) && b.kernel.op(value).is_ambient() {
            let below = b.constant(row as u64);
            return b.binary(BinaryOp::Add, value, below);
        }
        self.values.get(&(value, row)).copied().unwrap_or(value)
    }

    fn var(&mut self, b: &mut Builder<'_>, var: Var, row: usize) -> Var {
        *self.vars.entry((var, row)).or_insert_with(|| b.kernel.vars.push(b.kernel.vars[var].clone()))
    }
}
