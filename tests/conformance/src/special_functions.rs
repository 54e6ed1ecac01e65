//! `ka::math` is within its stated error of the crate `libm`, in `f64`, on the device and on the host.
use ka::Feature;
use ka::math::{erf, erfc, gamma, lgamma};
use ka::prelude::*;

const NAMES: [&str; 4] = ["erf", "erfc", "gamma", "lgamma"];
const REFERENCES: [fn(f64) -> f64; 4] = [libm::erf, libm::erfc, libm::tgamma, reference_lgamma];
const ULPS: [f64; 4] = [3.0, 8.0, 16.0, 10.0];
/// What is allowed where floats are not strict, and of the vendors' own functions.
const LOOSE_ULPS: f64 = 1000.0;

/// libm's own loses digits near the zeros that lie between the negative integers.
fn reference_lgamma(x: f64) -> f64 {
    if (-20.0..-1.0).contains(&x) && x.fract() != 0.0 { libm::tgamma(x).abs().ln() } else { libm::lgamma(x) }
}

#[ka::device]
fn all<T: Float>(x: T) -> [T; 4] {
    [erf(x), erfc(x), gamma(x), lgamma(x)]
}

#[ka::kernel]
fn evaluate<T: Float>(out: &mut [[T; 4]], x: &[T]) {
    out[global_id()] = all(x[global_id()]);
}

/// Numbers of every size, many where the functions change most, and the neighbours of each half integer.
fn arguments<T: Float>() -> Vec<T> {
    let (mut rng, epsilon) = (fastrand::Rng::with_seed(1), T::EPSILON.cast::<f64>());
    let (least, most) = (T::MIN_POSITIVE.cast::<f64>().log2() + epsilon.log2(), T::MAX.cast::<f64>().log2());
    let mut sizes = vec![0.0, f64::INFINITY, f64::NAN, T::MAX.cast()];
    for _ in 0..3000 {
        sizes.extend([1.0, 3.0, 12.0, 45.0, 200.0].map(|limit| rng.f64() * limit));
        sizes.push((least + rng.f64() * (most - least)).exp2());
    }
    let nudges = [-1e4, -1.0, 0.0, 1.0, 1e4].map(|steps| 1.0 + steps * epsilon);
    sizes.extend((1..400).flat_map(|halves| nudges.map(|nudge| f64::from(halves) / 2.0 * nudge)));
    sizes.into_iter().flat_map(|size| [size, -size]).map(T::from_f64).collect()
}

/// The distance in units in the last place of `size`.
fn ulps<T: Float>(found: T, exact: f64, size: f64) -> f64 {
    let rounded = T::from_f64(exact);
    if found.is_nan() || rounded.is_nan() {
        return if found.is_nan() == rounded.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if found.is_sign_negative() != rounded.is_sign_negative() && size == exact.abs() {
        return f64::INFINITY;
    }
    let unit = size.max(T::MIN_POSITIVE.cast()).log2().floor().exp2() * T::EPSILON.cast::<f64>();
    if found == rounded { 0.0 } else { (found.cast::<f64>() - exact).abs() / unit }
}

fn check<T: Float>(place: &str, x: &[T], results: &[[T; 4]], is_strict: bool) {
    for (function, name) in NAMES.into_iter().enumerate() {
        for (&x, results) in x.iter().zip(results) {
            let (found, exact) = (results[function], REFERENCES[function](x.cast()));
            let is_moderate = |number: f64| (1e-30..1e30).contains(&number.abs());
            let is_promised = is_strict || is_moderate(x.cast()) && is_moderate(exact);
            if !is_promised {
                continue;
            }
            let size = if name == "lgamma" && x < T::ZERO { exact.abs().max(1.0) } else { exact.abs() };
            let is_vendors = ["cuda", "rocm"].contains(&place);
            let (error, allowed) =
                (ulps(found, exact, size), if is_strict && !is_vendors { ULPS[function] } else { LOOSE_ULPS });
            assert!(error <= allowed, "on {place}, {name}({x:?}) is {found:?}, {error:.1} ulp from {exact:?}");
        }
    }
}

fn on_device<T: Float>(device: &Device) -> ka::Result<()> {
    let x = arguments::<T>();
    let mut out = device.alloc(x.len())?;
    device.launch(x.len(), evaluate(&mut out, &device.upload(&x)?))?;
    check(device.backend(), &x, &out.to_vec()?, device.info().has(Feature::StrictFloats));
    Ok(())
}

#[test]
fn singles_are_within_their_bounds() -> ka::Result<()> {
    on_device::<f32>(&Device::best()?)
}

#[test]
fn doubles_are_within_their_bounds() -> ka::Result<()> {
    let device = Device::best()?;
    require!(device, F64);
    on_device::<f64>(&device)
}

#[test]
fn the_host_is_within_the_bounds_and_its_factorials_are_exact() {
    fn on_host<T: Float>(last_exact: u128) {
        let x = arguments::<T>();
        check("the host", &x, &Vec::from_iter(x.iter().map(|&x| all(x))), true);
        (0..=last_exact).for_each(|n| assert_eq!(gamma((n + 1).cast::<T>()).cast::<u128>(), (1..=n).product()));
    }
    on_host::<f32>(13);
    on_host::<f64>(22);
}
