//! The backend traits. All work is done by the thread that queues it, before the call returns.

use crate::code::Code;
use crate::compile::compile;
use crate::heap::{self, Heap};
use crate::launch::Workspace;
use ka_core::backend::{
    Allocation, Backend, Bytes, CompileJob, DeviceInfo, DeviceKind, Driver, Fault, Feature, Launch, Listing, Program,
    Queue, VendorLevel,
};
use ka_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

/// The backend. `Interpreter.open(0)` gives a driver that runs any valid kernel with no native calls.
#[derive(Clone, Copy, Debug)]
pub struct Interpreter;

impl Backend for Interpreter {
    fn name(&self) -> &'static str {
        "interpreter"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(vec![info()])
    }

    fn open(&self, index: usize) -> Result<Box<dyn Driver>> {
        if index != 0 {
            let message = format!("there is no interpreter {index}; the only one is number 0");
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        Ok(Box::new(Device { info: info(), heap: Arc::default() }))
    }
}

fn info() -> DeviceInfo {
    let mut info = DeviceInfo::new("ka interpreter", DeviceKind::Simulator);
    info.memory = heap::CAPACITY;
    info.max_buffer_size = heap::CAPACITY;
    info.max_group_size = 1024;
    info.recommended_group_size = 256;
    info.subgroup_size = 32;
    info.max_shared_memory = 256 << 10;
    info.max_private_memory = 512 << 10;
    info.features = vec![Feature::F64, Feature::FastF64, Feature::Atomics64, Feature::StrictFloats];
    info
}

struct Device {
    info: DeviceInfo,
    heap: Arc<Mutex<Heap>>,
}

impl Driver for Device {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        heap::allocate(&self.heap, bytes)
    }

    fn compile(&self, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Box<dyn Program>> {
        listing.source = Some(job.lowered.to_string());
        Ok(Box::new(compile(job.lowered)?))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Immediate { heap: Arc::clone(&self.heap), workspace: Mutex::default(), mailbox: Mutex::default() }))
    }
}

impl Program for Code {
    fn show(&self, _: VendorLevel, _: bool) -> Result<Option<String>> {
        Ok(None)
    }
}

struct Immediate {
    heap: Arc<Mutex<Heap>>,
    workspace: Mutex<Workspace>,
    mailbox: Mutex<Vec<Fault>>,
}

impl Queue for Immediate {
    fn write(&self, to: Bytes<'_>, from: &[u8]) -> Result<()> {
        self.heap.lock().bytes(to).copy_from_slice(from);
        Ok(())
    }

    fn read(&self, from: Bytes<'_>, to: &mut [u8]) -> Result<()> {
        to.copy_from_slice(self.heap.lock().bytes(from));
        Ok(())
    }

    fn copy(&self, to: Bytes<'_>, from: Bytes<'_>) -> Result<()> {
        self.heap.lock().copy(to, from);
        Ok(())
    }

    fn fill(&self, to: Bytes<'_>, pattern: &[u8]) -> Result<()> {
        self.heap.lock().bytes(to).chunks_exact_mut(pattern.len()).for_each(|chunk| chunk.copy_from_slice(pattern));
        Ok(())
    }

    unsafe fn launch(&self, program: &dyn Program, launch: &Launch<'_>) -> Result<()> {
        let code: &Code = (program as &dyn Any).downcast_ref().expect("the program is this driver's");
        let fault = self.workspace.lock().run(code, launch, &mut self.heap.lock())?;
        self.mailbox.lock().extend(fault);
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn take_faults(&self, slots: Range<u32>, faults: &mut Vec<Fault>) -> Result<()> {
        faults.extend(self.mailbox.lock().extract_if(.., |fault| slots.contains(&fault.slot)));
        Ok(())
    }
}
