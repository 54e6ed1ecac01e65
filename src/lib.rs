#![doc = include_str!("../README.md")]

#[doc(inline)]
pub use ka_algorithms as algorithms;
#[doc(hidden)]
pub use ka_core::__private;
pub use ka_core::{
    Atomic, AtomicValue, Buffer, Device, DeviceInfo, DeviceKind, DeviceSlice, Element, Error, ErrorKind, Extents,
    Feature, Float, Int, Kernel, NdRange, Number, Result, Slice, SliceMut, Stats, Value, View, ViewMut,
};
pub use ka_core::{AtomicView, Closure, NdBuffer, Shared, fence, group, half, math, random, subgroup};
pub use ka_core::{CopySource, CopyTarget, Event, Pinned, Profile, Span};
pub use ka_core::{
    barrier, global_id, global_index, global_shape, global_size, group_count, group_id, group_index, group_shape,
    group_size, local_id, local_index, native, shared,
};
pub use ka_core::{closure, device, device_function, device_override, kernel};
pub use ka_core::{
    code_typed, device_code, device_code_llvm, device_code_lowered, device_code_native, device_code_source,
    device_code_typed, device_code_warntype, reflect,
};
#[cfg(feature = "cpu")]
pub use ka_cpu as cpu;
#[cfg(feature = "cuda")]
pub use ka_cuda as cuda;
pub use ka_interpreter as interpreter;
#[cfg(any(feature = "metal", all(feature = "metal-on-apple", target_vendor = "apple")))]
pub use ka_metal as metal;
#[cfg(all(feature = "vulkan", not(target_vendor = "apple")))]
pub use ka_metal as vulkan;
#[cfg(feature = "opencl")]
pub use ka_opencl as opencl;
#[cfg(feature = "rocm")]
pub use ka_rocm as rocm;

/// What nearly every program needs. No name will be added, so a glob import of it stays safe.
pub mod prelude {
    pub use crate::{Atomic, Buffer, Device, DeviceSlice, Element, Float, Int, Kernel, NdRange, Number, View, ViewMut};
    pub use crate::{
        barrier, global_id, global_index, global_shape, global_size, group_count, group_id, group_index, group_shape,
        group_size, local_id, local_index, shared,
    };
}

/// Runs the examples of the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/algorithms.md")]
    mod algorithms {}
    #[doc = include_str!("../docs/language.md")]
    mod language {}
    #[doc = include_str!("../docs/library.md")]
    mod library {}
    #[doc = include_str!("../docs/numerics.md")]
    mod numerics {}
    #[doc = include_str!("../docs/printing.md")]
    mod printing {}
    #[doc = include_str!("../docs/overrides.md")]
    mod overrides {}
    #[doc = include_str!("../docs/launching.md")]
    mod launching {}
    #[doc = include_str!("../docs/streams.md")]
    mod streams {}
    #[cfg(all(feature = "cuda", feature = "rocm"))]
    #[doc = include_str!("../docs/cuda-and-rocm.md")]
    mod cuda_and_rocm {}
    #[doc = include_str!("../docs/reflection.md")]
    mod reflection {}
}
