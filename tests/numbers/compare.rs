//! Compares many expressions at once, of any type of number, with what the real crates give on the host.

use ka::half::{bf16, f16};
use ka::prelude::*;
use ka::{Feature, Result};
use std::fmt::Debug;
use std::num::FpCategory;

/// A result: what sort it is, and the bits of its one or two parts.
pub type Outcome = [u64; 3];

const ABSENT: u64 = 0;
const WHOLE: u64 = 1;
const HALF: u64 = 2;
const SINGLE: u64 = 3;
const DOUBLE: u64 = 4;

#[ka::device]
pub trait Observed {
    fn outcome(self) -> Outcome;
}

macro_rules! observed {
    ($($($ty:ty),*: |$x:ident| $outcome:expr;)*) => {$($(
        #[ka::device]
        impl Observed for $ty {
            fn outcome(self) -> Outcome {
                let $x = self;
                $outcome
            }
        }
    )*)*};
}
observed! {
    bool, i8, i16, i32, i64, isize, u8, u16, u32, usize: |x| [WHOLE, x as u64, 0];
    u64: |x| [WHOLE, x, 0];
    i128, u128: |x| [WHOLE, x as u64, (x >> 64) as u64];
    FpCategory: |x| [WHOLE, x as u64, 0];
    f16: |x| [HALF, x.to_bits().into(), 0];
    bf16: |x| x.to_f32().outcome();
    f32: |x| [SINGLE, x.to_bits().into(), 0];
    f64: |x| [DOUBLE, x.to_bits(), 0];
}

#[ka::device]
impl<T: Observed> Observed for Option<T> {
    fn outcome(self) -> Outcome {
        self.map_or([ABSENT; 3], T::outcome)
    }
}

#[ka::device]
impl<A: Observed, B: Observed> Observed for (A, B) {
    fn outcome(self) -> Outcome {
        let ([sort, first, _], [_, second, _]) = (self.0.outcome(), self.1.outcome());
        [sort, first, second]
    }
}

/// How near a float must be to the host's.
#[derive(Clone, Copy)]
pub enum Near {
    /// The same bits, on a device with strict floats.
    Bits,
    /// As `Bits` for an `f64` on the interpreter, whose transcendentals are the host's. Otherwise, for tame inputs only,
    /// so many epsilons of the result or of 1.
    Composed(f64),
    /// So many epsilons of the result, or of the second number if that is more.
    Within(f64, f64),
}

/// Inputs, of which the first few have no edge value.
pub struct Inputs<T> {
    pub all: Vec<[T; 3]>,
    tame: usize,
    are_floats: bool,
}

impl<T: Number> Inputs<T> {
    /// Random ones within `reach` of 0, each pair of the `edges`, and those mixed with numbers of any bits.
    pub fn new(reach: f64, edges: &[T]) -> Self {
        let mut rng = fastrand::Rng::with_seed(18);
        let mut all = Vec::from_iter((0..200).map(|_| [(); 3].map(|()| T::from_f64((rng.f64() * 2.0 - 1.0) * reach))));
        let tame = all.len();
        for (&x, &y) in edges.iter().flat_map(|x| edges.iter().map(move |y| (x, y))) {
            all.push([x, y, edges[rng.usize(..edges.len())]]);
        }
        let mut any = || match rng.u8(..4) {
            0 => edges[rng.usize(..edges.len())],
            _ => bytemuck::pod_read_unaligned(&rng.u128(..).to_le_bytes()[..size_of::<T>()]),
        };
        all.extend((0..if edges.is_empty() { 0 } else { 400 }).map(|_| [any(), any(), any()]));
        Self { all, tame, are_floats: T::from_f64(0.5) != T::ZERO }
    }

    pub fn floats() -> Self
    where
        T: Float,
    {
        let sizes = [T::INFINITY, T::MAX, T::MIN_POSITIVE, T::MIN_POSITIVE * T::EPSILON];
        let sizes = [0.0, 0.5, 1.0, 2.0, 2.5, 3.0].map(T::from_f64).into_iter().chain(sizes);
        Self::new(3.0, &Vec::from_iter(sizes.flat_map(|size| [size, -size]).chain([T::NAN])))
    }
}

