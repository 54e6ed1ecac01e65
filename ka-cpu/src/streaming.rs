//! Finds the buffers that a large launch should write past the cache.
//!
//! An ordinary store first reads its line from memory. A *streaming* store of a whole line does not, which
//! saves a quarter of a triad's traffic. It loses if the line would have stayed in the cache for its next use.

use crate::storage::CACHE_LINE;
use ka_core::backend::Launch;
use ka_ir::{Kernel, Memory, Op, Space, Stmt, StmtKind, Value};
use rustc_hash::FxHashSet;

/// A driver tells the size of one cache, and a large processor has several.
const CACHE_PER_THREAD: u64 = 4 << 20;

/// The bytes that an item is taken to touch, at most, in each buffer.
const BYTES_PER_ITEM: u64 = 64;

/// The items of a row whose ends cost next to nothing.
const LONG_ROW: u64 = 1 << 14;

/// The buffers that the kernel never reads, and in which no item seems to store to one place twice.
pub fn buffers(kernel: &Kernel) -> FxHashSet<Memory> {
    let mut search = Search { kernel, stored: FxHashSet::default(), unfit: FxHashSet::default(), path: Vec::new() };
    search.block(&kernel.body, None);
    let is_buffer = |memory: &Memory| matches!(kernel.memories[*memory].space, Space::Buffer { .. });
    search.stored.difference(&search.unfit).copied().filter(is_buffer).collect()
}

/// The bytes from which a launch's data no longer stay in the cache.
pub fn threshold(cache_bytes: u64, threads: usize) -> u64 {
    cache_bytes.max(threads as u64 * CACHE_PER_THREAD) / 4 * 3
}

/// Whether a launch touches `threshold` bytes or so, in rows that seldom end inside a line.
pub fn pays(launch: &Launch<'_>, axis: usize, threshold: u64) -> bool {
    let has_whole_lines = launch.shape[axis] >= LONG_ROW || launch.shape[axis].is_multiple_of(CACHE_LINE);
    let most = launch.shape.iter().product::<u64>().saturating_mul(BYTES_PER_ITEM);
    has_whole_lines && launch.buffers.iter().map(|buffer| most.min(buffer.len as u64)).sum::<u64>() >= threshold
}

struct Search<'k> {
    kernel: &'k Kernel,
    stored: FxHashSet<Memory>,
    unfit: FxHashSet<Memory>,
    /// The latest stores on the way to the current statement.
    path: Vec<(Memory, Value)>,
}

/// How many of those are looked at, which keeps the time linear.
const RECENT_STORES: usize = 64;

impl Search<'_> {
    /// `in_loop` has the values that the innermost loop has computed so far.
    fn block(&mut self, block: &[Stmt], mut in_loop: Option<&mut FxHashSet<Value>>) {
        let start = self.path.len();
        for stmt in block {
            match stmt.kind {
                StmtKind::Store(to, _) => {
                    let is_repeated = in_loop.as_ref().is_some_and(|fresh| !fresh.contains(&to.index))
                        || self.path.iter().rev().take(RECENT_STORES).any(|&it| it == (to.memory, to.index));
                    self.stored.insert(to.memory);
                    self.unfit.extend(is_repeated.then_some(to.memory));
                    self.path.push((to.memory, to.index));
                }
                StmtKind::Let(value) => {
                    if let Op::Load(at) | Op::Atomic(_, at, _) = self.kernel.op(value) {
                        self.unfit.insert(at.memory);
                    }
                    in_loop.iter_mut().for_each(|fresh| _ = fresh.insert(value));
                }
                StmtKind::If { ref then, ref otherwise, .. } => {
                    let before = self.path.len();
                    self.block(then, in_loop.as_deref_mut());
                    let in_then = self.path.split_off(before);
                    self.block(otherwise, in_loop.as_deref_mut());
                    self.path.extend(in_then);
                }
                ref kind if stmt.is_loop() => {
                    kind.blocks().for_each(|body| self.block(body, Some(&mut FxHashSet::default())));
                }
                ref kind => kind.blocks().for_each(|body| self.block(body, in_loop.as_deref_mut())),
            }
        }
        if ka_ir::ends_in_jump(block) {
            self.path.truncate(start);
        }
    }
}
