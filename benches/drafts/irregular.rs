//! The drafts whose data say where they go, and their peers.

use crate::inputs::{floats, scene, sparse_pattern};
use crate::ispc::Twin;
use crate::kernels::{self, cloud, trace};
use crate::measure::{Bench, Result, Times};
use bytemuck::cast_slice;
use rayon::prelude::*;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// `rayon` has no packets.
pub fn bvh<const PACKETS: bool>(bench: &Bench) -> Result<Times> {
    let name = if PACKETS { "bvh_packet" } else { "bvh" };
    let device = &bench.device;
    let size = black_box(320);
    let (nodes, spheres) = scene(4096);
    let (our_nodes, our_spheres) = (device.upload(&nodes)?, device.upload(&spheres)?);
    // SAFETY: the nodes name only nodes and spheres that exist, and the tree is under 32 deep.
    let twin = unsafe { Twin::new(name, size, 4 * size * size, [cast_slice(&nodes), cast_slice(&spheres)], [size; 2]) };
    bench.race_with_ispc::<f32>(
        Some(twin),
        size * size,
        |out| device.launch([size, size], kernels::bvh::<PACKETS>(out, &our_nodes, &our_spheres, size)),
        |out| {
            out.par_chunks_mut(size).enumerate().for_each(|(y, out)| {
                out.iter_mut().enumerate().for_each(|(x, out)| *out = trace::<false>(&nodes, &spheres, y, x, size))
            })
        },
    )
}

pub fn sparse(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let n: usize = black_box(200_000);
    let (starts, columns) = sparse_pattern(n);
    let (values, x) = (floats(columns.len(), 37, 0.0..1.0), floats(n, 38, 0.0..1.0));
    let (our_starts, our_columns, our_values, our_x) =
        (device.upload(&starts)?, device.upload(&columns)?, device.upload(&values)?, device.upload(&x)?);
    bench.race::<f32>(
        n,
        |y| device.launch(n, kernels::sparse(y, &our_starts, &our_columns, &our_values, &our_x)),
        |y| {
            y.par_iter_mut().zip(starts.par_windows(2)).for_each(|(y, ends)| {
                let row = ends[0] as usize..ends[1] as usize;
                *y = values[row.clone()]
                    .iter()
                    .zip(&columns[row])
                    .map(|(value, &column)| value * x[column as usize])
                    .sum();
            })
        },
    )
}

pub fn pic_scatter(bench: &Bench) -> Result<Times> {
    let device = &bench.device;
    let (count, n) = black_box((500_000, 256));
    let particles: Vec<[f32; 2]> = cast_slice(&floats(2 * count, 21, 0.0..0.999)).to_vec();
    let buffer = device.upload(&particles)?;
    let atomic: Vec<AtomicU32> = (0..n * n).map(|_| AtomicU32::new(0)).collect();
    bench.race::<f32>(
        n * n,
        |grid| {
            grid.fill(0.0)?;
            device.launch(count, kernels::pic_scatter(grid, &buffer, n))
        },
        |grid| {
            atomic.iter().for_each(|cell| cell.store(0, Relaxed));
            particles.par_iter().for_each(|&p| {
                for (cell, share) in cloud(p, n) {
                    _ = atomic[cell]
                        .fetch_update(Relaxed, Relaxed, |old| Some((f32::from_bits(old) + share).to_bits()));
                }
            });
            grid.iter_mut().zip(&atomic).for_each(|(out, cell)| *out = f32::from_bits(cell.load(Relaxed)));
        },
    )
}
