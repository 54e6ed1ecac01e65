//! The host's side, on every device that is present: reflection, the cost of a launch, threads, and errors.

mod allocations;
mod child;
mod disk_cache;
mod environment;
mod errors;
mod manual;
mod ndarray;
mod process;
mod reflection;
mod threads;
mod warntype;

use ka::prelude::*;

#[ka::kernel]
fn scale<T: Number>(x: &mut [T], by: T) {
    x[global_id()] *= by;
}

#[ka::kernel]
fn shift<T: Number>(x: &mut [T], by: T) {
    x[global_id()] += by;
}

/// Checks that the device still compiles and runs a kernel, and that `x` still holds `[1, 2, 3]`.
fn assert_still_good(x: &mut Buffer<u32>) -> ka::Result<()> {
    let device = x.device();
    device.launch(3, shift(x, 10))?;
    assert_eq!(x.to_vec()?, [11, 12, 13], "{device}");
    x.write(&[1, 2, 3])
}

/// The names of the files in a folder, in order.
fn files_in(dir: &std::path::Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(dir.read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}
