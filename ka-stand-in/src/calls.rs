//! The calls on memory, streams and modules, which the two drivers have in common, and those for tests.

use crate::gpu::{FAILURE, Failure, GPUS, OUT_OF_MEMORY, Place, Work, enter};
use crate::kernel::{self, Launch};
use crate::{export, require};
use std::ffi::{CStr, c_char};

const NOT_FOUND: i32 = 500;

fn fill(to: usize, pattern: &[u8], count: usize, stream: usize) -> Result<(), i32> {
    let mut gpu = enter("fill")?;
    require!(to.is_multiple_of(pattern.len()), "a fill that is not aligned to its pattern");
    gpu.require_memory(to, pattern.len() * count);
    gpu.stream(stream).push(Work::Fill { to, pattern: pattern.into(), count });
    Ok(())
}

/// Every copy waits for its stream, as those of pinned memory do.
fn copy(call: &str, to: usize, from: usize, len: usize, stream: usize, on_device: &[usize]) -> Result<(), i32> {
    let mut gpu = enter(call)?;
    on_device.iter().for_each(|&address| _ = gpu.require_memory(address, len));
    require!(to.abs_diff(from) >= len, "a copy between ranges that overlap");
    gpu.stream(stream).push(Work::Copy { to, from, len });
    Ok(())
}

export! {
    ["cuGetErrorName", "hipDrvGetErrorName"](_status: i32, name: &mut *const c_char) {
        *name = c"STAND_IN_ERROR".as_ptr();
        Ok(())
    }

    ["cuGetErrorString", "hipDrvGetErrorString"](status: i32, text: &mut *const c_char) {
        *text = if status == OUT_OF_MEMORY { c"out of memory" } else { c"a failure" }.as_ptr();
        Ok(())
    }

    ["cuStreamCreate", "cuStreamCreateWithPriority", "hipStreamCreateWithFlags"](stream: &mut usize, flags: u32) {
        require!(flags <= 1, "unknown flags for a stream");
        *stream = enter("stream_create")?.create_stream();
        Ok(())
    }

    ["cuStreamSynchronize", "hipStreamSynchronize"](stream: usize) {
        enter("stream_wait")?.finish(stream);
        Ok(())
    }

    ["cuStreamDestroy_v2", "hipStreamDestroy"](stream: usize) {
        enter("stream_destroy")?.destroy_stream(stream);
        Ok(())
    }

    ["cuMemAlloc_v2", "hipMalloc"](address: &mut usize, len: usize) {
        *address = enter("allocate")?.allocate(len, Place::Device)?;
        Ok(())
    }

    ["cuMemFree_v2", "hipFree"](address: usize) {
        enter("free")?.free(address, Place::Device);
        Ok(())
    }

    ["cuMemHostAlloc", "hipHostMalloc"](address: &mut usize, len: usize, flags: u32) {
        require!(flags == 2, "host memory that kernels can't reach");
        *address = enter("host_allocate")?.allocate(len, Place::Host)?;
        Ok(())
    }

    ["cuMemHostGetDevicePointer_v2", "hipHostGetDevicePointer"](mapped: &mut usize, address: usize, flags: u32) {
        require!(enter("host_address")?.require_memory(address, 1) == Place::Host && flags == 0, "not mapped memory");
        *mapped = address;
        Ok(())
    }

    ["cuMemFreeHost", "hipHostFree"](address: usize) {
        enter("host_free")?.free(address, Place::Host);
        Ok(())
    }

    ["cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync"](to: usize, from: usize, len: usize, stream: usize) {
        copy("write", to, from, len, stream, &[to])
    }

    ["cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync"](to: usize, from: usize, len: usize, stream: usize) {
        copy("read", to, from, len, stream, &[from])
    }

    ["cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync"](to: usize, from: usize, len: usize, stream: usize) {
        copy("copy", to, from, len, stream, &[to, from])
    }

    ["cuMemsetD8Async", "hipMemsetD8Async"](to: usize, value: u8, count: usize, stream: usize) {
        fill(to, &[value], count, stream)
    }

    ["cuMemsetD16Async", "hipMemsetD16Async"](to: usize, value: u16, count: usize, stream: usize) {
        fill(to, &value.to_le_bytes(), count, stream)
    }

    ["cuMemsetD32Async", "hipMemsetD32Async"](to: usize, value: u32, count: usize, stream: usize) {
        fill(to, &value.to_le_bytes(), count, stream)
    }

    ["cuModuleLoadData", "hipModuleLoadData"](module: &mut usize, image: *const c_char) {
        let kernels = kernel::build(&CStr::from_ptr(image).to_string_lossy());
        *module = enter("module_load")?.load(kernels);
        Ok(())
    }

    ["cuModuleGetFunction", "hipModuleGetFunction"](function: &mut usize, module: usize, name: *const c_char) {
        let (gpu, name) = (enter("module_function")?, CStr::from_ptr(name).to_string_lossy());
        *function = gpu.module(module).iter().find(|(_, kernel)| kernel.name == name).ok_or(NOT_FOUND)?.0;
        Ok(())
    }

    ["cuModuleUnload", "hipModuleUnload"](module: usize) {
        enter("module_unload")?.unload(module);
        Ok(())
    }

    // An injected "status" stands for the bytes that are spilled.
    ["cuFuncGetAttribute", "hipFuncGetAttribute"](value: &mut i32, attribute: i32, function: usize) {
        require!(attribute == 3, "the unknown attribute {attribute}");
        enter("function_attribute")?.function(function);
        *value = crate::gpu::injected("spills").err().unwrap_or(0);
        Ok(())
    }

    ["cuOccupancyMaxActiveBlocksPerMultiprocessor", "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor"]
    (blocks: &mut i32, function: usize, block_size: i32, _shared_bytes: usize) {
        enter("resident_blocks")?.function(function);
        *blocks = (2048 / block_size).min(32);
        Ok(())
    }

    ["cuLaunchKernel", "hipModuleLaunchKernel"](
        function: usize,
        x: u32, y: u32, z: u32,
        width: u32, height: u32, depth: u32,
        shared_bytes: u32,
        stream: usize,
        arguments: *const *const u8,
        extra: usize,
    ) {
        let mut gpu = enter("launch")?;
        require!(shared_bytes == 0 && extra == 0, "dynamic shared memory and packed arguments are not played");
        let launch = Launch::new(gpu.function(function).clone(), [x, y, z], [width, height, depth], arguments);
        launch.pointers().for_each(|address| _ = gpu.require_memory(address, 0));
        gpu.stream(stream).push(Work::Launch(launch));
        Ok(())
    }

    // After `after` more calls of this name, `times` fail. The status 700 loses the context.
    ["stand_in_fail"](call: *const c_char, after: u32, times: u32, status: i32) {
        *FAILURE.lock() = Some(Failure { call: CStr::from_ptr(call).to_string_lossy().into(), after, times, status });
        Ok(())
    }

    // The allocations, streams, modules and contexts that are alive.
    ["stand_in_objects"](count: &mut usize) {
        *count = GPUS.iter().map(|gpu| gpu.lock()).map(|gpu| gpu.objects() + gpu.retains as usize).sum();
        Ok(())
    }
}
