//! The feature `ocl`, on the first OpenCL device.

use ka_core::{Device, ErrorKind, global_id, kernel};
use ka_opencl::interop::{self, ocl};

#[kernel]
fn double(x: &mut [u32]) {
    x[global_id()] *= 2;
}

#[test]
fn work_of_both_crates_runs_in_order_on_shared_buffers() -> Result<(), Box<dyn std::error::Error>> {
    let context = ocl::Context::builder().build()?;
    let queue = ocl::Queue::new(&context, context.devices()[0], None)?;
    let make = |flags| ocl::Buffer::<u32>::builder().queue(queue.clone()).flags(flags).len(4).fill_val(3).build();
    let (device, theirs) = (interop::device(&queue)?, make(ocl::MemFlags::READ_WRITE)?);

    // SAFETY: no other buffer or queue uses the memory.
    let mut x = unsafe { interop::buffer(&device, &theirs) }?;
    device.launch(4, double(&mut x))?;
    theirs.write(&[5, 5][..]).offset(2).enq()?;
    device.launch(4, double(&mut x))?;
    let mut seen = vec![0; 4];
    theirs.read(&mut seen).enq()?;
    assert_eq!(seen, [12, 12, 10, 10]);

    let ours = device.upload(&[7u32, 8, 9])?;
    let (memory, offset) = interop::memory(&ours.slice(1..)?)?;
    let (none, no_event) = (None::<&ocl::core::Event>, None::<&mut ocl::core::Event>);
    ocl::core::enqueue_copy_buffer::<u32, _, _, _>(
        &queue,
        &memory,
        theirs.as_core(),
        offset / 4,
        0,
        2,
        none,
        no_event,
    )?;
    assert_eq!(x.to_vec()?, [8, 9, 10, 10]);
    device.launch(5, double(&mut x))?;
    assert_eq!(device.synchronize().unwrap_err().kind(), ErrorKind::Fault);

    let unordered = ocl::Queue::new(&context, queue.device(), Some(ocl::CommandQueueProperties::new().out_of_order()))?;
    // SAFETY: both are refused.
    let refusals = unsafe {
        [
            interop::buffer(&Device::open("opencl")?, &theirs).unwrap_err(),
            interop::buffer(&device, &make(ocl::MemFlags::READ_ONLY)?).unwrap_err(),
            interop::device(&unordered).unwrap_err(),
        ]
    };
    assert_eq!(refusals.map(|error| error.kind()), [ErrorKind::InvalidInput; 3]);
    Ok(())
}
