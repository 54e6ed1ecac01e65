//! Reads, writes, copies and fills of any bytes.
//!
//! wgpu moves only whole, aligned words, and only between two buffers. A small kernel does the rest.

use super::{WgpuQueue, Work};
use crate::runtime::bindings::Part;
use crate::runtime::pipeline::Compiled;
use crate::runtime::tally::{self, CELL};
use ka_core::Result;
use ka_core::backend::Listing;
use ka_ir::{Access, BinaryOp, Builder, Builtin, Kernel, MemoryDef, Op, ParamDef, ParamRole, Space, Type};
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use wgpu::BufferUsages;

const WORD: u64 = wgpu::COPY_BUFFER_ALIGNMENT;

/// Transfers go in pieces of this size, which bounds the memory that stages them.
const PIECE: u64 = 32 << 20;

/// A read of up to this size uses a staging buffer that is kept for the next.
const SMALL_READ: u64 = 64 << 10;

#[derive(Default)]
pub struct Transfers {
    repeat_bytes: OnceLock<Result<Compiled>>,
    repeat_words: OnceLock<Result<Compiled>>,
    spare_staging: Mutex<Option<wgpu::Buffer>>,
    /// The bytes that have been staged for writes since one last waited.
    staged: AtomicU64,
}

impl WgpuQueue {
    pub(super) fn upload(&self, to: Part<'_>, from: &[u8]) -> Result<()> {
        let [head, body, tail] = split(to, WORD);
        let bytes = |part: Part<'_>| &from[(part.offset - to.offset) as usize..][..part.len as usize];
        for piece in pieces(body, PIECE) {
            self.submitter.flush()?;
            self.gpu.write(&to.storage.buffer, piece.offset, bytes(piece))?;
            let submission = self.submitter.submit(|_| {})?;
            if self.transfers.staged.fetch_add(piece.len, Relaxed) > 8 * PIECE {
                self.transfers.staged.store(0, Relaxed);
                self.gpu.finish(submission.index)?;
            }
        }
        [head, tail].into_iter().filter(|edge| edge.len > 0).try_for_each(|edge| self.repeat_bytes(edge, bytes(edge)))
    }

