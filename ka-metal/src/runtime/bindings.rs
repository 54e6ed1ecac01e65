//! Buffers, the parts of them that are bound, and the cache of bind groups.

use ka_core::backend::{Allocation, Bytes};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::any::Any;
use std::num::NonZeroU64;
use std::sync::Arc;

/// The cache starts again when it has this many bind groups.
const CACHE_CAPACITY: usize = 1024;

/// A buffer. When the last launch that waits for it has been encoded, it leaves the cache.
pub struct Storage {
    pub buffer: wgpu::Buffer,
    bind_groups: Arc<BindGroups>,
}

impl Storage {
    pub fn new(buffer: wgpu::Buffer, bind_groups: Arc<BindGroups>) -> Self {
        Self { buffer, bind_groups }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.bind_groups.0.lock().retain(|key, _| key.buffers.iter().all(|(buffer, ..)| *buffer != self.buffer));
    }
}

pub struct Owned(pub Arc<Storage>);

impl Allocation for Owned {}

/// Bytes of a buffer.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub storage: &'a Arc<Storage>,
    pub offset: u64,
    pub len: u64,
}

impl<'a> Part<'a> {
    /// `None` if the bytes are another backend's.
    pub fn try_of(bytes: Bytes<'a>) -> Option<Self> {
        let Owned(storage) = (bytes.allocation as &dyn Any).downcast_ref()?;
        Some(Self { storage, offset: bytes.offset as u64, len: bytes.len as u64 })
    }

    pub fn of(bytes: Bytes<'a>) -> Self {
        Self::try_of(bytes).expect("a driver is given its own allocations")
    }

    pub fn whole(storage: &'a Arc<Storage>) -> Self {
        Self { storage, offset: 0, len: storage.buffer.size() }
    }

    pub fn part(self, start: u64, len: u64) -> Self {
        Self { offset: self.offset + start, len, ..self }
    }

    /// Where its binding starts.
    pub fn aligned_start(self, alignment: u64) -> u64 {
        if self.len == 0 { 0 } else { self.offset - self.offset % alignment }
    }

    /// The least binding that holds it, in whole cells. None is empty.
    pub fn binding(self, alignment: u64) -> Binding {
        let offset = self.aligned_start(alignment);
        let end = if self.len == 0 { 1 } else { self.offset + self.len };
        let size = end.next_multiple_of(8).min(self.storage.buffer.size() & !3) - offset;
        Binding { storage: self.storage.clone(), offset, size }
    }
}

#[derive(Clone)]
pub struct Binding {
    pub storage: Arc<Storage>,
    pub offset: u64,
    pub size: u64,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    layout: wgpu::BindGroupLayout,
    buffers: SmallVec<[(wgpu::Buffer, u64, u64); 8]>,
}

#[derive(Default)]
pub struct BindGroups(Mutex<FxHashMap<Key, wgpu::BindGroup>>);

impl BindGroups {
    pub fn get(&self, device: &wgpu::Device, layout: &wgpu::BindGroupLayout, bindings: &[Binding]) -> wgpu::BindGroup {
        let buffers = bindings.iter().map(|it| (it.storage.buffer.clone(), it.offset, it.size)).collect();
        let mut cache = self.0.lock();
        if cache.len() >= CACHE_CAPACITY {
            cache.clear();
        }
        let create = |key: &Key| {
            let entries = (0..).zip(&key.buffers).map(|(binding, &(ref buffer, offset, size))| {
                let resource =
                    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(size) });
                wgpu::BindGroupEntry { binding, resource }
            });
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &Vec::from_iter(entries),
            })
        };
        cache.entry(Key { layout: layout.clone(), buffers }).or_insert_with_key(create).clone()
    }
}
