//! A small launch of each kernel of the benchmark `kernels`.

use crate::{kernels, more_kernels};
use ka::{Device, Kernel, NdRange, Result};

pub const NAMES: [&str; 19] = [
    "triad",
    "reduce",
    "scan",
    "histogram",
    "stencil",
    "transpose",
    "matmul",
    "matmul_tiled",
    "mandelbrot",
    "nbody",
    "black_scholes",
    "stencil_3d",
    "particles",
    "gather",
    "sparse_rows",
    "blur_bytes",
    "hash",
    "haversine",
    "bitonic",
];

/// What to do with a launch.
pub trait Action {
    fn on(self, range: impl Into<NdRange>, kernel: impl Kernel) -> Result<()>;
}

/// Gives `action` the kernel of this name, with buffers of zeros on `device`.
pub fn with(name: &str, device: &Device, action: impl Action) -> Result<()> {
    let (n, square, cube) = (4096, [64, 64], [16, 16, 16]);
    let (mut floats, x) = (device.zeros::<f32>(n)?, device.zeros::<f32>(n)?);
    let (mut words, keys) = (device.zeros::<u32>(n)?, device.zeros::<u32>(n)?);
    match name {
        "triad" => action.on(n, kernels::triad(&mut floats, &x, &x, 3.0)),
        "reduce" => action.on(n, kernels::reduce(&mut floats, &x)),
        "scan" => action.on(n, kernels::scan(&mut words, &keys)),
        "histogram" => action.on(256, kernels::histogram(&mut words, &keys)),
        "stencil" => action.on(square, kernels::stencil(floats.view_mut(square)?, x.view(square)?)),
        "transpose" => action.on(square, kernels::transpose(floats.view_mut(square)?, x.view(square)?)),
        "matmul" => action.on(square, kernels::matmul(floats.view_mut(square)?, x.view(square)?, x.view(square)?)),
        "matmul_tiled" => {
            action.on(square, kernels::matmul_tiled(floats.view_mut(square)?, x.view(square)?, x.view(square)?))
        }
        "mandelbrot" => action.on(square, kernels::mandelbrot(words.view_mut(square)?, 0.05, 16)),
        "nbody" => action.on(64, kernels::nbody(&mut device.zeros(64)?, &device.zeros(64)?)),
        "black_scholes" => action.on(n, kernels::black_scholes(&mut floats, &x, &x, &x)),
        "stencil_3d" => action.on(cube, more_kernels::stencil_3d(floats.view_mut(cube)?, x.view(cube)?)),
        "particles" => action.on(n, more_kernels::particles(&mut device.zeros(n)?, &device.zeros(n)?, 0.01)),
        "gather" => action.on(n, more_kernels::gather(&mut floats, &x, &keys)),
        "sparse_rows" => action.on(n - 1, more_kernels::sparse_rows(&mut floats, &keys, &keys, &x, &x)),
        "blur_bytes" => action
            .on(square, more_kernels::blur_bytes(device.zeros(n)?.view_mut(square)?, device.zeros(n)?.view(square)?)),
        "hash" => action.on(n, more_kernels::hash(&mut words, &keys, 16)),
        "haversine" => {
            action.on(n, more_kernels::haversine(&mut device.zeros(n)?, &device.zeros(n)?, &device.zeros(n)?))
        }
        "bitonic" => action.on(n, more_kernels::bitonic(&mut words, &keys)),
        _ => unreachable!("`{name}` is not among the names"),
    }
}
