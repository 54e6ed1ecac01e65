//! The WGSL and MSL that users are shown.

use crate::{assert_fails, device, place};
use ka::prelude::*;
use ka::{ErrorKind, Result};

#[ka::kernel]
fn größte(kernel: &mut [f32], device: &[Atomic<u32>]) {
    kernel[global_id()] =
        kernel[global_id()].max(f32::INFINITY.min(device[0].compare_exchange(0, 1).is_ok() as u8 as f32));
}

#[test]
fn the_source_is_the_devices_own_language() -> Result<()> {
    let device = device()?;
    let (mut x, mut flag, mut source) = (device.zeros(1)?, device.zeros::<u32>(1)?, String::new());
    ka_metal::prelude::device_code_source!(to = &mut source, device.launch(1, größte(&mut x, &mut flag)))?;
    let entry = if cfg!(target_vendor = "apple") { "kernel void ka_gr" } else { "@compute @workgroup_size(256, 1, 1)" };
    assert!(source.contains(entry) && !source.contains("f64"), "{source}");
    assert_eq!(x.to_vec()?, [1.0]);

    let msl = ka_metal::compile(&größte(&mut x, &mut flag))?;
    assert!(msl.contains("kernel void ka_gr") && msl.contains("atomic_compare_exchange_weak"), "{msl}");
    Ok(())
}

#[ka::kernel]
fn count_ratios(bins: &mut [u32], x: &[f32]) {
    bins[(x[0] / x[1]) as usize] += 1;
}

#[ka::kernel]
fn divide(x: &mut [f32]) {
    x[0] /= x[1];
}

#[test]
fn metal_clamps_indices_only_where_a_float_may_decide_one() -> Result<()> {
    let device = Device::open("interpreter")?;
    let (mut bins, x, mut y) = (device.zeros(1)?, device.zeros(2)?, device.zeros(2)?);
    let sources = [ka_metal::compile(&count_ratios(&mut bins, &x))?, ka_metal::compile(&divide(&mut y))?];
    assert_eq!(sources.each_ref().map(|msl| msl.contains("_buffer_sizes.size")), [true, false], "{sources:?}");
    Ok(())
}

const HALVE_LINE: u32 = line!();
#[ka::kernel]
fn halve(x: &mut [f32]) {
    x[0] = (f64::from(x[0]) * 0.1) as f32;
}

#[test]
fn f64_is_refused_for_metal_with_its_line() -> Result<()> {
    let outcome = ka_metal::compile(&halve(&mut Device::open("interpreter")?.zeros(1)?));
    assert_fails(outcome, ErrorKind::Unsupported, &["F64", &place(file!(), HALVE_LINE, 3)]);
    Ok(())
}
