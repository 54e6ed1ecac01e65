//! The data and the range of each first draft, in both of its forms. No size is a power of two.

use crate::Result;
use crate::draft::{inputs, kernels};
use crate::workloads::{Sizes, Study, Work, line, square};
use bytemuck::cast_slice as bytes;

const BLOCK: [usize; 2] = [32, 8];

pub fn all(study: &impl Study, sizes: &Sizes) -> Result<()> {
    let side = sizes.image / 32 * 30;
    let floats = inputs::floats((side + 6).pow(2).max(9 * (side / 2).pow(2)), 1, 0.1..0.99);
    lattices(study, side / 2, &floats)?;
    images(study, side, &floats)?;
    rows(study, side * side, &floats)?;
    irregular(study, side, &floats)?;
    views(study, side, &floats)
}

fn lattices(study: &impl Study, n: usize, floats: &[f32]) -> Result<()> {
    let (floats, omega) = (&floats[..9 * n * n], 1.2f32);
    let work = |name| Work { scalars: vec![omega.to_bits(), n as u32], ..square(name, n, BLOCK, &[bytes(floats)]) };
    let (from, shape) = (study.device().upload(floats)?, [9, n, n]);
    study.compare(Work { output_len: floats.len(), ..work("lbm_soa") }, |to| {
        study.launch([n, n], kernels::lbm_soa(to.view_mut(shape)?, from.view(shape)?, omega))
    })?;
    let (from, shape) = (study.device().upload(bytes(floats))?, [n, n]);
    study.compare(work("lbm_aos"), |to| {
        study.launch(shape, kernels::lbm_aos(to.view_mut(shape)?, from.view(shape)?, omega))
    })
}

fn images(study: &impl Study, n: usize, floats: &[f32]) -> Result<()> {
    let (device, shape, k) = (study.device(), [n, n], 7);
    let (image, m) = (device.upload(&floats[..n * n])?, [0.9, 0.2, -0.01 * n as f32, -0.2, 0.9, 0.1 * n as f32]);
    let scalars = [&m.map(f32::to_bits)[..], &[n as u32]].concat();
    let work = Work { scalars, ..square("warp", n, BLOCK, &[bytes(&floats[..n * n])]) };
    study.compare(work, |out| study.launch(shape, kernels::warp(out, &image, n, n, m)))?;

    let inputs = [&floats[..(n + k - 1).pow(2)], &floats[..k * k]];
    let (image, taps) = (device.upload(inputs[0])?, device.upload(inputs[1])?);
    let work = Work { scalars: vec![k as u32, n as u32], ..square("conv2d", n, BLOCK, &inputs.map(bytes)) };
    study.compare(work, |out| {
        study.launch(shape, kernels::conv2d(out.view_mut(shape)?, image.view([n + k - 1; 2])?, taps.view([k, k])?))
    })?;

    let cells = inputs::cells(n * n);
    let now = device.upload(&cells)?;
    study.compare(square("life", n, BLOCK, &[&cells]), |next| {
        study.launch(shape, kernels::life(next.view_mut(shape)?, now.view(shape)?))
    })
}

fn rows(study: &impl Study, len: usize, floats: &[f32]) -> Result<()> {
    let (floats, width) = (&floats[..len], 100);
    let (x, n) = (study.device().upload(floats)?, len / width);
    let work = Work { output_len: len, ..line("softmax", n, &[bytes(floats)], &[width as u32, n as u32]) };
    study.compare(work, |out| study.launch(n, kernels::softmax(out, &x, width)))?;

    let (dims, count) = (16, 32);
    let (inputs, n) = ([floats, &floats[1..][..dims * count]], len / dims);
    let centres = study.device().upload(inputs[1])?;
    let work = line("kmeans", n, &inputs.map(bytes), &[dims, count, n].map(|number| number as u32));
    study.compare(work, |label| study.launch(n, kernels::kmeans(label, &x, &centres, dims)))
}

fn irregular(study: &impl Study, side: usize, floats: &[f32]) -> Result<()> {
    let (device, n, (nodes, spheres)) = (study.device(), side / 3, inputs::scene(side / 2));
    let scene = (device.upload(&nodes)?, device.upload(&spheres)?);
    study.compare(square("bvh", n, BLOCK, &[bytes(&nodes), bytes(&spheres)]), |out| {
        study.launch([n, n], kernels::bvh::<false>(out, &scene.0, &scene.1, n))
    })?;

    let n = side * side / 20;
    let (starts, columns) = inputs::sparse_pattern(n);
    let (values, x) = (&floats[..columns.len()], &floats[1..][..n]);
    let work = line("sparse", n, &[bytes(&starts), bytes(&columns), bytes(values), bytes(x)], &[n as u32]);
    let (starts, columns) = (device.upload(&starts)?, device.upload(&columns)?);
    let (values, x) = (device.upload(values)?, device.upload(x)?);
    study.compare(work, |y| study.launch(n, kernels::sparse(y, &starts, &columns, &values, &x)))?;

    let (n, grid) = (side * side / 4, side / 10);
    let points = device.upload(bytes(&floats[..2 * n]))?;
    let work = line("pic_scatter", n, &[bytes(&floats[..2 * n])], &[grid as u32, n as u32]);
    let work = Work { output_len: grid * grid, is_ordered: false, ..work };
    study.compare(work, |cells| study.launch(n, kernels::pic_scatter(cells, &points, grid)))?;

    let (half, factors) = (15, inputs::twiddles(15));
    let (from, twiddles) = (device.upload(bytes(&floats[..4 * n]))?, device.upload(&factors)?);
    let work = line("fft_pass", n, &[bytes(&floats[..4 * n]), bytes(&factors)], &[half, n as u32]);
    study.compare(Work { output_len: 2 * n, ..work }, |to| study.launch(n, kernels::fft_pass(to, &from, &twiddles)))
}

fn views(study: &impl Study, n: usize, floats: &[f32]) -> Result<()> {
    let (device, shape, coarse) = (study.device(), [n, n], &floats[..n * n / 4]);
    let on_device = device.upload(coarse)?;
    study.compare(square("prolong", n, BLOCK, &[bytes(coarse)]), |f| {
        study.launch(shape, kernels::prolong(f.view_mut(shape)?, on_device.view([n / 2; 2])?))
    })?;

    let (inputs, layer) = ([&floats[..n * n], &floats[1..][..4 * n]], 2);
    let (x, table) = (device.upload(inputs[0])?, device.upload(inputs[1])?);
    let work = Work { scalars: vec![layer as u32, n as u32], ..square("bias", n, BLOCK, &inputs.map(bytes)) };
    study.compare(work, |y| {
        let table = table.view([4, n])?.permute([1, 0])?;
        study.launch(shape, kernels::bias(y.view_mut(shape)?, x.view(shape)?, table, layer))
    })?;

    let (n, shape) = (n / 6, [n / 6; 2]);
    let factors = [&floats[..n * n], &floats[1..][..n * n]];
    let (a, b) = (device.upload(factors[0])?, device.upload(factors[1])?);
    study.compare(square("times_transpose", n, BLOCK, &factors.map(bytes)), |c| {
        let b = b.view(shape)?.permute([1, 0])?;
        study.launch(shape, kernels::times_transpose(c.view_mut(shape)?, a.view(shape)?, b))
    })
}