    pub(super) fn download(&self, from: Part<'_>, to: &mut [u8]) -> Result<()> {
        let size = (CELL + from.len.min(PIECE) + 2 * WORD).next_multiple_of(WORD).max(SMALL_READ);
        let spare = if size == SMALL_READ { self.transfers.spare_staging.lock().take() } else { None };
        let staging =
            spare.map_or_else(|| self.gpu.buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST), Ok)?;
        for (piece, to) in pieces(from, PIECE).zip(to.chunks_mut(PIECE as usize)) {
            let skipped = piece.offset % WORD;
            let (start, len) = (piece.offset - skipped, (skipped + piece.len).next_multiple_of(WORD));
            let copy = |encoder: &mut wgpu::CommandEncoder| {
                encoder.copy_buffer_to_buffer(&from.storage.buffer, start, &staging, CELL, len);
                self.gpu.tally.iter().for_each(|tally| tally.copy_count(encoder, &staging));
            };
            let submitted = self.submitter.submit(copy)?;
            let count = self.gpu.read_staged(&staging, CELL + skipped, to, submitted.index)?;
            submitted.count.map_or(Ok(()), |expected| tally::check(count, expected))?;
        }
        self.submitter.observe();
        if size == SMALL_READ {
            *self.transfers.spare_staging.lock() = Some(staging);
        }
        Ok(())
    }

    pub(super) fn copy_part(&self, to: Part<'_>, from: Part<'_>) -> Result<()> {
        let source = |part: Part<'_>| from.part(part.offset - to.offset, part.len);
        let by_kernel =
            |part| pieces(part, self.kernel_piece()).try_for_each(|piece| self.repeat(piece, source(piece)));
        let (to_buffer, from_buffer) = (&to.storage.buffer, &from.storage.buffer);
        let [head, body, tail] = split(to, WORD);
        if to_buffer == from_buffer || source(body).offset % WORD != 0 {
            by_kernel(body)?;
        } else if body.len > 0 {
            let start = source(body).offset;
            self.submitter
                .submit(|it| it.copy_buffer_to_buffer(from_buffer, start, to_buffer, body.offset, body.len))?;
        }
        by_kernel(head)?;
        by_kernel(tail)
    }

    pub(super) fn fill_part(&self, to: Part<'_>, pattern: &[u8]) -> Result<()> {
        let is_zero = pattern.iter().all(|&byte| byte == 0);
        let pattern = if is_zero { &[0] } else { pattern };
        let words = pattern.repeat(if pattern.len().is_multiple_of(WORD as usize) { 1 } else { WORD as usize });
        let [head, body, tail] = split(to, words.len() as u64);
        if is_zero && body.len > 0 {
            self.submitter.submit(|encoder| encoder.clear_buffer(&to.storage.buffer, body.offset, Some(body.len)))?;
        } else {
            self.repeat_bytes(body, &words)?;
        }
        self.repeat_bytes(head, pattern)?;
        self.repeat_bytes(tail, pattern)
    }

    fn repeat_bytes(&self, to: Part<'_>, pattern: &[u8]) -> Result<()> {
        if to.len == 0 {
            return Ok(());
        }
        let (storage, period) = (self.gpu.storage_of(pattern)?, pattern.len() as u64);
        let pattern = Part::whole(&storage).part(0, period);
        pieces(to, self.kernel_piece().next_multiple_of(period)).try_for_each(|piece| self.repeat(piece, pattern))
    }

    /// A size that one binding holds, with room to spare for its alignment.
    fn kernel_piece(&self) -> u64 {
        PIECE.min(self.gpu.max_binding_size() / 2)
    }

    /// Fills `to` with copies of `from`.
    fn repeat(&self, to: Part<'_>, from: Part<'_>) -> Result<()> {
        let (program, ty) = match [to.offset, to.len, from.offset, from.len].iter().all(|bytes| bytes % WORD == 0) {
            true => (&self.transfers.repeat_words, Type::U32),
            false => (&self.transfers.repeat_bytes, Type::U8),
        };
        let program = program.get_or_init(|| Compiled::new(&self.gpu, &repeat_kernel(ty), &mut Listing::default()));
        let [items, period] = [to, from].map(|part| part.len / u64::from(ty.size()));
        let buffer = &|slot| [to, from][slot as usize];
        let work = Work { shape: &[items], scalars: &[period], buffer, mailbox_slot: 0 };
        self.dispatch(program.as_ref().map_err(Clone::clone)?, &work)
    }
}

/// `to[i] = from[i % period]`. It has no check and no loop, so it never uses the mailbox.
fn repeat_kernel(ty: Type) -> Kernel {
    let mut kernel = Kernel { name: "repeat".into(), rank: 1, narrow: true, ..Kernel::default() };
    let [to, from] = [(0, Access::Write, "to"), (1, Access::Read, "from")].map(|(slot, access, name)| {
        kernel
            .memories
            .push(MemoryDef { space: Space::Buffer { slot, access, element_size: ty.size() }, name: name.into() })
    });
    let period = kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Extent, name: "period".into() });
    let mut b = Builder::new(&mut kernel);
    let (index, period) = (b.builtin(Builtin::GlobalIndex(0)), b.value(Type::U64, Op::Param(period)));
    let phase = b.binary(BinaryOp::Rem, index, period);
    let scalar = b.load(ty, from, phase);
    b.store(to, index, scalar);
    kernel.body = b.finish();
    kernel
}

/// What lies before the first multiple of `unit`, between that and the last, and after.
fn split(part: Part<'_>, unit: u64) -> [Part<'_>; 3] {
    let head = (part.offset.next_multiple_of(unit) - part.offset).min(part.len);
    let tail = (part.len - head) % unit;
    [part.part(0, head), part.part(head, part.len - head - tail), part.part(part.len - tail, tail)]
}

fn pieces(part: Part<'_>, size: u64) -> impl Iterator<Item = Part<'_>> {
    (0..part.len).step_by(size as usize).map(move |start| part.part(start, size.min(part.len - start)))
}
