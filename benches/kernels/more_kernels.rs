//! Kernels of other shapes, which show whether the compiler is general. They have no tuned form.
use ka::prelude::*;

#[ka::kernel]
pub fn stencil_3d(mut out: ViewMut<f32, 3>, u: View<f32, 3>) {
    let [p, r, c] = global_index();
    let [planes, rows, cols] = u.shape();
    let mut value = u[[p, r, c]];
    if p > 0 && r > 0 && c > 0 && p < planes - 1 && r < rows - 1 && c < cols - 1 {
        let across = u[[p - 1, r, c]] + u[[p + 1, r, c]] + u[[p, r - 1, c]] + u[[p, r + 1, c]];
        value = 0.4 * value + 0.1 * (across + u[[p, r, c - 1]] + u[[p, r, c + 1]]);
    }
    out[[p, r, c]] = value;
}

#[derive(Clone, Copy, ka::Value, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Particle {
    pub x: f32,
    pub y: f32,
    pub vx: f32,
    pub vy: f32,
}

/// A step under a pull towards the origin, with a floor to bounce on.
#[ka::device]
pub fn advance(mut p: Particle, dt: f32) -> Particle {
    let d2 = p.x * p.x + p.y * p.y + 0.01;
    let pull = dt / (d2 * d2.sqrt());
    p.vx -= p.x * pull;
    p.vy -= p.y * pull;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    if p.y < 1.0 {
        p.vy = -p.vy;
    }
    p
}

#[ka::kernel]
pub fn particles(next: &mut [Particle], now: &[Particle], dt: f32) {
    next[global_id()] = advance(now[global_id()], dt);
}

#[ka::kernel]
pub fn gather(out: &mut [f32], x: &[f32], at: &[u32]) {
    out[global_id()] = x[at[global_id()] as usize];
}

/// A sparse matrix, in compressed rows of uneven length, times a vector.
#[ka::kernel]
pub fn sparse_rows(y: &mut [f32], starts: &[u32], columns: &[u32], values: &[f32], x: &[f32]) {
    let row = global_id();
    let mut sum = 0.0;
    for k in starts[row] as usize..starts[row + 1] as usize {
        sum += values[k] * x[columns[k] as usize];
    }
    y[row] = sum;
}

/// A 3 × 3 binomial filter, which repeats the pixels at the edges.
#[ka::kernel]
pub fn blur_bytes(mut out: ViewMut<u8, 2>, image: View<u8, 2>) {
    let [r, c] = global_index();
    let [rows, cols] = image.shape();
    let (left, right) = (c.max(1) - 1, (c + 1).min(cols - 1));
    let row = |r| image[[r, left]] as u32 + 2 * image[[r, c]] as u32 + image[[r, right]] as u32;
    out[[r, c]] = ((row(r.max(1) - 1) + 2 * row(r) + row((r + 1).min(rows - 1)) + 8) / 16) as u8;
}

#[ka::device]
pub fn scramble(mut h: u32, rounds: u32) -> u32 {
    for round in 0..rounds {
        h = (h ^ (h >> 16)).wrapping_mul(0x7feb_352d);
        h = (h ^ (h >> 15)).wrapping_mul(0x846c_a68b).wrapping_add(round);
    }
    h
}

#[ka::kernel]
pub fn hash(out: &mut [u32], keys: &[u32], rounds: u32) {
    out[global_id()] = scramble(keys[global_id()], rounds);
}

/// The angle on a sphere from a fixed point.
#[ka::device]
pub fn central_angle(latitude: f64, longitude: f64) -> f64 {
    let (north, east) = ((0.5 * (latitude - 0.25)).sin(), (0.5 * (longitude + 0.75)).sin());
    2.0 * (north * north + 0.968_912 * latitude.cos() * east * east).sqrt().asin()
}

#[ka::kernel]
pub fn haversine(out: &mut [f64], latitudes: &[f64], longitudes: &[f64]) {
    out[global_id()] = central_angle(latitudes[global_id()], longitudes[global_id()]);
}

/// Each group sorts 256 keys with a bitonic network.
#[ka::kernel(group = 256)]
pub fn bitonic(out: &mut [u32], keys: &[u32]) {
    let part = shared::<[u32; 256]>();
    let l = local_id();
    let mut mine = keys[global_id()];
    let mut run = 2;
    while run <= 256 {
        let mut step = run / 2;
        while step > 0 {
            part[l] = mine;
            barrier();
            let other = part[l ^ step];
            mine = if (l & run == 0) == (l & step == 0) { mine.min(other) } else { mine.max(other) };
            barrier();
            step /= 2;
        }
        run *= 2;
    }
    out[global_id()] = mine;
}
