//! The state of the stand-in's devices.

use crate::contexts::current_device;
use crate::kernel::Kernel;
use crate::streams::Streams;
use crate::{broken, require};
use parking_lot::{Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::sync::Arc;

pub const DEVICES: usize = 2;
pub const MEMORY_BYTES: usize = 8 << 30;

pub const OUT_OF_MEMORY: i32 = 2;
const ILLEGAL_ADDRESS: i32 = 700;

/// Allocations are aligned to this, and have this many guard bytes on each side.
const GUARD_BYTES: usize = 256;
const GUARD: u8 = 0xA5;

/// The start of new memory holds this, so that nothing can rely on zeros.
const JUNK: u8 = 0xCD;
const JUNK_BYTES: usize = 1 << 20;

pub static GPUS: [Mutex<Gpu>; DEVICES] = [const { Mutex::new(Gpu::new()) }; DEVICES];

/// The start and the length of each block of pinned memory, for kernels, which run while their device is locked.
static HOSTS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

pub extern "C" fn is_hosts(address: usize) -> bool {
    HOSTS.lock().range(..=address).next_back().is_some_and(|(start, len)| address < start + len)
}

/// How often each call has been made.
pub static CALLS: Mutex<BTreeMap<&str, usize>> = Mutex::new(BTreeMap::new());

/// What a test has asked to fail.
pub static FAILURE: Mutex<Option<Failure>> = Mutex::new(None);

/// After `after` calls of `call` have succeeded, `times` more fail with `status`.
pub struct Failure {
    pub call: String,
    pub after: u32,
    pub times: u32,
    pub status: i32,
}

/// Counts a call, and fails if a test has asked for it to.
pub fn injected(call: &'static str) -> Result<(), i32> {
    *CALLS.lock().entry(call).or_default() += 1;
    match &mut *FAILURE.lock() {
        Some(failure) if failure.call == call && failure.after > 0 => failure.after -= 1,
        Some(failure) if failure.call == call && failure.times > 0 => {
            failure.times -= 1;
            return Err(failure.status);
        }
        _ => {}
    }
    Ok(())
}

/// The device of the calling thread, for a `call` that needs a context.
pub fn enter(call: &'static str) -> Result<MutexGuard<'static, Gpu>, i32> {
    let device = current_device().unwrap_or_else(|| broken(format_args!("`{call}` with no current context")));
    let mut gpu = GPUS[device].lock();
    let outcome = if gpu.is_lost { Err(ILLEGAL_ADDRESS) } else { injected(call) };
    gpu.is_lost = outcome == Err(ILLEGAL_ADDRESS);
    outcome.map(|()| gpu)
}

pub struct Gpu {
    /// How many times its primary context is retained.
    pub retains: u32,
    pub is_lost: bool,
    blocks: BTreeMap<usize, Block>,
    pub streams: Streams,
    /// Whether it may reach the other device's memory.
    pub has_peer: bool,
    /// Each with its functions, by handle.
    modules: BTreeMap<usize, Vec<(usize, Arc<Kernel>)>>,
}

struct Block {
    bytes: Vec<u8>,
    len: usize,
    place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Device,
    Host,
}

/// No two objects have one handle, even on different devices.
pub fn new_handle() -> usize {
    static NEXT: Mutex<usize> = Mutex::new(0x1000);
    let mut next = NEXT.lock();
    *next += 1;
    *next
}

impl Gpu {
    const fn new() -> Self {
        Self {
            retains: 0,
            is_lost: false,
            blocks: BTreeMap::new(),
            streams: Streams::new(),
            has_peer: false,
            modules: BTreeMap::new(),
        }
    }

    /// The allocations, streams, events and modules that are alive.
    pub fn objects(&self) -> usize {
        self.blocks.len() + self.streams.objects() + self.modules.len()
    }

    pub fn free_bytes(&self) -> usize {
        MEMORY_BYTES - self.blocks.values().map(|block| block.len).sum::<usize>()
    }

    pub fn allocate(&mut self, len: usize, place: Place) -> Result<usize, i32> {
        require!(len > 0, "an allocation of 0 bytes");
        if len > self.free_bytes() {
            return Err(OUT_OF_MEMORY);
        }
        let mut bytes = vec![0; len + 3 * GUARD_BYTES];
        let start = GUARD_BYTES + bytes.as_ptr().align_offset(GUARD_BYTES);
        bytes[..start].fill(GUARD);
        bytes[start..][..len.min(JUNK_BYTES)].fill(JUNK);
        bytes[start + len..].fill(GUARD);
        let address = bytes.as_mut_ptr().expose_provenance() + start;
        self.blocks.insert(address, Block { bytes, len, place });
        HOSTS.lock().extend((place == Place::Host).then_some((address, len)));
        Ok(address)
    }

    pub fn free(&mut self, address: usize, place: Place) {
        let block = self.blocks.remove(&address).filter(|block| block.place == place);
        let Block { bytes, len, .. } = block.unwrap_or_else(|| broken("a free of memory that is not this context's"));
        HOSTS.lock().remove(&address);
        let mut in_use = self.streams.addresses();
        require!(
            !in_use.any(|used| (address..address + len).contains(&used)),
            "a free of memory that queued work uses"
        );
        let start = address - bytes.as_ptr().addr();
        let mut guards = bytes[..start].iter().chain(&bytes[start + len..]);
        require!(guards.all(|&byte| byte == GUARD), "a kernel wrote outside an allocation");
    }

    /// Whether an address lies in memory that this context has pinned.
    pub fn is_pinned(&self, address: usize) -> bool {
        let found = self.blocks.range(..=address).next_back();
        found.is_some_and(|(start, block)| block.place == Place::Host && address < start + block.len)
    }

    /// The range must lie in one allocation. It gives that allocation's place.
    pub fn require_memory(&self, address: usize, len: usize) -> Place {
        let holds = |&(start, block): &(&usize, &Block)| address + len <= start + block.len;
        let found = self.blocks.range(..=address).next_back().filter(holds);
        found.unwrap_or_else(|| broken(format_args!("{len} bytes at {address:#x} are not this context's"))).1.place
    }

    pub fn load(&mut self, kernels: Vec<Kernel>) -> usize {
        let handle = new_handle();
        self.modules.insert(handle, kernels.into_iter().map(|kernel| (new_handle(), Arc::new(kernel))).collect());
        handle
    }

    pub fn module(&self, module: usize) -> &[(usize, Arc<Kernel>)] {
        self.modules.get(&module).unwrap_or_else(|| broken("a module that is not this context's"))
    }

    pub fn function(&self, function: usize) -> &Arc<Kernel> {
        let found = self.modules.values().flatten().find(|(handle, _)| *handle == function);
        &found.unwrap_or_else(|| broken("a function that is not this context's")).1
    }

    pub fn unload(&mut self, module: usize) {
        let is_idle = self.module(module).iter().all(|(_, kernel)| Arc::strong_count(kernel) == 1);
        require!(is_idle, "a module was unloaded with a launch of it queued");
        self.modules.remove(&module);
    }
}
