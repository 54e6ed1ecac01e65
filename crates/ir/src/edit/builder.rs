//! Writes statements into a kernel, for passes and tests.

use crate::{
    Address, BinaryOp, Block, Builtin, CompareOp, Constant, Intrinsic, Kernel, Label, Location, Memory, Op, Site, Stmt,
    StmtKind, Type, UnaryOp, Value, Var,
};

/// Collects one block. It writes exactly what it is told, and folds nothing.
pub struct Builder<'k> {
    /// The kernel whose arenas it adds to.
    pub kernel: &'k mut Kernel,
    /// The line that new statements get.
    pub at: Location,
    block: Block,
}

impl<'k> Builder<'k> {
    /// Starts an empty block.
    pub fn new(kernel: &'k mut Kernel) -> Self {
        Self { at: kernel.at, kernel, block: Block::new() }
    }

    /// The block that was written.
    pub fn finish(self) -> Block {
        self.block
    }

    /// Adds a statement.
    pub fn push(&mut self, kind: StmtKind) {
        self.block.push(self.kernel.add_stmt(kind, self.at));
    }

    /// Adds a statement that keeps its own name and line.
    pub fn keep(&mut self, stmt: Stmt) {
        self.block.push(stmt);
    }

    /// Adds several of those.
    pub fn extend(&mut self, stmts: impl IntoIterator<Item = Stmt>) {
        self.block.extend(stmts);
    }

    /// Returns what `write` adds, as a block of its own.
    pub fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.block);
        write(self);
        std::mem::replace(&mut self.block, outer)
    }

    /// Replaces each block directly inside the statement with what `write` makes of it.
    pub fn inside(&mut self, stmt: &mut Stmt, mut write: impl FnMut(&mut Self, Block)) {
        for inner in stmt.kind.blocks_mut() {
            *inner = self.nested(|this| write(this, std::mem::take(inner)));
        }
    }

    /// Writes `block` again. `write` adds what stands for each statement, whose inner blocks are already done.
    pub fn rewrite(&mut self, block: Block, write: &mut impl FnMut(&mut Self, Stmt)) {
        self.block.reserve(block.len());
        for mut stmt in block {
            self.inside(&mut stmt, |this, inner| this.rewrite(inner, write));
            self.at = stmt.at;
            write(self, stmt);
        }
    }

    /// Computes a value here.
    pub fn value(&mut self, ty: Type, op: Op) -> Value {
        let is_ambient = op.is_ambient();
        let value = self.kernel.add_value(ty, op);
        if !is_ambient {
            self.push(StmtKind::Let(value));
        }
        value
    }

    /// [`Op::Constant`].
    pub fn constant(&mut self, constant: impl Into<Constant>) -> Value {
        self.kernel.add_constant(constant)
    }

    /// [`Op::Builtin`].
    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        self.value(Type::U64, Op::Builtin(builtin))
    }

    /// [`Op::Unary`].
    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.value(self.kernel.ty(a), Op::Unary(op, a))
    }

    /// [`Op::Binary`].
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.value(self.kernel.ty(a), Op::Binary(op, a, b))
    }

    /// [`Op::Compare`].
    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.value(Type::Bool, Op::Compare(op, a, b))
    }

    /// [`Op::Select`].
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.value(self.kernel.ty(a), Op::Select(condition, a, b))
    }

    /// [`Op::Cast`].
    pub fn cast(&mut self, a: Value, to: Type) -> Value {
        self.value(to, Op::Cast(a))
    }

    /// [`Op::Intrinsic`].
    pub fn intrinsic(&mut self, ty: Type, intrinsic: Intrinsic, operands: &[Value]) -> Value {
        self.value(ty, Op::Intrinsic(intrinsic, operands.into()))
    }

    /// What a [`StmtKind::Check`] does, but the item runs what `leave` writes where it would have ended.
    pub fn report_unless(&mut self, holds: Value, site: Site, values: &[Value], leave: impl FnOnce(&mut Self)) {
        let fails = self.unary(UnaryOp::Not, holds);
        self.when(fails, |this| {
            this.intrinsic(Type::Bool, Intrinsic::ReportFault(site), values);
            leave(this);
        });
    }

    /// [`Op::Load`].
    pub fn load(&mut self, ty: Type, memory: Memory, index: Value) -> Value {
        self.value(ty, Op::Load(Address { memory, index }))
    }

    /// [`StmtKind::Store`].
    pub fn store(&mut self, memory: Memory, index: Value, value: Value) {
        self.push(StmtKind::Store(Address { memory, index }, value));
    }

    /// Declares a variable, and sets it here.
    pub fn var(&mut self, name: &str, value: Value) -> Var {
        let var = self.kernel.add_var(name, self.kernel.ty(value));
        self.set(var, value);
        var
    }

    /// [`Op::Get`].
    pub fn get(&mut self, var: Var) -> Value {
        self.value(self.kernel.vars[var].ty, Op::Get(var))
    }

    /// [`StmtKind::Set`].
    pub fn set(&mut self, var: Var, value: Value) {
        self.push(StmtKind::Set(var, value));
    }

    /// [`StmtKind::If`].
    pub fn if_else(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (then, otherwise) = (self.nested(then), self.nested(otherwise));
        self.push(StmtKind::If { condition, then, otherwise });
    }

    /// [`StmtKind::If`] with one branch.
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.if_else(condition, then, |_| {});
    }

    /// [`StmtKind::Block`].
    pub fn block(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let label = self.kernel.add_label();
        let body = self.nested(|this| body(this, label));
        self.push(StmtKind::Block { label, body });
    }

    /// [`StmtKind::Loop`].
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let label = self.kernel.add_label();
        let body = self.nested(|this| body(this, label));
        self.push(StmtKind::Loop { label, body });
    }

    /// [`StmtKind::For`]. `body` receives the label and the index.
    pub fn count(&mut self, start: Value, end: Value, body: impl FnOnce(&mut Self, Label, Value)) {
        let label = self.kernel.add_label();
        let index = self.kernel.add_value(self.kernel.ty(start), Op::LoopIndex);
        let body = self.nested(|this| body(this, label, index));
        self.push(StmtKind::For { label, index, start, end, body });
    }
}
