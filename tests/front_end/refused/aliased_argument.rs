use ka::prelude::*;

#[ka::kernel]
fn copy(to: &mut [f32], from: &[f32]) {
    to[global_id()] = from[global_id()];
}

#[ka::kernel]
fn count(bins: &[Atomic<u32>], x: &[u32]) {
    bins[0].fetch_add(x[0]);
}

fn main() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut x, mut n) = (device.zeros(4)?, device.zeros(4)?);
    device.launch(4, copy(&mut x, &x))?;
    device.launch(2, copy(&mut x.slice_mut(..2)?, &x.slice(1..)?))?;
    device.launch(4, count(&mut n, &n))
}
