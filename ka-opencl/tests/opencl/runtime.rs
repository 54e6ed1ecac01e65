//! Memory, the mailbox and reflection.

use crate::support::*;
use ka_core::backend::*;
use ka_fuzz::Case;
use ka_ir::{BinaryOp, Builtin, CompareOp, Type};

pub fn compile(driver: &dyn Driver, case: &Case) -> Box<dyn Program> {
    driver.compile(&CompileJob::new(&case.kernel, &case.kernel), &mut Listing::default()).unwrap()
}

/// Queues `items` of a kernel that touches one `u32` for each, in a buffer that is dropped at once.
pub fn launch(driver: &dyn Driver, queue: &dyn Queue, program: &dyn Program, items: u64, mailbox_slot: u32) {
    let len = 4 * items as usize;
    let allocation = driver.allocate(len).unwrap();
    let buffers = [Bytes { allocation: &*allocation, offset: 0, len }];
    let shape = [items];
    let launch = Launch::new(&shape, &[], &buffers, mailbox_slot);
    // SAFETY: the buffer has an element for each item.
    unsafe { queue.launch(program, &launch) }.unwrap();
}

#[test]
fn a_fill_takes_a_pattern_of_any_length() {
    let driver = driver();
    let (queue, allocation) = (driver.queue().unwrap(), driver.allocate(3000).unwrap());
    let bytes = |offset, len| Bytes { allocation: &*allocation, offset, len };
    let counting = |len| Vec::from_iter((1..=255).cycle().take(len));
    for pattern in [1, 3, 8, 12, 128, 256].map(counting).into_iter().chain([vec![9; 6], vec![1, 2, 1]]) {
        let len = pattern.len();
        queue.fill(bytes(0, 3000), &[0]).unwrap();
        queue.fill(bytes(len, 7 * len), &pattern).unwrap();
        let mut seen = vec![0xFF; 9 * len];
        queue.read(bytes(0, 9 * len), &mut seen).unwrap();
        assert_eq!(seen, [vec![0; len], pattern.repeat(7), vec![0; len]].concat());
    }
}

#[test]
fn each_slot_of_the_mailbox_is_taken_once() {
    let case = case(&[1], None, [], |b, []| {
        let i = b.builtin(Builtin::GlobalIndex(0));
        let holds = is(b, i, CompareOp::Lt, 4);
        check(b, holds, &[]);
    });
    let driver = driver();
    let (queue, program) = (driver.queue().unwrap(), compile(&*driver, &case));
    let take = |slots| {
        let mut faults = Vec::new();
        queue.take_faults(slots, &mut faults).unwrap();
        Vec::from_iter(faults.iter().map(|fault| fault.slot))
    };
    for (items, slot) in [(5, 0), (4, 1), (500, 2), (5, MAILBOX_SLOTS - 1)] {
        launch(&*driver, &*queue, &*program, items, slot);
    }
    queue.wait().unwrap();
    assert_eq!(
        [take(1..3), take(0..MAILBOX_SLOTS), take(0..MAILBOX_SLOTS)],
        [vec![2], vec![0, MAILBOX_SLOTS - 1], vec![]]
    );
}

#[test]
fn threads_open_use_and_drop_devices_at_once() {
    let threads = [(); 8].map(|()| std::thread::spawn(|| output(&mark(1000))));
    assert!(threads.into_iter().all(|thread| thread.join().unwrap() == [1; 1000]));
}

#[test]
fn pocl_shows_the_code_that_ran() {
    let driver = driver();
    if driver.info().kind != DeviceKind::Cpu {
        return eprintln!("skipped: the first OpenCL device is not PoCL's");
    }
    let case = case(&[1], None, [vec![]], |b, [x]| {
        let i = b.builtin(Builtin::GlobalIndex(0));
        let old = b.load(Type::F32, x, i);
        let new = b.binary(BinaryOp::Mul, old, old);
        b.store(x, i, new);
    });
    let (queue, program) = (driver.queue().unwrap(), compile(&*driver, &case));
    let show = |level, raw| program.show(level, raw).unwrap().unwrap();

    let llvm = show(VendorLevel::Llvm, false);
    assert!(llvm.starts_with("define ") && llvm.contains("fmul") && !llvm.contains("fdiv"), "{llvm}");
    assert!(show(VendorLevel::Llvm, true).contains("target triple") && !llvm.contains("target triple"));

    assert!(show(VendorLevel::Native, false).contains("only when a kernel is launched"));
    for (items, form) in [(10, "64-1-1-goffs0-smallgrid\n"), (100_000, "256-1-1-goffs0\n")] {
        launch(&*driver, &*queue, &*program, items, 0);
        let native = show(VendorLevel::Native, false);
        assert!(native.contains(form) && native.contains("mul") && !native.contains("div"), "{native}");
        let raw = show(VendorLevel::Native, true);
        assert!(native.lines().all(|line| raw.contains(line)), "{raw}");
    }
}

#[test]
fn threads_compile_launch_and_show_one_kernel_at_once() {
    let work = |thread: u64| {
        let driver = driver();
        let queue = driver.queue().unwrap();
        let mut case = mark(1);
        case.kernel.name = "shown".into();
        for round in 0..3 {
            let program = compile(&*driver, &case);
            launch(&*driver, &*queue, &*program, 1 + 70_000 * ((thread + round) % 2), 0);
            for level in [VendorLevel::Llvm, VendorLevel::Native] {
                let text = program.show(level, false).unwrap();
                assert!(text.map_or(driver.info().kind != DeviceKind::Cpu, |text| text.contains("shown")));
            }
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || work(thread))));
}
