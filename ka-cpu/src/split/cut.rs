//! Gathers the statements between those of the skeleton into regions.

use super::Split;
use super::skeleton::{Skeleton, Source};
use crate::bounds::Bounds;
use crate::ir;
use ka_ir::{Block, Builtin, Kernel, LabelDef, Op, Space, Stmt, StmtKind, Value, Var, walk};
use rustc_hash::FxHashSet;

/// The kernel with its regions marked. They still jump out, and still share values and variables.
pub fn into_regions(kernel: &Kernel) -> Split {
    let skeleton = Skeleton::of(kernel);
    let mut split = Split {
        kernel: kernel.clone(),
        regions: Default::default(),
        carried: Default::default(),
        bounds: Bounds::of(kernel),
        rows_at_once: Default::default(),
        rows_below: Default::default(),
        tallies: Default::default(),
    };
    for source in &skeleton.state {
        if let Source::Memory(memory) = *source
            && let Space::Private { ty, len } = kernel.memories[memory].space
        {
            split.kernel.memories[memory].space = Space::Shared { ty, len };
        }
    }
    let mut cutter = Cutter { kernel, skeleton, split, group_values: FxHashSet::default() };
    cutter.split.kernel.body = cutter.block(&kernel.body);
    cutter.split
}

struct Cutter<'k> {
    kernel: &'k Kernel,
    skeleton: Skeleton,
    split: Split,
    /// The values that the skeleton computes.
    group_values: FxHashSet<Value>,
}

/// A region that is being gathered.
#[derive(Default)]
struct OpenRegion {
    body: Block,
    reads: FxHashSet<Var>,
}

impl Cutter<'_> {
    fn block(&mut self, block: &[Stmt]) -> Block {
        let (mut out, mut region) = (Block::new(), OpenRegion::default());
        for stmt in block {
            if !self.skeleton.contains(stmt) && !self.is_same_for_group(stmt) {
                walk(std::slice::from_ref(stmt), &mut |inner| {
                    if let Some(Op::Get(var)) = ir::op_of(self.kernel, inner) {
                        region.reads.insert(*var);
                    }
                });
                region.body.push(stmt.clone());
                continue;
            }
            let may_go_first = match stmt.kind {
                StmtKind::Let(value) => self.kernel.is_speculable(value) || matches!(self.kernel.op(value), Op::Get(_)),
                StmtKind::Set(var, _) => !region.reads.contains(&var),
                _ => false,
            };
            if !may_go_first {
                self.close(std::mem::take(&mut region), &mut out);
            }
            out.push(Stmt { kind: self.skeleton_stmt(&stmt.kind), at: stmt.at });
        }
        self.close(region, &mut out);
        out
    }

    fn skeleton_stmt(&mut self, kind: &StmtKind) -> StmtKind {
        match *kind {
            StmtKind::Let(value) => {
                self.group_values.insert(value);
                StmtKind::Let(value)
            }
            StmtKind::If { condition, ref then, ref otherwise } => {
                StmtKind::If { condition, then: self.block(then), otherwise: self.block(otherwise) }
            }
            StmtKind::Block { label, ref body } => StmtKind::Block { label, body: self.block(body) },
            StmtKind::Loop { label, ref body } => StmtKind::Loop { label, body: self.block(body) },
            StmtKind::For { label, index, start, end, ref body } => {
                self.group_values.insert(index);
                StmtKind::For { label, index, start, end, body: self.block(body) }
            }
            ref simple => simple.clone(),
        }
    }

    /// Whether it is a `Let` that the skeleton can compute from what it has already.
    fn is_same_for_group(&self, stmt: &Stmt) -> bool {
        let StmtKind::Let(value) = stmt.kind else { return false };
        if let Op::Get(var) = *self.kernel.op(value) {
            return self.skeleton.state.contains(&Source::Var(var));
        }
        let mut is_same = self.kernel.is_speculable(value);
        self.kernel.op(value).for_each_operand(|operand| {
            is_same &= match self.kernel.op(operand) {
                Op::Builtin(Builtin::GlobalIndex(_) | Builtin::LocalIndex(_)) => false,
                op => op.is_ambient() || self.group_values.contains(&operand),
            };
        });
        is_same
    }

    fn close(&mut self, region: OpenRegion, out: &mut Block) {
        if let Some(at) = region.body.first().map(|stmt| stmt.at) {
            let label = self.split.kernel.labels.push(LabelDef);
            self.split.regions.insert(label);
            out.push(Stmt { kind: StmtKind::Block { label, body: region.body }, at });
        }
    }
}
