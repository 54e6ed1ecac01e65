//! Throws two drops of atoms at each other, and draws the splash:
//! `cargo run --features glam --example molecular_dynamics [FILE]`.

#[path = "../common/mod.rs"]
mod common;
mod fluid;

use fluid::{Fluid, Grid, REACH, TIME_STEP, crystal, force};
use ka::glam::{IVec2, Quat, U8Vec3, Vec2, Vec3, Vec3Swizzles, ivec2, vec3};
use ka::prelude::*;
use ka::{algorithms, closure};
use std::process::ExitCode;

const GRID: Grid = Grid { side: 20 };
const STEPS: usize = 900;

/// The pixels in a side of the picture, and in the radius of an atom.
const SIDE: i32 = 640;
const RADIUS: i32 = 7;

/// The energy of a pair, which is 0 where the force stops.
#[ka::device]
fn potential(way: Vec3) -> f32 {
    let unshifted = |square: f32| 4.0 * (square.powi(-6) - square.powi(-3));
    unshifted(way.length_squared()) - unshifted(REACH * REACH)
}

/// The energy of each atom, with half that of each of its pairs.
#[ka::kernel]
fn energies(out: &mut [f32], positions: &[Vec3], velocities: &[Vec3], starts: &[u32], grid: Grid) {
    let position = positions[global_id()];
    let velocity = velocities[global_id()] - grid.sum_round(position, positions, starts, force) * (TIME_STEP / 2.0);
    let pairs = grid.sum_round(position, positions, starts, |way| Vec3::splat(potential(way))).x;
    out[global_id()] = (velocity.length_squared() + pairs) / 2.0;
}

/// The energy and the momentum, for each atom.
fn means(device: &Device, fluid: &Fluid) -> ka::Result<(f32, Vec3)> {
    let atoms = fluid.positions.len();
    let (mut each, mut energy, mut momentum) = (device.alloc(atoms)?, device.alloc(1)?, device.alloc(1)?);
    device.launch(atoms, energies(&mut each, &fluid.positions, &fluid.velocities, &fluid.starts, fluid.grid))?;
    algorithms::reduce(device, &mut energy, &each, 0.0, closure!(|a: f32, b: f32| a + b))?;
    algorithms::reduce(device, &mut momentum, &fluid.velocities, Vec3::ZERO, closure!(|a: Vec3, b: Vec3| a + b))?;
    Ok((energy.read_at(0)? / atoms as f32, momentum.read_at(0)? / atoms as f32))
}

/// Draws each atom as a ball, redder where it is faster. A pixel has its nearness above its colour, for `fetch_max`.
#[ka::kernel]
fn draw(picture: &[Atomic<u32>], positions: &[Vec3], velocities: &[Vec3], camera: Quat) {
    let seen = camera * (positions[global_id()] / GRID.width() - 0.5);
    let centre = ((seen.xy() + 0.5) * SIDE as f32).as_ivec2();
    let colour =
        vec3(70.0, 150.0, 255.0).lerp(vec3(255.0, 110.0, 40.0), (velocities[global_id()].length() / 4.0).min(1.0));
    for y in -RADIUS..=RADIUS {
        for x in -RADIUS..=RADIUS {
            let (pixel, across) = (centre + ivec2(x, y), Vec2::new(x as f32, y as f32) / RADIUS as f32);
            if across.length_squared() < 1.0 && pixel == pixel.clamp(IVec2::ZERO, IVec2::splat(SIDE - 1)) {
                let normal = across.extend((1.0 - across.length_squared()).sqrt());
                let light = 0.25 + 0.75 * normal.dot(vec3(-0.4, -0.5, 0.75)).max(0.0);
                let U8Vec3 { x: red, y: green, z: blue } = (colour * light).as_u8vec3();
                let nearness = ((seen.z + 1.0) * 127.0 + normal.z) as u8;
                picture[(pixel.y * SIDE + pixel.x) as usize]
                    .fetch_max(u32::from_le_bytes([red, green, blue, nearness]));
            }
        }
    }
}

/// Checks the cell lists against a search of all the atoms, on the host.
fn check_forces(fluid: &Fluid) -> ka::Result<()> {
    let (positions, starts) = (fluid.positions.to_vec()?, fluid.starts.to_vec()?);
    for &position in positions.iter().step_by(50) {
        let nearest = |&other: &Vec3| position - other - ((position - other) / GRID.width()).round() * GRID.width();
        let ways =
            positions.iter().map(nearest).filter(|way| way.length_squared() < REACH * REACH && *way != Vec3::ZERO);
        let found = GRID.sum_round(position, &positions, &starts, force);
        assert!(found.abs_diff_eq(ways.map(force).sum(), 0.05), "the cells must hold every neighbour");
    }
    Ok(())
}

fn run() -> common::Result<()> {
    let [path] = common::arguments("molecular_dynamics [FILE]")?;
    let (device, middle) = (Device::best()?, Vec3::splat(GRID.width() / 2.0));
    let drop = |side: f32| {
        let (centre, turn) = (middle + side * vec3(8.5, 2.5, 0.0), Quat::from_rotation_z(0.3 * side));
        let ball = crystal(GRID).map(move |site| site - middle).filter(|way| way.length() < 7.5);
        ball.map(move |way| (centre + turn * way, side * vec3(-3.0, 0.0, 0.0)))
    };
    let (positions, velocities): (Vec<_>, Vec<_>) = drop(1.0).chain(drop(-1.0)).unzip();
    let mut fluid = Fluid::new(&device, GRID, &positions, &velocities)?;

    fluid.step(&device)?;
    let (first_energy, _) = means(&device, &fluid)?;
    for done in 1..=STEPS {
        fluid.step(&device)?;
        if done % 300 == 0 {
            let (energy, momentum) = means(&device, &fluid)?;
            println!("Step {done} of {STEPS}: an atom's mean energy is {energy:.4}, and was {first_energy:.4}.");
            assert!((energy - first_energy).abs() < 0.01 && momentum.length() < 1e-3, "both must be conserved");
            check_forces(&fluid)?;
        }
    }

    let (mut picture, camera) = (device.zeros((SIDE * SIDE) as usize)?, Quat::from_rotation_y(0.3));
    device.launch(positions.len(), draw(&mut picture, &fluid.positions, &fluid.velocities, camera))?;
    let pixels = Vec::from_iter(
        picture.cast::<[u8; 4]>()?.to_vec()?.into_iter().map(|[red, green, blue, _]| [red, green, blue]),
    );
    common::save_picture(path.unwrap_or("molecular_dynamics.png".into()), [SIDE as usize; 2], &pixels)
}

fn main() -> ExitCode {
    common::exit_code(run())
}
