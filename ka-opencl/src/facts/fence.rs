//! How a device orders a work-item's accesses for other work-groups. OpenCL 1.2 has no way: on AMD's and Intel's GPUs
//! `mem_fence` reaches only the work-item's own group.

use super::Facts;
use cl3::device::{
    CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_VERSION, get_device_info,
};
use cl3::types::cl_device_id;

/// `CL_DEVICE_ATOMIC_ORDER_SEQ_CST` and `CL_DEVICE_ATOMIC_SCOPE_DEVICE`.
const NEEDED_CAPABILITIES: u64 = 1 << 2 | 1 << 5;

/// A fence that reaches the whole device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceFence {
    /// The host processor's own.
    Host,
    /// NVIDIA's instruction.
    Ptx,
    /// A simulator has no caches, so it needs only the compiler to keep the order.
    Simulated,
    /// That of OpenCL C 2.0.
    OpenCl2,
    /// The same in OpenCL C 3.0, where it is optional.
    OpenCl3,
}

impl DeviceFence {
    pub(super) fn of(id: cl_device_id, facts: &Facts) -> Option<Self> {
        let starts = |name, prefix| get_device_info(id, name).is_ok_and(|text| String::from(text).starts_with(prefix));
        match facts {
            Facts { is_pocl: true, .. } => Some(Self::Host),
            Facts { is_nvidia: true, .. } => Some(Self::Ptx),
            Facts { is_simulator: true, .. } => Some(Self::Simulated),
            _ if starts(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 2.") => Some(Self::OpenCl2),
            _ if starts(CL_DEVICE_VERSION, "OpenCL 1.") => None,
            _ => {
                let capabilities = get_device_info(id, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES).ok()?.to_ulong();
                (capabilities & NEEDED_CAPABILITIES == NEEDED_CAPABILITIES).then_some(Self::OpenCl3)
            }
        }
    }

    pub fn source(self) -> &'static str {
        match self {
            Self::Host => "__atomic_thread_fence(__ATOMIC_SEQ_CST)",
            Self::Ptx => r#"__asm__ volatile("membar.gl;" ::: "memory")"#,
            Self::Simulated => "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
            Self::OpenCl2 | Self::OpenCl3 => {
                "atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)"
            }
        }
    }
}
