//! The rows of linear algebra: saxpy, a dot product, and conjugate gradients.

use crate::measure::{Times, batch, check, clock, clock_host, floats, race};
use ka::prelude::*;
use ka::{algorithms, closure};
use rayon::prelude::*;
use std::hint::black_box;

#[ka::kernel]
fn saxpy(z: &mut [f32], a: f32, x: &[f32], y: &[f32]) {
    let i = global_id();
    z[i] = a * x[i] + y[i];
}

pub fn run_saxpy(d: &Device, n: usize) -> Times {
    let (x, y, a) = (floats(n, 1), floats(n, 2), black_box(2.0));
    let (bx, by, mut bz, mut z1, mut z2) = (d.upload(&x)?, d.upload(&y)?, d.zeros(n)?, vec![0.0; n], vec![0.0; n]);
    let serial = |z: &mut [f32]| z.iter_mut().zip(&x).zip(&y).for_each(|((z, x), y)| *z = a * x + y);
    let parallel = |z: &mut [f32]| z.par_iter_mut().zip(&x).zip(&y).for_each(|((z, x), y)| *z = a * x + y);
    d.launch(n, saxpy(&mut bz, a, &bx, &by))?;
    serial(&mut z1);
    parallel(&mut z2);
    check(bz.to_vec()? == z1 && z1 == z2);
    race([
        &mut || clock(|| d.launch(n, saxpy(&mut bz, a, &bx, &by)).and_then(|_| d.synchronize())),
        &mut || batch(n, || serial(black_box(&mut z1))),
        &mut || clock_host(|| parallel(black_box(&mut z2))),
    ])
}

fn ka_dot(d: &Device, out: &mut Buffer<f32>, x: &Buffer<f32>, y: &Buffer<f32>) -> ka::Result<f32> {
    let (x, y) = (x.as_view(), y.as_view());
    algorithms::map_reduce(d, out, x.len(), closure!(|i| x[i] * y[i]), 0.0, closure!(|a: f32, b: f32| a + b))?;
    out.read_at(0)
}

/// The plain loop, which is one chain of additions: it is not vectorised.
fn serial_dot(x: &[f32], y: &[f32]) -> f32 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

fn parallel_dot(x: &[f32], y: &[f32]) -> f32 {
    x.par_iter().zip(y).map(|(x, y)| x * y).sum()
}

pub fn run_dot(d: &Device, n: usize) -> Times {
    let (x, y) = (floats(n, 1), floats(n, 2));
    let (bx, by, mut out) = (d.upload(&x)?, d.upload(&y)?, d.zeros(1)?);
    let got = ka_dot(d, &mut out, &bx, &by)?;
    check([serial_dot(&x, &y), parallel_dot(&x, &y)].iter().all(|want| (got / want - 1.0).abs() < 1e-3));
    race([
        &mut || clock(|| ka_dot(d, &mut out, &bx, &by).map(|dot| _ = black_box(dot))),
        &mut || batch(n, || _ = black_box(serial_dot(black_box(&x), &y))),
        &mut || clock_host(|| _ = black_box(parallel_dot(black_box(&x), &y))),
    ])
}

#[ka::kernel]
fn laplacian(mut q: ViewMut<f32, 2>, p: View<f32, 2>) {
    let [i, j] = global_index();
    q[[i, j]] = 4.0 * p[[i, j]] - p[[i - 1, j]] - p[[i + 1, j]] - p[[i, j - 1]] - p[[i, j + 1]];
}

#[ka::kernel]
fn advance(x: &mut [f32], r: &mut [f32], p: &[f32], q: &[f32], alpha: f32) {
    let i = global_id();
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
}

#[ka::kernel]
fn turn(p: &mut [f32], r: &[f32], beta: f32) {
    let i = global_id();
    p[i] = r[i] + beta * p[i];
}

const STEPS: usize = 20;

