//! Requests that can't be met are errors, after which the device and its buffers are still good.

use crate::{assert_still_good, shift};
use ka::ErrorKind;
use ka::prelude::*;
use std::cell::RefCell;
use std::fmt;

#[test]
fn a_bad_range() -> ka::Result<()> {
    for device in Device::all() {
        let mut x = device.upload(&[1u32, 2, 3])?;
        for (range, kind) in [
            (NdRange::new([usize::MAX, 2]), ErrorKind::InvalidInput),
            (NdRange::groups(usize::MAX).group(2), ErrorKind::InvalidInput),
            (NdRange::new(3).group(0), ErrorKind::InvalidInput),
            (NdRange::new(3).group([1, 1]), ErrorKind::InvalidInput),
            (NdRange::new(3).group(device.info().max_group_size + 1), ErrorKind::LimitExceeded),
        ] {
            assert_eq!(device.launch(range, shift(&mut x, 1)).unwrap_err().kind(), kind, "{range:?}");
            assert_still_good(&mut x)?;
        }
    }
    Ok(())
}

#[test]
fn a_length_that_wrapped_ends_at_its_first_fault() -> ka::Result<()> {
    for device in Device::all().iter().filter(|device| ["cpu", "opencl", "interpreter"].contains(&device.backend())) {
        let (mut x, mut other) = (device.zeros::<u32>(3)?, device.upload(&[1u32, 2, 3])?);
        device.launch(x.len().wrapping_sub(4), shift(&mut x, 1))?;
        let error = device.synchronize().unwrap_err();
        assert!(error.kind() == ErrorKind::Fault && error.to_string().contains("the len is 3"), "{device}: {error}");
        assert_still_good(&mut other)?;
    }
    Ok(())
}

#[test]
fn a_buffer_of_another_device() -> ka::Result<()> {
    for (device, other) in Device::all().into_iter().zip(Device::all().into_iter().rev()) {
        let (mut own, mut foreign) = (device.upload(&[1u32, 2, 3])?, other.upload(&[1u32, 2, 3])?);
        for error in [device.launch(3, shift(&mut foreign, 1)).unwrap_err(), own.copy_from(&foreign).unwrap_err()] {
            assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains("another device"), "{error}");
        }
        assert_still_good(&mut own)?;
        assert_still_good(&mut foreign)?;
    }
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn an_allocation_past_the_address_space() -> ka::Result<()> {
    use crate::child;
    const LIMIT: usize = 2 << 30;
    const CHUNK: usize = 128 << 20;

    if !child::is_child() {
        // A GPU's memory is not in the address space.
        for device in Device::all().iter().filter(|device| device.info().kind != ka::DeviceKind::Gpu) {
            // Each thread reserves some, so keep their number the same on every machine.
            let few_threads = [("POCL_MAX_PTHREAD_COUNT", "2"), ("MALLOC_ARENA_MAX", "2")];
            child::run_after(
                &format!("ulimit -v {}", LIMIT >> 10),
                &[few_threads[0], few_threads[1], ("KA_DEVICE", device.backend())],
            );
        }
        return Ok(());
    }
    let device = Device::best()?;
    let mut x = device.upload(&[1u32, 2, 3])?;
    let mut hoard = Vec::with_capacity(LIMIT / CHUNK);
    let error = (0..LIMIT / CHUNK).try_for_each(|_| device.alloc::<u8>(CHUNK).map(|chunk| hoard.push(chunk)));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::OutOfMemory);
    // A buffer takes a little more room than a vector, so there may still be just enough for one of those.
    hoard.extend(device.alloc(CHUNK / 2));
    assert_eq!(hoard[0].to_vec().map(drop).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(x.to_vec()?, [1, 2, 3]);
    hoard.truncate(1);
    hoard[0].fill(7)?;
    assert_eq!(hoard[0].read_at(CHUNK - 1)?, 7);
    assert_still_good(&mut x)
}

/// Formatting one launches a kernel, and reads its result.
#[derive(Clone, Copy, ka::Value)]
struct Meddler(u32);

thread_local!(static MEDDLED_WITH: RefCell<Option<Device>> = const { RefCell::new(None) });

impl fmt::Display for Meddler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = MEDDLED_WITH.with_borrow(|device| device.clone().unwrap());
        let mut x = device.upload(&[self.0]).unwrap();
        device.launch(1, shift(&mut x, 10)).unwrap();
        write!(f, "{}", x.read_at(0).unwrap())
    }
}

#[test]
fn a_panics_message_may_use_the_device() -> ka::Result<()> {
    #[ka::kernel]
    fn meddle(x: &[u32]) {
        panic!("it made {}", Meddler(x[0]));
    }
    for device in Device::all() {
        MEDDLED_WITH.set(Some(device.clone()));
        let x = device.upload(&[7])?;
        let waits: [&dyn Fn() -> ka::Result<()>; 5] = [
            &|| device.synchronize(),
            &|| x.to_vec().map(drop),
            &|| device.record()?.synchronize(),
            &|| Device::open("interpreter")?.upload(&[0]).and_then(|mut far| device.copy(&mut far, &x)),
            &|| device.pinned(1).and_then(|mut host| device.copy(&mut host, &x).and(host.as_slice().map(drop))),
        ];
        for wait in waits {
            device.launch(1, meddle(&x))?;
            let error = wait().unwrap_err().to_string();
            assert!(error.ends_with("it made 17"), "{device}: {error}");
        }
    }
    MEDDLED_WITH.set(None);
    Ok(())
}

#[test]
fn a_fault_that_nobody_heard_of_is_printed_before_the_process_ends() -> ka::Result<()> {
    use crate::child;
    static KEPT: std::sync::OnceLock<Device> = std::sync::OnceLock::new();

    if !child::is_child() {
        for device in Device::all() {
            let stderr = child::run(&[("KA_DEVICE", device.backend())]);
            assert_eq!(stderr.matches("the len is 3 but the index is 3").count(), 1, "{device}: {stderr}");
        }
        return Ok(());
    }
    let device = KEPT.get_or_init(|| Device::best().unwrap());
    device.launch(4, shift(&mut device.upload(&[1u32, 2, 3])?, 1))
}
