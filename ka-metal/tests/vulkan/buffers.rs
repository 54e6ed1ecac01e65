//! Bytes, offsets and layouts that WebGPU has no words for.

use crate::device;
use ka::Result;
use ka::prelude::*;

fn bytes(len: usize, seed: u8) -> Vec<u8> {
    (0..len).map(|i| (i as u8).wrapping_mul(7).wrapping_add(seed)).collect()
}

#[test]
fn transfers_of_any_bytes_leave_their_neighbours_alone() -> Result<()> {
    let device = device()?;
    let (other, mut expected) = (bytes(64, 100), bytes(47, 1));
    let (source, mut buffer) = (device.upload(&other)?, device.upload(&expected)?);
    for (start, len) in (0..5).flat_map(|start| [1, 2, 3, 4, 7, 21, 42].map(|len| (start, len))) {
        let range = start..start + len;
        for step in 0..5 {
            let mut part = buffer.slice_mut(range.clone())?;
            let (part_on_host, from) = (&mut expected[range.clone()], start + step..start + step + len);
            match step {
                0 => part.write(&other[from.clone()])?,
                1 | 2 => part.fill(step as u8 - 1)?,
                _ => part.copy_from(&source.slice(from.clone())?)?,
            }
            match step {
                1 | 2 => part_on_host.fill(step as u8 - 1),
                _ => part_on_host.copy_from_slice(&other[from]),
            }
            assert_eq!(part.to_vec()?, part_on_host, "step {step} of {range:?}");
            assert_eq!(buffer.to_vec()?, expected, "step {step} of {range:?}");
        }
    }
    Ok(())
}

#[test]
fn odd_patterns_fill_and_one_buffer_copies_within_itself() -> Result<()> {
    let device = device()?;
    let (mut buffer, mut expected) = (device.zeros::<[u8; 3]>(50)?, [[0; 3]; 50]);
    buffer.slice_mut(1..22)?.fill([1, 2, 3])?;
    expected[1..22].fill([1, 2, 3]);
    for middle in [24, 25] {
        let (low, mut high) = buffer.split_at_mut(middle)?;
        high.slice_mut(..23)?.copy_from(&low.slice(..23)?)?;
        expected.copy_within(..23, middle);
        assert_eq!(buffer.to_vec()?, expected);
    }
    Ok(())
}

#[ka::kernel]
fn add_bytes(out: &mut [u8], a: &[u8], b: &[u8]) {
    let i = global_id();
    out[i] = a[i].wrapping_add(b[i]);
}

#[test]
fn one_buffer_may_be_written_in_one_part_and_read_in_overlapping_others() -> Result<()> {
    let (device, mut expected) = (device()?, bytes(3000, 5));
    let mut buffer = device.upload(&expected)?;
    let (mut low, high) = buffer.split_at_mut(1001)?;
    device.launch(998, add_bytes(&mut low.slice_mut(3..)?, &high, &high.slice(70..)?))?;
    for i in 0..998 {
        expected[3 + i] = expected[1001 + i].wrapping_add(expected[1071 + i]);
    }
    assert_eq!(buffer.to_vec()?, expected);
    Ok(())
}

#[ka::kernel]
fn first_or_nine(out: &mut [u64], x: &[u64]) {
    out[0] += if x.is_empty() { 9 } else { x[0] };
}

#[test]
fn empty_buffers_and_slices_may_be_bound() -> Result<()> {
    let device = device()?;
    let (mut out, full) = (device.zeros(1)?, device.upload(&[5; 32])?);
    device.launch(1, first_or_nine(&mut out, &device.zeros(0)?))?;
    device.launch(1, first_or_nine(&mut out, &full.slice(32..)?))?;
    device.launch(1, first_or_nine(&mut out, &full.slice(31..)?))?;
    assert_eq!(out.to_vec()?, [23]);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, ka::Value)]
#[repr(C)]
struct Mixed {
    wide: i64,
    float: f32,
    half: i16,
    bytes: [u8; 2],
}

#[ka::device]
fn stir(mixed: &mut Mixed, i: usize) {
    mixed.wide = mixed.wide * 3 + i64::from(mixed.half);
    mixed.half -= i as i16;
    mixed.bytes[i % 2] = mixed.float as u8;
}

#[ka::kernel]
fn stir_all(all: &mut [Mixed]) {
    stir(&mut all[global_id()], global_id());
}

#[test]
fn fields_of_each_size_share_a_buffer() -> Result<()> {
    let mixed = |i: i16| Mixed { wide: -(1 << 40) * i64::from(i), float: f32::from(i), half: -i, bytes: [7, 8] };
    let (device, mut expected) = (device()?, Vec::from_iter((0..300).map(mixed)));
    let mut buffer = device.upload(&expected)?;
    device.launch(299, stir_all(&mut buffer.slice_mut(1..)?))?;
    expected[1..].iter_mut().enumerate().for_each(|(i, mixed)| stir(mixed, i));
    assert_eq!(buffer.to_vec()?, expected);
    Ok(())
}

#[ka::kernel(group = 250)]
fn reverse_in_shared_bytes(x: &mut [u8]) {
    let staged = shared::<[u8; 15_000]>();
    for i in (local_id()..15_000).step_by(250) {
        staged[i] = x[i];
    }
    barrier();
    for i in (local_id()..15_000).step_by(250) {
        x[i] = staged[14_999 - i];
    }
}

#[test]
fn shared_bytes_take_a_byte_each_where_words_would_not_fit() -> Result<()> {
    let (device, mut expected) = (device()?, bytes(15_000, 0));
    let mut x = device.upload(&expected)?;
    device.launch(250, reverse_in_shared_bytes(&mut x))?;
    expected.reverse();
    assert_eq!(x.to_vec()?, expected);
    Ok(())
}
