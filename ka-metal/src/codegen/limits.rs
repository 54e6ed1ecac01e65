//! What a device allows, and what a kernel is refused for, before wgpu or a driver sees it.

use super::Target;
use super::arguments::Arguments;
use super::grid::OPEN_GROUP_SIZE;
use super::memory::{Bound, Resources, shared_bytes};
use super::target::LAVAPIPE_TRIPS;
use ka_core::{DeviceInfo, Error, ErrorKind, Feature, Result};
use ka_ir::passes::IN_STEP_SHARED_BYTES;
use ka_ir::{Block, Kernel, Label, Location, Memory, Op, Space, Stmt, StmtKind, ends_in_jump, find};
use naga::valid::Capabilities;

/// The words of arguments that every device can take: 16 KiB, the least that a uniform buffer may hold.
pub const MAX_ARGUMENT_WORDS: usize = 4096;

/// From this depth on, a chain of `else if` is written flat.
const FLATTEN_DEPTH: usize = 12;

/// Lavapipe ignores conditions past a depth of 80, and Metal's parser stops at 256. Drivers add levels too.
const MAX_DEPTH_ON_LAVAPIPE: usize = 64;
const MAX_DEPTH: usize = 120;

impl Target {
    /// Sets the limits and features that bear on kernels.
    pub fn describe(&self, info: &mut DeviceInfo) {
        info.max_group_size = self.max_group_size;
        info.recommended_group_size = OPEN_GROUP_SIZE as usize;
        info.subgroup_size = self.subgroup_size;
        info.max_shared_memory = (self.shared_bytes as usize).saturating_sub(IN_STEP_SHARED_BYTES);
        info.max_private_memory = 64 << 10;
        info.max_loop_trips = self.is_lavapipe.then_some(LAVAPIPE_TRIPS);
        let features =
            [(Capabilities::FLOAT64, Feature::F64), (Capabilities::SHADER_INT64_ATOMIC_ALL_OPS, Feature::Atomics64)];
        info.features =
            features.iter().filter(|(needed, _)| self.capabilities.contains(*needed)).map(|it| it.1).collect();
    }
}

fn refusal(kind: ErrorKind, kernel: &Kernel, at: Location, why: String) -> Error {
    Error::new(kind, format!("kernel `{}`, at {at}, {why}", kernel.name))
}

pub fn check_operations(kernel: &Kernel, target: &Target) -> Result<()> {
    let refuse = |at, why: &str| Err(refusal(ErrorKind::Unsupported, kernel, at, why.into()));
    if let Some(call) = kernel.find_let(|_, op| matches!(op, Op::Native(..))) {
        return refuse(call.at, "calls a native builtin, and wgpu has none; keep that in another backend's override");
    }
    // naga would write it as a barrier, which every item must reach.
    match find(&kernel.body, &|stmt| stmt.kind == StmtKind::Fence) {
        Some(fence) if target.is_metal => refuse(fence.at, "has a fence, which wgpu lacks on Metal; use two launches"),
        _ => Ok(()),
    }
}

pub fn check_resources(kernel: &Kernel, resources: &Resources, arguments: &Arguments, target: &Target) -> Result<()> {
    let refuse = |at, why| Err(refusal(ErrorKind::LimitExceeded, kernel, at, why));
    let buffers = Vec::from_iter(resources.bindings.iter().filter(|binding| matches!(binding.to, Bound::Slot(_))));
    let most = target.max_bindings.saturating_sub(resources.bindings.len() - buffers.len());
    if let Some(extra) = buffers.get(most) {
        let why = format!(
            "uses {} buffers, but the device's `max_storage_buffers_per_shader_stage` leaves room for {most}; put \
             several in one buffer",
            buffers.len()
        );
        return refuse(extra.first_use, why);
    }
    if arguments.words.len() > MAX_ARGUMENT_WORDS {
        let (bytes, most) = (4 * arguments.words.len(), 4 * MAX_ARGUMENT_WORDS);
        return refuse(kernel.at, format!("has {bytes} bytes of arguments, but {most} is the most; use a buffer"));
    }
    let shared = resources.cells.iter().map(|(&index, cell)| match kernel.memories[Memory::new(index)].space {
        Space::Shared { len, .. } => shared_bytes(cell.ty, len),
        _ => 0,
    });
    match (shared.sum::<u64>(), target.shared_bytes) {
        (bytes, most) if bytes > most => {
            refuse(kernel.at, format!("needs {bytes} bytes of shared memory with padding, but the device has {most}"))
        }
        _ => Ok(()),
    }
}

/// Flattens long chains of `else if`, and refuses what is still nested too deeply.
pub fn flatten_branches(kernel: &mut Kernel, target: &Target) -> Result<()> {
    let most = if target.is_lavapipe { MAX_DEPTH_ON_LAVAPIPE } else { MAX_DEPTH };
    kernel.with_body(|kernel, body| flatten(kernel, body, 0, most)).map_err(|at| {
        let why = format!("has branches and loops more than {most} deep; leave them early, with `return` or `break`");
        refusal(ErrorKind::LimitExceeded, kernel, at, why)
    })
}

fn flatten(kernel: &mut Kernel, block: &mut Block, depth: usize, most: usize) -> Result<(), Location> {
    for stmt in block {
        if depth > most {
            return Err(stmt.at);
        }
        if depth >= FLATTEN_DEPTH && is_chain(stmt) {
            let label = kernel.add_label();
            let chain = std::mem::replace(&mut stmt.kind, StmtKind::Return);
            let chain = kernel.add_stmt(chain, stmt.at);
            stmt.kind = StmtKind::Block { label, body: unchain(kernel, chain, label) };
        }
        stmt.kind.blocks_mut().try_for_each(|inner| flatten(kernel, inner, depth + 1, most))?;
    }
    Ok(())
}

fn is_chain(stmt: &Stmt) -> bool {
    let is_if = |stmt: &Stmt| matches!(stmt.kind, StmtKind::If { .. });
    matches!(&stmt.kind, StmtKind::If { otherwise, .. } if otherwise.last().is_some_and(is_if))
}

/// `if a { x } else { y; if b { z } }` as `if a { x; break end } y; if b { z; break end }`.
fn unchain(kernel: &mut Kernel, chain: Stmt, end: Label) -> Block {
    let mut flat = vec![chain];
    while let Some(Stmt { kind: StmtKind::If { then, otherwise, .. }, at, .. }) = flat.last_mut()
        && !otherwise.is_empty()
    {
        if !ends_in_jump(then) {
            then.push(kernel.add_stmt(StmtKind::Break(end), *at));
        }
        let rest = std::mem::take(otherwise);
        flat.extend(rest);
    }
    flat
}
