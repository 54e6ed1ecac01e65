//! How much memory a GPU has, which wgpu leaves to the API under it.

#[cfg(target_vendor = "apple")]
mod api {
    use objc2_metal::MTLDevice;
    pub use wgpu::hal::api::Metal as Api;
    use wgpu::hal::metal::{Adapter, Device};

    pub fn of_adapter(adapter: &Adapter) -> u64 {
        adapter.raw_device().recommendedMaxWorkingSetSize()
    }

    pub fn of_device(device: &Device) -> u64 {
        device.raw_device().recommendedMaxWorkingSetSize()
    }
}

#[cfg(not(target_vendor = "apple"))]
mod api {
    use ash::vk::{MemoryHeapFlags, PhysicalDevice};
    pub use wgpu::hal::api::Vulkan as Api;
    use wgpu::hal::vulkan::{Adapter, Device, InstanceShared};

    pub fn of_adapter(adapter: &Adapter) -> u64 {
        largest_heap(adapter.shared_instance(), adapter.raw_physical_device())
    }

    pub fn of_device(device: &Device) -> u64 {
        largest_heap(device.shared_instance(), device.raw_physical_device())
    }

    /// A smaller heap of the device's own is mostly a window on the largest.
    fn largest_heap(instance: &InstanceShared, device: PhysicalDevice) -> u64 {
        // SAFETY: the device is the instance's.
        let memory = unsafe { instance.raw_instance().get_physical_device_memory_properties(device) };
        let own =
            memory.memory_heaps_as_slice().iter().filter(|heap| heap.flags.contains(MemoryHeapFlags::DEVICE_LOCAL));
        own.map(|heap| heap.size).max().unwrap_or(0)
    }
}

/// Its bytes, or 0 if it is of another API.
pub fn of_adapter(adapter: &wgpu::Adapter) -> u64 {
    // SAFETY: it is only asked a question.
    unsafe { adapter.as_hal::<api::Api>() }.map_or(0, |adapter| api::of_adapter(&adapter))
}

/// As [`of_adapter`].
pub fn of_device(device: &wgpu::Device) -> u64 {
    // SAFETY: it is only asked a question.
    unsafe { device.as_hal::<api::Api>() }.map_or(0, |device| api::of_device(&device))
}
