//! Compares what a device computes with what the host does.

use ka::{Device, Feature};
use std::fmt::Debug;

/// The relative error that is allowed on a device that does not promise strict floats.
const TOLERANCE: f64 = 1e-4;

/// Runs `$f` over `$inputs` on the device and on the host. Features that it `needs` follow.
macro_rules! same_as_host {
    ($test:ident: $f:ident($from:ty) -> $to:ty, $inputs:expr $(, needs $($feature:ident)*)?) => {
        #[test]
        fn $test() -> ka::Result<()> {
            #[ka::kernel]
            fn apply(out: &mut [$to], x: &[$from]) {
                out[ka::global_id()] = $f(x[ka::global_id()]);
            }
            let (device, inputs) = (ka::Device::best()?, Vec::<$from>::from_iter($inputs));
            $($(require!(device, $feature);)*)?
            let mut out = device.zeros(inputs.len())?;
            device.launch(inputs.len(), apply(&mut out, &device.upload(&inputs)?))?;
            for (input, found) in inputs.into_iter().zip(out.to_vec()?) {
                crate::support::assert_same(&device, &found, &$f(input), &input);
            }
            Ok(())
        }
    };
}

/// Skips the rest of a test, and says why, on a device without this feature.
macro_rules! require {
    ($device:expr, $feature:ident) => {
        if !$device.info().has(ka::Feature::$feature) {
            let reason = format!("{} lacks the feature {}", $device.backend(), stringify!($feature));
            crate::harness::test::mark_skipped(reason);
            return Ok(());
        }
    };
}

#[track_caller]
pub fn assert_same<T: Same>(device: &Device, found: &T, expected: &T, input: &dyn Debug) {
    let is_same = found.is_same(expected, device.info().has(Feature::StrictFloats));
    assert!(is_same, "for {input:?}\n  device: {found:?}\n    host: {expected:?}");
}

/// Equality, by bits for floats where they are strict.
pub trait Same: Debug {
    fn is_same(&self, other: &Self, is_strict: bool) -> bool;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Same for $ty {
            fn is_same(&self, other: &Self, _: bool) -> bool {
                self == other
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! floats {
    ($($ty:ty)*) => {$(
        impl Same for $ty {
            fn is_same(&self, other: &Self, is_strict: bool) -> bool {
                let is_near = f64::from((self - other).abs()) <= TOLERANCE * f64::from(other.abs().max(1.0));
                self.to_bits() == other.to_bits() || (self.is_nan() && other.is_nan()) || (!is_strict && is_near)
            }
        }
    )*};
}
floats!(f32 f64);

impl<T: Same, const N: usize> Same for [T; N] {
    fn is_same(&self, other: &Self, is_strict: bool) -> bool {
        self.iter().zip(other).all(|(a, b)| a.is_same(b, is_strict))
    }
}
