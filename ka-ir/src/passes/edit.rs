//! Small tools that passes share.

use crate::{BinaryOp, Block, Kernel, Label, LabelDef, Op, Stmt, StmtKind, UnaryOp, Value, contains, walk, walk_mut};
use rustc_hash::FxHashMap;

/// Hands the body to `edit` apart from the kernel, so that both can change.
pub fn with_body<T>(kernel: &mut Kernel, edit: impl FnOnce(&mut Kernel, &mut Block) -> T) -> T {
    let mut body = std::mem::take(&mut kernel.body);
    let result = edit(kernel, &mut body);
    kernel.body = body;
    result
}

/// Replaces each statement, after those inside it, with what `rewrite_stmt` adds to the new block.
pub fn rewrite(block: &mut Block, rewrite_stmt: &mut impl FnMut(Stmt, &mut Block)) {
    let stmts = std::mem::replace(block, Block::with_capacity(block.len()));
    for mut stmt in stmts {
        stmt.kind.blocks_mut().for_each(|inner| rewrite(inner, rewrite_stmt));
        rewrite_stmt(stmt, block);
    }
}

/// The number of statements, at every depth.
pub fn size(block: &[Stmt]) -> usize {
    let mut size = 0;
    walk(block, &mut |_| size += 1);
    size
}

/// Visits every use of a value, at every depth.
pub fn for_each_use(kernel: &Kernel, block: &[Stmt], visit: &mut impl FnMut(Value)) {
    walk(block, &mut |stmt| kernel.for_each_use(&stmt.kind, &mut *visit));
}

/// Whether the block has a barrier or an exchange, whose control flow must stay uniform.
pub fn items_meet(kernel: &Kernel, block: &[Stmt]) -> bool {
    contains(block, &|stmt| stmt.kind == StmtKind::Barrier || kernel.is_exchange(&stmt.kind))
}

/// Whether the value takes many times as long as an addition, so that it is worth a branch to skip it.
pub fn is_slow(kernel: &Kernel, value: Value) -> bool {
    match *kernel.op(value) {
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
            kernel.ty(value).is_float() || kernel.constant(divisor).is_none()
        }
        Op::Math(..) | Op::Native(..) | Op::Unary(UnaryOp::Sqrt, _) => true,
        _ => false,
    }
}

/// Copies statements, with new values and labels for those that they define.
#[derive(Default)]
pub struct Copier {
    /// What stands for each value in the copy.
    pub values: FxHashMap<Value, Value>,
    labels: FxHashMap<Label, Label>,
}

impl Copier {
    pub fn copy(&mut self, kernel: &mut Kernel, block: &[Stmt]) -> Block {
        let mut copy = block.to_vec();
        walk_mut(&mut copy, &mut |stmt| self.rename(kernel, &mut stmt.kind));
        copy
    }

    fn rename(&mut self, kernel: &mut Kernel, kind: &mut StmtKind) {
        kind.for_each_operand_mut(|value| self.replace(value));
        if let StmtKind::Let(value) | StmtKind::For { index: value, .. } = kind {
            let mut def = kernel.values[*value].clone();
            def.op.for_each_operand_mut(|operand| self.replace(operand));
            let new = kernel.values.push(def);
            self.values.insert(std::mem::replace(value, new), new);
        }
        match kind {
            StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } | StmtKind::For { label, .. } => {
                let new = kernel.labels.push(LabelDef);
                self.labels.insert(std::mem::replace(label, new), new);
            }
            StmtKind::Break(label) | StmtKind::Continue(label) => *label = *self.labels.get(label).unwrap_or(label),
            _ => {}
        }
    }

    fn replace(&self, value: &mut Value) {
        *value = *self.values.get(value).unwrap_or(value);
    }
}
