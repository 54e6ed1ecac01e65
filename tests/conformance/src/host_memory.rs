//! Kernels on memory that the program already holds.
use ka::prelude::*;
use ka::{ErrorKind, algorithms, closure};

#[ka::kernel]
fn axpy(y: &mut [f32], a: f32, x: &[f32]) {
    y[global_id()] += a * x[global_id()];
}

#[test]
fn a_launch_takes_the_hosts_slices() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut y, x) = (vec![1.0; 1003], Vec::from_iter((0..1003).map(|i| i as f32)));
    // `wrap` gives a `Slice` and `wrap_mut` a `SliceMut`. They need no alignment past the element's.
    device.launch(1001, axpy(&mut device.wrap_mut(&mut y[1..1002])?, 2.0, &device.wrap(&x[2..])?))?;
    assert_eq!((y[0], y[1], y[1001], y[1002]), (1.0, 5.0, 2005.0, 1.0));
    Ok(())
}

#[test]
fn work_on_the_hosts_memory_has_ended_when_its_call_returns() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut y, mut x) = (vec![0.0; 1 << 20], device.zeros(1 << 20)?);
    x.fill(3.0)?; // still queued, and the launch comes after it
    let mut wrapped = device.wrap_mut(&mut y)?;
    device.launch(1 << 20, axpy(&mut wrapped, 1.0, &x))?;
    device.launch(1 << 20, axpy(&mut wrapped, 1.0, &x))?;
    std::mem::forget(wrapped); // so this is sound, and loses nothing
    assert!(y.iter().all(|&y| y == 6.0));
    Ok(())
}

#[test]
fn such_a_launch_returns_its_own_fault() -> ka::Result<()> {
    let device = Device::best()?;
    let mut y = [0.0; 40];
    let launched = device.launch(9, axpy(&mut device.wrap_mut(&mut y[..8])?, 1.0, &device.wrap(&[1.0; 9])?));
    assert_eq!(launched.unwrap_err().kind(), ErrorKind::Fault);
    assert_eq!(y[8..], [0.0; 32]);
    device.synchronize()
}

#[ka::kernel]
fn number(mut x: ViewMut<u32, 2>) {
    let [row, column] = global_index();
    x[[row, column]] = 10 * row as u32 + column as u32;
}

#[test]
fn a_launch_takes_the_hosts_views_and_writes_only_their_elements() -> ka::Result<()> {
    let device = Device::best()?;
    let mut x = [7; 12];
    let middle = ViewMut::new(&mut x, [3, 4])?.slice([1..3, 1..3])?.permute([1, 0])?;
    device.launch([2, 2], number(middle))?;
    assert_eq!(x, [7, 7, 7, 7, 7, 0, 10, 7, 7, 1, 11, 7]);
    Ok(())
}

#[test]
fn algorithms_take_them_too_and_the_common_reductions_return_their_answer() -> ka::Result<()> {
    let device = Device::best()?;
    let mut x = vec![3.0f32, -1.0, 4.0, 1.0];
    algorithms::sort(&device, &mut device.wrap_mut(&mut x)?)?;
    assert_eq!(x, [-1.0, 1.0, 3.0, 4.0]);
    let (x, none) = (device.wrap(&x)?, device.wrap::<f32>(&[])?);
    assert_eq!((algorithms::sum(&device, &x)?, algorithms::dot(&device, &x, &x)?), (7.0, 27.0));
    assert_eq!((algorithms::min(&device, &x)?, algorithms::max(&device, &none)?), (Some(-1.0), None));
    assert_eq!((algorithms::argmin(&device, &x)?, algorithms::argmax(&device, &x)?), (Some(0), Some(3)));
    let mut doubled = [0.0; 4];
    algorithms::map(&device, &mut device.wrap_mut(&mut doubled)?, &x, closure!(|x: f32| x * 2.0))?;
    assert_eq!(doubled, [-2.0, 2.0, 6.0, 8.0]);
    Ok(())
}

#[test]
fn threads_launch_on_parts_of_one_vector_at_once() -> ka::Result<()> {
    let (device, mut y) = (Device::best()?, vec![0.0; 8 * 50_001]);
    let ones = device.upload(&vec![1.0; 50_001])?;
    std::thread::scope(|scope| {
        for (k, part) in y.chunks_mut(50_001).enumerate() {
            let (device, ones) = (&device, &ones);
            scope.spawn(move || {
                device.launch(50_001, axpy(&mut device.wrap_mut(part).unwrap(), k as f32, ones)).unwrap()
            });
        }
    });
    assert!(y.iter().enumerate().all(|(i, &y)| y == (i / 50_001) as f32));
    Ok(())
}

#[test]
fn copies_and_fills_reach_it_too() -> ka::Result<()> {
    let (device, mut x) = (Device::best()?, [1u16; 6]);
    let (from, mut pinned) = (device.upload(&[4, 5])?, device.pinned(1)?);
    let mut wrapped = device.wrap_mut(&mut x[1..])?;
    wrapped.slice_mut(..1)?.fill(3)?;
    wrapped.slice_mut(1..3)?.copy_from(&from)?;
    device.stream()?.copy(&mut pinned, &device.wrap(&[6])?)?;
    device.copy(&mut wrapped.slice_mut(3..4)?, &pinned)?;
    assert_eq!(wrapped.read_at(4)?, 1);
    std::mem::forget(wrapped);
    assert_eq!(x, [1, 3, 4, 5, 6, 1]);
    Ok(())
}

#[ka::kernel]
fn copy_view(mut to: ViewMut<f32, 1>, from: &[f32]) {
    to[global_id()] = from[global_id()];
}

#[test]
fn spoilt_data_does_not_reach_it_in_silence() -> ka::Result<()> {
    let (device, mut y) = (Device::best()?, [0.0; 4]);
    for way in 0..3 {
        let (mut x, short) = (device.zeros(4)?, device.zeros(1)?);
        crate::streams::elsewhere(|| device.launch(4, axpy(&mut x, 1.0, &short)))?;
        let outcome = match way {
            0 => device.launch(4, axpy(&mut device.wrap_mut(&mut y)?, 1.0, &x)),
            1 => device.launch(4, copy_view(ViewMut::new(&mut y, [4])?, &x)),
            _ => device.wrap_mut(&mut y)?.copy_from(&x),
        };
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Fault);
    }
    device.synchronize()
}
