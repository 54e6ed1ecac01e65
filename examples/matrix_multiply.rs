//! Multiplies matrices of any shape, by tiles in shared memory: `cargo run --example matrix_multiply`.

use ka::prelude::*;
use std::time::Instant;

const TILE: usize = 16;

/// The element, or 0 past the matrix's edge.
#[ka::device]
fn padded<T: Number>(matrix: View<T, 2>, row: usize, column: usize) -> T {
    let [rows, columns] = matrix.shape();
    if row < rows && column < columns { matrix[[row, column]] } else { T::ZERO }
}

/// Each group loads a tile of `a` and one of `b`, and uses every element of them `TILE` times.
#[ka::kernel(group = [TILE, TILE])]
fn multiply<T: Number>(mut product: ViewMut<T, 2>, a: View<T, 2>, b: View<T, 2>) {
    let (a_tile, b_tile) = (shared::<[[T; TILE]; TILE]>(), shared::<[[T; TILE]; TILE]>());
    let ([row, column], [r, c]) = (global_index(), local_index());
    let mut sum = T::ZERO;
    for tile in 0..a.shape()[1].div_ceil(TILE) {
        a_tile[r][c] = padded(a, row, tile * TILE + c);
        b_tile[r][c] = padded(b, tile * TILE + r, column);
        barrier();
        for k in 0..TILE {
            sum += a_tile[r][k] * b_tile[k][c];
        }
        barrier();
    }
    let [rows, columns] = product.shape();
    if row < rows && column < columns {
        product[[row, column]] = sum;
    }
}

fn main() -> ka::Result<()> {
    let device = Device::best()?;
    let (rows, depth, columns) = (200, 150, 300);
    // Small whole numbers, so that every sum is exact.
    let a = Vec::from_iter((0..rows * depth).map(|i| (i % 7) as f32 - 3.0));
    let b = Vec::from_iter((0..depth * columns).map(|i| (i % 11) as f32 - 5.0));

    let (a_buffer, b_buffer, mut product) = (device.upload(&a)?, device.upload(&b)?, device.alloc(rows * columns)?);
    let (a_view, b_view) = (a_buffer.view([rows, depth])?, b_buffer.view([depth, columns])?);
    let range = NdRange::groups([rows.div_ceil(TILE), columns.div_ceil(TILE)]);
    for launch in ["first launch, which compiles,", "second"] {
        let start = Instant::now();
        device.launch(range, multiply(product.view_mut([rows, columns])?, a_view, b_view))?;
        device.synchronize()?;
        println!("The {launch} took {:.1?} on {device}.", start.elapsed());
    }

    for (at, found) in product.to_vec()?.into_iter().enumerate() {
        let (row, column) = (at / columns, at % columns);
        let expected: f32 = (0..depth).map(|k| a[row * depth + k] * b[k * columns + column]).sum();
        assert_eq!(found, expected, "at row {row}, column {column}");
    }
    println!("The {rows} x {columns} product matches the host's.");
    Ok(())
}
