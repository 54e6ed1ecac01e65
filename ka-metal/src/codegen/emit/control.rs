//! Statements and control flow.
//!
//! Each labelled statement becomes a loop. naga's jumps reach only the innermost one, so a longer jump
//! notes its goal in a variable, and is passed on after each loop that it leaves.

use super::{Emitter, Expr};
use ka_ir::{Label, Stmt, StmtKind, Type};
use naga::{Barrier, BinaryOperator, Block, Statement};
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Jump {
    /// The index of its label.
    label: usize,
    continues: bool,
}

impl Jump {
    /// What stands for it in the variable. 0 is no jump.
    fn code(self) -> i128 {
        2 * self.label as i128 + i128::from(self.continues) + 1
    }

    fn statement(self) -> Statement {
        if self.continues { Statement::Continue } else { Statement::Break }
    }
}

#[derive(Default)]
pub struct Jumps {
    /// The enclosing loops, outermost first, each with the jumps that leave it for one further out.
    loops: Vec<(Label, BTreeSet<Jump>)>,
    /// A pointer to the variable.
    pending: Option<Expr>,
}

impl Emitter<'_> {
    pub(super) fn stmts(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(&stmt.kind));
    }

    pub(super) fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        let accept = self.nested(then);
        self.push(Statement::If { condition, accept, reject: Block::new() });
    }

    fn stmt(&mut self, kind: &StmtKind) {
        match *kind {
            StmtKind::Let(value) => self.define(value),
            StmtKind::Set(var, value) => {
                let (pointer, value) = (self.var(var), self.value(value));
                self.store(pointer, value);
            }
            StmtKind::Store(address, value) => {
                let (pointer, value) = (self.pointer(address), self.value(value));
                self.store(pointer, value);
            }
            StmtKind::If { condition, ref then, ref otherwise } => {
                let condition = self.value(condition);
                let [accept, reject] = [then, otherwise].map(|block| self.nested(|this| this.stmts(block)));
                self.push(Statement::If { condition, accept, reject });
            }
            StmtKind::Block { label, ref body } => self.labelled(label, |this| {
                this.stmts(body);
                if !ka_ir::ends_in_jump(body) {
                    this.push(Statement::Break);
                }
                Block::new()
            }),
            StmtKind::Loop { label, ref body } => self.labelled(label, |this| {
                this.stmts(body);
                Block::new()
            }),
            StmtKind::For { label, index, start, end, ref body } => {
                let ty = self.kernel.ty(index);
                let (counter, start, end) = (self.local("index", ty), self.value(start), self.value(end));
                self.store(counter, start);
                self.labelled(label, |this| {
                    let now = this.load(counter);
                    this.values.insert(index, now);
                    let is_done = this.binary(BinaryOperator::GreaterEqual, now, end);
                    this.when(is_done, |this| this.push(Statement::Break));
                    this.stmts(body);
                    this.nested(|this| {
                        let now = this.load(counter);
                        let next = this.with(BinaryOperator::Add, now, ty, 1);
                        this.store(counter, next);
                    })
                });
            }
            StmtKind::Break(label) => self.jump(Jump { label: label.index(), continues: false }),
            StmtKind::Continue(label) => self.jump(Jump { label: label.index(), continues: true }),
            StmtKind::Return => self.push(Statement::Return { value: None }),
            StmtKind::Barrier => {
                let mut orders = Barrier::WORK_GROUP;
                orders.set(Barrier::STORAGE, self.resources.writes_before_barriers);
                self.push(Statement::ControlBarrier(orders));
            }
            StmtKind::Fence => self.push(Statement::MemoryBarrier(Barrier::STORAGE | Barrier::WORK_GROUP)),
            StmtKind::Check { .. } => unreachable!("checks have become reports"),
        }
    }

    /// A loop. `write` adds its body, and gives what runs between trips.
    fn labelled(&mut self, label: Label, write: impl FnOnce(&mut Self) -> Block) {
        self.jumps.loops.push((label, BTreeSet::new()));
        let mut continuing = Block::new();
        let body = self.nested(|this| continuing = write(this));
        self.push(Statement::Loop { body, continuing, break_if: None });
        let (_, leaving) = self.jumps.loops.pop().expect("it was pushed above");
        if !leaving.is_empty() {
            self.pass_on(leaving);
        }
    }

    fn jump(&mut self, jump: Jump) {
        let (innermost, leaving) = self.jumps.loops.last_mut().expect("a jump stands inside its label");
        if innermost.index() == jump.label {
            return self.push(jump.statement());
        }
        leaving.insert(jump);
        self.set_pending(jump.code());
        self.push(Statement::Break);
    }

    /// Takes the jumps that have just left a loop one step further.
    fn pass_on(&mut self, jumps: BTreeSet<Jump>) {
        let (innermost, leaving) = self.jumps.loops.last_mut().expect("a jump stands inside its label");
        let (arrived, further): (Vec<_>, Vec<_>) = jumps.into_iter().partition(|jump| jump.label == innermost.index());
        leaving.extend(&further);
        let pending = self.pending();
        let pending = self.load(pending);
        for jump in arrived {
            let is_this = self.with(BinaryOperator::Equal, pending, Type::U32, jump.code());
            self.when(is_this, |this| {
                this.set_pending(0);
                this.push(jump.statement());
            });
        }
        if !further.is_empty() {
            let is_any = self.with(BinaryOperator::NotEqual, pending, Type::U32, 0);
            self.when(is_any, |this| this.push(Statement::Break));
        }
    }

    fn pending(&mut self) -> Expr {
        let pointer = self.jumps.pending.unwrap_or_else(|| self.local("jump", Type::U32));
        *self.jumps.pending.insert(pointer)
    }

    fn set_pending(&mut self, code: i128) {
        let (pointer, code) = (self.pending(), self.number(Type::U32, code));
        self.store(pointer, code);
    }
}
