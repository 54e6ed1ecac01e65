//! Replaces the jumps and returns that leave a region.
//!
//! Only some items take such a jump, so the skeleton can't follow it. Each item has a *status* instead,
//! which says whether it runs, has returned, or waits at a label, and regions skip those that don't run.

use super::Split;
use crate::lanes::Shape;
use ka_ir::{
    Address, AtomicOp, BinaryOp, Block, Builder, CompareOp, Label, Memory, MemoryDef, Op, Space, StmtKind, Type,
};
use rustc_hash::FxHashSet;

const RUNNING: u32 = 0;
const RETURNED: u32 = 1;

/// The status of an item that waits after `label`, or at its next trip.
fn waiting(label: Label, is_continue: bool) -> u32 {
    2 + 2 * label.index() as u32 + u32::from(is_continue)
}

/// Makes every region end at its own end. A `Break` of its label then means that the item is done
/// with the kernel or takes no part in the region, so nothing of it needs to be kept.
pub fn close_regions(split: &mut Split) {
    let mut body = std::mem::take(&mut split.kernel.body);
    let mut exits = Exits { split, memories: None, used: FxHashSet::default() };
    exits.skeleton(&mut body, &[StmtKind::Return]);
    let Exits { split, memories, .. } = exits;
    split.kernel.body = body;
    if let Some(memories) = memories {
        start_and_skip(split, memories);
    }
}

#[derive(Clone, Copy)]
struct Memories {
    status: Memory,
    /// How many items of the group have not returned.
    live: Memory,
}

struct Exits<'s> {
    split: &'s mut Split,
    memories: Option<Memories>,
    /// The statuses that have been set.
    used: FxHashSet<u32>,
}

/// The region whose exits are being replaced.
struct Region<'a> {
    label: Label,
    /// The label of a block that ends just before the region does.
    rest: Label,
    /// The jumps that go where the region's end goes anyway.
    free: &'a [StmtKind],
    inner_labels: FxHashSet<Label>,
    counts_returns: bool,
}

