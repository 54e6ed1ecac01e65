//! A program's own wgpu device and buffers.

use crate::{assert_fails, device};
use ka::prelude::*;
use ka::{ErrorKind, Result};
use ka_metal::wgpu::{self, BufferUsages};

const SHARED: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

#[ka::kernel]
fn triple(x: &mut [u32]) {
    x[global_id()] *= 3;
}

pub fn own_device(describe: fn(&wgpu::Adapter) -> wgpu::DeviceDescriptor<'static>) -> (wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).expect("there is an adapter");
    pollster::block_on(adapter.request_device(&describe(&adapter))).expect("it opens")
}

fn own_buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

#[test]
fn a_users_device_and_buffers_are_shared_both_ways() -> Result<()> {
    let (gpu, queue) = own_device(ka_metal::device_descriptor);
    let device = ka_metal::from_wgpu(&gpu, &queue)?;
    let theirs = own_buffer(&gpu, 12, SHARED);
    queue.write_buffer(&theirs, 0, bytemuck::cast_slice(&[1u32, 2, 3]));
    let (mut shared, mut ours) = (ka_metal::from_wgpu_buffer::<u32>(&device, &theirs)?, device.upload(&[10, 20])?);
    device.launch(3, triple(&mut shared))?;
    device.launch(2, triple(&mut ours))?;
    device.synchronize()?;
    drop(shared);

    let (staging, last) = (own_buffer(&gpu, 16, BufferUsages::MAP_READ | BufferUsages::COPY_DST), ours.slice(1..)?);
    let (exported, bytes) = ka_metal::as_wgpu_buffer(&last)?;
    let mut encoder = gpu.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(&theirs, 0, &staging, 0, 12);
    encoder.copy_buffer_to_buffer(exported, bytes.start, &staging, 12, bytes.end - bytes.start);
    queue.submit([encoder.finish()]);
    staging.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    gpu.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert_eq!(bytemuck::pod_read_unaligned::<[u32; 4]>(&staging.get_mapped_range(..).unwrap()), [3, 6, 9, 60]);
    Ok(())
}

#[test]
fn a_launch_starts_with_no_later_call() -> Result<()> {
    let device = device()?;
    let mut x = device.upload(&[1])?;
    device.launch(1, triple(&mut x))?;
    // A second device on the same queue knows nothing of that launch, and so can't flush it.
    let (gpu, queue) = ka_metal::wgpu_device(&device)?;
    let watched =
        ka_metal::from_wgpu_buffer::<u32>(&ka_metal::from_wgpu(gpu, queue)?, ka_metal::as_wgpu_buffer(&x)?.0)?;
    for _ in 0..6000 {
        if watched.read_at(0)? == 3 {
            return Ok(());
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("the launch never ran");
}

#[test]
fn what_can_not_be_shared_is_refused() -> Result<()> {
    let (plain, queue) = own_device(|_| Default::default());
    assert_fails(ka_metal::from_wgpu(&plain, &queue), ErrorKind::Unsupported, &["IMMEDIATES", "device_descriptor"]);

    let (device, interpreter) = (device()?, Device::open("interpreter")?);
    let gpu = ka_metal::wgpu_device(&device)?.0;
    for (buffer, why) in [
        (own_buffer(gpu, 16, BufferUsages::STORAGE), "COPY_SRC"),
        (own_buffer(gpu, 6, SHARED), "multiple of 4"),
        (own_buffer(&plain, 16, SHARED), "could not use it"),
    ] {
        assert_fails(ka_metal::from_wgpu_buffer::<u8>(&device, &buffer), ErrorKind::InvalidInput, &[why]);
    }
    assert_fails(ka_metal::wgpu_device(&interpreter), ErrorKind::InvalidInput, &["doesn't run on wgpu"]);
    assert_fails(ka_metal::as_wgpu_buffer(&interpreter.zeros::<u8>(1)?), ErrorKind::InvalidInput, &["wgpu"]);
    assert_eq!(device.upload(&[7u8])?.to_vec()?, [7]);
    Ok(())
}

#[test]
fn a_destroyed_device_or_buffer_is_an_error() -> Result<()> {
    for destroys_device in [true, false] {
        let device = device()?;
        let mut x = device.upload(&[1, 2])?;
        device.launch(2, triple(&mut x))?;
        device.synchronize()?;
        match destroys_device {
            true => ka_metal::wgpu_device(&device)?.0.destroy(),
            false => ka_metal::as_wgpu_buffer(&x)?.0.destroy(),
        }
        assert_fails(device.launch(2, triple(&mut x)).and_then(|()| device.synchronize()), ErrorKind::DeviceLost, &[]);
        assert_fails(x.to_vec(), ErrorKind::DeviceLost, &["open it again"]);
    }
    Ok(())
}
