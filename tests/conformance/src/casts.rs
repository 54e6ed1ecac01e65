//! Buffers and slices that are borrowed as elements of another type.

use ka::ErrorKind;
use ka::prelude::*;

#[ka::kernel]
fn reverse_each<T: Element, const N: usize>(x: &mut [[T; N]]) {
    x[global_id()].reverse();
}

/// The last start is just before a place where a binding of wgpu may begin.
fn reverse_at<T: Element, const N: usize>(device: &Device, starts: [usize; 4]) -> ka::Result<()> {
    let len = 5 * size_of::<[T; N]>();
    for start in starts {
        let mut expected = Vec::from_iter((0..400).map(|byte| (byte * 7) as u8));
        let mut bytes = device.upload(&expected)?;
        device.launch(5, reverse_each::<T, N>(bytes.slice_mut(start..start + len)?.cast_mut()?))?;
        for element in expected[start..start + len].chunks_mut(size_of::<[T; N]>()) {
            element.reverse();
            element.chunks_mut(size_of::<T>()).for_each(<[u8]>::reverse);
        }
        assert_eq!(bytes.to_vec()?, expected, "from byte {start}");
    }
    Ok(())
}

#[test]
fn a_kernel_writes_just_the_bytes_of_a_cast_slice_wherever_it_starts() -> ka::Result<()> {
    let device = Device::best()?;
    reverse_at::<u8, 3>(&device, [0, 1, 14, 254])?;
    reverse_at::<u16, 3>(&device, [0, 2, 10, 254])?;
    reverse_at::<u32, 3>(&device, [0, 4, 20, 248])?;
    reverse_at::<u32, 4>(&device, [0, 16, 48, 240])
}

#[test]
fn a_cast_slice_is_filled_written_read_and_copied_in_its_own_elements() -> ka::Result<()> {
    let device = Device::best()?;
    let mut words = device.alloc::<u32>(12)?;
    words.slice_mut(1..10)?.cast_mut()?.fill([1u32, 2, 3])?;
    assert_eq!(words.to_vec()?, [0, 1, 2, 3, 1, 2, 3, 1, 2, 3, 0, 0]);
    words.cast_mut::<u8>()?.slice_mut(1..7)?.cast_mut()?.fill([7u8, 8, 9])?;
    assert_eq!(words.cast::<[u8; 8]>()?.read_at(0)?, [0, 7, 8, 9, 7, 8, 9, 0]);
    words.cast_mut::<f32>()?.slice_mut(10..)?.write(&[1.0, -2.0])?;
    let (mut first, rest) = words.split_at_mut(2)?;
    first.cast_mut::<u64>()?.copy_from(rest.slice(8..)?.cast()?)?;
    assert_eq!(words.cast::<[f32; 2]>()?.read_at(0)?, [1.0, -2.0]);
    Ok(())
}

#[ka::kernel]
fn mix(halves: &mut [u16], bytes: &[u8], words: &[u32]) {
    halves[global_id()] = u16::from(bytes[4 * global_id() + 1]) + (words[global_id()] >> 24) as u16;
}

#[test]
fn one_launch_takes_a_buffer_as_several_types_in_order_with_other_streams() -> ka::Result<()> {
    let device = Device::best()?;
    let (side, mut x) = (device.stream()?, device.upload(&[0x0102_0304u32, 0x0a0b_0c0d, 0])?);
    side.launch(2, reverse_each::<u8, 4>(x.cast_mut()?))?;
    let (from, mut to) = x.split_at_mut(2)?;
    device.launch(2, mix(to.cast_mut()?, from.cast()?, &from))?;
    side.launch(1, reverse_each::<u16, 2>(to.cast_mut()?))?;
    assert_eq!(x.cast::<u16>()?.slice(4..)?.to_vec()?, [0x0b + 0x0d, 2 + 4]);
    Ok(())
}

#[test]
fn the_programs_own_memory_is_cast_too() -> ka::Result<()> {
    let (device, mut words) = (Device::best()?, [0x0102_0304u32, 0x0506_0708]);
    device.launch(2, reverse_each::<u8, 4>(device.wrap_mut(&mut words)?.cast_mut()?))?;
    assert_eq!(words, [0x0403_0201, 0x0807_0605]);

    // A device that works in place has the address to go by, and any other its own copy.
    let odd = device.wrap(&bytemuck::cast_slice::<_, u8>(&words)[1..5])?;
    match odd.cast::<u32>() {
        Ok(copy) => assert!(device.backend() != "cpu" && copy.to_vec()? == [0x0504_0302]),
        Err(error) => assert!(error.to_string().contains("is 1 past one"), "{error}"),
    }
    Ok(())
}

#[test]
fn a_bad_size_or_start_is_an_error() -> ka::Result<()> {
    let mut x = Device::best()?.zeros::<u16>(11)?;
    let errors = [
        (x.cast::<u32>().unwrap_err(), "its 22 bytes are no multiple of 4"),
        (x.cast_mut::<[u8; 0]>().unwrap_err(), "elements of size 0"),
        (x.slice(1..)?.cast::<f32>().unwrap_err(), "a multiple of 4 bytes, and is 2 past one"),
        (x.slice_mut(2..10)?.cast_mut::<[f32; 4]>().unwrap_err(), "a multiple of 16 bytes, and is 4 past one"),
    ];
    for (error, reason) in errors {
        assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains(reason), "{error}");
    }
    assert!(x.slice(1..1)?.cast::<u64>()?.is_empty());
    Ok(())
}
