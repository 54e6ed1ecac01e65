//! Kernels as their authors first wrote them, with no thought for the compiler.

use bytemuck::{Pod, Zeroable};
use ka::prelude::*;

/// The directions of a D2Q9 lattice, and the weight of each.
pub const CX: [i32; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
pub const CY: [i32; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
pub const WEIGHT: [f32; 9] = [4. / 9., 1. / 9., 1. / 9., 1. / 9., 1. / 9., 1. / 36., 1. / 36., 1. / 36., 1. / 36.];

#[ka::device]
#[inline(always)]
pub fn collide(mut f: [f32; 9], omega: f32) -> [f32; 9] {
    let (mut rho, mut ux, mut uy) = (0.0f32, 0.0f32, 0.0f32);
    for q in 0..9 {
        rho += f[q];
        ux += CX[q] as f32 * f[q];
        uy += CY[q] as f32 * f[q];
    }
    let (ux, uy) = (ux / rho, uy / rho);
    for q in 0..9 {
        let cu = 3.0 * (CX[q] as f32 * ux + CY[q] as f32 * uy);
        let equilibrium = WEIGHT[q] * rho * (1.0 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy));
        f[q] += omega * (equilibrium - f[q]);
    }
    f
}

/// The next place, this one and the one before, on a ring.
#[ka::device]
#[inline(always)]
pub fn ring(i: usize, n: usize) -> [usize; 3] {
    [if i + 1 == n { 0 } else { i + 1 }, i, if i == 0 { n - 1 } else { i - 1 }]
}

#[ka::kernel]
pub fn lbm_soa(mut to: ViewMut<f32, 3>, from: View<f32, 3>, omega: f32) {
    let [y, x] = global_index();
    let [_, ny, nx] = from.shape();
    let (ys, xs) = (ring(y, ny), ring(x, nx));
    let mut f = [0.0f32; 9];
    for q in 0..9 {
        f[q] = from[[q, ys[(CY[q] + 1) as usize], xs[(CX[q] + 1) as usize]]];
    }
    let f = collide(f, omega);
    for q in 0..9 {
        to[[q, y, x]] = f[q];
    }
}

#[ka::kernel]
pub fn lbm_aos(mut to: ViewMut<[f32; 9], 2>, from: View<[f32; 9], 2>, omega: f32) {
    let [y, x] = global_index();
    let [ny, nx] = from.shape();
    let (ys, xs) = (ring(y, ny), ring(x, nx));
    let mut f = [0.0f32; 9];
    for q in 0..9 {
        f[q] = from[[ys[(CY[q] + 1) as usize], xs[(CX[q] + 1) as usize]]][q];
    }
    to[[y, x]] = collide(f, omega);
}

#[ka::device]
#[inline]
pub fn sample(image: &[f32], h: usize, w: usize, m: [f32; 6], y: usize, x: usize) -> f32 {
    let u = m[0] * x as f32 + m[1] * y as f32 + m[2];
    let v = m[3] * x as f32 + m[4] * y as f32 + m[5];
    if u < 0.0 || v < 0.0 || u >= (w - 1) as f32 || v >= (h - 1) as f32 {
        return 0.0;
    }
    let (i, j) = (v as usize, u as usize);
    let (fv, fu, at) = (v - i as f32, u - j as f32, i * w + j);
    let top = image[at] * (1.0 - fu) + image[at + 1] * fu;
    let bottom = image[at + w] * (1.0 - fu) + image[at + w + 1] * fu;
    top * (1.0 - fv) + bottom * fv
}

#[ka::kernel]
pub fn warp(out: &mut [f32], image: &[f32], h: usize, w: usize, m: [f32; 6]) {
    let [y, x] = global_index();
    out[y * w + x] = sample(image, h, w, m, y, x);
}

/// The "valid" part of a convolution whose size is known only at run time.
#[ka::kernel]
pub fn conv2d(mut out: ViewMut<f32, 2>, image: View<f32, 2>, taps: View<f32, 2>) {
    let [y, x] = global_index();
    let [th, tw] = taps.shape();
    let mut sum = 0.0f32;
    for dy in 0..th {
        for dx in 0..tw {
            sum += taps[[dy, dx]] * image[[y + dy, x + dx]];
        }
    }
    out[[y, x]] = sum;
}

/// On a torus.
#[ka::kernel]
pub fn life(mut next: ViewMut<u8, 2>, now: View<u8, 2>) {
    let [y, x] = global_index();
    let [h, w] = now.shape();
    let (up, down, left, right) = ((y + h - 1) % h, (y + 1) % h, (x + w - 1) % w, (x + 1) % w);
    let around = now[[up, left]]
        + now[[up, x]]
        + now[[up, right]]
        + now[[y, left]]
        + now[[y, right]]
        + now[[down, left]]
        + now[[down, x]]
        + now[[down, right]];
    next[[y, x]] = (around == 3 || (around == 2 && now[[y, x]] == 1)) as u8;
}

#[ka::device]
pub fn softmax_row(out: &mut [f32], x: &[f32]) {
    let max = x.iter().fold(f32::MIN, |a, &b| a.max(b));
    let mut sum = 0.0f32;
    for (out, &x) in out.iter_mut().zip(x) {
        *out = (x - max).exp();
        sum += *out;
    }
    for out in out.iter_mut() {
        *out /= sum;
    }
}

#[ka::kernel]
pub fn softmax(out: &mut [f32], x: &[f32], n: usize) {
    let at = global_id() * n;
    softmax_row(&mut out[at..at + n], &x[at..at + n]);
}

#[ka::device]
pub fn nearest(point: &[f32], centres: &[f32]) -> u32 {
    let (mut best, mut least) = (0, f32::MAX);
    for (k, centre) in centres.chunks(point.len()).enumerate() {
        let distance: f32 = point.iter().zip(centre).map(|(&p, &c)| (p - c) * (p - c)).sum();
        if distance < least {
            (best, least) = (k as u32, distance);
        }
    }
    best
}

#[ka::kernel]
pub fn kmeans(label: &mut [u32], points: &[f32], centres: &[f32], dims: usize) {
    let i = global_id();
    label[i] = nearest(&points[i * dims..(i + 1) * dims], centres);
}

#[derive(Clone, Copy, Pod, Zeroable, ka::Value)]
#[repr(C)]
pub struct Node {
    pub low: [f32; 3],
    pub high: [f32; 3],
    /// The left child, which the right follows; or a leaf's first sphere.
    pub first: u32,
    /// A leaf's spheres, or 0.
    pub count: u32,
}

/// The distance to the nearest sphere along the ray through a pixel. In `PACKETS`, a subgroup enters each box that any of
/// its rays does.
#[ka::device]
pub fn trace<const PACKETS: bool>(nodes: &[Node], spheres: &[[f32; 4]], y: usize, x: usize, size: usize) -> f32 {
    let origin = [0.5f32, 0.5, -1.0];
    let (dx, dy) = (((x as f32 + 0.5) / size as f32 - 0.5) * 0.8, ((y as f32 + 0.5) / size as f32 - 0.5) * 0.8);
    let length = (dx * dx + dy * dy + 1.0).sqrt();
    let direction = [dx / length, dy / length, 1.0 / length];
    let inverse = direction.map(|d| 1.0 / d);
    let (mut stack, mut depth, mut best) = ([0u32; 32], 1, 100.0f32);
    while depth > 0 {
        depth -= 1;
        let node = nodes[stack[depth] as usize];
        let (mut enter, mut leave) = (0.0f32, best);
        for axis in 0..3 {
            let a = (node.low[axis] - origin[axis]) * inverse[axis];
            let b = (node.high[axis] - origin[axis]) * inverse[axis];
            enter = enter.max(a.min(b));
            leave = leave.min(a.max(b));
        }
        if (PACKETS && ka::subgroup::all(enter > leave)) || (!PACKETS && enter > leave) {
            continue;
        }
        if node.count == 0 {
            stack[depth] = node.first + 1;
            stack[depth + 1] = node.first;
            depth += 2;
        }
        for s in node.first..node.first + node.count {
            let [cx, cy, cz, radius] = spheres[s as usize];
            let (ox, oy, oz) = (cx - origin[0], cy - origin[1], cz - origin[2]);
            let along = ox * direction[0] + oy * direction[1] + oz * direction[2];
            let inside = along * along - (ox * ox + oy * oy + oz * oz) + radius * radius;
            if inside > 0.0 {
                best = best.min(along - inside.sqrt());
            }
        }
    }
    best
}

#[ka::kernel]
pub fn bvh<const PACKETS: bool>(out: &mut [f32], nodes: &[Node], spheres: &[[f32; 4]], size: usize) {
    let [y, x] = global_index();
    out[y * size + x] = trace::<PACKETS>(nodes, spheres, y, x, size);
}

/// A matrix in compressed sparse rows, times a vector.
#[ka::kernel]
pub fn sparse(y: &mut [f32], starts: &[u32], columns: &[u32], values: &[f32], x: &[f32]) {
    let row = global_id();
    let mut sum = 0.0f32;
    for k in starts[row] as usize..starts[row + 1] as usize {
        sum += values[k] * x[columns[k] as usize];
    }
    y[row] = sum;
}

/// Cloud-in-cell: four cells, and the share of each.
#[ka::device]
#[inline]
pub fn cloud(p: [f32; 2], n: usize) -> [(usize, f32); 4] {
    let (x, y) = (p[0] * (n - 1) as f32, p[1] * (n - 1) as f32);
    let (i, j) = (y as usize, x as usize);
    let (fy, fx, at) = (y - i as f32, x - j as f32, i * n + j);
    [(at, (1.0 - fy) * (1.0 - fx)), (at + 1, (1.0 - fy) * fx), (at + n, fy * (1.0 - fx)), (at + n + 1, fy * fx)]
}

#[ka::kernel]
pub fn pic_scatter(grid: &[Atomic<f32>], particles: &[[f32; 2]], n: usize) {
    for (cell, share) in cloud(particles[global_id()], n) {
        grid[cell].fetch_add(share);
    }
}

#[ka::device]
#[inline]
pub fn butterfly(a: [f32; 2], b: [f32; 2], w: [f32; 2]) -> ([f32; 2], [f32; 2]) {
    let t = [b[0] * w[0] - b[1] * w[1], b[0] * w[1] + b[1] * w[0]];
    ([a[0] + t[0], a[1] + t[1]], [a[0] - t[0], a[1] - t[1]])
}

/// One radix-2 Stockham pass. `twiddles` has this pass's `half` factors.
#[ka::kernel]
pub fn fft_pass(to: &mut [[f32; 2]], from: &[[f32; 2]], twiddles: &[[f32; 2]]) {
    let (i, half) = (global_id(), twiddles.len());
    let (block, k) = (i / half, i % half);
    let (sum, difference) = butterfly(from[i], from[i + from.len() / 2], twiddles[k]);
    to[2 * block * half + k] = sum;
    to[2 * block * half + k + half] = difference;
}

/// Multigrid's prolongation: each coarse cell is added to the four fine cells that it covers.
#[ka::kernel]
pub fn prolong(mut f: ViewMut<f32, 2>, c: View<f32, 2>) {
    let [i, j] = global_index();
    f[[i, j]] += c[[i / 2, j / 2]];
}

/// A plain product. The host passes `b` as a permuted view, which makes it A * B^T.
#[ka::kernel]
pub fn times_transpose(mut c: ViewMut<f32, 2>, a: View<f32, 2>, b: View<f32, 2>) {
    let [i, j] = global_index();
    let mut sum = 0.0f32;
    for k in 0..a.shape()[1] {
        sum += a[[i, k]] * b[[k, j]];
    }
    c[[i, j]] = sum;
}

/// Adds a number to each row. `y` and `x` are plain, and only the small table is a permuted view.
#[ka::kernel]
pub fn bias(mut y: ViewMut<f32, 2>, x: View<f32, 2>, table: View<f32, 2>, layer: usize) {
    let [i, j] = global_index();
    y[[i, j]] = x[[i, j]] + table[[i, layer]];
}
