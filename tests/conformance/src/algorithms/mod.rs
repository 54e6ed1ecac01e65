//! `ka::algorithms`: its first uses here, and then each part against std.

mod answers;
mod folds;
mod limits;
mod matrices;
mod sorts;
mod support;

use ka::prelude::*;
use ka::{algorithms, closure};

/// Results stay on the device, so a solver's loop never waits. `map_reduce` maps indices.
fn dot<T: Number>(device: &Device, out: &mut DeviceSlice<T>, x: View<T, 1>, y: View<T, 1>) -> ka::Result<()> {
    algorithms::map_reduce(device, out, x.len(), closure!(|i| x[i] * y[i]), T::ZERO, closure!(|a, b| a + b))
}

#[test]
fn maps_reductions_and_scans_take_closures() -> ka::Result<()> {
    let device = Device::best()?;
    let (x, mut y) = (device.upload(&[1i32, 2, 3, 4])?, device.alloc(4)?);
    let (mut out, plus) = (device.alloc(4)?, closure!(|a: i32, b: i32| a + b));
    algorithms::map(&device, &mut y, &x, closure!(|x| x.pow(2)))?;
    dot(&device, &mut out.slice_mut(..1)?, x.as_view(), y.as_view())?;
    algorithms::reduce(&device, &mut out.slice_mut(1..2)?, &x.slice(..0)?, 1, closure!(|a, b| a * b))?;
    algorithms::reduce_axis(&device, &mut out.slice_mut(2..)?, y.view([2, 2])?, 0, 0, plus)?;
    assert_eq!(out.to_vec()?, [100, 1, 10, 20]);
    algorithms::inclusive_scan(&device, &mut y, plus)?;
    algorithms::exclusive_scan(&device, &mut y, 0, plus)?;
    assert_eq!(y.to_vec()?, [0, 1, 6, 20]);
    // These three wait, for the host needs their answer.
    assert_eq!(algorithms::filter(&device, &y, closure!(|y| y % 2 == 0))?.to_vec()?, [0, 6, 20]);
    assert!(algorithms::any(&device, &y, closure!(|y| y > 6))?);
    assert!(!algorithms::all(&device, &y, closure!(|y| y > 0))?);
    Ok(())
}

/// Sorts are stable, and floats are ordered as by `total_cmp`.
#[test]
fn sorting_and_searching_build_a_cell_list() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut cells, mut x) = (device.upload(&[2u32, 0, 2, 0])?, device.upload(&[2.5f32, 0.5, 2.0, -0.0])?);
    let (mut order, mut starts) = (device.alloc::<u32>(4)?, device.alloc::<u32>(4)?);
    algorithms::argsort(&device, &mut order, &cells)?;
    algorithms::sort_pairs(&device, &mut cells, &mut x)?;
    algorithms::lower_bounds(&device, &mut starts, &cells, &device.upload(&[0, 1, 2, 3])?)?;
    assert_eq!([order.to_vec()?, starts.to_vec()?], [[1, 3, 0, 2], [0, 2, 2, 4]]);
    assert_eq!(x.to_vec()?, [0.5, -0.0, 2.5, 2.0]);
    algorithms::sort(&device, &mut x)?;
    algorithms::sort_by(&device, &mut order, closure!(|a, b| (a % 2).cmp(&(b % 2))))?;
    assert_eq!((x.to_vec()?, order.to_vec()?), (vec![-0.0, 0.5, 2.0, 2.5], vec![0, 2, 1, 3]));
    Ok(())
}
