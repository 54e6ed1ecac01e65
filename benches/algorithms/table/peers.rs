//! What a careful user of `rayon` would write. The sums are free to reorder, as ours are not.

use rayon::prelude::*;
use std::iter::Sum;
use std::ops::Add;

/// The elements of one task.
const CHUNK: usize = 1 << 16;

/// Independent sums, which the compiler makes into vectors.
const LANES: usize = 32;

pub trait Summand: Copy + Default + Send + Sync + Sum + Add<Output = Self> {}
impl Summand for u32 {}
impl Summand for f32 {}

fn serial_sum<T: Summand>(x: &[T]) -> T {
    let ((rows, rest), mut lanes) = (x.as_chunks::<LANES>(), [T::default(); LANES]);
    for row in rows {
        lanes = std::array::from_fn(|lane| lanes[lane] + row[lane]);
    }
    lanes.iter().chain(rest).copied().sum()
}

pub fn sum<T: Summand>(x: &[T]) -> T {
    x.par_chunks(CHUNK).map(serial_sum).sum()
}

/// The length is a multiple of [`LANES`].
pub fn dot(x: &[f32], y: &[f32]) -> f32 {
    let serial = |(x, y): (&[f32], &[f32])| {
        let mut lanes = [0.0; LANES];
        for (x, y) in x.as_chunks::<LANES>().0.iter().zip(y.as_chunks::<LANES>().0) {
            lanes = std::array::from_fn(|lane| lanes[lane] + x[lane] * y[lane]);
        }
        lanes.iter().sum::<f32>()
    };
    x.par_chunks(CHUNK).zip(y.par_chunks(CHUNK)).map(serial).sum()
}

pub fn row_sums(out: &mut [f32], x: &[f32]) {
    let width = x.len() / out.len();
    out.par_iter_mut().zip(x.par_chunks(width)).for_each(|(sum, row)| *sum = serial_sum(row));
}

pub fn column_sums(x: &[f32], width: usize) -> Vec<f32> {
    let add = |mut sums: Vec<f32>, row: &[f32]| {
        sums.iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
        sums
    };
    x.par_chunks(width).fold(|| vec![0.0; width], add).reduce(|| vec![0.0; width], |a, b| add(a, &b))
}

/// Sums each chunk, and then scans each from the sum of those before it.
pub fn inclusive_scan<T: Summand>(x: &mut [T]) {
    let mut carries: Vec<T> = x.par_chunks(CHUNK).map(serial_sum).collect();
    carries.iter_mut().fold(T::default(), |before, sum| before + std::mem::replace(sum, before));
    x.par_chunks_mut(CHUNK).zip(carries).for_each(|(chunk, mut total)| {
        for element in chunk {
            total = total + *element;
            *element = total;
        }
    });
}

/// Each key and its position make one word, so an unstable sort keeps equal keys in order.
pub fn argsort(order: &mut [u32], keys: &[u32]) {
    let mut pairs: Vec<u64> = keys.par_iter().enumerate().map(|(at, &key)| u64::from(key) << 32 | at as u64).collect();
    pairs.par_sort_unstable();
    order.par_iter_mut().zip(pairs).for_each(|(at, pair)| *at = pair as u32);
}
