//! Whole steps of the example's fluid. `rayon` runs the same functions, and sorts by cell on one thread.

use crate::fluid::{Fluid, Grid, TIME_STEP, crystal, force};
use crate::{Result, race};
use ka::Device;
use ka::glam::Vec3;
use rayon::prelude::*;

const GRID: Grid = Grid { side: 16 };

struct OnHost {
    positions: Vec<Vec3>,
    velocities: Vec<Vec3>,
}

impl OnHost {
    fn step(&mut self) {
        let Self { positions, velocities } = self;
        let drift = |(position, &velocity): (&mut Vec3, &Vec3)| {
            *position = GRID.drift(*position, velocity);
            GRID.index(GRID.cell_of(*position))
        };
        let cells: Vec<_> = positions.par_iter_mut().zip(&*velocities).map(drift).collect();
        let mut starts = vec![0; GRID.cells() + 1];
        cells.iter().for_each(|&cell| starts[cell] += 1);
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        for ((cell, position), velocity) in cells.into_iter().zip(positions.clone()).zip(velocities.clone()) {
            starts[cell] -= 1;
            (positions[starts[cell] as usize], velocities[starts[cell] as usize]) = (position, velocity);
        }
        velocities.par_iter_mut().zip(&*positions).for_each(|(velocity, &position)| {
            *velocity += GRID.sum_round(position, positions, &starts, force) * TIME_STEP;
        });
    }
}

/// The speeds in order, since the two forms put the atoms of a cell in different orders.
fn speeds(velocities: &[Vec3]) -> Vec<f32> {
    let mut speeds = Vec::from_iter(velocities.iter().map(|velocity| velocity.length()));
    speeds.sort_by(f32::total_cmp);
    speeds
}

pub fn steps(device: &Device) -> Result<[f64; 2]> {
    let (positions, mut rng) = (Vec::from_iter(crystal(GRID)), fastrand::Rng::with_seed(1));
    let velocities = Vec::from_iter(positions.iter().map(|_| Vec3::ZERO.map(|_| 6.0 * rng.f32() - 3.0)));
    let mut melted = Fluid::new(device, GRID, &positions, &velocities)?;
    (0..200).try_for_each(|_| melted.step(device))?;

    let mut theirs = OnHost { positions: melted.positions.to_vec()?, velocities: melted.velocities.to_vec()? };
    for _ in 0..5 {
        melted.step(device)?;
        theirs.step();
    }
    let (found, expected) = (speeds(&melted.velocities.to_vec()?), speeds(&theirs.velocities));
    if !found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 1e-3) {
        return Err("the speeds differ".into());
    }
    race([&mut || melted.step(device).and_then(|()| device.synchronize()), &mut || {
        theirs.step();
        Ok(())
    }])
}
