//! Ranges, arguments and batches.

use crate::{assert_fails, device};
use ka::prelude::*;
use ka::{ErrorKind, Result};

#[ka::kernel]
fn number(x: &mut [u32]) {
    x[global_id()] += global_id() as u32 + 1;
}

#[ka::kernel]
fn number_by_groups(x: &mut [u32]) {
    x[global_id()] += (group_id() * group_size() + local_id()) as u32 + 1;
}

#[test]
fn each_item_of_any_range_runs_once() -> Result<()> {
    let device = device()?;
    let check = |len: usize, launch: &dyn Fn(&mut Buffer<u32>) -> Result<()>| {
        let mut x = device.zeros(len)?;
        launch(&mut x)?;
        assert!(x.to_vec()?.into_iter().eq(1..=len as u32), "{len} items");
        Ok(())
    };
    check(140_000, &|x| device.launch(NdRange::groups(70_000).group(2), number_by_groups(x)))?;
    check(70_000, &|x| device.launch(NdRange::groups([70_000, 1]).group([1, 1]), number_by_groups(x)))?;
    check(70_000, &|x| device.launch(NdRange::groups([7, 10_000, 1, 1]).group([1; 4]), number_by_groups(x)))?;
    for shape in [[1, 1, 1000], [1000, 1, 1], [5, 70, 3], [3, 33, 40]] {
        check(shape.iter().product(), &|x| device.launch(shape, number(x)))?;
    }
    check(2310, &|x| device.launch([2, 3, 5, 7, 11, 1], number(x)))
}

#[ka::kernel]
fn pick(out: &mut [u64], table: [u64; 300], last: i8) {
    out[global_id()] = table[out[global_id()] as usize].wrapping_add(last as u64);
}

#[test]
fn arguments_may_be_more_than_the_immediates_hold() -> Result<()> {
    let device = device()?;
    let mut out = device.upload(&[0, 100, 299])?;
    device.launch(3, pick(&mut out, std::array::from_fn(|i| 300 - i as u64), -1))?;
    device.launch(3, pick(&mut out, std::array::from_fn(|i| (i as u64) << 33), 2))?;
    assert_eq!(out.to_vec()?, [(299 << 33) + 2, (199 << 33) + 2, 2]);
    Ok(())
}

#[ka::kernel]
fn step(x: &mut [u32], by: u32) {
    x[0] = x[0].wrapping_mul(31).wrapping_add(by);
}

#[test]
fn many_launches_and_writes_keep_their_order() -> Result<()> {
    let device = device()?;
    let (mut x, mut expected) = (device.zeros(2)?, 0u32);
    for by in 0..6000 {
        if by == 1500 {
            x.write(&[5, 0])?;
            expected = 5;
        }
        device.launch(1, step(&mut x, by))?;
        expected = expected.wrapping_mul(31).wrapping_add(by);
    }
    assert_eq!(x.to_vec()?, [expected, 0]);
    Ok(())
}

#[ka::kernel]
fn copy_corner(mut to: ViewMut<u32, 2>, from: View<u32, 2>) {
    let at = global_index();
    to[at] = from[at];
}

#[test]
fn a_check_that_the_host_makes_still_faults_as_rust_would() -> Result<()> {
    let device = device()?;
    let (mut x, from) = (device.zeros(6)?, device.upload(&[1, 2, 3, 4, 5, 6])?);
    device.launch(7, number(&mut x))?;
    assert_fails(device.synchronize(), ErrorKind::Fault, &["the len is 6 but the index is 6"]);
    device.launch([2, 3], copy_corner(x.view_mut([2, 3])?, from.view([3, 2])?))?;
    assert_fails(device.synchronize(), ErrorKind::Fault, &["out of bounds"]);
    device.launch([2, 3], copy_corner(x.view_mut([2, 3])?, from.view([2, 3])?))?;
    assert_eq!(x.to_vec()?, [1, 2, 3, 4, 5, 6]);
    Ok(())
}

#[ka::kernel]
fn count_to_a_nonzero(x: &mut [u32], marks: &[u32]) {
    while marks[x[local_id()] as usize % marks.len()] == 0 {
        x[local_id()] += 1;
    }
}

#[test]
fn a_loop_ends_in_a_group_that_fills_no_whole_vector() -> Result<()> {
    let device = device()?;
    let mut x = device.upload(&[0, 1, 3])?;
    device.launch(NdRange::groups(1).group(3), count_to_a_nonzero(&mut x, &device.upload(&[0, 0, 1, 0])?))?;
    assert_eq!(x.to_vec()?, [2, 2, 6]);
    Ok(())
}

#[ka::device]
fn through_arrays(id: usize) -> i64 {
    let (mut wide, mut narrow, mut flags) = ([0i64; 1000], [0i8; 99], [false; 70]);
    for k in 0..7 {
        wide[(id + k * 300) % 1000] -= (id as i64) << 31;
        narrow[(id * k) % 99] -= 3;
        flags[(id + k) % 70] = true;
    }
    wide[(id + 300) % 1000] + i64::from(narrow[id % 99]) + i64::from(flags[id * 3 % 70])
}

#[ka::kernel]
fn with_large_arrays(out: &mut [i64]) {
    out[global_id()] = through_arrays(global_id());
}

#[test]
fn each_item_has_its_own_large_arrays() -> Result<()> {
    let device = device()?;
    for shape in [[1, 4500], [70, 40]] {
        let mut out = device.zeros(shape[0] * shape[1])?;
        device.launch(shape, with_large_arrays(&mut out))?;
        assert!(out.to_vec()?.into_iter().eq((0..out.len()).map(through_arrays)));
    }
    Ok(())
}
