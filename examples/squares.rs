//! Prints one kernel at each level of code.
use ka::prelude::*;

#[ka::kernel]
pub(crate) fn squares<T: Float>(out: &mut [T], x: &[T]) {
    let i = global_id();
    out[i] = x[i] * x[i];
}

#[ka::kernel]
pub(crate) fn chase(out: &mut [u32], next: &[u32]) {
    let mut at = global_id() as u32;
    while at != 0 {
        at = next[at as usize];
        out[global_id()] += 1;
    }
}

fn main() -> ka::Result<()> {
    let device = Device::open("cpu")?;
    let (mut out, x) = (device.zeros(1024)?, device.upload(&[3.0f32; 1024])?);
    ka::device_code!(device.launch(1024, squares(&mut out, &x)))?;
    ka::device_code_warntype!(device.launch(64, chase(&mut device.zeros(64)?, &device.zeros(64)?)))
}
