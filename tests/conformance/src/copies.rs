//! `Device::copy` between every pair of places, and fills.

use crate::streams::{assert_fault, elsewhere, mix, spoil};
use ka::prelude::*;
use ka::{ErrorKind, NdBuffer};

/// The device under test with another of its own kind, which it may reach, and each way with the interpreter.
fn pairs() -> ka::Result<[(Device, Device); 3]> {
    let (device, interpreter) = (Device::best()?, Device::open("interpreter")?);
    Ok([(device.clone(), Device::best()?), (device.clone(), interpreter.clone()), (interpreter, device)])
}

#[test]
fn elements_go_between_the_buffers_and_pinned_memory_of_any_two_devices() -> ka::Result<()> {
    for (one, other) in pairs()? {
        let elements = [[1u8, 2, 3], [4, 5, 6], [7, 8, 9]];
        let (x, mut y, mut z) = (one.upload(&elements)?, other.zeros(4)?, NdBuffer::zeros(&one, [1, 3])?);
        let (mut ours, mut theirs) = (one.pinned(3)?, other.pinned(5)?);
        one.copy(&mut y.slice_mut(1..)?, &x)?;
        other.copy(&mut ours, &y.slice(1..)?)?;
        one.copy(&mut theirs.slice_mut(2..)?, &ours)?;
        other.stream()?.copy(&mut z, &theirs.slice(2..)?)?;
        other.copy(&mut *y.slice_mut(..0)?, &*x.slice(3..)?)?;
        assert_eq!((z.to_vec()?, y.read_at(0)?, theirs.as_slice()?[1]), (elements.to_vec(), [0; 3], [0; 3]));
    }
    Ok(())
}

#[test]
fn a_long_copy_between_devices_is_whole_and_in_order_with_both() -> ka::Result<()> {
    let elements = Vec::from_iter(0..(9 << 18) + 5u32);
    for (one, other) in pairs()? {
        let (mut x, mut y, ones) = (one.upload(&elements)?, other.alloc(elements.len())?, one.upload(&[1; 4])?);
        let side = one.stream()?;
        side.launch(4, mix(&mut x.slice_mut(elements.len() - 4..)?, &ones))?;
        y.fill(7)?;
        other.stream()?.copy(&mut y, &x)?;
        x.fill(0)?;
        one.synchronize()?;
        let (found, last) = (y.to_vec()?, elements.len() - 1);
        assert!(found[..last - 3] == elements[..last - 3] && found[last] == 3 * elements[last] + 1);
    }
    Ok(())
}

#[test]
fn a_copy_to_another_device_returns_a_fault_and_copies_nothing() -> ka::Result<()> {
    for (one, other) in pairs()? {
        let (mut x, ones, mut y) = (one.zeros(2)?, one.upload(&[1; 2])?, other.upload(&[5u32, 6])?);
        elsewhere(|| spoil(&one, &mut x, &ones))?;
        assert_fault(other.copy(&mut y, &x));
        assert_eq!(y.to_vec()?, [5, 6]);

        // Overwriting all of a buffer frees it of a fault, which is left for another buffer to report.
        let mut witness = one.zeros(2)?;
        elsewhere(|| spoil(&one, &mut x, &ones))?;
        witness.copy_from(&x)?;
        one.copy(&mut x, &y)?;
        assert_eq!(x.to_vec()?, [5, 6]);
        assert_fault(witness.to_vec());
    }
    Ok(())
}

#[test]
fn a_long_copy_copies_nothing_if_another_stream_spoils_its_end() -> ka::Result<()> {
    let len = 2 << 20;
    for (one, other) in pairs()? {
        let (mut x, ones, mut y) = (one.upload(&vec![5u32; len])?, one.upload(&[1; 2])?, other.zeros(len)?);
        let side = one.stream()?;
        let mut end = x.slice_mut(len - 2..)?;
        spoil(&side, &mut end, &ones)?;
        assert_fault(other.copy(&mut y, &x));
        assert_eq!(y.read_at(0)?, 0);
    }
    Ok(())
}

#[test]
fn pinned_memory_takes_any_element_and_refuses_what_a_buffer_would() -> ka::Result<()> {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C, align(8192))]
    struct Wide([u8; 8192]);

    let device = Device::best()?;
    let (wide, mut none, mut three) = (device.pinned::<Wide>(2)?, device.pinned::<u64>(0)?, device.pinned::<u64>(3)?);
    assert!(wide.as_slice()?.as_ptr().is_aligned() && wide.as_slice()?[1].0 == [0; 8192]);
    device.copy(&mut none, &device.zeros(0)?)?;
    assert!(none.is_empty() && none.as_mut_slice()?.is_empty() && three.len() == 3);

    let kinds = [
        device.copy(&mut three, &device.zeros(4)?).err(),
        three.slice(2..4).err(),
        device.pinned::<()>(1).err(),
        device.pinned::<u64>(usize::MAX / 4).err(),
    ];
    let (invalid, too_large) = (ErrorKind::InvalidInput, ErrorKind::OutOfMemory);
    assert_eq!(kinds.map(|error| error.unwrap().kind()), [invalid, invalid, invalid, too_large]);
    Ok(())
}

/// Drivers fill with only a few sizes of pattern, and from aligned places.
#[test]
fn elements_of_any_size_fill_exactly_their_slice() -> ka::Result<()> {
    fn check<const N: usize>(device: &Device) -> ka::Result<()> {
        let (mut x, mut expected) = (device.upload(&[[9u8; N]; 40])?, [[9; N]; 40]);
        for (part, element) in [(1..38, std::array::from_fn(|n| n as u8)), (3..8, [1; N]), (11..12, [2; N])] {
            x.slice_mut(part.clone())?.fill(element)?;
            expected[part].fill(element);
        }
        assert_eq!(x.to_vec()?, expected);
        Ok(())
    }
    let device = Device::best()?;
    [check::<1>, check::<2>, check::<3>, check::<8>, check::<12>, check::<256>].iter().try_for_each(|it| it(&device))
}
