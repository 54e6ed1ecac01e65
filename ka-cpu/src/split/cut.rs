//! Gathers the statements between those of the skeleton into regions.

use super::{Split, skeleton};
use crate::bounds::Bounds;
use ka_ir::analysis::{Slice, Source};
use ka_ir::{Block, Builtin, Kernel, Op, Space, Stmt, StmtKind, Value, Var, walk};
use rustc_hash::FxHashSet;

/// The kernel with its regions marked. They still jump out, and still share values and variables.
pub fn into_regions(kernel: &Kernel, axis: u8) -> Split {
    let skeleton = skeleton::of(kernel);
    let mut split = Split {
        kernel: kernel.clone(),
        axis,
        regions: Default::default(),
        carried: Default::default(),
        bounds: Bounds::of(kernel),
        rows_at_once: Default::default(),
        pieces: Default::default(),
        rows_below: Default::default(),
        tallies: Default::default(),
        tests: Default::default(),
    };
    for (memory, def) in kernel.memories.iter() {
        if let Space::Private { ty, len } = def.space
            && skeleton.needs(Source::Memory(memory))
        {
            split.kernel.memories[memory].space = Space::Shared { ty, len };
        }
    }
    let mut cutter = Cutter { kernel, skeleton, split, group_values: FxHashSet::default() };
    let body = std::mem::take(&mut cutter.split.kernel.body);
    cutter.split.kernel.body = cutter.block(body);
    cutter.split
}

struct Cutter<'k> {
    kernel: &'k Kernel,
    skeleton: Slice<'k>,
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
    fn block(&mut self, block: Block) -> Block {
        let (mut out, mut region) = (Block::new(), OpenRegion::default());
        for mut stmt in block {
            if !self.skeleton.contains(&stmt) && !self.is_same_for_group(&stmt) {
                walk(std::slice::from_ref(&stmt), &mut |inner| {
                    if let Some(Op::Get(var)) = self.kernel.op_of(inner) {
                        region.reads.insert(*var);
                    }
                });
                region.body.push(stmt);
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
            if let StmtKind::Let(value) | StmtKind::For { index: value, .. } = stmt.kind {
                self.group_values.insert(value);
            }
            stmt.kind.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner)));
            out.push(stmt);
        }
        self.close(region, &mut out);
        out
    }

    /// Whether it is a `Let` that the skeleton can compute from what it has already.
    fn is_same_for_group(&self, stmt: &Stmt) -> bool {
        let StmtKind::Let(value) = stmt.kind else { return false };
        if let Op::Get(var) = *self.kernel.op(value) {
            return self.skeleton.needs(Source::Var(var));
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
            let label = self.split.kernel.add_label();
            self.split.regions.insert(label);
            out.push(self.split.kernel.add_stmt(StmtKind::Block { label, body: region.body }, at));
        }
    }
}
