//! Eight threads launch, allocate, copy and fault on one device for a long time. Results must stay right, and
//! memory flat. `KA_SOAK` sets the number of launches, and `KA_DEVICE` the device.

use ka::ErrorKind;
use ka::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

const QUICK_LAUNCHES: usize = 20_000;
const THREADS: usize = 8;

/// Memory is measured between phases, while the threads wait. The first few fill the caches and pools.
const PHASES: usize = 10;
const WARM_PHASES: usize = 3;

/// What Rust's heap and the whole process may grow by after those. The second holds the driver's leaks too.
const HEAP_SLACK: usize = 64 << 10;
const RESIDENT_SLACK: usize = 24 << 20;

const LEN: usize = 32;
const LAUNCHES_PER_FAULT: usize = 200;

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

/// Each launch writes a new buffer from the last. In most phases, half the threads spread theirs over a few streams
/// that come and go. It gives the number of faults.
fn churn(device: &Device, salts: &DeviceSlice<u32>, launches: usize, phase: usize, id: usize) -> ka::Result<usize> {
    let mut random = fastrand::Rng::with_seed((phase * THREADS + id) as u64);
    let (has_streams, mut faults) = (phase % 3 != 1 && id.is_multiple_of(2), 0);
    let mut streams = [device.clone(), device.clone(), device.clone()];
    let (mut state, mut host, mut expected) = (device.zeros(LEN)?, device.pinned(LEN)?, [0u32; LEN]);
    for step in 0..launches as u32 {
        if has_streams && step % 500 == 0 {
            streams[random.usize(..3)] = device.stream()?;
        }
        let stream = &streams[random.usize(..3)];
        let mut next = stream.alloc(LEN + random.usize(..1000))?;
        if random.usize(..LAUNCHES_PER_FAULT) == 0 {
            // The index tells this thread's fault from any other's.
            stream.launch(id + 1, advance(&mut next.slice_mut(..id)?, &state, salts, step))?;
            let fault = stream.synchronize().expect_err("the launch faults");
            assert!(fault.kind() == ErrorKind::Fault && fault.to_string().ends_with(&format!("is {id}")), "{fault}");
            faults += 1;
            continue;
        }
        stream.launch(LEN, advance(&mut next, &state, salts, step))?;
        state = next;
        (0..).zip(&mut expected).for_each(|(salt, it)| *it = it.wrapping_mul(3).wrapping_add(salt ^ step));
        if random.usize(..300) == 0 {
            streams[random.usize(..3)].copy(&mut host, &state.slice(..LEN)?)?;
            assert_eq!(host.as_slice()?, expected, "phase {phase}, thread {id}, step {step}");
        }
    }
    assert_eq!(state.slice(..LEN)?.to_vec()?, expected, "phase {phase}, thread {id}");
    Ok(faults)
}

#[track_caller]
fn assert_flat(what: &str, bytes: &[usize], slack: usize) {
    println!("bytes {what} after each phase: {bytes:?}");
    let (warming, warm) = bytes.split_at(WARM_PHASES);
    let limit = warming.iter().max().unwrap() + slack;
    assert!(warm.iter().all(|&bytes| bytes <= limit), "the bytes {what} grew past {limit}");
}

#[test]
fn results_stay_right_and_memory_stays_flat() -> ka::Result<()> {
    let launches = std::env::var("KA_SOAK").map_or(QUICK_LAUNCHES, |it| it.parse().expect("KA_SOAK is a number"));
    let share = launches.div_ceil(PHASES * THREADS);
    let device = &Device::best()?;
    let salts = &device.upload(&Vec::from_iter(0..LEN as u32))?;
    let (mut heap, mut resident, mut faults) = ([0; PHASES], [None; PHASES], 0);
    thread::scope(|scope| {
        // The threads last through every phase, so that their ends can't hide what piles up for each of them.
        let threads: [_; THREADS] = std::array::from_fn(|id| {
            let ((start, phases), (report, outcome)) = (mpsc::sync_channel(1), mpsc::sync_channel(1));
            scope
                .spawn(move || phases.iter().try_for_each(|phase| report.send(churn(device, salts, share, phase, id))));
            (start, outcome)
        });
        for phase in 0..PHASES {
            threads.iter().for_each(|(start, _)| start.send(phase).unwrap());
            for (_, outcome) in &threads {
                faults += outcome.recv().expect("no thread panics")?;
            }
            device.synchronize()?;
            assert_eq!(device.stats().buffers, 1);
            (heap[phase], resident[phase]) = (HEAP_BYTES.load(Relaxed), resident_bytes());
        }
        Ok::<_, ka::Error>(())
    })?;

    let launched = device.stats().launches;
    println!("{device}: {launched} launches, of which {faults} faulted");
    assert_eq!(launched, (share * PHASES * THREADS) as u64);
    assert!(faults > 0, "KA_SOAK is too small to have a fault");
    assert_flat("in Rust's heap", &heap, HEAP_SLACK);
    match resident.into_iter().collect::<Option<Vec<_>>>() {
        Some(resident) => assert_flat("resident", &resident, RESIDENT_SLACK),
        None => eprintln!("skipped: the check of resident memory (this system has no /proc/self/status)"),
    }
    Ok(())
}
