//! Each workload as the safe `rayon` loop that a good Rust programmer would write.
//!
//! They take whichever algorithm suits a CPU, and walk slices so that rustc can vectorise them.

use crate::more_kernels::{Particle, advance, central_angle, scramble};
use rayon::prelude::*;

/// The elements of one task.
const CHUNK: usize = 4096;

/// Sets each element of `out` from the one at its position in `x`.
fn map<T: Send, X: Sync>(out: &mut [T], x: &[X], f: impl Fn(&X) -> T + Sync) {
    (out.par_chunks_mut(CHUNK), x.par_chunks(CHUNK))
        .into_par_iter()
        .for_each(|(out, x)| out.iter_mut().zip(x).for_each(|(out, x)| *out = f(x)));
}

fn map_pairs<T: Send, X: Sync + Copy>(out: &mut [T], x: &[X], y: &[X], f: impl Fn(X, X) -> T + Sync) {
    (out.par_chunks_mut(CHUNK), x.par_chunks(CHUNK), y.par_chunks(CHUNK))
        .into_par_iter()
        .for_each(|(out, x, y)| out.iter_mut().zip(x).zip(y).for_each(|((out, x), y)| *out = f(*x, *y)));
}

fn rows<T: Send>(out: &mut [T], n: usize, f: impl Fn(usize, &mut [T]) + Sync) {
    out.par_chunks_mut(n).enumerate().for_each(|(r, row)| f(r, row));
}

pub fn triad(a: &mut [f32], b: &[f32], c: &[f32], s: f32) {
    map_pairs(a, b, c, move |b, c| b + s * c);
}

pub fn reduce(sums: &mut [f32], x: &[f32]) {
    sums.par_iter_mut().zip(x.par_chunks(256)).for_each(|(sum, part)| {
        let mut lanes = [0.0; 16];
        part.chunks_exact(16).for_each(|row| lanes.iter_mut().zip(row).for_each(|(lane, x)| *lane += x));
        *sum = lanes.iter().sum();
    });
}

pub fn scan(out: &mut [u32], x: &[u32]) {
    out.par_chunks_mut(256).zip(x.par_chunks(256)).for_each(|(out, x)| {
        let mut sum = 0u32;
        for (out, x) in out.iter_mut().zip(x) {
            sum = sum.wrapping_add(*x);
            *out = sum;
        }
    });
}

pub fn histogram(bins: &mut [u32], x: &[u32]) {
    let count = |part: &[u32]| {
        let mut counts = [0; 256];
        part.iter().for_each(|value| counts[(value & 255) as usize] += 1);
        counts
    };
    for counts in x.par_chunks(16 * CHUNK).map(count).collect::<Vec<_>>() {
        bins.iter_mut().zip(counts).for_each(|(bin, count)| *bin += count);
    }
}

pub fn stencil(out: &mut [f32], u: &[f32], n: usize) {
    rows(out, n, |r, out| {
        let row = |r: usize| &u[r * n..][..n];
        if r == 0 || r == n - 1 {
            return out.copy_from_slice(row(r));
        }
        let (out, above, here, below) = (&mut out[..n], row(r - 1), row(r), row(r + 1));
        (out[0], out[n - 1]) = (here[0], here[n - 1]);
        for c in 1..n - 1 {
            out[c] = 0.25 * (above[c] + below[c] + here[c - 1] + here[c + 1]);
        }
    });
}

pub fn transpose(out: &mut [f32], a: &[f32], n: usize) {
    rows(out, 16 * n, |band, out| {
        for first in (0..n).step_by(16) {
            for (r, out) in out.chunks_exact_mut(n).enumerate() {
                (first..first + 16).for_each(|c| out[c] = a[c * n + band * 16 + r]);
            }
        }
    });
}

pub fn matmul(c: &mut [f32], a: &[f32], b: &[f32], n: usize) {
    rows(c, n, |i, c| {
        c.fill(0.0);
        for (a, b) in a[i * n..][..n].iter().zip(b.chunks_exact(n)) {
            c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
        }
    });
}

pub fn mandelbrot(out: &mut [u32], pitch: f32, limit: u32, n: usize) {
    rows(out, n, |r, out| {
        for (c, out) in out.iter_mut().enumerate() {
            let (x0, y0) = (c as f32 * pitch - 2.0, r as f32 * pitch - 1.5);
            let (mut x, mut y, mut steps) = (0.0f32, 0.0f32, 0);
            while steps < limit && x * x + y * y <= 4.0 {
                (x, y) = (x * x - y * y + x0, 2.0 * x * y + y0);
                steps += 1;
            }
            *out = steps;
        }
    });
}

