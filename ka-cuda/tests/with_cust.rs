//! The feature `cust`. It needs a GPU, or the stand-in driver that `scripts/checks/50-cuda` gives it.

use ka_core::{global_id, kernel};
use ka_cuda::interop::{self, cust};
use std::sync::Arc;

#[kernel]
fn double(x: &mut [u32]) {
    x[global_id()] *= 2;
}

#[test]
fn work_of_both_crates_runs_in_order_on_one_buffer() -> Result<(), Box<dyn std::error::Error>> {
    cust::init(cust::CudaFlags::empty())?;
    let gpu = cust::device::Device::get_device(0)?;
    let _context = cust::context::Context::new(gpu)?;
    let stream = Arc::new(cust::stream::Stream::new(cust::stream::StreamFlags::DEFAULT, None)?);
    let set = |pointer: cust::memory::DevicePointer<u32>, value, len| {
        // SAFETY: each caller gives the length of its memory.
        let status = unsafe { cust::sys::cuMemsetD32Async(pointer.as_raw(), value, len, stream.as_inner()) };
        assert_eq!(status, cust::sys::CUresult::CUDA_SUCCESS);
    };
    // SAFETY: the buffer is set before it is read, and it and the stream are on this GPU.
    let (device, mut x) = unsafe {
        let (device, theirs) = (interop::device(gpu, stream.clone())?, cust::memory::DeviceBuffer::uninitialized(4)?);
        set(theirs.as_device_ptr(), 3, 4);
        let x = interop::buffer(&device, theirs)?;
        (device, x)
    };
    assert_eq!(interop::stream(&device)?, stream.as_inner());

    device.launch(4, double(&mut x))?;
    set(interop::pointer(&x.slice(2..)?)?, 5, 2);
    device.launch(4, double(&mut x))?;
    assert_eq!(x.to_vec()?, [12, 12, 10, 10]);

    device.launch(4, double(&mut x))?;
    drop((x, device));
    assert_eq!(Arc::strong_count(&stream), 1);
    Ok(stream.synchronize()?)
}
