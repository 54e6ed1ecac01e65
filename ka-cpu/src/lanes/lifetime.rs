//! Where in a block each variable may hold something that is read later.

use ka_ir::{Kernel, Op, Stmt, StmtKind, Var};
use std::collections::BTreeMap;

/// The number of a statement, counting each before those inside it.
pub type Position = usize;

/// One interval of positions for each variable of a block.
pub struct Lifetimes {
    vars: BTreeMap<Var, Lifetime>,
    /// For each statement, the position that follows it and all that is inside it.
    ends: Vec<Position>,
}

#[derive(Clone, Copy)]
pub struct Lifetime {
    /// The `Set` that comes before every other access, if there is one.
    pub first_set: Option<Position>,
    /// Nothing that the variable holds after this position is read.
    pub last_read: Position,
    is_read: bool,
    /// The end of the block in which `first_set` stands, and how many loops are round that block.
    scope: (Position, usize),
}

impl Lifetimes {
    pub fn of(kernel: &Kernel, block: &[Stmt]) -> Self {
        let mut this = Self { vars: BTreeMap::new(), ends: Vec::new() };
        this.number(block);
        let mut accesses = Vec::new();
        this.collect(kernel, block, 0, &mut Vec::new(), &mut accesses);
        for (var, position, loop_ends) in accesses {
            // A later trip may read what this one leaves, unless the variable is new in each trip.
            this.vars.entry(var).and_modify(|life| {
                let last = loop_ends.get(life.scope.1).map_or(position, |end| end - 1);
                (life.is_read, life.last_read) = (true, life.last_read.max(last));
            });
        }
        this
    }

    pub fn var(&self, var: Var) -> Lifetime {
        self.vars[&var]
    }

    /// The variables that the block sets or reads.
    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.vars.keys().copied()
    }

    /// The variables whose contents at the block's start may be read.
    pub fn read_before_set(&self) -> Vec<Var> {
        self.vars.iter().filter(|(_, life)| life.is_read && life.first_set.is_none()).map(|(var, _)| *var).collect()
    }

    /// The position that follows the statement at `position`.
    pub fn after(&self, position: Position) -> Position {
        self.ends[position]
    }

    /// The position that follows a block which starts at `start`.
    pub fn after_block(&self, block: &[Stmt], start: Position) -> Position {
        block.iter().fold(start, |position, _| self.after(position))
    }

    fn number(&mut self, block: &[Stmt]) {
        for stmt in block {
            let position = self.ends.len();
            self.ends.push(0);
            stmt.kind.blocks().for_each(|inner| self.number(inner));
            // The way back to a loop's start has a position too, so that it differs from the way out.
            self.ends.extend(stmt.is_loop().then_some(0));
            self.ends[position] = self.ends.len();
        }
    }

    /// Finds each variable's scope, and lists its reads with the ends of the loops round them.
    fn collect(
        &mut self,
        kernel: &Kernel,
        block: &[Stmt],
        mut position: Position,
        loop_ends: &mut Vec<Position>,
        reads: &mut Vec<(Var, Position, Vec<Position>)>,
    ) {
        let scope = (self.after_block(block, position), loop_ends.len());
        let everywhere = (Position::MAX, 0);
        for stmt in block {
            let access = match (&stmt.kind, kernel.op_of(stmt)) {
                (StmtKind::Set(var, _), _) => Some((*var, Some(position), scope)),
                (_, Some(Op::Get(var))) => {
                    reads.push((*var, position, loop_ends.clone()));
                    Some((*var, None, everywhere))
                }
                _ => None,
            };
            if let Some((var, first_set, scope)) = access {
                let life = self.vars.entry(var).or_insert(Lifetime { first_set, last_read: 0, is_read: false, scope });
                if position >= life.scope.0 {
                    (life.first_set, life.scope) = (None, everywhere);
                }
            }
            let depth = loop_ends.len();
            loop_ends.extend(stmt.is_loop().then(|| self.after(position)));
            let mut start = position + 1;
            for inner in stmt.kind.blocks() {
                self.collect(kernel, inner, start, loop_ends, reads);
                start = self.after_block(inner, start);
            }
            loop_ends.truncate(depth);
            position = self.after(position);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ka_ir::Builder;

    #[test]
    fn what_the_next_trip_reads_lives_to_the_end_of_the_body_and_no_further() {
        let mut kernel = Kernel::default();
        let mut b = Builder::new(&mut kernel);
        let yes = b.constant(true);
        let var = b.var("", yes);
        b.repeat(|b, _| {
            let condition = b.get(var);
            b.when(condition, |b| b.set(var, yes));
        });
        let body = b.finish();
        let (lifetimes, the_loop, the_branch) = (Lifetimes::of(&kernel, &body), 1, 3);
        assert!((lifetimes.after(the_branch)..lifetimes.after(the_loop)).contains(&lifetimes.var(var).last_read));
    }
}
