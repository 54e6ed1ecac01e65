//! Eight threads launch, allocate, copy and fault on one device for a long time. Results must stay right, and
//! memory flat. `KA_SOAK` sets the number of launches, and `KA_DEVICE` the device.

use ka::ErrorKind;
use ka::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

const QUICK_LAUNCHES: usize = 20_000;
const THREADS: usize = 8;

/// Memory is measured between phases. The first few fill the caches and pools.
const PHASES: usize = 10;
const WARM_PHASES: usize = 3;

/// What Rust's heap and the whole process may grow by after those. The second holds the driver's leaks too.
const HEAP_SLACK: usize = 64 << 10;
const RESIDENT_SLACK: usize = 24 << 20;

const LEN: usize = 32;

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// `None` on a system that does not tell.
fn resident_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    line.trim().strip_suffix(" kB")?.parse().ok().map(|kibibytes: usize| kibibytes << 10)
}

#[ka::kernel]
fn advance(next: &mut [u32], state: &[u32], salts: &[u32], step: u32) {
    let i = global_id();
    next[i] = state[i].wrapping_mul(3).wrapping_add(salts[i] ^ step);
}

/// Each launch writes a new buffer from the last. With `has_streams`, it goes to any of a few that come and go.
fn churn(device: &Device, salts: &DeviceSlice<u32>, launches: usize, seed: u64, has_streams: bool) -> ka::Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut streams = [device.clone(), device.clone(), device.clone()];
    let (mut state, mut host, mut expected) = (device.zeros(LEN)?, device.pinned(LEN)?, [0u32; LEN]);
    for step in 0..launches as u32 {
        if has_streams && step % 500 == 0 {
            streams[random.usize(..3)] = device.stream()?;
        }
        let stream = &streams[random.usize(..3)];
        let mut next = stream.alloc(LEN + random.usize(..1000))?;
        if random.usize(..200) == 0 {
            // The index tells this thread's fault from any other's.
            let len = seed as usize % THREADS;
            stream.launch(len + 1, advance(&mut next.slice_mut(..len)?, &state, salts, step))?;
            let fault = stream.synchronize().expect_err("the launch faults");
            assert!(fault.kind() == ErrorKind::Fault && fault.to_string().ends_with(&format!("is {len}")), "{fault}");
            continue;
        }
        stream.launch(LEN, advance(&mut next, &state, salts, step))?;
        state = next;
        (0..).zip(&mut expected).for_each(|(salt, it)| *it = it.wrapping_mul(3).wrapping_add(salt ^ step));
        if random.usize(..300) == 0 {
            streams[random.usize(..3)].copy(&mut host, &state.slice(..LEN)?)?;
            assert_eq!(host.as_slice()?, expected, "seed {seed}, step {step}");
        }
    }
    assert_eq!(state.slice(..LEN)?.to_vec()?, expected, "seed {seed}");
    Ok(())
}

#[test]
fn results_stay_right_and_memory_stays_flat() -> ka::Result<()> {
    let launches = std::env::var("KA_SOAK").map_or(QUICK_LAUNCHES, |it| it.parse().expect("KA_SOAK is a number"));
    let device = &Device::best()?;
    let salts = &device.upload(&Vec::from_iter(0..LEN as u32))?;
    let mut memory = Vec::with_capacity(PHASES);
    for phase in 0..PHASES {
        thread::scope(|scope| {
            let threads: [_; THREADS] = std::array::from_fn(|id| {
                let (seed, has_streams) = ((phase * THREADS + id) as u64, phase % 3 != 1 && id % 2 == 0);
                scope.spawn(move || churn(device, salts, launches / PHASES / THREADS, seed, has_streams))
            });
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
        device.synchronize()?;
        assert_eq!(device.stats().buffers, 1);
        memory.push((HEAP_BYTES.load(Relaxed), resident_bytes().unwrap_or(0)));
    }
    println!("{device}: {} launches; bytes in Rust's heap and resident: {memory:?}", device.stats().launches);
    let (warm, (heap, resident)) = (&memory[..WARM_PHASES], memory[PHASES - 1]);
    assert!(warm.iter().any(|it| heap <= it.0 + HEAP_SLACK), "{memory:?}");
    assert!(warm.iter().any(|it| resident <= it.1 + RESIDENT_SLACK), "{memory:?}");
    Ok(())
}
