//! What code generation must know of a device.

use super::grid::OPEN_GROUP_SIZE;
use ka_core::{DeviceInfo, Feature};
use ka_ir::passes::IN_STEP_SHARED_BYTES;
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

impl Target {
    /// Sets the limits and features that bear on kernels.
    pub fn describe(&self, info: &mut DeviceInfo) {
        info.max_group_size = self.max_group_size;
        info.recommended_group_size = OPEN_GROUP_SIZE as usize;
        info.subgroup_size = self.subgroup_size;
        info.max_shared_memory = (self.shared_bytes as usize).saturating_sub(IN_STEP_SHARED_BYTES);
        info.max_private_memory = 64 << 10;
        info.max_loop_trips = self.is_lavapipe.then_some(LAVAPIPE_TRIPS);
        let features =
            [(Capabilities::FLOAT64, Feature::F64), (Capabilities::SHADER_INT64_ATOMIC_ALL_OPS, Feature::Atomics64)];
        info.features =
            features.iter().filter(|(needed, _)| self.capabilities.contains(*needed)).map(|it| it.1).collect();
    }
}
