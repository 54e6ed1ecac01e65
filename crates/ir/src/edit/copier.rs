//! Copies statements.

use crate::{Block, Kernel, Label, Stmt, StmtDef, StmtKind, Value, walk_mut};
use rustc_hash::FxHashMap;

/// Makes new statements that do what old ones do, with new values and labels for those that they define.
#[derive(Default)]
pub struct Copier {
    /// What stands for each value in the copy.
    pub values: FxHashMap<Value, Value>,
    labels: FxHashMap<Label, Label>,
}

impl Copier {
    /// A copy of the block. Later copies use the values that this one defines.
    pub fn copy(&mut self, kernel: &mut Kernel, block: &[Stmt]) -> Block {
        let mut copy = block.to_vec();
        walk_mut(&mut copy, &mut |stmt| {
            stmt.id = kernel.stmts.push(StmtDef);
            self.rename(kernel, &mut stmt.kind);
        });
        copy
    }

    fn rename(&mut self, kernel: &mut Kernel, kind: &mut StmtKind) {
        if let StmtKind::Let(value) | StmtKind::For { index: value, .. } = kind {
            let new = kernel.values.push(kernel.values[*value].clone());
            self.values.insert(std::mem::replace(value, new), new);
        }
        kernel.replace_uses(kind, |_, value| *self.values.get(&value).unwrap_or(&value));
        match kind {
            StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } | StmtKind::For { label, .. } => {
                let new = kernel.add_label();
                self.labels.insert(std::mem::replace(label, new), new);
            }
            StmtKind::Break(label) | StmtKind::Continue(label) => *label = *self.labels.get(label).unwrap_or(label),
            _ => {}
        }
    }
}
