//! The drafts with an item for each cell of a grid, and their peers.

use crate::inputs::{cells, floats};
use crate::ispc::Twin;
use crate::kernels::{self, CX, CY, collide, ring, sample};
use crate::measure::{Bench, Result, Times};
use bytemuck::cast_slice;
use rayon::prelude::*;
use std::hint::black_box;

pub fn lbm_soa(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (ny, nx, omega) = black_box((600, 1000, 1.2f32));
    let from = floats(9 * ny * nx, 1, 0.1..0.12);
    let buffer = device.upload(&from)?;
    // SAFETY: both lattices have nine planes of `ny` by `nx`.
    let twin = unsafe { Twin::new("lbm_soa", ny, 4 * from.len(), [cast_slice(&from), cast_slice(&[omega])], [ny, nx]) };
    bench.race_with_ispc::<f32>(
        Some(twin),
        from.len(),
        |to| device.launch([ny, nx], kernels::lbm_soa(to.view_mut([9, ny, nx])?, buffer.view([9, ny, nx])?, omega)),
        |to| {
            let mut planes: Vec<_> = to.chunks_mut(ny * nx).map(|plane| plane.chunks_mut(nx)).collect();
            let rows: Vec<[&mut [f32]; 9]> =
                (0..ny).map(|_| std::array::from_fn(|q| planes[q].next().unwrap())).collect();
            rows.into_par_iter().enumerate().for_each(|(y, out)| {
                let ys = ring(y, ny);
                let rows: [&[f32]; 9] =
                    std::array::from_fn(|q| &from[(q * ny + ys[(CY[q] + 1) as usize]) * nx..][..nx]);
                for x in [0, nx - 1] {
                    let xs = ring(x, nx);
                    let f = collide(std::array::from_fn(|q| rows[q][xs[(CX[q] + 1) as usize]]), omega);
                    (0..9).for_each(|q| out[q][x] = f[q]);
                }
                let inner = nx - 2;
                let rows: [&[f32]; 9] = std::array::from_fn(|q| &rows[q][(1 - CX[q]) as usize..][..inner]);
                let out = out.map(|row| &mut row[1..][..inner]);
                for x in 0..inner {
                    let mut f = [0.0; 9];
                    for q in 0..9 {
                        f[q] = rows[q][x];
                    }
                    let f = collide(f, omega);
                    for q in 0..9 {
                        out[q][x] = f[q];
                    }
                }
            })
        },
    )
}

pub fn lbm_aos(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (ny, nx, omega) = black_box((600, 1000, 1.2));
    let from = floats(9 * ny * nx, 1, 0.1..0.12);
    let from: &[[f32; 9]] = cast_slice(&from);
    let buffer = device.upload(from)?;
    bench.race::<[f32; 9]>(
        from.len(),
        |to| device.launch([ny, nx], kernels::lbm_aos(to.view_mut([ny, nx])?, buffer.view([ny, nx])?, omega)),
        |to| {
            to.par_chunks_mut(nx).enumerate().for_each(|(y, out)| {
                let rows = ring(y, ny).map(|y| &from[y * nx..][..nx]);
                for (x, out) in out.iter_mut().enumerate() {
                    let xs = ring(x, nx);
                    let mut f = [0.0; 9];
                    for q in 0..9 {
                        f[q] = rows[(CY[q] + 1) as usize][xs[(CX[q] + 1) as usize]][q];
                    }
                    *out = collide(f, omega);
                }
            })
        },
    )
}

pub fn warp(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (h, w, m) = black_box((1080, 1920, [0.9f32, 0.2, -20.0, -0.2, 0.9, 200.0]));
    let image = floats(h * w, 4, 0.0..1.0);
    let buffer = device.upload(&image)?;
    // SAFETY: both images are `h` by `w`, and it samples only inside.
    let twin = unsafe { Twin::new("warp", h, 4 * h * w, [cast_slice(&image), cast_slice(&m)], [h, w]) };
    bench.race_with_ispc::<f32>(
        Some(twin),
        h * w,
        |out| device.launch([h, w], kernels::warp(out, &buffer, h, w, m)),
        |out| {
            out.par_chunks_mut(w).enumerate().for_each(|(y, out)| {
                out.iter_mut().enumerate().for_each(|(x, out)| *out = sample(&image, h, w, m, y, x))
            })
        },
    )
}