pub fn nbody(force: &mut [[f32; 4]], bodies: &[[f32; 4]]) {
    force.par_iter_mut().zip(bodies).for_each(|(force, &[x, y, z, _])| {
        *force = bodies.iter().fold([0.0; 4], |[fx, fy, fz, _], &[bx, by, bz, mass]| {
            let (dx, dy, dz) = (bx - x, by - y, bz - z);
            let d2 = dx * dx + dy * dy + dz * dz + 0.01;
            let w = mass / (d2 * d2.sqrt());
            [fx + dx * w, fy + dy * w, fz + dz * w, 0.0]
        });
    });
}

pub fn black_scholes(call: &mut [f32], spot: &[f32], strike: &[f32], years: &[f32]) {
    fn normal_cdf(d: f32) -> f32 {
        let k = 1.0 / (1.0 + 0.231_641_9 * d.abs());
        let poly = k * (0.319_381_53 + k * (-0.356_563_78 + k * (1.781_477_9 + k * (-1.821_256 + k * 1.330_274_5))));
        let tail = 0.398_942_3 * (-0.5 * d * d).exp() * poly;
        if d > 0.0 { 1.0 - tail } else { tail }
    }
    let (rate, vol) = (0.02, 0.3);
    (call, spot, strike, years).into_par_iter().for_each(|(call, s, x, t)| {
        let spread = vol * t.sqrt();
        let d1 = ((s / x).ln() + (rate + 0.5 * vol * vol) * t) / spread;
        *call = s * normal_cdf(d1) - x * (-rate * t).exp() * normal_cdf(d1 - spread);
    });
}

pub fn stencil_3d(out: &mut [f32], u: &[f32], n: usize) {
    let planes = u.len() / (n * n);
    rows(out, n, |r, out| {
        let row = |r: usize| &u[r * n..][..n];
        if r / n == 0 || r / n == planes - 1 || r % n == 0 || r % n == n - 1 {
            return out.copy_from_slice(row(r));
        }
        let (out, here, [back, front, above, below]) = (&mut out[..n], row(r), [r - n, r + n, r - 1, r + 1].map(row));
        (out[0], out[n - 1]) = (here[0], here[n - 1]);
        for c in 1..n - 1 {
            out[c] = 0.4 * here[c] + 0.1 * (back[c] + front[c] + above[c] + below[c] + here[c - 1] + here[c + 1]);
        }
    });
}

pub fn particles(next: &mut [Particle], now: &[Particle], dt: f32) {
    map(next, now, move |p| advance(*p, dt));
}

pub fn gather(out: &mut [f32], x: &[f32], at: &[u32]) {
    map(out, at, |at| x[*at as usize]);
}

pub fn sparse_rows(y: &mut [f32], starts: &[u32], columns: &[u32], values: &[f32], x: &[f32]) {
    map_pairs(y, starts, &starts[1..], |start, end| {
        let row = start as usize..end as usize;
        values[row.clone()]
            .iter()
            .zip(&columns[row])
            .fold(0.0, |sum, (value, column)| sum + value * x[*column as usize])
    });
}

pub fn blur_bytes(out: &mut [u8], image: &[u8], n: usize) {
    rows(out, n, |r, out| {
        let [above, here, below] = [r.max(1) - 1, r, (r + 1).min(n - 1)].map(|r| &image[r * n..][..n]);
        let mut sums = vec![0u16; n + 2];
        for (((sum, a), b), c) in sums[1..].iter_mut().zip(above).zip(here).zip(below) {
            *sum = *a as u16 + 2 * *b as u16 + *c as u16;
        }
        (sums[0], sums[n + 1]) = (sums[1], sums[n]);
        for (out, near) in out.iter_mut().zip(sums.windows(3)) {
            *out = ((near[0] + 2 * near[1] + near[2] + 8) / 16) as u8;
        }
    });
}

pub fn hash(out: &mut [u32], keys: &[u32], rounds: u32) {
    map(out, keys, move |key| scramble(*key, rounds));
}

pub fn haversine(out: &mut [f64], latitudes: &[f64], longitudes: &[f64]) {
    map_pairs(out, latitudes, longitudes, central_angle);
}

pub fn bitonic(out: &mut [u32], keys: &[u32]) {
    out.par_chunks_mut(256).zip(keys.par_chunks(256)).for_each(|(out, keys)| {
        out.copy_from_slice(keys);
        out.sort_unstable();
    });
}
