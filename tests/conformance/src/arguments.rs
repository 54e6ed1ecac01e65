//! What a kernel can take, and how ranges reach it.
use ka::prelude::*;

#[derive(Clone, Copy, ka::Value)]
enum Mode {
    Keep,
    Scale { by: f32, limit: Option<u8> },
    Pick([u16; 3]),
}

#[ka::kernel]
fn configure(out: &mut [f32], mode: Mode, (flag, letter): (bool, char), wide: &i128) {
    let i = global_id();
    out[i] += match mode {
        Mode::Keep => (*wide >> 100) as f32,
        Mode::Scale { by, limit } => by * limit.map_or(i, |limit| i.min(limit.into())) as f32,
        Mode::Pick(table) => f32::from(table[i]) + (flag && letter == 'é') as u8 as f32,
    };
}

#[test]
fn enums_tuples_and_references_are_arguments() -> ka::Result<()> {
    let device = Device::best()?;
    let mut out = device.zeros::<f32>(3)?;
    for mode in [Mode::Keep, Mode::Scale { by: 10.0, limit: Some(1) }, Mode::Pick([100, 200, 300])] {
        device.launch(3, configure(&mut out, mode, (true, 'é'), &(-2 << 100)))?;
    }
    assert_eq!(out.to_vec()?, [99.0, 209.0, 309.0]);
    Ok(())
}

#[derive(ka::Value)]
struct Fields<'a> {
    next: ViewMut<'a, i32, 2>,
    now: View<'a, i32, 2>,
}

#[ka::device]
fn neighbours(now: View<i32, 2>, [i, j]: [usize; 2]) -> i32 {
    now[[i - 1, j]] + now[[i + 1, j]] + now[[i, j - 1]] + now[[i, j + 1]]
}

#[ka::kernel]
fn spread(Fields { mut next, now }: Fields) {
    next[global_index()] = neighbours(now, global_index());
}

#[test]
fn a_struct_of_views_over_a_range_with_an_offset() -> ka::Result<()> {
    let device = Device::best()?;
    let host = Vec::from_iter((0..12).map(|k| k * k));
    let (now, mut next) = (device.upload(&host)?, device.zeros(12)?);
    device.launch([1..2, 1..3], spread(Fields { next: next.view_mut([3, 4])?, now: now.view([3, 4])? }))?;
    let on_host = [1, 2].map(|j| View::new(&host, [3, 4]).map(|view| neighbours(view, [1, j])).unwrap());
    assert_eq!(next.to_vec()?, [0, 0, 0, 0, 0, on_host[0], on_host[1], 0, 0, 0, 0, 0]);
    assert_eq!(on_host, [134, 178]);
    Ok(())
}

#[ka::kernel]
fn add<T: Number, const N: usize>(mut to: ViewMut<T, N>, from: View<T, N>) {
    to[global_index()] += from[global_index()];
}

#[test]
fn views_are_cut_and_permuted_with_no_copy() -> ka::Result<()> {
    let device = Device::best()?;
    let mut x = device.upload(&[1, 2, 3, 4, 5, 6, 0, 0, 0, 0])?;
    let (low, mut high) = x.split_at_mut(6)?;
    let (mut to, from) = (high.view_mut([2, 2])?, low.view([2, 3])?.slice([0..2, 1..3])?);
    device.launch(to.shape(), add(to.reborrow(), from))?;
    device.launch(to.shape(), add(to, from.permute([1, 0])?))?;
    assert!(from.slice([0..3, 0..1]).is_err() && from.permute([1, 1]).is_err());
    assert_eq!((high.to_vec()?, x.read_at(9)?), (vec![4, 8, 8, 12], 12));
    Ok(())
}

#[test]
fn six_dimensions() -> ka::Result<()> {
    let (device, shape) = (Device::best()?, [2, 3, 1, 2, 5, 3]);
    let (from, mut to) = (device.upload(&Vec::from_iter(0..180u16))?, device.zeros(180)?);
    device.launch(shape, add(to.view_mut(shape)?, from.view(shape)?))?;
    assert_eq!(to.to_vec()?, from.to_vec()?);
    Ok(())
}

#[test]
fn only_a_view_of_the_hosts_memory_is_indexed_on_both_sides() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut x, host) = (device.zeros::<i32>(4)?, View::new(&[1, 2, 3, 4], [2, 2])?);
    assert_eq!(host[[1, 0]], 3);
    device.launch([2, 2], add(x.view_mut([2, 2])?, host))?;
    assert_eq!(x.to_vec()?, [1, 2, 3, 4]);
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| x.as_view()[0])).is_err());
    Ok(())
}

#[test]
fn a_range_must_have_the_rank_that_the_kernel_indexes_with() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut x, y) = (device.zeros::<i32>(4)?, device.zeros(4)?);
    let error = device.launch(4, add(x.view_mut([2, 2])?, y.view([2, 2])?)).unwrap_err();
    assert!(error.to_string().contains("2 dimensions") && error.to_string().contains(file!()), "{error}");
    Ok(())
}
