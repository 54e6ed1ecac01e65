//! The method: time the forms in turn, keep the best of each, and compare their results before and after.

use crate::ispc::{Twin, Width};
use bytemuck::{Pod, cast_slice};
use ka::{Buffer, Device};
use std::convert::Infallible;
use std::fmt::Debug;
use std::hint::black_box;
use std::time::{Duration, Instant};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 9;

/// The best times of one workload, in milliseconds.
pub struct Times {
    pub ka: f64,
    pub rayon: f64,
    /// At the best width, with the name of its target.
    pub ispc: Option<(f64, String)>,
}

pub struct Bench {
    pub device: Device,
    /// A kernel that a program spends its time in runs for seconds, so that is when it is timed.
    pub warm_up: Duration,
    /// Empty where ISPC is left out.
    pub widths: Vec<Width>,
}

/// An element of a result.
pub trait Output: Pod + Debug + PartialEq {
    /// The share of ISPC's results that may be far off, as where rounding decides whether a ray grazes a sphere.
    const STRAYS: f64 = 0.0;

    fn agrees(&self, expected: &Self) -> bool {
        self == expected
    }

    /// For a form that fuses its multiply-adds, and so rounds otherwise.
    fn is_near(&self, expected: &Self) -> bool {
        self.agrees(expected)
    }
}

impl Output for u8 {}
impl Output for u32 {}
impl Output for i32 {}
impl Output for f64 {}
impl<const N: usize> Output for [u8; N] {}
impl<const N: usize> Output for [u32; N] {}
impl<const N: usize> Output for [f64; N] {}

impl Output for f32 {
    const STRAYS: f64 = 1.5e-3;

    fn agrees(&self, expected: &Self) -> bool {
        (self - expected).abs() <= 1e-4 * expected.abs() + 1e-7
    }

    fn is_near(&self, expected: &Self) -> bool {
        (self - expected).abs() <= 5e-3 * expected.abs()
    }
}

impl<const N: usize> Output for [f32; N] {
    fn agrees(&self, expected: &Self) -> bool {
        self.iter().zip(expected).all(|(found, expected)| found.agrees(expected))
    }
}

impl Bench {
    /// Each form gets an output of `len` zeros.
    pub fn race<T: Output>(
        &self,
        len: usize,
        launch: impl FnMut(&mut Buffer<T>) -> ka::Result<()>,
        rayon: impl FnMut(&mut [T]),
    ) -> Result<Times> {
        self.race_with_ispc(None, len, launch, rayon)
    }

    pub fn race_with_ispc<T: Output>(
        &self,
        mut twin: Option<Twin>,
        len: usize,
        mut launch: impl FnMut(&mut Buffer<T>) -> ka::Result<()>,
        mut rayon: impl FnMut(&mut [T]),
    ) -> Result<Times> {
        let (mut ours, mut theirs) = self.compare(len, &mut launch, &mut rayon)?;
        if let Some(twin) = &mut twin {
            self.widths.iter().try_for_each(|width| compare_twin(twin, width, &theirs))?;
        }
        let mut with_ka = || launch(&mut ours).and_then(|()| self.device.synchronize());
        let start = Instant::now();
        while start.elapsed() < self.warm_up {
            with_ka()?;
        }
        let mut best = Times { ka: f64::INFINITY, rayon: f64::INFINITY, ispc: None };
        for _ in 0..ROUNDS {
            best.ka = best.ka.min(better_of_two(&mut with_ka)?);
            best.rayon = best.rayon.min(better_of_two(|| {
                rayon(black_box(&mut theirs));
                Ok::<_, Infallible>(())
            })?);
            let Some(twin) = &mut twin else { continue };
            for width in &self.widths {
                // Timed from inside the pool, it does not wait for a thread to wake at either end.
                let time = rayon::scope(|_| better_of_two(|| twin.run(width)))?;
                if best.ispc.as_ref().is_none_or(|best| time < best.0) {
                    best.ispc = Some((time, width.target.clone()));
                }
            }
        }
        self.compare(len, &mut launch, &mut rayon)?;
        Ok(best)
    }

    fn compare<T: Output>(
        &self,
        len: usize,
        launch: impl FnOnce(&mut Buffer<T>) -> ka::Result<()>,
        rayon: impl FnOnce(&mut [T]),
    ) -> Result<(Buffer<T>, Vec<T>)> {
        let (mut ours, mut theirs) = (self.device.zeros(len)?, vec![T::zeroed(); len]);
        launch(&mut ours)?;
        rayon(&mut theirs);
        let found = ours.to_vec()?;
        if let Some(at) = (0..len).find(|&at| !found[at].agrees(&theirs[at])) {
            return Err(format!("element {at} is {:?} from ka, and {:?} from rayon", found[at], theirs[at]).into());
        }
        if cast_slice::<T, u8>(&theirs).iter().all(|&byte| byte == 0) {
            return Err("the result is all zeros".into());
        }
        Ok((ours, theirs))
    }
}

fn compare_twin<T: Output>(twin: &mut Twin, width: &Width, expected: &[T]) -> Result<()> {
    twin.output().fill(T::zeroed());
    twin.run(width)?;
    let found = twin.output::<T>();
    let strays = Vec::from_iter((0..expected.len()).filter(|&at| !found[at].is_near(&expected[at])));
    if strays.len() as f64 > T::STRAYS * expected.len() as f64 {
        let (count, at, target) = (strays.len(), strays[0], &width.target);
        let first = format!("{at} is {:?} from ISPC's {target}, and {:?} from rayon", found[at], expected[at]);
        return Err(format!("{count} elements differ: {first}").into());
    }
    Ok(())
}

/// The second run finds its own data in the cache, and the other form's threads asleep.
fn better_of_two<E>(mut run: impl FnMut() -> std::result::Result<(), E>) -> std::result::Result<f64, E> {
    let mut milliseconds = || {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    Ok(milliseconds()?.min(milliseconds()?))
}
