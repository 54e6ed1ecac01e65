//! What is special to wgpu's devices. These need a Vulkan driver, such as lavapipe.

mod random;
