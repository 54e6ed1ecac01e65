//! A queue that has finished each piece of work by the time its call returns.

use crate::memory::address;
use crate::run;
use ka::Result;
use ka::backend::{Bytes, Fault, Launch, Program, Queue};
use std::any::Any;
use std::ops::Range;
use std::sync::Mutex;

pub struct Immediate {
    threads: u32,
    mailbox: Mutex<Vec<Fault>>,
}

impl Immediate {
    pub fn new(threads: u32) -> Self {
        Self { threads, mailbox: Mutex::default() }
    }
}

impl Queue for Immediate {
    fn write(&self, to: Bytes<'_>, from: &[u8]) -> Result<()> {
        // SAFETY: `address` checks the bounds, and `ka` makes one call at a time.
        unsafe { address(to).copy_from(from[..to.len].as_ptr(), to.len) };
        Ok(())
    }

    fn read(&self, from: Bytes<'_>, to: &mut [u8]) -> Result<()> {
        // SAFETY: as in `write`.
        unsafe { address(from).copy_to(to[..from.len].as_mut_ptr(), from.len) };
        Ok(())
    }

    fn copy(&self, to: Bytes<'_>, from: Bytes<'_>) -> Result<()> {
        // SAFETY: as in `write`, and the lengths are equal.
        unsafe { address(to).copy_from(address(from), to.len) };
        Ok(())
    }

    unsafe fn launch(&self, program: &dyn Program, launch: &Launch<'_>) -> Result<()> {
        let program = (program as &dyn Any).downcast_ref().expect("the program is this driver's");
        // SAFETY: the caller's promise.
        let fault = unsafe { run::launch(program, launch, self.threads) }?;
        self.mailbox.lock().expect("nothing panics while it holds the lock").extend(fault);
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn take_faults(&self, slots: Range<u32>, faults: &mut Vec<Fault>) -> Result<()> {
        let mut mailbox = self.mailbox.lock().expect("nothing panics while it holds the lock");
        faults.extend(mailbox.extract_if(.., |fault| slots.contains(&fault.slot)));
        Ok(())
    }
}
