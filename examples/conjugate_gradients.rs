//! Solves Poisson's equation on a grid by conjugate gradients: `cargo run --example conjugate_gradients`.
//!
//! The dot products stay on the device, so the host waits only when it looks at the residual.

use ka::prelude::*;
use ka::{algorithms, closure};

const SHAPE: [usize; 2] = [96, 128];
const LEN: usize = SHAPE[0] * SHAPE[1];

const MAX_STEPS: usize = 1000;
const STEPS_PER_LOOK: usize = 20;

/// The matrix: minus the five-point Laplacian, with 0 beyond the edges.
#[ka::kernel]
fn apply(mut out: ViewMut<f32, 2>, x: View<f32, 2>) {
    let ([row, column], [rows, columns]) = (global_index(), x.shape());
    let up = if row > 0 { x[[row - 1, column]] } else { 0.0 };
    let down = if row + 1 < rows { x[[row + 1, column]] } else { 0.0 };
    let left = if column > 0 { x[[row, column - 1]] } else { 0.0 };
    let right = if column + 1 < columns { x[[row, column + 1]] } else { 0.0 };
    out[[row, column]] = 4.0 * x[[row, column]] - (up + down + left + right);
}

/// Goes as far along the direction as lessens the error most. `image` is the matrix times the direction.
#[ka::kernel]
fn advance(x: &mut [f32], residual: &mut [f32], direction: &[f32], image: &[f32], norm: &[f32], curvature: &[f32]) {
    let (i, distance) = (global_id(), norm[0] / curvature[0]);
    x[i] += distance * direction[i];
    residual[i] -= distance * image[i];
}

#[ka::kernel]
fn turn(direction: &mut [f32], residual: &[f32], norm: &[f32], old_norm: &[f32]) {
    let i = global_id();
    direction[i] = residual[i] + norm[0] / old_norm[0] * direction[i];
}

fn dot(device: &Device, out: &mut DeviceSlice<f32>, a: &DeviceSlice<f32>, b: &DeviceSlice<f32>) -> ka::Result<()> {
    let (a, b) = (a.as_view(), b.as_view());
    algorithms::map_reduce(device, out, a.len(), closure!(|i| a[i] * b[i]), 0.0, closure!(|a, b| a + b))
}

/// The `x` that the matrix takes to `residual`.
fn solve(device: &Device, mut residual: Buffer<f32>) -> ka::Result<Buffer<f32>> {
    let (mut x, mut direction, mut image) = (device.zeros(LEN)?, device.alloc(LEN)?, device.alloc(LEN)?);
    // A norm here is the residual's dot product with itself.
    let (mut norm, mut old_norm, mut curvature) = (device.alloc(1)?, device.alloc(1)?, device.alloc(1)?);
    direction.copy_from(&residual)?;
    dot(device, &mut norm, &residual, &residual)?;
    let first_norm = norm.read_at(0)?;

    for step in 1..=MAX_STEPS {
        device.launch(SHAPE, apply(image.view_mut(SHAPE)?, direction.view(SHAPE)?))?;
        dot(device, &mut curvature, &direction, &image)?;
        device.launch(LEN, advance(&mut x, &mut residual, &direction, &image, &norm, &curvature))?;
        std::mem::swap(&mut norm, &mut old_norm);
        dot(device, &mut norm, &residual, &residual)?;
        device.launch(LEN, turn(&mut direction, &residual, &norm, &old_norm))?;
        if step % STEPS_PER_LOOK == 0 {
            let left = (norm.read_at(0)? / first_norm).sqrt();
            println!("Step {step:4}: {left:.1e} of the residual is left.");
            if left < 1e-6 {
                break;
            }
        }
    }
    Ok(x)
}

fn main() -> ka::Result<()> {
    let device = Device::best()?;
    // The right-hand side is made from a known solution.
    let exact = Vec::from_iter((0..LEN).map(|i| ((i / SHAPE[1]) as f32 * 0.1).sin() + (i % SHAPE[1] % 5) as f32));
    let mut right_side = device.alloc(LEN)?;
    device.launch(SHAPE, apply(right_side.view_mut(SHAPE)?, device.upload(&exact)?.view(SHAPE)?))?;

    let found = solve(&device, right_side)?.to_vec()?;
    let error = found.iter().zip(&exact).map(|(found, exact)| (found - exact).abs()).max_by(f32::total_cmp);
    println!("The greatest error is {:.1e}.", error.unwrap_or(0.0));
    assert!(error.is_some_and(|error| error < 1e-3));
    Ok(())
}
