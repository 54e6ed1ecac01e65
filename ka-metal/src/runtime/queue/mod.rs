//! Work in the order of the calls. Launches are here, and copies are in [`transfer`].

mod transfer;

use super::bindings::Part;
use super::gpu::Gpu;
use super::mailbox::{Mailbox, SLOTS};
use super::pace::Class;
use super::pipeline::Compiled;
use super::program::WgpuProgram;
use super::submitter::Submitter;
use crate::codegen::arguments::Source;
use crate::codegen::faults::{PROBE_TRIPS, REPORT_WORDS};
use crate::codegen::grid::TILE;
use crate::codegen::memory::{Binding, Bound};
use ka_core::backend::{Bytes, Fault, Launch, MAILBOX_SLOTS, Program, Queue};
use ka_core::{Error, ErrorKind, Result};
use ka_ir::passes::ProofScratch;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;
use transfer::Transfers;

pub struct WgpuQueue {
    pub(super) gpu: Arc<Gpu>,
    pub(super) submitter: Submitter,
    transfers: Transfers,
    mailbox: Mailbox,
    proof_scratch: Mutex<ProofScratch>,
}

/// A [`Launch`], with buffers that need not be users'.
pub(super) struct Work<'a> {
    pub shape: &'a [u64],
    pub scalars: &'a [u64],
    pub buffer: &'a dyn Fn(u32) -> Part<'a>,
    pub mailbox_slot: u32,
}

impl WgpuQueue {
    pub fn new(gpu: Arc<Gpu>) -> Result<Self> {
        let (mailbox, submitter) = (Mailbox::new(&gpu)?, Submitter::new(gpu.clone())?);
        Ok(Self { gpu, submitter, transfers: Transfers::default(), mailbox, proof_scratch: Mutex::default() })
    }

    /// Notes as many dispatches as the range takes.
    pub(super) fn dispatch<'a>(&'a self, program: &'a Compiled, work: &Work<'a>) -> Result<()> {
        let (words, bindings) = (&program.shader.arguments.words, &program.shader.resources.bindings);
        let alignment = self.gpu.limits.min_storage_buffer_offset_alignment.into();
        let part = |binding: &Binding| match binding.to {
            Bound::Slot(slot) => (work.buffer)(slot),
            Bound::Mailbox => Part::whole(&self.mailbox.storage),
            Bound::Scratch => Part::whole(program.scratch.as_ref().expect("a kernel that binds scratch has it")),
            Bound::Tables => Part::whole(program.tables.as_ref().expect("a kernel that binds tables has them")),
        };
        let mut is_aliased = false;
        for binding in bindings {
            let this = part(binding);
            self.check_size(program, binding, this.offset % alignment + this.len)?;
            let reads_it = |other: &Binding| !other.is_written && part(other).storage.buffer == this.storage.buffer;
            is_aliased |= binding.is_written && matches!(binding.to, Bound::Slot(_)) && bindings.iter().any(reads_it);
        }
        let pipeline = program.pipeline(&self.gpu, is_aliased)?;

        let grid = program.shader.layout.plan(work.shape, None, TILE);
        for piece in grid.pieces() {
            let number = |source| match source {
                Source::Scalar(param) => work.scalars[param.index()],
                Source::Grid(argument) => piece.value(argument),
                Source::Offset { slot, size } => (work.buffer)(slot).offset % alignment / u64::from(size),
                Source::MailboxSlot => work.mailbox_slot.into(),
                Source::ProbeTrips => PROBE_TRIPS,
            };
            let groups = piece.groups;
            self.submitter.batch(words.len(), bindings.len())?.push(
                pipeline,
                Class::new(pipeline.id, work.shape, groups, if program.has_loops { work.scalars } else { &[] }),
                groups,
                words.iter().map(|(word, _)| (number(word.source) >> word.shift) as u32),
                bindings.iter().map(|binding| part(binding).binding(alignment)),
            );
        }
        Ok(())
    }

    fn check_size(&self, program: &Compiled, binding: &Binding, bytes: u64) -> Result<()> {
        let most = self.gpu.max_binding_size();
        if bytes <= most {
            return Ok(());
        }
        let message = format!(
            "kernel `{}`, at {}, uses a buffer that takes a binding of {bytes} bytes, but the device's \
             `max_storage_buffer_binding_size` is {most}; launch it on slices of the buffer",
            program.name, binding.first_use
        );
        Err(Error::new(ErrorKind::LimitExceeded, message))
    }
}

impl Queue for WgpuQueue {
    fn write(&self, to: Bytes<'_>, from: &[u8]) -> Result<()> {
        self.upload(Part::of(to), from)
    }

    fn read(&self, from: Bytes<'_>, to: &mut [u8]) -> Result<()> {
        self.download(Part::of(from), to)
    }

    fn copy(&self, to: Bytes<'_>, from: Bytes<'_>) -> Result<()> {
        self.copy_part(Part::of(to), Part::of(from))
    }

    fn fill(&self, to: Bytes<'_>, pattern: &[u8]) -> Result<()> {
        self.fill_part(Part::of(to), pattern)
    }

    unsafe fn launch(&self, program: &dyn Program, launch: &Launch<'_>) -> Result<()> {
        let program = WgpuProgram::of(program).for_launch(&self.gpu, launch, &mut self.proof_scratch.lock())?;
        let Launch { shape, scalars, buffers, mailbox_slot, .. } = *launch;
        let buffer = &|slot| Part::of(buffers[slot as usize]);
        let outcome = self.dispatch(program, &Work { shape, scalars, buffer, mailbox_slot });
        self.mailbox.note_launch(mailbox_slot, program.first_loop);
        outcome
    }

    /// Reading the claims waits for all before it, and finds out a lost device, which wgpu's own wait may not.
    fn wait(&self) -> Result<()> {
        let (mut claims, launches) = ([0; SLOTS], self.mailbox.dispatched());
        self.download(self.mailbox.claims(0..MAILBOX_SLOTS), bytemuck::cast_slice_mut(&mut claims))?;
        self.mailbox.note_claims(&claims, launches);
        Ok(())
    }

    fn take_faults(&self, slots: Range<u32>, faults: &mut Vec<Fault>) -> Result<()> {
        if !self.mailbox.has_seen(slots.clone()) {
            self.wait()?;
        }
        if !self.mailbox.take_claims(slots.clone()) {
            return Ok(());
        }
        let take = |part: Part<'_>| {
            let mut words = vec![0u32; part.len as usize / 4];
            self.download(part, bytemuck::cast_slice_mut(&mut words))?;
            self.fill_part(part, &[0]).map(|()| words)
        };
        let (claims, reports) = (take(self.mailbox.claims(slots.clone()))?, take(self.mailbox.reports(slots.clone()))?);
        let claimed = slots.zip(claims).zip(reports.chunks(REPORT_WORDS)).filter(|&((_, claim), _)| claim != 0);
        faults.extend(claimed.map(|((slot, claim), report)| self.mailbox.fault(slot, claim, report)));
        Ok(())
    }
}
