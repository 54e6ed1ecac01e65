//! Shares a launch's groups out among threads. Where a group has barriers, its items are coroutines.

use crate::memory::{Memory, address};
use crate::program::Compiled;
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use ka::backend::{Fault, Launch};
use ka::{Error, ErrorKind, Result};
use std::sync::OnceLock;
use std::{io, thread};

/// Runs all the items, and gives the first fault.
///
/// # Safety
///
/// As for `Queue::launch`.
pub unsafe fn launch(program: &Compiled, launch: &Launch<'_>, threads: u32) -> Result<Option<Fault>> {
    let source = &program.source;
    assert_eq!([launch.scalars.len(), launch.buffers.len()], [source.scalar_count(), source.buffer_count()]);
    // Each variable of the C takes more bytes to declare than to hold.
    let stack_bytes = source.private_bytes() + source.text().len() + (256 << 10);
    let run = &Run { program, launch, stack_bytes, fault: OnceLock::new() };
    let groups = source.group_count(launch);
    let share = groups.div_ceil(threads.into());
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..groups).step_by(share as usize).map(|first| {
            let work = move || run.groups((first..groups).take(share as usize));
            thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, work)
        }));
        workers.into_iter().try_for_each(|worker| worker.map_err(no_stack)?.join().expect("no worker panics"))
    })?;
    Ok(run.fault.get().cloned())
}

fn no_stack(error: io::Error) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("the host has no room for a kernel's stacks: {error}"))
}

struct Run<'a> {
    program: &'a Compiled,
    launch: &'a Launch<'a>,
    stack_bytes: usize,
    fault: OnceLock<Fault>,
}

impl Run<'_> {
    fn groups(&self, groups: impl Iterator<Item = u64>) -> Result<()> {
        let (Launch { shape, scalars, .. }, source) = (self.launch, &self.program.source);
        let buffers = Vec::from_iter(self.launch.buffers.iter().copied().map(address));
        let (shared, size) = (Memory::new(source.shared_bytes())?, source.group_size());
        let call = &|group, item, yielder: Option<&Yielder<(), ()>>| {
            let context = Context { barrier, fault, faulted, run: self, yielder };
            // SAFETY: these are the arguments that `CSource` asks for, of a launch that suits the program.
            unsafe {
                let function = self.program.item;
                function(&context, shape.as_ptr(), scalars.as_ptr(), buffers.as_ptr(), shared.start(), group, item)
            }
        };
        if !source.has_barriers() {
            groups.for_each(|group| (0..size).for_each(|item| call(group, item, None)));
            return Ok(());
        }

        let stacks = (0..size).map(|_| DefaultStack::new(self.stack_bytes).map_err(no_stack));
        let mut stacks = stacks.collect::<Result<Vec<_>>>()?;
        for group in groups {
            let mut items = Vec::from_iter((0..size).zip(&mut stacks).map(|(item, stack)| {
                // SAFETY: the coroutine ends before anything that it borrows.
                unsafe { Coroutine::with_stack_unchecked(stack, move |yielder, ()| call(group, item, Some(yielder))) }
            }));
            // Each round takes every item to its next barrier.
            while !items.is_empty() {
                items.retain_mut(|item| item.resume(()).as_yield().is_some());
            }
        }
        Ok(())
    }
}

/// An item's `ka_context`. The macros of `hooks.c` call the functions that it starts with.
#[repr(C)]
pub struct Context<'a> {
    barrier: extern "C" fn(&Context<'_>),
    fault: extern "C" fn(&Context<'_>, u32, u64, u64, u64, u64, u64),
    faulted: extern "C" fn(&Context<'_>) -> bool,
    run: &'a Run<'a>,
    yielder: Option<&'a Yielder<(), ()>>,
}

extern "C" fn barrier(context: &Context<'_>) {
    context.yielder.expect("an item with barriers is a coroutine").suspend(());
}

extern "C" fn fault(context: &Context<'_>, site: u32, item: u64, a: u64, b: u64, c: u64, d: u64) {
    context.run.fault.get_or_init(|| Fault::check(context.run.launch.mailbox_slot, site, item, [a, b, c, d]));
}

extern "C" fn faulted(context: &Context<'_>) -> bool {
    context.run.fault.get().is_some()
}
