//! Device code that another crate wrote.
use ka::prelude::*;
use ka_test_library::{Measure, edition, editions, square as renamed, squares};

#[derive(Clone, Copy, ka::Value)]
struct Side(u32);

#[ka::device]
impl Measure for Side {
    fn size(&self) -> u32 {
        renamed(self.0)
    }
}

#[ka::kernel]
fn measure(x: &mut [u32]) {
    x[global_id()] = Side(x[global_id()]).doubled() + ka_test_library::square(2u8) as u32;
}

#[test]
fn functions_traits_and_kernels_cross_crates() -> ka::Result<()> {
    for device in Device::all() {
        let mut x = device.upload(&[1, 2, 3])?;
        device.launch(3, squares(&mut x))?;
        device.launch(3, measure(&mut x))?;
        assert_eq!(x.to_vec()?, [6, 36, 166], "{device:?}");
    }
    Ok(())
}

#[ka::device_override(edition, backend = "interpreter")]
fn second_edition() -> u32 {
    2
}

#[test]
fn an_override_reaches_into_another_crates_kernel() -> ka::Result<()> {
    for device in Device::all() {
        let mut out = device.zeros(1)?;
        device.launch(1, editions(&mut out))?;
        assert_eq!(out.read_at(0)?, if device.backend() == "interpreter" { 2 } else { edition() });
    }
    Ok(())
}

#[test]
fn a_crate_with_no_other_dependency_can_define_an_element() -> ka::Result<()> {
    use ka_test_library::Point;
    let device = Device::best()?;
    let mut points = device.upload(&[Point([1.0, 2.0])])?;
    let mut view = points.as_view_mut();
    device.launch(1, ka::closure!(|| view[0].0.reverse()))?;
    assert_eq!(points.to_vec()?, [Point([2.0, 1.0])]);
    Ok(())
}

#[ka::kernel]
fn interpolate(x: &mut [f32], pair: ka_test_no_std::Pair, place: ka_test_no_std::At) {
    x[0] = ka_test_no_std::lerp(pair.at(place), 0.0, x[0]);
}

#[test]
fn a_crate_with_no_std_supports_kernels_behind_a_feature() -> ka::Result<()> {
    use ka_test_no_std::{At, Pair};
    let (device, pair) = (Device::open("interpreter")?, Pair { a: 4.0, b: 8.0 });
    let mut x = device.upload(&[0.5])?;
    device.launch(1, interpolate(&mut x, pair, At::Fraction(0.25)))?;
    assert_eq!(x.to_vec()?, [2.5]);
    let error = device.launch(1, interpolate(&mut x, pair, At::Start)).and_then(|()| x.to_vec()).unwrap_err();
    assert!(error.to_string().contains("2.5 is no fraction"), "{error}");
    Ok(())
}
