//! What the environment's variables do, and what goes to stderr.

use crate::{child, files_in, scale, shift};
use ka::prelude::*;
use std::fs;

fn run_two_kernels() -> ka::Result<()> {
    let device = Device::best()?;
    let mut x = device.upload(&[1.0f32; 64])?;
    for _ in 0..2 {
        device.launch(64, shift(&mut x, 1.0))?;
        device.launch(64, scale(&mut x, 3.0))?;
    }
    assert_eq!(x.to_vec()?, [21.0; 64]);
    Ok(())
}

#[test]
fn ka_dump_writes_what_device_code_does() -> ka::Result<()> {
    if child::is_child() {
        let by_macro = std::env::var_os("BY_MACRO").unwrap();
        return ka::device_code!(dir = by_macro, run_two_kernels());
    }
    for device in Device::all() {
        let dir = tempfile::tempdir().unwrap();
        let [dumped, by_macro] = ["not/yet/made", "by macro"].map(|name| dir.path().join(name));
        let folders = [("KA_DUMP", dumped.to_str().unwrap()), ("BY_MACRO", by_macro.to_str().unwrap())];
        child::run(&[folders[0], folders[1], ("KA_DEVICE", device.backend())]);
        let files = files_in(&dumped);
        assert_eq!((files.len(), &files), (12, &files_in(&by_macro)));
        for file in files {
            let [dumped, by_macro] = [&dumped, &by_macro].map(|dir| fs::read_to_string(dir.join(&file)).unwrap());
            assert_eq!(dumped, by_macro, "{file}");
        }
    }
    Ok(())
}

#[test]
fn a_dump_that_cannot_be_written_leaves_the_program_running() -> ka::Result<()> {
    if child::is_child() {
        return run_two_kernels();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let stderr = |dump| child::run(&[("KA_DUMP", dump), ("KA_DEVICE", "interpreter")]);
    assert!(stderr(file.path().to_str().unwrap()).contains("can't write the code of kernel `shift`"));
    assert_eq!(stderr(""), "");
    Ok(())
}

#[test]
fn a_wrong_ka_device_is_an_error_that_names_it() {
    if child::is_child() {
        let error = Device::best().unwrap_err().to_string();
        return assert!(error.contains("KA_DEVICE is \"cdua\"") && error.contains("cuda"), "{error}");
    }
    child::run(&[("KA_DEVICE", "cdua")]);
}

#[test]
fn only_a_fault_that_nobody_heard_of_is_printed() -> ka::Result<()> {
    if child::is_child() {
        let device = Device::best()?;
        let mut x = device.zeros::<u32>(2)?;
        device.launch(3, shift(&mut x, 1))?;
        assert!(device.synchronize().is_err());
        return device.launch(3, scale(&mut x, 1));
    }
    for device in Device::all() {
        let stderr = child::run(&[("KA_DEVICE", device.backend())]);
        assert!(stderr.matches("kernel `scale` panicked").count() == 1 && !stderr.contains("shift"), "{stderr}");
    }
    Ok(())
}
