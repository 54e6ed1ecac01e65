//! Machines on which NVRTC is not where the loader looks.

use crate::support::{as_child, link_stand_in, mark, run_child_with};
use ka_core::{Device, ErrorKind, Result};
use std::process::Command;

const DRIVER: &[&str] = &["libcuda.so.1"];

#[test]
fn nvrtc_finds_its_builtins_in_a_toolkit_that_the_loader_does_not_know() -> Result<()> {
    if let Some(gpu) = as_child() {
        let device = gpu.open()?;
        let mut out = device.zeros(3)?;
        device.launch(3, mark(&mut out))?;
        assert_eq!(out.to_vec()?, [1; 3]);
        return Ok(());
    }
    let toolkit = tempfile::tempdir().unwrap();
    let (folder, builtins) = (toolkit.path().join("lib64"), "libnvrtc-builtins.so.13.0");
    std::fs::create_dir(&folder).unwrap();
    link_stand_in(&folder.join("libnvrtc.so.13"));
    let empty_library = ["-shared", "-x", "c", "/dev/null", &format!("-Wl,-soname,{builtins}"), "-o"];
    assert!(Command::new("g++").args(empty_library).arg(folder.join(builtins)).status().unwrap().success());
    run_child_with("cuda", DRIVER, &[("CUDA_PATH", toolkit.path().to_str().unwrap()), ("KA_CACHE", "off")]);
    Ok(())
}

#[test]
fn the_best_device_tells_once_of_a_gpu_that_lacks_its_compiler() -> Result<()> {
    const SKIPPED: &str = "skipped: this machine has NVRTC or ROCm";
    if let Some(gpu) = as_child() {
        if Device::all().iter().any(|device| ["cuda", "rocm"].contains(&device.backend())) {
            eprintln!("{SKIPPED}");
            return Ok(());
        }
        assert_eq!(gpu.open().unwrap_err().kind(), ErrorKind::Unavailable);
        assert_eq!([Device::best()?.backend(), Device::best()?.backend()], ["interpreter"; 2]);
        return Ok(());
    }
    let errors = run_child_with("cuda", DRIVER, &[]);
    if errors.contains(SKIPPED) {
        eprintln!("{SKIPPED}");
        return Ok(());
    }
    let notices = Vec::from_iter(errors.lines().filter(|line| line.contains("passing over")));
    assert!(matches!(notices[..], [only] if only.contains("`cuda`") && only.contains("cuda-nvrtc")), "{errors}");
    Ok(())
}
