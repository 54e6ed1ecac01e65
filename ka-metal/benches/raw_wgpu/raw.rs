//! Runs `kernels.wgsl` as a careful user of wgpu would: one pipeline, one bind group, one pass, one submission.

use ka::{Device, DeviceSlice, Result};
use ka_metal::wgpu;
use std::borrow::Cow;

pub struct Raw {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    buffers: wgpu::BindGroup,
}

impl Raw {
    pub fn new(device: &Device, entry_point: &str, buffers: [&DeviceSlice<f32>; 3]) -> Result<Self> {
        let (device, queue) = ka_metal::wgpu_device(device)?;
        let module = wgpu::naga::front::wgsl::parse_str(include_str!("kernels.wgsl")).expect("the WGSL is valid");
        let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        let used = if entry_point == "reduce" { 2 } else { 3 };
        let mut entries = Vec::new();
        for (binding, buffer) in (0..used).zip(buffers) {
            entries.push(wgpu::BindGroupEntry {
                binding,
                resource: ka_metal::as_wgpu_buffer(buffer)?.0.as_entire_binding(),
            });
        }
        let layout = &pipeline.get_bind_group_layout(0);
        let buffers = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
        Ok(Self { device: device.clone(), queue: queue.clone(), pipeline, buffers })
    }

    pub fn run(&self, n: usize, [x, y]: [usize; 2], launches: usize) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.buffers, &[]);
        for _ in 0..launches {
            pass.set_immediates(0, bytemuck::cast_slice(&[n as u32, 3f32.to_bits()]));
            pass.dispatch_workgroups(x as u32, y as u32, 1);
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).expect("the device is alive");
    }
}