pub fn conv2d(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (h, w, k) = black_box((1080, 1920, 7));
    let (ih, iw) = (h + k - 1, w + k - 1);
    let (image, taps) = (floats(ih * iw, 5, 0.0..1.0), floats(k * k, 6, 0.0..1.0));
    let (our_image, our_taps) = (device.upload(&image)?, device.upload(&taps)?);
    // SAFETY: the image is larger than the output by `k - 1` each way.
    let twin = unsafe { Twin::new("conv2d", h, 4 * h * w, [cast_slice(&image), cast_slice(&taps)], [w, k]) };
    bench.race_with_ispc::<f32>(
        Some(twin),
        h * w,
        |out| {
            device.launch(
                [h, w],
                kernels::conv2d(out.view_mut([h, w])?, our_image.view([ih, iw])?, our_taps.view([k, k])?),
            )
        },
        |out| {
            // The same sums in the same order, with the row as the inner loop.
            out.par_chunks_mut(w).enumerate().for_each(|(y, out)| {
                out.fill(0.0);
                for (dy, taps) in taps.chunks(k).enumerate() {
                    for (dx, tap) in taps.iter().enumerate() {
                        out.iter_mut().zip(&image[(y + dy) * iw + dx..]).for_each(|(out, p)| *out += tap * p);
                    }
                }
            })
        },
    )
}

pub fn life(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (h, w) = black_box((3000, 3000));
    let now = cells(h * w);
    let buffer = device.upload(&now)?;
    // SAFETY: both boards are `h` by `w`.
    let twin = unsafe { Twin::new("life", h, h * w, [&now, &[]], [h, w]) };
    bench.race_with_ispc::<u8>(
        Some(twin),
        h * w,
        |next| device.launch([h, w], kernels::life(next.view_mut([h, w])?, buffer.view([h, w])?)),
        |next| {
            next.par_chunks_mut(w).enumerate().for_each(|(y, out)| {
                let [a, b, c] = ring(y, h).map(|y| &now[y * w..][..w]);
                let rule = |around: u8, me: u8| (around == 3 || (around == 2 && me == 1)) as u8;
                for (((out, a), b), c) in out[1..].iter_mut().zip(a.windows(3)).zip(b.windows(3)).zip(c.windows(3)) {
                    *out = rule(a[0] + a[1] + a[2] + b[0] + b[2] + c[0] + c[1] + c[2], b[1]);
                }
                for x in [0, w - 1] {
                    let [r, _, l] = ring(x, w);
                    out[x] = rule(a[l] + a[x] + a[r] + b[l] + b[r] + c[l] + c[x] + c[r], b[x]);
                }
            })
        },
    )
}

/// Twice over, so that the comparison sees a sum and not only a copy.
pub fn prolong(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (h, w) = black_box((1200, 1600));
    let coarse = floats(h / 2 * (w / 2), 30, 0.0..1.0);
    let buffer = device.upload(&coarse)?;
    bench.race::<f32>(
        h * w,
        |f| {
            (0..2).try_for_each(|_| {
                device.launch([h, w], kernels::prolong(f.view_mut([h, w])?, buffer.view([h / 2, w / 2])?))
            })
        },
        |f| {
            for _ in 0..2 {
                f.par_chunks_mut(w).enumerate().for_each(|(i, f)| {
                    for (f, c) in f.chunks_exact_mut(2).zip(&coarse[i / 2 * (w / 2)..][..w / 2]) {
                        f[0] += c;
                        f[1] += c;
                    }
                })
            }
        },
    )
}
