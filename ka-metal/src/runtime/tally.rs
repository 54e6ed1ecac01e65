//! Finds out command buffers that did not finish. Metal kills one that runs long or is short of memory, and
//! wgpu reports that as a success.
//!
//! wgpu makes up to three of a submission: for the writes that it has staged, for the pass, and for the copies. The
//! first and the last end by clearing a mark, and the pass ends with a dispatch that counts itself and the cleared marks.
//! Once any is lost, the count stays short of the host's.

use super::{USAGES, lost};
use ka_core::Result;
use parking_lot::Mutex;
use std::borrow::Cow;

const SOURCE: &str = "
    struct Cells { count: u32, write_mark: u32, copy_mark: u32 }
    @group(0) @binding(0) var<storage, read_write> cells: Cells;
    @compute @workgroup_size(1) fn tally() {
        cells = Cells(cells.count + 1u + u32(cells.write_mark == 0u) + u32(cells.copy_mark == 0u), 1u, 1u);
    }
";

/// The bytes of each cell.
pub const CELL: u64 = 4;
const WRITE_MARK: u64 = CELL;
const COPY_MARK: u64 = 2 * CELL;

pub struct Tally {
    cells: wgpu::Buffer,
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    expected: Mutex<Expected>,
}

/// What the cells hold if all that has been submitted or staged runs.
struct Expected {
    count: u32,
    has_written: bool,
    has_copied: bool,
}

impl Tally {
    pub fn new(device: &wgpu::Device) -> Self {
        let module = naga::front::wgsl::parse_str(SOURCE).expect("it is WGSL");
        let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let descriptor =
            wgpu::BufferDescriptor { label: None, size: 4 * CELL, usage: USAGES, mapped_at_creation: false };
        let cells = device.create_buffer(&descriptor);
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: cells.as_entire_binding() }],
        });
        // A new buffer's marks are clear.
        let expected = Mutex::new(Expected { count: 0, has_written: true, has_copied: true });
        Self { cells, pipeline, bind_group, expected }
    }

    /// Makes a call that has wgpu stage a write.
    pub fn staging<T>(&self, queue: &wgpu::Queue, write: impl FnOnce() -> T) -> T {
        let mut expected = self.expected.lock();
        let result = write();
        queue.write_buffer(&self.cells, WRITE_MARK, &[0; CELL as usize]);
        expected.has_written = true;
        result
    }

    /// Each submission must have one pass, which ends with this.
    pub fn end_pass(&self, pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }

    /// Copies the count to the first [`CELL`] of a buffer.
    pub fn copy_count(&self, encoder: &mut wgpu::CommandEncoder, to: &wgpu::Buffer) {
        encoder.copy_buffer_to_buffer(&self.cells, 0, to, 0, CELL);
    }

    pub fn end_copies(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.clear_buffer(&self.cells, COPY_MARK, Some(CELL));
    }

    /// Makes a submission, and gives the count that its copies must see.
    pub fn submitting<T>(&self, has_copies: bool, submit: impl FnOnce() -> T) -> (T, u32) {
        let mut expected = self.expected.lock();
        let count = expected.count.wrapping_add(1 + u32::from(expected.has_written) + u32::from(expected.has_copied));
        *expected = Expected { count, has_written: false, has_copied: has_copies };
        (submit(), count)
    }
}

pub fn check(found: u32, expected: u32) -> Result<()> {
    let why = "the driver killed some of its work, as it does with a launch that runs for long or when memory is short; \
               give each launch less to do";
    if found == expected { Ok(()) } else { Err(lost(why)) }
}
