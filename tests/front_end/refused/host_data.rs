use ka::prelude::*;

#[ka::kernel]
fn clear(x: &mut [f32]) {
    x[global_id()] = 0.0;
}

fn main() -> ka::Result<()> {
    let device = Device::best()?;
    let mut on_the_host = vec![1.0f32];
    device.launch(1, clear(&mut on_the_host))?;

    let (x, mut y) = (device.upload(&[1.0f32])?, device.zeros::<f32>(1)?);
    let mut y = y.as_view_mut();
    device.launch(1, ka::closure!(|| y[global_id()] = x[global_id()] * x[0]))
}