impl Exits<'_> {
    /// `free` lists the jumps that are the same as running off the block's end.
    fn skeleton(&mut self, block: &mut Block, free: &[StmtKind]) {
        let last = block.len().saturating_sub(1);
        for (position, mut stmt) in std::mem::take(block).into_iter().enumerate() {
            let free = if position == last { free } else { &[] };
            let mut after = Block::new();
            match &mut stmt.kind {
                StmtKind::Block { label, body } if self.split.regions.contains(label) => {
                    after = self.region(*label, body, free);
                }
                StmtKind::Block { label, body } => {
                    self.skeleton(body, &[free, &[StmtKind::Break(*label)]].concat());
                    after = self.wake(waiting(*label, false));
                }
                StmtKind::Loop { label, body } | StmtKind::For { label, body, .. } => {
                    self.skeleton(body, &[StmtKind::Continue(*label)]);
                    body.extend(self.wake(waiting(*label, true)));
                }
                kind => kind.blocks_mut().for_each(|branch| self.skeleton(branch, free)),
            }
            block.push(stmt);
            block.extend(after);
        }
    }

    /// Returns what the skeleton must do after the region.
    fn region(&mut self, label: Label, body: &mut Block, free: &[StmtKind]) -> Block {
        let rest = self.split.kernel.add_label();
        let mut region = Region { label, rest, free, inner_labels: FxHashSet::default(), counts_returns: false };
        self.replace_exits(body, &mut region);
        if let Some(first) = body.iter().position(|stmt| stmt.has(&StmtKind::Break(rest))) {
            let at = body[first].at;
            let tail = body.split_off(first);
            body.push(self.split.kernel.add_stmt(StmtKind::Block { label: rest, body: tail }, at));
        }
        if !region.counts_returns {
            return Block::new();
        }
        let Memories { live, .. } = self.memories();
        let mut b = Builder::new(&mut self.split.kernel);
        let (first, zero) = (b.constant(0u64), b.constant(0u32));
        let count = b.load(Type::U32, live, first);
        let is_over = b.compare(CompareOp::Eq, count, zero);
        b.when(is_over, |b| b.push(StmtKind::Return));
        b.finish()
    }

    fn replace_exits(&mut self, block: &mut Block, region: &mut Region<'_>) {
        for stmt in block.iter_mut() {
            region.inner_labels.extend(stmt.kind.label());
            stmt.kind.blocks_mut().for_each(|inner| self.replace_exits(inner, region));
        }
        let Some(exit) = block.last_mut() else { return };
        let (status, target) = match exit.kind {
            StmtKind::Return => (RETURNED, region.label),
            StmtKind::Break(label) | StmtKind::Continue(label) if !region.inner_labels.contains(&label) => {
                (waiting(label, matches!(exit.kind, StmtKind::Continue(_))), region.rest)
            }
            _ => return,
        };
        let is_free = region.free.contains(&std::mem::replace(&mut exit.kind, StmtKind::Break(target)));
        if is_free {
            return;
        }
        self.used.insert(status);
        let memories = self.memories();
        let mut b = Builder::new(&mut self.split.kernel);
        b.at = exit.at;
        set_status(&mut b, memories, status);
        if status == RETURNED {
            region.counts_returns = true;
            let (live, one) = (Address { memory: memories.live, index: b.constant(0u64) }, b.constant(1u32));
            b.value(Type::U32, Op::Atomic(AtomicOp::Update(BinaryOp::Sub), live, vec![one]));
        }
        let before_exit = block.len() - 1;
        block.splice(before_exit..before_exit, b.finish());
    }

    /// A region that lets the items with this status run again, if there can be any.
    fn wake(&mut self, status: u32) -> Block {
        if !self.used.contains(&status) {
            return Block::new();
        }
        let memories = self.memories();
        status_region(self.split, |b| {
            let is_waiting = status_test(b, memories, CompareOp::Eq, status);
            b.when(is_waiting, |b| set_status(b, memories, RUNNING));
        })
    }

    fn memories(&mut self) -> Memories {
        *self.memories.get_or_insert_with(|| {
            let live = MemoryDef { space: Space::Shared { ty: Type::U32, len: 1 }, name: "live".into() };
            Memories {
                status: self.split.add_carried("status", Type::U32, Shape::Uniform),
                live: self.split.kernel.memories.push(live),
            }
        })
    }
}

/// Starts the group with every item running, and makes each region skip those that are not.
fn start_and_skip(split: &mut Split, memories: Memories) {
    split.for_each_region(|split, label, body, _| {
        let reads_status = |stmt| matches!(split.kernel.op_of(stmt), Some(Op::Load(a)) if a.memory == memories.status);
        if !body.first().is_some_and(reads_status) {
            let mut b = Builder::new(&mut split.kernel);
            let is_away = status_test(&mut b, memories, CompareOp::Ne, RUNNING);
            b.when(is_away, |b| b.push(StmtKind::Break(label)));
            body.splice(..0, b.finish());
        }
    });
    let start = status_region(split, |b| set_status(b, memories, RUNNING));
    let size: u32 = split.kernel.group.iter().flatten().product();
    split.kernel.rebuild(|b, body| {
        let (first, size) = (b.constant(0u64), b.constant(size));
        b.store(memories.live, first, size);
        b.extend(start.into_iter().chain(body));
    });
}

fn status_region(split: &mut Split, body: impl FnOnce(&mut Builder<'_>)) -> Block {
    let mut b = Builder::new(&mut split.kernel);
    b.block(|b, label| {
        split.regions.insert(label);
        body(b);
    });
    b.finish()
}

fn set_status(b: &mut Builder<'_>, memories: Memories, status: u32) {
    let (first, status) = (b.constant(0u64), b.constant(status));
    b.store(memories.status, first, status);
}

fn status_test(b: &mut Builder<'_>, memories: Memories, op: CompareOp, status: u32) -> ka_ir::Value {
    let (first, status) = (b.constant(0u64), b.constant(status));
    let now = b.load(Type::U32, memories.status, first);
    b.compare(op, now, status)
}
