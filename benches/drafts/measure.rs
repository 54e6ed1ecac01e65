//! The method: time both forms in turn, keep the best of each, and compare their results before and after.

use bytemuck::{Pod, cast_slice};
use ka::{Buffer, Device};
use std::fmt::Debug;
use std::hint::black_box;
use std::time::{Duration, Instant};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 9;

/// The best times of one workload, in milliseconds.
pub struct Times {
    pub ka: f64,
    pub rayon: f64,
}

pub struct Bench {
    pub device: Device,
    /// A kernel that a program spends its time in runs for seconds, so that is when it is timed.
    pub warm_up: Duration,
}

/// An element of a result.
pub trait Output: Pod + Debug + PartialEq {
    fn agrees(&self, expected: &Self) -> bool {
        self == expected
    }
}

impl Output for u8 {}
impl Output for u32 {}

impl Output for f32 {
    fn agrees(&self, expected: &Self) -> bool {
        (self - expected).abs() <= 1e-4 * expected.abs() + 1e-7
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
        mut launch: impl FnMut(&mut Buffer<T>) -> ka::Result<()>,
        mut rayon: impl FnMut(&mut [T]),
    ) -> Result<Times> {
        let (mut ours, mut theirs) = self.compare(len, &mut launch, &mut rayon)?;
        let mut with_ka = || launch(&mut ours).and_then(|()| self.device.synchronize());
        let start = Instant::now();
        while start.elapsed() < self.warm_up {
            with_ka()?;
        }
        let mut best = Times { ka: f64::INFINITY, rayon: f64::INFINITY };
        for _ in 0..ROUNDS {
            best.ka = best.ka.min(better_of_two(&mut with_ka)?);
            best.rayon = best.rayon.min(better_of_two(|| {
                rayon(black_box(&mut theirs));
                Ok(())
            })?);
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

/// The second run finds its own data in the cache, and the other form's threads asleep.
fn better_of_two(mut run: impl FnMut() -> ka::Result<()>) -> ka::Result<f64> {
    let mut milliseconds = || {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    Ok(milliseconds()?.min(milliseconds()?))
}