/// Gives the solution after `STEPS` iterations, and the seconds of one.
fn ka_cg(d: &Device, b: &[f32], w: usize) -> ka::Result<(Vec<f32>, f64)> {
    let n = b.len();
    let (mut x, mut r, mut p, mut q, mut out) = (d.zeros(n)?, d.upload(b)?, d.upload(b)?, d.zeros(n)?, d.zeros(1)?);
    let mut rr = ka_dot(d, &mut out, &r, &r)?;
    let time = clock(|| {
        for _ in 0..STEPS {
            d.launch([1..w - 1, 1..w - 1], laplacian(q.view_mut([w, w])?, p.view([w, w])?))?;
            let alpha = rr / ka_dot(d, &mut out, &p, &q)?;
            d.launch(n, advance(&mut x, &mut r, &p, &q, alpha))?;
            let next = ka_dot(d, &mut out, &r, &r)?;
            d.launch(n, turn(&mut p, &r, next / rr))?;
            rr = next;
        }
        d.synchronize()
    })?;
    Ok((x.to_vec()?, time / STEPS as f64))
}

fn host_cg(b: &[f32], w: usize, parallel: bool) -> ka::Result<(Vec<f32>, f64)> {
    let (mut x, mut r, mut p, mut q) = (vec![0.0; b.len()], b.to_vec(), b.to_vec(), vec![0.0; b.len()]);
    let dot = if parallel { parallel_dot } else { serial_dot };
    let row = |p: &[f32], i: usize, q: &mut [f32]| {
        let (up, here, down) = (&p[i * w + 1..], &p[(i + 1) * w..][..w], &p[(i + 2) * w + 1..]);
        for (((q, up), h), down) in q[1..].iter_mut().zip(up).zip(here.windows(3)).zip(down) {
            *q = 4.0 * h[1] - up - down - h[0] - h[2];
        }
    };
    let mut rr = dot(&r, &r);
    let time = clock(|| {
        for _ in 0..STEPS {
            match parallel {
                true => q[w..w * (w - 1)].par_chunks_mut(w).enumerate().for_each(|(i, q)| row(&p, i, q)),
                false => q[w..w * (w - 1)].chunks_mut(w).enumerate().for_each(|(i, q)| row(&p, i, q)),
            }
            let alpha = rr / dot(&p, &q);
            let step =
                |(((x, r), p), q): (((&mut f32, &mut f32), &f32), &f32)| (*x, *r) = (*x + alpha * p, *r - alpha * q);
            match parallel {
                true => x.par_iter_mut().zip(&mut r).zip(&p).zip(&q).for_each(step),
                false => x.iter_mut().zip(&mut r).zip(&p).zip(&q).for_each(step),
            }
            let next = dot(&r, &r);
            let beta = next / rr;
            match parallel {
                true => p.par_iter_mut().zip(&r).for_each(|(p, r)| *p = r + beta * *p),
                false => p.iter_mut().zip(&r).for_each(|(p, r)| *p = r + beta * *p),
            }
            rr = next;
        }
        Ok(())
    })?;
    Ok((x, time / STEPS as f64))
}

pub fn run_cg(d: &Device, side: usize) -> Times {
    let w = side + 2;
    let inside = |i: usize| (1..=side).contains(&(i / w)) && (1..=side).contains(&(i % w));
    let b: Vec<f32> = floats(w * w, 3).iter().enumerate().map(|(i, b)| if inside(i) { b - 0.5 } else { 0.0 }).collect();
    let got = ka_cg(d, &b, w)?.0;
    let largest = got.iter().fold(0.0f32, |most, x| most.max(x.abs()));
    for parallel in [false, true] {
        check(
            largest > 0.0 && host_cg(&b, w, parallel)?.0.iter().zip(&got).all(|(a, b)| (a - b).abs() < 1e-2 * largest),
        );
    }
    race([&mut || Ok(ka_cg(d, &b, w)?.1), &mut || Ok(host_cg(&b, w, false)?.1), &mut || Ok(host_cg(&b, w, true)?.1)])
}
