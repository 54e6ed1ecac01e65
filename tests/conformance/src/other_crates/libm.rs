//! The functions of `libm`.

use ka::libm::{self, Libm, cosf, sqrtf};
use ka::{Device, algorithms, closure};

#[ka::device]
fn without_std(x: f32) -> f32 {
    let imported = [x].map(cosf)[0] + Libm::<f32>::tanh(x);
    libm::erff(x) + sqrtf(libm::fabsf(x)) * libm::sinf(x) - libm::log1pf(x * x) + imported
}

#[test]
fn libms_functions_are_kas() -> ka::Result<()> {
    let device = Device::best()?;
    let (x, mut y) = ([-2.5, -0.1, 0.0, 0.7, 9.0], device.alloc(5)?);
    algorithms::map(&device, &mut y, &device.upload(&x)?, closure!(|x: f32| without_std(x)))?;
    for (found, expected) in y.to_vec()?.into_iter().zip(x.map(without_std)) {
        assert!((found - expected).abs() <= 1e-4 * (1.0 + expected.abs()), "{found} != {expected}");
    }
    Ok(())
}
