//! Writing IR: blocks that can still be added to, and values that fold as they are made.

use super::Lowering;
use ka_ir::{BinaryOp, Block, CompareOp, Constant, Op, Stmt, StmtKind, Type, UnaryOp, Value, eval};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(super) struct BlockId(usize);

/// A position between two statements.
#[derive(Clone, Copy)]
pub(super) struct Point(BlockId, usize);

enum Draft {
    /// A statement, and what goes into its blocks.
    Stmt(Stmt, SmallVec<[BlockId; 2]>),
    Inline(BlockId),
}

#[derive(Default)]
struct DraftBlock {
    drafts: Vec<Draft>,
    /// Blocks to go before the draft at each of these positions.
    insertions: Vec<(usize, BlockId)>,
}

/// Every block so far. One that is never placed is dropped.
pub(super) struct Blocks {
    all: Vec<DraftBlock>,
    current: BlockId,
}

impl Blocks {
    pub fn new() -> Self {
        Self { all: vec![DraftBlock::default()], current: BlockId(0) }
    }

    pub fn start() -> Point {
        Point(BlockId(0), 0)
    }

    pub fn here(&self) -> Point {
        Point(self.current, self.all[self.current.0].drafts.len())
    }

    pub fn is_empty(&self, block: BlockId) -> bool {
        self.all[block.0].drafts.is_empty()
    }

    /// Places the statements of `block` here.
    pub fn inline(&mut self, block: BlockId) {
        if !self.is_empty(block) {
            self.all[self.current.0].drafts.push(Draft::Inline(block));
        } else {
            // Storage for what was made in it may be filled there later on.
            self.insert(self.here(), block);
        }
    }

    /// Places the statements of `block` at an earlier point.
    pub fn insert(&mut self, Point(into, position): Point, block: BlockId) {
        self.all[into.0].insertions.push((position, block));
    }

    pub fn finish(&mut self) -> Block {
        let mut body = Block::new();
        self.flatten(BlockId(0), &mut body);
        body
    }

    fn flatten(&mut self, block: BlockId, into: &mut Block) {
        let DraftBlock { drafts, mut insertions } = std::mem::take(&mut self.all[block.0]);
        insertions.sort_by_key(|&(position, _)| position);
        let mut insertions = insertions.into_iter().peekable();
        for (position, draft) in drafts.into_iter().map(Some).chain([None]).enumerate() {
            while let Some((_, inserted)) = insertions.next_if(|&(at, _)| at == position) {
                self.flatten(inserted, into);
            }
            match draft {
                _ if into.last().is_some_and(|last| last.kind.is_jump()) => return,
                Some(Draft::Stmt(mut stmt, inner)) => {
                    stmt.kind.blocks_mut().zip(inner).for_each(|(into, block)| self.flatten(block, into));
                    into.push(stmt);
                }
                Some(Draft::Inline(inner)) => self.flatten(inner, into),
                None => {}
            }
        }
    }
}

impl Lowering {
    /// Runs `write` on a new block, which is not placed yet.
    pub(super) fn new_block<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (BlockId, T) {
        let block = BlockId(self.blocks.all.len());
        self.blocks.all.push(DraftBlock::default());
        (block, self.append_to(block, write))
    }

    pub(super) fn append_to<T>(&mut self, block: BlockId, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.blocks.current, block);
        let result = write(self);
        self.blocks.current = outer;
        result
    }

    /// Adds a statement, whose empty blocks will be filled from `inner`.
    pub(super) fn push_nested(&mut self, kind: StmtKind, inner: &[BlockId]) {
        let draft = Draft::Stmt(self.kernel.add_stmt(kind, self.at), inner.into());
        self.blocks.all[self.blocks.current.0].drafts.push(draft);
    }

    pub(crate) fn push(&mut self, kind: StmtKind) {
        self.push_nested(kind, &[]);
    }

    pub(crate) fn ty(&self, value: Value) -> Type {
        self.kernel.ty(value)
    }

    pub(crate) fn values_after(&self, value: Value) -> impl Iterator<Item = Value> {
        (value.index() + 1..self.kernel.values.len()).map(Value::new)
    }

    pub(crate) fn op(&self, value: Value) -> &Op {
        self.kernel.op(value)
    }

    /// The bits of a value that is a constant.
    pub(crate) fn known(&self, value: Value) -> Option<u64> {
        self.kernel.constant(value).map(Constant::bits)
    }

    pub(crate) fn constant(&mut self, constant: impl Into<Constant>) -> Value {
        let constant = constant.into();
        *self.constants.entry(constant).or_insert_with(|| self.kernel.add_constant(constant))
    }

    /// Computes a value here, unless it is known already.
    pub(crate) fn value(&mut self, ty: Type, op: Op) -> Value {
        if let Some(constant) = eval::fold(&self.kernel, ty, &op) {
            return self.constant(constant);
        }
        let is_ambient = op.is_ambient();
        let value = self.kernel.add_value(ty, op);
        if !is_ambient {
            self.push(StmtKind::Let(value));
        }
        value
    }

    pub(crate) fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.value(self.ty(a), Op::Unary(op, a))
    }

    /// Addresses are full of `* 1` and `+ 0`, so those are left out.
    pub(crate) fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        match (op, self.known(a), self.known(b)) {
            _ if self.ty(a).is_float() => self.value(self.ty(a), Op::Binary(op, a, b)),
            (BinaryOp::Add, Some(0), _) | (BinaryOp::Mul, Some(1), _) | (BinaryOp::Mul, _, Some(0)) => b,
            (BinaryOp::Add | BinaryOp::Sub, _, Some(0)) | (BinaryOp::Mul, _, Some(1)) | (BinaryOp::Mul, Some(0), _) => {
                a
            }
            _ => self.value(self.ty(a), Op::Binary(op, a, b)),
        }
    }

    /// [`binary`](Self::binary), with a constant of `a`'s type on the right.
    pub(crate) fn binary_with(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.constant(Constant::from_bits(self.ty(a), bits));
        self.binary(op, a, b)
    }

    pub(crate) fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.value(Type::Bool, Op::Compare(op, a, b))
    }

    /// [`compare`](Self::compare), with a constant of `a`'s type on the right.
    pub(crate) fn compare_with(&mut self, op: CompareOp, a: Value, bits: u64) -> Value {
        let b = self.constant(Constant::from_bits(self.ty(a), bits));
        self.compare(op, a, b)
    }

    pub(crate) fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        match self.known(condition) {
            Some(0) => b,
            Some(_) => a,
            None if a == b => a,
            None => self.value(self.ty(a), Op::Select(condition, a, b)),
        }
    }

    pub(crate) fn cast(&mut self, a: Value, to: Type) -> Value {
        if self.ty(a) == to { a } else { self.value(to, Op::Cast(a)) }
    }

    pub(crate) fn bitcast(&mut self, a: Value, to: Type) -> Value {
        if self.ty(a) == to { a } else { self.value(to, Op::Bitcast(a)) }
    }
}
