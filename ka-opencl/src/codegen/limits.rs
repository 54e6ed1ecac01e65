//! Refuses what a driver would crash on, or fail on with no word of why.

use crate::facts::Facts;
use ka_core::{Error, ErrorKind, Result};
use ka_ir::analysis::Usage;
use ka_ir::{Kernel, Op, Space, Stmt, StmtKind, Value};

/// The most bytes of private memory that one of PoCL's work-groups may use. Its threads have the system's usual stack,
/// which on Apple's is 512 KiB in all.
pub(super) const POCL_STACK_BYTES: usize = if cfg!(target_vendor = "apple") { 256 << 10 } else { 512 << 10 };

/// The most items that a work-group of this kernel may have, or an error if its own group has more.
pub(super) fn max_group_size(facts: &Facts, kernel: &Kernel, usage: &Usage) -> Result<usize> {
    if !facts.is_pocl {
        return Ok(facts.max_local_size);
    }
    let item_bytes = usage.private_bytes + bytes_across_barriers(kernel);
    let limit = (POCL_STACK_BYTES as u64 / item_bytes.max(1)).clamp(1, facts.max_local_size as u64) as usize;
    match kernel.group.as_ref().map(|group| group.iter().product::<u32>() as usize) {
        Some(size) if size > limit => {
            let message = format!(
                "`{}` ({}) keeps {item_bytes} bytes for each of the {size} items of a group, and PoCL's stack has room \
                 for {POCL_STACK_BYTES} in all: use a group of at most {limit}, smaller arrays, or the device `cpu`",
                kernel.name, kernel.at
            );
            Err(Error::new(ErrorKind::LimitExceeded, message))
        }
        _ => Ok(limit),
    }
}

pub(super) fn check_tables(facts: &Facts, kernel: &Kernel, usage: &Usage) -> Result<()> {
    let size =
        |space: &Space| if let Space::Constant { ty, bits } = space { bits.len() * ty.size() as usize } else { 0 };
    let used = kernel.memories.iter().filter(|&(memory, _)| usage.uses_memory(memory));
    let (bytes, limit) = (used.map(|(_, def)| size(&def.space)).sum::<usize>(), facts.max_constant_bytes);
    // On a CPU, a table is ordinary memory.
    if bytes <= limit || facts.is_cpu {
        return Ok(());
    }
    let message = format!(
        "the constant tables of `{}` ({}) take {bytes} bytes, and this device takes {limit}: pass them in a buffer",
        kernel.name, kernel.at
    );
    Err(Error::new(ErrorKind::LimitExceeded, message))
}

/// About how many bytes of scalars an item keeps across barriers. PoCL gives each an array on the stack.
fn bytes_across_barriers(kernel: &Kernel) -> u64 {
    let mut spans = Spans {
        kernel,
        barriers: 0,
        values: vec![Span::Unseen; kernel.values.len()],
        vars: vec![Span::Unseen; kernel.vars.len()],
    };
    ka_ir::walk(&kernel.body, &mut |stmt| spans.stmt(stmt));
    let values = kernel.values.iter().map(|(_, def)| def.ty).zip(spans.values);
    let vars = kernel.vars.iter().map(|(_, def)| def.ty).zip(spans.vars);
    values.chain(vars).filter(|&(_, span)| span == Span::Across).map(|(ty, _)| u64::from(ty.size())).sum()
}

/// Where in the text a value or variable is mentioned.
#[derive(Clone, Copy, PartialEq)]
enum Span {
    Unseen,
    /// Only after this many barriers.
    Within(u32),
    Across,
}

impl Span {
    fn mention(&mut self, barriers: u32) {
        let here = Self::Within(barriers);
        *self = if *self == Self::Unseen || *self == here { here } else { Self::Across };
    }
}

struct Spans<'k> {
    kernel: &'k Kernel,
    barriers: u32,
    values: Vec<Span>,
    vars: Vec<Span>,
}

impl Spans<'_> {
    fn stmt(&mut self, stmt: &Stmt) {
        stmt.kind.for_each_operand(|value| self.value(value));
        match stmt.kind {
            StmtKind::Let(value) => {
                self.value(value);
                self.kernel.op(value).for_each_operand(|operand| self.value(operand));
                if let Op::Get(var) = self.kernel.op(value) {
                    self.vars[var.index()].mention(self.barriers);
                }
            }
            StmtKind::Set(var, _) => self.vars[var.index()].mention(self.barriers),
            StmtKind::Barrier => self.barriers += 1,
            _ => {}
        }
    }

    fn value(&mut self, value: Value) {
        if !self.kernel.op(value).is_ambient() {
            self.values[value.index()].mention(self.barriers);
        }
    }
}
