//! Dispatches that wait to be encoded. Noting one allocates nothing.

use super::bindings::Binding;
use super::gpu::Gpu;
use super::pace::Class;
use super::pipeline::Pipeline;
use std::sync::Arc;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const DISPATCHES: usize = 1024;
const WORDS: usize = 32 * DISPATCHES;
const BINDINGS: usize = 8 * DISPATCHES;

struct Dispatch {
    pipeline: Arc<Pipeline>,
    class: Class,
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
        class: Class,
        groups: [u32; 3],
        words: impl ExactSizeIterator<Item = u32>,
        bindings: impl ExactSizeIterator<Item = Binding>,
    ) {
        self.dispatches.push(Dispatch {
            pipeline: pipeline.clone(),
            class,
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

    pub fn all(&self) -> Dispatches<'_> {
        Dispatches { dispatches: &self.dispatches, words: &self.words, bindings: &self.bindings }
    }
}

/// Those of a batch that have yet to be encoded.
pub struct Dispatches<'a> {
    dispatches: &'a [Dispatch],
    words: &'a [u32],
    bindings: &'a [Binding],
}

impl Dispatches<'_> {
    pub fn classes(&self) -> impl ExactSizeIterator<Item = Class> {
        self.dispatches.iter().map(|dispatch| dispatch.class)
    }

    /// Takes the first `count`, and encodes them as one pass.
    pub fn encode(&mut self, count: usize, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) {
        if count == 0 && gpu.tally.is_none() {
            return;
        }
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let dispatches = self.dispatches.split_off(..count).expect("there are that many");
        for &Dispatch { ref pipeline, groups: [x, y, z], words, bindings, .. } in dispatches {
            let words = self.words.split_off(..words).expect("they were pushed with it");
            let bindings = self.bindings.split_off(..bindings).expect("they were pushed with it");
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
        gpu.tally.iter().for_each(|tally| tally.end_pass(&mut pass));
    }
}

fn uniforms(gpu: &Gpu, layout: &wgpu::BindGroupLayout, words: &[u32]) -> wgpu::BindGroup {
    let (contents, usage) = (bytemuck::cast_slice(words), wgpu::BufferUsages::UNIFORM);
    let buffer = gpu.staging(|| gpu.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage }));
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
}