/// Declares a module with these expressions of three inputs, as a kernel and as a function.
macro_rules! expressions {
    ($name:ident[$($param:ident: $($bound:tt)*)?]($inputs:pat_param => $ty:ty) { $($near:expr => $($expr:expr),+;)* }) => {
        mod $name {
            use super::*;
            use crate::compare::{Near, Near::*, Observed, Outcome};

            pub const RULES: &[(Near, &[&str])] = &[$(($near, &[$(stringify!($expr)),+])),*];
            const COUNT: usize = [$($(stringify!($expr)),+),*].len();

            #[ka::device]
            pub fn outcomes<$($param: $($bound)*)?>($inputs: [$ty; 3]) -> [Outcome; COUNT] {
                [$($(Observed::outcome($expr)),+),*]
            }

            #[ka::kernel]
            pub fn evaluate<$($param: $($bound)*)?>(out: &mut [[Outcome; COUNT]], inputs: &[[$ty; 3]]) {
                out[ka::global_id()] = outcomes::<$($param)?>(inputs[ka::global_id()]);
            }
        }
    };
}

/// Compares each of those expressions, on each of these inputs, with the host's.
macro_rules! compare {
    ($device:expr, $name:ident$(::<$ty:ty>)?, $inputs:expr) => {{
        let inputs: crate::compare::Inputs<_> = $inputs;
        let mut out = $device.alloc(inputs.all.len())?;
        $device.launch(out.len(), $name::evaluate$(::<$ty>)?(&mut out, &$device.upload(&inputs.all)?))?;
        crate::compare::check(&$device, &inputs, &out, $name::outcomes$(::<$ty>)?, $name::RULES)
    }};
}

pub fn check<T: Element + Debug, const N: usize>(
    device: &Device,
    inputs: &Inputs<T>,
    found: &DeviceSlice<[Outcome; N]>,
    on_host: fn([T; 3]) -> [Outcome; N],
    rules: &[(Near, &[&str])],
) -> Result<()> {
    let (is_strict, mut failures) = (device.info().has(Feature::StrictFloats), std::collections::BTreeMap::new());
    for (position, (&input, found)) in inputs.all.iter().zip(found.to_vec()?).enumerate() {
        let rules = rules.iter().flat_map(|(near, texts)| texts.iter().map(move |text| (*near, *text)));
        for ((near, text), (found, expected)) in rules.zip(found.into_iter().zip(on_host(input))) {
            let is_tame = position < inputs.tame;
            let (epsilons, floor) = match near {
                _ if !is_strict && !is_tame && inputs.are_floats => continue,
                _ if !is_strict => (1e4, 1.0),
                Near::Composed(_) if device.backend() == "interpreter" && expected[0] == DOUBLE => (0.0, 0.0),
                Near::Composed(_) if !is_tame => continue,
                Near::Composed(epsilons) => (epsilons, 1.0),
                Near::Bits => (0.0, 0.0),
                Near::Within(epsilons, floor) => (epsilons, floor),
            };
            if !agree(found, expected, epsilons, floor) {
                let [found, expected] =
                    [found, expected].map(|it| floats(it).map_or(format!("{it:?}"), |it| format!("{:?}", it.0)));
                failures.entry(text).or_insert(format!("of {input:?} is {found}, and on the host {expected}"));
            }
        }
    }
    assert!(failures.is_empty(), "for `{}`: {failures:#?}", std::any::type_name::<T>());
    Ok(())
}

/// Its parts, and the epsilon and the least normal number of their type.
fn floats([sort, parts @ ..]: Outcome) -> Option<([f64; 2], [f64; 2])> {
    match sort {
        HALF => Some((
            parts.map(|bits| f16::from_bits(bits as u16).into()),
            [f16::EPSILON, f16::MIN_POSITIVE].map(f64::from),
        )),
        SINGLE => Some((
            parts.map(|bits| f32::from_bits(bits as u32).into()),
            [f32::EPSILON, f32::MIN_POSITIVE].map(f64::from),
        )),
        DOUBLE => Some((parts.map(f64::from_bits), [f64::EPSILON, f64::MIN_POSITIVE])),
        _ => None,
    }
}

fn agree(found: Outcome, expected: Outcome, epsilons: f64, floor: f64) -> bool {
    let (Some((found, _)), Some((expected, [epsilon, least]))) = (floats(found), floats(expected)) else {
        return found == expected;
    };
    let size =
        expected.into_iter().filter(|part| part.is_finite()).fold(floor.max(least), |size, it| size.max(it.abs()));
    let is_near = |a: f64, b: f64| epsilons > 0.0 && (a - b).abs() / size <= epsilons * epsilon;
    found
        .into_iter()
        .zip(expected)
        .all(|(a, b)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan() || is_near(a, b))
}
