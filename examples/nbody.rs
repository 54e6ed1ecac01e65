//! Moves a disc of stars under their own gravity, and draws their paths: `cargo run --example nbody [FILE]`.

mod common;

use bytemuck::{Pod, Zeroable};
use ka::prelude::*;
use ka::random::Philox;
use ka::{algorithms, closure};
use std::process::ExitCode;

const STARS: usize = 1024;
const STEPS: usize = 500;
const TIME_STEP: f32 = 0.002;

/// Each star has the same mass, and gravity's constant is 1.
const MASS: f32 = 1.0 / STARS as f32;

/// Added to each squared distance, so that close stars feel a finite pull.
const SOFTENING: f32 = 0.01;

/// The pixels in a side of the picture, which shows -1.5 to 1.5.
const SIDE: usize = 512;

#[derive(Clone, Copy, Pod, Zeroable, ka::Value)]
#[repr(C)]
struct Star {
    position: [f32; 2],
    velocity: [f32; 2],
}

#[ka::device]
impl Star {
    /// The way to `other`, and its softened length.
    fn way_to(self, other: Self) -> ([f32; 2], f32) {
        let [x, y] = [other.position[0] - self.position[0], other.position[1] - self.position[1]];
        ([x, y], (x * x + y * y + SOFTENING).sqrt())
    }
}

/// A step of the symplectic Euler method, under which energy does not drift.
#[ka::kernel]
fn step(next: &mut [Star], stars: &[Star]) {
    let (mut star, mut pull) = (stars[global_id()], [0.0; 2]);
    for &other in stars {
        let (way, distance) = star.way_to(other);
        let strength = MASS / (distance * distance * distance);
        pull = [pull[0] + way[0] * strength, pull[1] + way[1] * strength];
    }
    for (axis, pull) in pull.into_iter().enumerate() {
        star.velocity[axis] += pull * TIME_STEP;
        star.position[axis] += star.velocity[axis] * TIME_STEP;
    }
    next[global_id()] = star;
}

/// Counts a visit to the pixel under each star.
#[ka::kernel]
fn expose(picture: &[Atomic<u32>], stars: &[Star]) {
    let [x, y] = stars[global_id()].position.map(|at| (at / 3.0 + 0.5) * SIDE as f32);
    if x.min(y) >= 0.0 && x.max(y) < SIDE as f32 {
        picture[y as usize * SIDE + x as usize].fetch_add(1);
    }
}

/// The kinetic and potential energy: a sum over every pair of stars.
fn energy(device: &Device, stars: View<Star, 1>) -> ka::Result<f32> {
    let share = closure!(|pair: usize| {
        let (star, other) = (stars[pair / STARS], stars[pair % STARS]);
        let [u, v] = star.velocity;
        0.5 * MASS * if pair / STARS == pair % STARS { u * u + v * v } else { -MASS / star.way_to(other).1 }
    });
    let mut total = device.alloc(1)?;
    algorithms::map_reduce(device, &mut total, STARS * STARS, share, 0.0, closure!(|a, b| a + b))?;
    total.read_at(0)
}

fn run() -> common::Result<()> {
    let [path] = common::arguments("nbody [FILE]")?;
    let (device, mut rng) = (Device::best()?, Philox::new(1, 0));
    let disc = [(); STARS].map(|()| {
        let (radius, (sin, cos)) =
            (rng.random::<f32>().sqrt(), (rng.random::<f32>() * std::f32::consts::TAU).sin_cos());
        Star { position: [radius * cos, radius * sin], velocity: [-radius * sin, radius * cos] }
    });
    let (mut stars, mut next, mut picture) = (device.upload(&disc)?, device.alloc(STARS)?, device.zeros(SIDE * SIDE)?);

    let first_energy = energy(&device, stars.as_view())?;
    for done in 1..=STEPS {
        device.launch(STARS, step(&mut next, &stars))?;
        std::mem::swap(&mut stars, &mut next);
        device.launch(STARS, expose(&mut picture, &stars))?;
        if done % 100 == 0 {
            let energy = energy(&device, stars.as_view())?;
            println!("Step {done} of {STEPS}: the energy is {energy:.5}, and was {first_energy:.5}.");
            assert!((energy / first_energy - 1.0).abs() < 0.005, "energy must be conserved");
        }
    }

    let pixels = Vec::from_iter(picture.to_vec()?.into_iter().map(|visits| [(60.0 * (visits as f32).sqrt()) as u8; 3]));
    common::save_picture(path.unwrap_or("nbody.png".into()), [SIDE, SIDE], &pixels)
}

fn main() -> ExitCode {
    common::exit_code(run())
}
