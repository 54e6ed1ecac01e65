//! Events. A device has one queue, so they only tell how far it has come, and when.

use super::gpu::Gpu;
use super::queue::WgpuQueue;
use ka_core::Result;
use ka_core::backend::{Event, Queue};
use std::any::Any;
use std::sync::{Arc, OnceLock};
use wgpu::{BufferUsages, Features, SubmissionIndex};

const TICKS_BYTES: u64 = wgpu::QUERY_SIZE as u64;

/// Takes timestamps. Each is copied out in the submission that takes it, so one query does for all.
pub struct Clock {
    query: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Clock {
    pub const FEATURES: Features = Features::TIMESTAMP_QUERY.union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);

    /// `None` if the device takes no timestamps between commands. Apple's GPUs take them only at the edges of a
    /// pass, and wgpu's way round that has not been tried.
    pub fn new(gpu: &Gpu) -> Result<Option<Self>> {
        if gpu.target.is_metal || !gpu.device.features().contains(Self::FEATURES) {
            return Ok(None);
        }
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 1 };
        let query = gpu.call("make a timestamp query", || gpu.device.create_query_set(&descriptor))?;
        Ok(Some(Self {
            query,
            resolved: gpu.buffer(TICKS_BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?,
        }))
    }
}

pub struct WgpuEvent {
    gpu: Arc<Gpu>,
    submission: Option<SubmissionIndex>,
    timestamp: Option<Timestamp>,
}

struct Timestamp {
    clock: Arc<Clock>,
    staging: wgpu::Buffer,
    /// A buffer can't be mapped twice at once, so it is read only once.
    ticks: OnceLock<Result<u64>>,
}

impl WgpuEvent {
    /// With a clock, it tells the time.
    pub fn new(gpu: Arc<Gpu>, clock: Option<Arc<Clock>>) -> Result<Self> {
        let timestamp = |clock| {
            let staging = gpu.buffer(TICKS_BYTES, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
            Result::Ok(Timestamp { clock, staging, ticks: OnceLock::new() })
        };
        Ok(Self { timestamp: clock.map(timestamp).transpose()?, submission: None, gpu })
    }

    fn submission(&self) -> SubmissionIndex {
        self.submission.clone().expect("ka-core records an event before it uses it")
    }

    fn ticks(&self) -> Result<u64> {
        let Timestamp { staging, ticks, .. } = self.timestamp.as_ref().expect("ka-core times only events for timing");
        let read = || {
            let mut bytes = [0; TICKS_BYTES as usize];
            self.gpu.read_staged(staging, 0, &mut bytes, self.submission()).map(|_| u64::from_le_bytes(bytes))
        };
        ticks.get_or_init(read).clone()
    }
}

impl Event for WgpuEvent {
    fn record(&mut self, queue: &dyn Queue) -> Result<()> {
        let queue: &WgpuQueue = (queue as &dyn Any).downcast_ref().expect("a driver is given its own queues");
        self.submission = Some(
            queue
                .submitter
                .submit(|encoder| {
                    if let Some(Timestamp { clock, staging, ticks }) = &mut self.timestamp {
                        encoder.write_timestamp(&clock.query, 0);
                        encoder.resolve_query_set(&clock.query, 0..1, &clock.resolved, 0);
                        encoder.copy_buffer_to_buffer(&clock.resolved, 0, staging, 0, TICKS_BYTES);
                        ticks.take();
                    }
                })?
                .index,
        );
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        self.gpu.finish(self.submission())
    }

    fn is_done(&self) -> Result<bool> {
        self.gpu.is_done(self.submission())
    }

    fn seconds_since(&self, other: &dyn Event) -> Result<f64> {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("a driver is given its own events");
        let ticks = self.ticks()?.wrapping_sub(other.ticks()?) as i64;
        Ok(ticks as f64 * f64::from(self.gpu.queue.get_timestamp_period()) / 1e9)
    }
}
