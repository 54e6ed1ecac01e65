//! Runs several rows of a range at once, so that a loop loads what they share only once.
//!
//! In a matrix product, each row of the result reads the same elements of the right-hand matrix. The
//! region is rewritten to do the work of `ROWS` items, one below the other, with one copy of each
//! statement that does not depend on the row. The rows must all take the same branches.

use super::Split;
use ka_ir::{
    Address, BinaryOp, Block, Builder, Builtin, CompareOp, FaultSite, Kernel, Label, Memory, Op, Site, Space, Stmt,
    StmtKind, Value, Var, walk,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The rows that run at once.
pub const ROWS: usize = 4;

/// A larger region has enough work to hide its loads behind.
const MAX_STATEMENTS: usize = 250;

/// A region for `ROWS` rows at once, if that spares loads. It can't tell which row failed a check, and it
/// has checks of its own, so it must be left at any that fails.
pub fn combine(split: &mut Split, axis: u8, label: Label, body: &Block) -> Option<Block> {
    let Split { kernel, bounds, carried, rows_below, .. } = split;
    let row = axis.checked_sub(1).filter(|_| axis + 1 == kernel.rank)?;
    let is_tall = kernel.group.as_ref().is_none_or(|group| group[usize::from(row)] as usize >= ROWS);
    if !is_tall || ka_ir::is_longer(body, MAX_STATEMENTS) || !ka_ir::contains(body, &Stmt::is_loop) {
        return None;
    }
    let region = [kernel.add_stmt(StmtKind::Block { label, body: body.clone() }, body[0].at)];
    let is_index =
        |op: &Op, d| matches!(*op, Op::Builtin(Builtin::GlobalIndex(it) | Builtin::LocalIndex(it)) if it == d);
    let is_carried = |op: &Op| matches!(op, Op::Load(from) if carried.contains_key(&from.memory));
    let by_row = Dependents::of(kernel, &region, |op| is_index(op, row) || is_carried(op));
    let by_column = Dependents::of(kernel, &region, |op| is_index(op, axis));
    let by_data = Dependents::of(kernel, &region, |op| matches!(op, Op::Load(_) | Op::Get(_)));

    let is_shared_load = |stmt: &Stmt| matches!(kernel.op_of(stmt), Some(Op::Load(at)) if by_column.has(at.index) && !by_row.has(at.index));
    let gains = |stmt: &Stmt| stmt.is_loop() && stmt.kind.blocks().any(|body| ka_ir::contains(body, &is_shared_load));
    let is_obstacle = |stmt: &Stmt| match stmt.kind {
        StmtKind::If { condition, .. } => by_row.has(condition) && by_data.has(condition),
        StmtKind::For { start, end, .. } => by_row.has(start) || by_row.has(end),
        StmtKind::Fence => true,
        StmtKind::Let(value) if matches!(kernel.op(value), Op::Subgroup(..)) => true,
        _ => {
            let is_array = |memory| match kernel.memories[memory].space {
                Space::Private { len, .. } => len > 1 || !carried.contains_key(&memory),
                _ => false,
            };
            kernel.op_of(stmt).is_some_and(Op::has_effect) || kernel.memory_of(stmt).is_some_and(is_array)
        }
    };
    if !ka_ir::contains(&region, &gains) || ka_ir::contains(&region, &is_obstacle) {
        return None;
    }
    let parted = kernel.sites.push(FaultSite { message: Vec::new(), at: body[0].at });
    let mut b = Builder::new(kernel);
    let mut combiner =
        Combiner { by_row, parted, rows_below, values: FxHashMap::default(), vars: FxHashMap::default() };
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
        walk(region, &mut |stmt| {
            let mut note = |value| this.values.extend(is_source(kernel.op(value)).then_some(value));
            kernel.for_each_use(&stmt.kind, &mut note);
            if let StmtKind::Let(value) = stmt.kind {
                note(value);
            }
        });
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
        let mut affects = kernel.var_of(stmt).is_some_and(|var| self.vars.contains(&var));
        kernel.for_each_use(&stmt.kind, |value| affects |= self.has(value));
        affects
    }
}

struct Combiner<'s> {
    by_row: Dependents,
    /// The site of the checks that the rows take the same branch. It is never reported.
    parted: Site,
    rows_below: &'s mut FxHashMap<Value, u32>,
    /// The copies for the rows after the first.
    values: FxHashMap<(Value, usize), Value>,
    vars: FxHashMap<(Var, usize), Var>,
}

impl Combiner<'_> {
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
                if self.by_row.affects(b.kernel, stmt) || b.kernel.memory_of(stmt).is_some_and(|it| is_private(b, it)) {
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
                b.push(StmtKind::Check { holds, site: self.parted, values: Vec::new() });
            }
        }
        let mut stmt = stmt.clone();
        b.inside(&mut stmt, |b, inner| self.block(b, &inner));
        // With a name of its own, a loop gets a test of its own, which covers every row.
        b.at = stmt.at;
        b.push(stmt.kind);
    }

    /// Writes a simple statement again, for a later row.
    fn repeat(&mut self, b: &mut Builder<'_>, kind: &StmtKind, row: usize) {
        let mut kind = kind.clone();
        kind.for_each_operand_mut(|operand| *operand = self.value(b, *operand, row));
        match &mut kind {
            StmtKind::Let(value) => {
                let mut op = b.kernel.op(*value).clone();
                op.for_each_operand_mut(|operand| *operand = self.value(b, *operand, row));
                match &mut op {
                    Op::Get(var) => *var = self.var(b, *var, row),
                    Op::Load(from) => self.move_down(b, from, row),
                    _ => {}
                }
                let copy = b.kernel.add_value(b.kernel.ty(*value), op);
                self.values.insert((std::mem::replace(value, copy), row), copy);
            }
            StmtKind::Set(var, _) => *var = self.var(b, *var, row),
            StmtKind::Store(to, _) => self.move_down(b, to, row),
            _ => {}
        }
        b.push(kind);
    }

    /// Makes an access to a carried scalar into one to that of the item `row` rows below.
    fn move_down(&mut self, b: &mut Builder<'_>, at: &mut Address, row: usize) {
        if is_private(b, at.memory) {
            at.index = b.kernel.add_constant(0u64);
            self.rows_below.insert(at.index, row as u32);
        }
    }

    fn value(&mut self, b: &mut Builder<'_>, value: Value, row: usize) -> Value {
        if self.by_row.has(value) && b.kernel.op(value).is_ambient() {
            return b.with(BinaryOp::Add, value, row as u64);
        }
        self.values.get(&(value, row)).copied().unwrap_or(value)
    }

    fn var(&mut self, b: &mut Builder<'_>, var: Var, row: usize) -> Var {
        *self.vars.entry((var, row)).or_insert_with(|| b.kernel.vars.push(b.kernel.vars[var].clone()))
    }
}

fn is_private(b: &Builder<'_>, memory: Memory) -> bool {
    matches!(b.kernel.memories[memory].space, Space::Private { .. })
}
