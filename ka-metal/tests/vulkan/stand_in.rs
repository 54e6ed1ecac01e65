//! Watchdogs, on the stand-in of `stand_in.c`.
#![cfg(target_os = "linux")]

use crate::device;
use ka::prelude::*;
use ka::{ErrorKind, Result};
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

const LIBRARY: &str = "libvulkan.so.1";
const LOADER: &str = "STAND_IN_LOADER";

struct StandIn(libloading::Library);

impl StandIn {
    fn variable(&self, name: &str) -> &AtomicI32 {
        // SAFETY: each of its variables has this type, and lives as long as the library.
        unsafe { &**self.0.get::<*const AtomicI32>(name.as_bytes()).unwrap() }
    }
}

/// Runs the calling test again, in a process that takes the stand-in for Vulkan's loader.
fn on_stand_in(test: fn(&StandIn) -> Result<()>) -> Result<()> {
    if std::env::var_os(LOADER).is_some() {
        // SAFETY: it has no initialisers.
        return test(&StandIn(unsafe { libloading::Library::new(LIBRARY) }.unwrap()));
    }
    let folder = tempfile::tempdir().unwrap();
    let options = ["-shared", "-fPIC", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vulkan/stand_in.c"), "-o"];
    assert!(Command::new("cc").args(options).arg(folder.path().join(LIBRARY)).status().unwrap().success());
    let loader = Command::new("cc").arg(format!("-print-file-name={LIBRARY}")).output().unwrap().stdout;
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(LOADER, String::from_utf8(loader).unwrap().trim())
        .env("LD_LIBRARY_PATH", folder.path())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(report.contains("1 passed"), "{}: {report}", child.status);
    Ok(())
}

#[ka::kernel]
fn triple(x: &mut [u32], times: u32) {
    for _ in 0..times {
        x[global_id()] = x[global_id()].wrapping_mul(3);
    }
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build keeps Metal's tally on Vulkan")]
fn whichever_command_buffer_is_killed_the_device_is_lost() -> Result<()> {
    on_stand_in(|stand_in| {
        let before_kill = stand_in.variable("buffers_before_kill");
        for victim in 0.. {
            let device = device()?;
            let (mut x, mut y) = (device.upload(&[7, 7])?, device.upload(&[8, 8])?);
            let mut work = |input: [u32; 2]| {
                x.write(&input)?;
                device.launch(2, triple(&mut x, 1))?;
                y.copy_from(&x)?;
                y.to_vec()
            };
            // wgpu clears each buffer at its first use. Losing that does no harm on Metal, whose buffers start clear.
            assert_eq!(work([3, 4])?, [9, 12]);
            before_kill.store(victim, SeqCst);
            let outcome = work([1, 2]);
            if before_kill.swap(-1, SeqCst) >= 0 {
                assert!(outcome? == [3, 6] && victim >= 4, "{victim}");
                break;
            }
            crate::assert_fails(outcome, ErrorKind::DeviceLost, &["killed"]);
        }
        Ok(())
    })
}

#[test]
fn long_launches_are_not_submitted_together() -> Result<()> {
    on_stand_in(|stand_in| {
        let device = device()?;
        let mut x = device.upload(&[1])?;
        (0..50).try_for_each(|_| device.launch(1, triple(&mut x, 0)))?;
        device.synchronize()?;
        stand_in.variable("dispatch_microseconds").store(10_000, SeqCst);
        stand_in.variable("most_dispatches").store(0, SeqCst);
        (0..20).try_for_each(|_| device.launch(1, triple(&mut x, 100)))?;
        assert_eq!(x.to_vec()?, [3u32.wrapping_pow(2000)]);
        // One may be the tally's.
        let most = stand_in.variable("most_dispatches").load(SeqCst);
        assert!((1..=3).contains(&most), "{most}");
        Ok(())
    })
}
