//! Each backend's table of replacements.
use ka::prelude::*;
use ka::{DeviceKind, ErrorKind};

/// What `kernel` writes to a buffer of one zeroed element, with one item.
macro_rules! output {
    ($device:expr, $kernel:ident) => {{
        let mut out = $device.zeros(1)?;
        $device.launch(1, $kernel(&mut out)).and_then(|()| out.read_at(0))
    }};
}

#[ka::device]
fn scale<T: Number>(x: T) -> T {
    x
}

#[ka::device_override(scale, backend = "cpu", for = [f32, u8])]
fn scale_on_cpu<T: Number>(x: T) -> T {
    x * T::from_usize(2)
}

#[ka::device_override(scale, backend = "cpu", for = [i32])]
fn scale_i32_on_cpu(x: i32) -> i32 {
    x * 3
}

#[ka::device_override(scale, backend = "gpu", for = [f32, u32])]
fn scale_on_gpus<T: Number>(x: T) -> T {
    x * T::from_usize(5)
}

#[derive(Clone, Copy, ka::Value)]
struct Meter(u32);

#[ka::device]
impl Meter {
    fn read(&self) -> u32 {
        self.0
    }
}

#[ka::device_override(Meter::read, backend = "interpreter")]
fn read_on_the_interpreter(meter: &Meter) -> u32 {
    meter.0 + 100
}

#[ka::kernel]
fn scales(out: &mut [[u32; 5]]) {
    out[0] = [scale(1f32) as u32, scale(1u8).into(), scale(1i32) as u32, scale(1u32), Meter(1).read()];
}

/// The arguments are constants, so this also shows that no pass folds a call into its host body.
#[test]
fn an_override_applies_to_its_backend_and_its_types_alone() -> ka::Result<()> {
    for device in Device::all() {
        let expected = match (device.backend(), device.info().kind) {
            ("cpu", _) => [2, 2, 3, 1, 1],
            ("interpreter", _) => [1, 1, 1, 1, 101],
            (_, DeviceKind::Gpu) => [5, 1, 1, 5, 1],
            _ => [1; 5],
        };
        assert_eq!(output!(device, scales)?, expected, "{device:?}");
    }
    Ok(())
}

#[ka::device]
fn tier() -> u32 {
    1111
}

#[ka::device_override(tier, backend = "gpu")]
fn tier_on_gpus() -> u32 {
    2222
}

#[ka::device_override(tier, backend = "rocm")]
fn tier_on_rocm() -> u32 {
    3333
}

#[ka::kernel]
fn tiers(out: &mut [u32]) {
    out[0] = tier();
}

#[test]
fn lookup_goes_from_the_backend_to_gpu_to_the_portable_body() -> ka::Result<()> {
    let mut out = Device::open("interpreter")?.zeros(1)?;
    let kernel = tiers(&mut out);
    let (gpu, cpu) = (DeviceKind::Gpu, DeviceKind::Cpu);
    for (backend, kind, expected) in [("rocm", gpu, "3333"), ("cuda", gpu, "2222"), ("cpu", cpu, "1111")] {
        let ir =
            ka_core::backend::prepare(&kernel, backend, &ka::DeviceInfo::new("any", kind))?.job().optimised.to_string();
        let found = Vec::from_iter(["1111", "2222", "3333"].into_iter().filter(|tier| ir.contains(tier)));
        assert_eq!(found, [expected], "{backend}");
    }
    Ok(())
}

#[ka::device_override(f32::cbrt, backend = "interpreter")]
fn rough_cbrt(x: f32) -> f32 {
    x / 4.0
}

#[ka::device_override(group_count, backend = "interpreter")]
fn fixed_group_count() -> usize {
    77
}

#[ka::kernel]
fn intrinsics(out: &mut [[u32; 2]]) {
    out[0] = [(64.0 + out[0][0] as f32).cbrt().round() as u32, group_count() as u32];
}

#[test]
fn the_products_own_intrinsics_go_through_the_table() -> ka::Result<()> {
    for device in Device::all() {
        assert_eq!(output!(device, intrinsics)?, if device.backend() == "interpreter" { [16, 77] } else { [4, 1] });
    }
    Ok(())
}

#[ka::device]
fn midpoint(_a: u32, _b: u32) -> u32 {
    0
}

#[ka::device_override(midpoint, backend = "opencl")]
fn midpoint_in_opencl(a: u32, b: u32) -> u32 {
    // SAFETY: OpenCL C's `hadd` takes two `uint`s and returns one.
    unsafe { ka::native("hadd", (a, b)) }
}

#[ka::device_override(midpoint, backend = "cpu")]
fn midpoint_on_cpu(a: u32, b: u32) -> u32 {
    midpoint_in_opencl(a, b)
}

#[ka::kernel]
fn midpoints(out: &mut [u32]) {
    out[0] = midpoint(u32::MAX - out[0], 1);
}

#[test]
fn an_override_reaches_native_code() -> ka::Result<()> {
    for device in Device::all() {
        let is_opencl_c = matches!(device.backend(), "cpu" | "opencl");
        assert_eq!(output!(device, midpoints)?, if is_opencl_c { 1 << 31 } else { 0 }, "{device:?}");
    }
    Ok(())
}

#[ka::kernel]
fn not_a_name(out: &mut [u32]) {
    // SAFETY: it is refused before anything runs.
    out[0] = unsafe { ka::native("hadd(1, 2); //", ()) };
}

#[test]
fn a_native_name_is_an_identifier() -> ka::Result<()> {
    let device = Device::best()?;
    assert_eq!(output!(device, not_a_name).unwrap_err().kind(), ErrorKind::InvalidInput);
    Ok(())
}

#[ka::device]
fn contested() -> u32 {
    0
}

#[ka::device_override(contested, backend = "interpreter")]
fn first_claim() -> u32 {
    1
}

#[ka::device_override(contested, backend = "interpreter")]
fn second_claim() -> u32 {
    2
}

#[ka::kernel]
fn contest(out: &mut [u32]) {
    out[0] = contested();
}

#[test]
fn two_overrides_for_one_slot_are_an_error_that_names_both() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    let error = output!(device, contest).unwrap_err().to_string();
    for part in ["`contested`", "`first_claim`", "`second_claim`", file!()] {
        assert!(error.contains(part), "{part:?} is missing from {error:?}");
    }
    Ok(())
}

#[ka::device]
fn misspelled() -> u32 {
    0
}

#[ka::device_override(misspelled, backend = "cdua")]
fn never_used() -> u32 {
    1
}

#[ka::kernel]
fn typo(out: &mut [u32]) {
    out[0] = misspelled();
}

#[test]
fn an_override_for_no_backend_is_an_error() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    assert!(output!(device, typo).unwrap_err().to_string().contains("\"cdua\""));
    Ok(())
}
