//! Dispatches that wait to be encoded. Noting one allocates nothing.

use super::bindings::Binding;
use super::gpu::Gpu;
use super::pipeline::Pipeline;
use std::sync::Arc;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const DISPATCHES: usize = 1024;
const WORDS: usize = 32 * DISPATCHES;
const BINDINGS: usize = 8 * DISPATCHES;

struct Dispatch {
    pipeline: Arc<Pipeline>,
    groups: [u32; 3],
    /// How many of the batch's words and bindings are its own. They follow those of the one before.
    words: usize,
    bindings: usize,
}

pub struct Batch {
    dispatches: Vec<Dispatch>,
    words: Vec<u32>,
    bindings: Vec<Binding>,
}

impl Batch {
    pub fn new() -> Self {
        Self {
            dispatches: Vec::with_capacity(DISPATCHES),
            words: Vec::with_capacity(WORDS),
            bindings: Vec::with_capacity(BINDINGS),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.dispatches.is_empty()
    }

    /// An empty batch has room for anything.
    pub fn has_room(&self, words: usize, bindings: usize) -> bool {
        let fits = self.words.len() + words <= WORDS && self.bindings.len() + bindings <= BINDINGS;
        self.is_empty() || (fits && self.dispatches.len() < DISPATCHES)
    }

    pub fn push(
        &mut self,
        pipeline: &Arc<Pipeline>,
        groups: [u32; 3],
        words: impl ExactSizeIterator<Item = u32>,
        bindings: impl ExactSizeIterator<Item = Binding>,
    ) {
        self.dispatches.push(Dispatch {
            pipeline: pipeline.clone(),
            groups,
            words: words.len(),
            bindings: bindings.len(),
        });
        self.words.extend(words);
        self.bindings.extend(bindings);
    }

    pub fn clear(&mut self) {
        self.dispatches.clear();
        self.words.clear();
        self.bindings.clear();
    }

    /// Encodes them all as one pass.
    pub fn encode(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) {
        if self.is_empty() {
            return;
        }
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let (mut later_words, mut later_bindings) = (&self.words[..], &self.bindings[..]);
        for &Dispatch { ref pipeline, groups: [x, y, z], words, bindings } in &self.dispatches {
            let words = later_words.split_off(..words).expect("they were pushed with it");
            let bindings = later_bindings.split_off(..bindings).expect("they were pushed with it");
            let (immediates, more) = words.split_at(pipeline.immediate_words);
            pass.set_pipeline(&pipeline.compute);
            pass.set_bind_group(0, &gpu.bind_groups.get(&gpu.device, &pipeline.buffers, bindings), &[]);
            if let Some(layout) = &pipeline.more_arguments {
                pass.set_bind_group(1, &uniforms(gpu, layout, more), &[]);
            }
            if !immediates.is_empty() {
                pass.set_immediates(0, bytemuck::cast_slice(immediates));
            }
            pass.dispatch_workgroups(x, y, z);
        }
    }
}

fn uniforms(gpu: &Gpu, layout: &wgpu::BindGroupLayout, words: &[u32]) -> wgpu::BindGroup {
    let (contents, usage) = (bytemuck::cast_slice(words), wgpu::BufferUsages::UNIFORM);
    let buffer = gpu.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
}
