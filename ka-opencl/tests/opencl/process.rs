//! What can be seen only from a process of its own.
#![cfg(target_os = "linux")]

use crate::runtime::{compile, launch};
use crate::support::*;
use ka_core::ErrorKind;
use ka_ir::*;
use std::process::Command;
use std::time::Duration;

/// Set in the process that [`isolated`] starts.
pub const MARK: &str = "KA_ISOLATED_TEST";

/// Runs `body` in a new process with `environment`, by running the current test again, alone.
/// That process must write nothing to its standard error.
pub fn isolated(environment: &[(&str, &str)], body: impl FnOnce()) {
    if std::env::var_os(MARK).is_some() {
        return body();
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(MARK, "1")
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && output.stderr.is_empty() && text.contains("1 passed"),
        "{}: {text}",
        output.status
    );
}

fn is_unavailable_and_says(advice: &str) {
    let error = ka_opencl::BACKEND.devices().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(error.to_string().contains(advice) && error.to_string().lines().count() == 1, "{error}");
}

#[test]
fn with_no_platform_the_error_says_how_to_get_one() {
    isolated(&[("OCL_ICD_VENDORS", "/nonexistent")], || is_unavailable_and_says("apt install pocl-opencl-icd"));
}

#[test]
fn with_nowhere_to_write_the_error_says_so() {
    let nowhere = ["POCL_CACHE_DIR", "TMPDIR", "KA_CACHE"].map(|folder| (folder, "/dev/null/folder"));
    let only_pocl = [("OCL_ICD_VENDORS", "libpocl.so.2")];
    isolated(&[&nowhere[..], &only_pocl].concat(), || is_unavailable_and_says("POCL_CACHE_DIR"));
}

#[test]
fn the_programs_signal_handlers_stay() {
    let handlers = || {
        // SAFETY: zeros are a valid `sigaction`, and the call only fills it in.
        let handler = |signal| unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction
        };
        Vec::from_iter((1..32).map(handler))
    };
    isolated(&[("POCL_KERNEL_CACHE", "0")], || {
        let before = handlers();
        assert_eq!(output(&mark(3)), [1; 3]);
        assert_eq!(handlers(), before);
    });
}

#[test]
fn the_process_may_end_with_work_queued_on_a_leaked_device() {
    isolated(&[("POCL_KERNEL_CACHE", "0")], || {
        let driver = driver();
        let (queue, program) = (driver.queue().unwrap(), compile(&*driver, &mark(1)));
        (0..50).for_each(|round| launch(&*driver, &*queue, &*program, 20_000 * (1 + round), round as u32));
        std::mem::forget((queue, program, driver));
    });
}

#[test]
fn the_process_may_end_while_another_thread_starts_pocl_or_compiles() {
    const DELAY: &str = "MILLISECONDS_BEFORE_THE_END";
    for delay in ["10", "40", "200", "700"] {
        isolated(&[("POCL_KERNEL_CACHE", "0"), (DELAY, delay)], || {
            std::thread::spawn(|| (1..1000).for_each(|items| _ = output(&mark(items))));
            std::thread::sleep(Duration::from_millis(std::env::var(DELAY).unwrap().parse().unwrap()));
        });
        if std::env::var_os(MARK).is_some() {
            break;
        }
    }
}

#[test]
fn the_process_may_end_while_a_kernel_runs_for_ever() {
    isolated(&[("OCL_ICD_VENDORS", "libpocl.so.2")], || {
        let endless = case(&[1], None, [vec![0]], |b, [memory]| {
            let index = b.builtin(Builtin::GlobalIndex(0));
            b.repeat(|b, _| _ = b.value(Type::U32, Op::Atomic(AtomicOp::Load, Address { memory, index }, Vec::new())));
        });
        let driver = driver();
        let (queue, program) = (driver.queue().unwrap(), compile(&*driver, &endless));
        launch(&*driver, &*queue, &*program, 1, 0);
        std::mem::forget((queue, program, driver));
    });
}

#[test]
fn a_failed_allocation_is_an_error_and_the_device_goes_on() {
    isolated(&[("OCL_ICD_VENDORS", "libpocl.so.2")], || {
        assert_eq!(output(&mark(3)), [1; 3]);
        let pages: u64 =
            std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
        // SAFETY: neither call touches memory, but for reading the limit.
        unsafe {
            let bytes = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + (256 << 20);
            assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }), 0);
        }
        assert_eq!(driver().allocate(512 << 20).err().map(|error| error.kind()), Some(ErrorKind::OutOfMemory));
        assert_eq!(output(&mark(3)), [1; 3]);
    });
}

/// Oclgrind has real barriers, as a GPU does. It reports races, divergent barriers and bad accesses.
#[test]
fn oclgrind_finds_nothing_wrong() {
    const DRIVER: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
    if !std::path::Path::new(DRIVER).exists() {
        return eprintln!("skipped: Oclgrind is not installed");
    }
    isolated(&[("OCL_ICD_VENDORS", DRIVER), ("OCLGRIND_DATA_RACES", "1")], || {
        crate::random_barriers::compare(30);
        let driver = driver();
        for seed in ka_fuzz::seeds(20) {
            ka_fuzz::compare(&*driver, seed, ka_fuzz::Options::for_device(driver.info())).unwrap();
        }
    });
}
