//! The drafts that work along rows and runs, and their peers.

use crate::inputs::{floats, twiddles};
use crate::ispc::Twin;
use crate::kernels::{self, butterfly, nearest, softmax_row};
use crate::measure::{Bench, Result, Times};
use bytemuck::cast_slice;
use rayon::prelude::*;
use std::hint::black_box;

pub fn softmax(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (rows, n) = black_box((4096, 1000));
    let x = floats(rows * n, 8, 0.0..4.0);
    let buffer = device.upload(&x)?;
    // SAFETY: both matrices are `rows` by `n`.
    let twin = unsafe { Twin::new("softmax", rows, 4 * rows * n, [cast_slice(&x), &[]], [rows, n]) };
    bench.race_with_ispc::<f32>(
        Some(twin),
        rows * n,
        |out| device.launch(rows, kernels::softmax(out, &buffer, n)),
        |out| out.par_chunks_mut(n).zip(x.par_chunks(n)).for_each(|(out, x)| softmax_row(out, x)),
    )
}

pub fn kmeans(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (n, dims, k) = black_box((100_000, 16, 32));
    let (points, centres) = (floats(n * dims, 12, 0.0..1.0), floats(k * dims, 13, 0.0..1.0));
    let (our_points, our_centres) = (device.upload(&points)?, device.upload(&centres)?);
    // SAFETY: there are `n` points and `k` centres, and `dims` fits its array of 64.
    let twin = unsafe { Twin::new("kmeans", n, 4 * n, [cast_slice(&points), cast_slice(&centres)], [dims, k]) };
    bench.race_with_ispc::<u32>(
        Some(twin),
        n,
        |out| device.launch(n, kernels::kmeans(out, &our_points, &our_centres, dims)),
        |out| out.par_iter_mut().zip(points.par_chunks(dims)).for_each(|(out, point)| *out = nearest(point, &centres)),
    )
}

/// All 20 passes of a transform of 2^20 points.
pub fn fft(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (n, passes) = black_box((1 << 20, 20));
    let input: Vec<[f32; 2]> = cast_slice(&floats(2 * n, 24, 0.0..1.0)).to_vec();
    let twiddles = Vec::from_iter((0..passes).map(|pass| twiddles(1 << pass)));
    let our_twiddles = twiddles.iter().map(|t| device.upload(t)).collect::<ka::Result<Vec<_>>>()?;
    let (our_input, mut our_spare, mut spare) = (device.upload(&input)?, device.zeros(n)?, vec![[0.0; 2]; n]);
    let pass = |to: &mut [[f32; 2]], from: &[[f32; 2]], twiddles: &[[f32; 2]]| {
        let (half, (a, b)) = (twiddles.len(), from.split_at(n / 2));
        (to.par_chunks_mut(2 * half), a.par_chunks(half), b.par_chunks(half)).into_par_iter().for_each(|(to, a, b)| {
            let (sums, differences) = to.split_at_mut(half);
            for ((((sum, difference), &a), &b), &w) in sums.iter_mut().zip(differences).zip(a).zip(b).zip(twiddles) {
                (*sum, *difference) = butterfly(a, b, w);
            }
        })
    };
    bench.race::<[f32; 2]>(
        n,
        |out| {
            for p in (0..passes).step_by(2) {
                device.launch(
                    n / 2,
                    kernels::fft_pass(&mut our_spare, if p == 0 { &our_input } else { &*out }, &our_twiddles[p]),
                )?;
                device.launch(n / 2, kernels::fft_pass(out, &our_spare, &our_twiddles[p + 1]))?;
            }
            Ok(())
        },
        |out| {
            for p in (0..passes).step_by(2) {
                pass(&mut spare, if p == 0 { &input } else { out }, &twiddles[p]);
                pass(out, &spare, &twiddles[p + 1]);
            }
        },
    )
}

pub fn times_transpose(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (m, n, depth) = black_box((600, 560, 500));
    let (a, b) = (floats(m * depth, 31, 0.0..1.0), floats(n * depth, 32, 0.0..1.0));
    let (our_a, our_b, mut turned) = (device.upload(&a)?, device.upload(&b)?, vec![0.0f32; depth * n]);
    bench.race::<f32>(
        m * n,
        |c| {
            let b = our_b.view([n, depth])?.permute([1, 0])?;
            device.launch([m, n], kernels::times_transpose(c.view_mut([m, n])?, our_a.view([m, depth])?, b))
        },
        |c| {
            // The same sums in the same order, with the row as the inner loop. Turning B round is timed too.
            turned
                .par_chunks_mut(n)
                .enumerate()
                .for_each(|(k, row)| row.iter_mut().zip(b.chunks_exact(depth)).for_each(|(out, b)| *out = b[k]));
            c.par_chunks_mut(n).zip(a.par_chunks(depth)).for_each(|(c, a)| {
                c.fill(0.0);
                for (a, b) in a.iter().zip(turned.chunks(n)) {
                    c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
                }
            })
        },
    )
}

pub fn bias(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (h, w, layers, layer) = black_box((500, 4000, 4, 2));
    let (x, table) = (floats(h * w, 33, 0.0..1.0), floats(layers * h, 34, 0.0..1.0));
    let (our_x, our_table) = (device.upload(&x)?, device.upload(&table)?);
    bench.race::<f32>(
        h * w,
        |y| {
            let table = our_table.view([layers, h])?.permute([1, 0])?;
            device.launch([h, w], kernels::bias(y.view_mut([h, w])?, our_x.view([h, w])?, table, layer))
        },
        |y| {
            (y.par_chunks_mut(w), x.par_chunks(w), &table[layer * h..][..h])
                .into_par_iter()
                .for_each(|(y, x, &bias)| y.iter_mut().zip(x).for_each(|(y, x)| *y = x + bias))
        },
    )
}
