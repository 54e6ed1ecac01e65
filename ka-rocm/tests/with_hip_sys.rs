//! The feature `hip-sys`. It needs a GPU, or the stand-in driver that `scripts/checks/60-rocm` gives it.

use ka_core::{ErrorKind, global_id, kernel};
use ka_rocm::interop;
use ka_rocm::interop::hip_sys::hiprt as hip;
use std::ptr::null_mut;

#[kernel]
fn double(x: &mut [u32]) {
    x[global_id()] *= 2;
}

#[test]
fn work_of_both_crates_runs_in_order_on_one_buffer() -> ka_core::Result<()> {
    let succeed = |status| assert_eq!(status, hip::hipError_t::hipSuccess);
    let (mut stream, mut memory) = (null_mut(), null_mut());
    // SAFETY: the stream and the memory are the first GPU's, and outlive what `ka` makes of them.
    unsafe {
        succeed(hip::hipInit(0));
        succeed(hip::hipStreamCreateWithFlags(&mut stream, 0));
        succeed(hip::hipMalloc(&mut memory, 16));
        succeed(hip::hipMemsetD32Async(memory, 3, 4, stream));

        let device = interop::device(0, stream)?;
        assert_eq!(interop::stream(&device)?, stream);
        let misaligned = interop::buffer::<[u32; 2]>(&device, memory.byte_add(4), 1);
        assert_eq!(misaligned.unwrap_err().kind(), ErrorKind::InvalidInput);

        let mut x = interop::buffer::<u32>(&device, memory, 4)?;
        device.launch(4, double(&mut x))?;
        succeed(hip::hipMemsetD32Async(interop::pointer(&x.slice(2..)?)?, 5, 2, stream));
        device.launch(4, double(&mut x))?;
        assert_eq!(x.to_vec()?, [12, 12, 10, 10]);

        device.launch(4, double(&mut x))?;
        drop((x, device));
        succeed(hip::hipFree(memory));
        succeed(hip::hipStreamDestroy(stream));
    }
    Ok(())
}
