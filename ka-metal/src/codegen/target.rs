//! What code generation must know of a device.

use naga::valid::Capabilities;

/// The trips that lavapipe gives a shader's loops.
pub const LAVAPIPE_TRIPS: u64 = 65_535;

/// The threads in a SIMD-group of Apple's own GPUs.
pub const APPLE_SUBGROUP_SIZE: usize = 32;

#[derive(Clone, Debug)]
pub struct Target {
    pub is_metal: bool,
    /// Whether it is lavapipe, which bounds the trips of loops and the nesting of branches without a word.
    pub is_lavapipe: bool,
    pub capabilities: Capabilities,
    pub immediate_words: usize,
    /// The most storage buffers that one shader binds.
    pub max_bindings: usize,
    pub max_group_size: usize,
    /// The fewest lanes that the device's subgroups have. Larger ones are cut into several of this size.
    pub subgroup_size: usize,
    pub shared_bytes: u64,
}
