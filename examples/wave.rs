//! Sends a quantum particle through two slits, and draws its wave:
//! `cargo run --example wave --features num-complex [FILE] [STEPS]`.
//!
//! It solves Schrödinger's equation by split steps. The potential turns the phase of each point, and motion turns that of
//! each frequency, so a step goes there and back by Fourier transforms. The mass, ħ and the grid's spacing are 1.

mod common;

use ka::num_complex::{Complex32, c32};
use ka::prelude::*;
use ka::{NdBuffer, algorithms, closure};
use std::f32::consts::TAU;
use std::process::ExitCode;

/// The points in a side of the grid, which wraps round. It is a power of two.
const SIDE: usize = 256;
const TIME_STEP: f32 = 0.25;
const STEPS: usize = 400;

/// The row and column of the packet's middle at the start, its momentum along each, and its width.
const START: [f32; 2] = [127.5, 60.0];
const MOMENTUM: [f32; 2] = [0.0, 1.1];
const WIDTH: f32 = 11.0;

/// What a free particle's wave is at a point and a time.
#[ka::device]
fn packet(at: [usize; 2], time: f32) -> Complex32 {
    let spread = c32(1.0, time / (2.0 * WIDTH * WIDTH));
    let along = |axis: usize| {
        let (x, k) = (at[axis] as f32 - START[axis], MOMENTUM[axis]);
        let envelope = -(x - k * time).powi(2) / (4.0 * WIDTH * WIDTH * spread);
        (envelope + Complex32::I * k * (x - 0.5 * k * time)).exp() / spread.sqrt()
    };
    along(0) * along(1) / (WIDTH * TAU.sqrt())
}

#[ka::device]
fn is_wall([row, column]: [usize; 2]) -> bool {
    (108..112).contains(&column) && !(7.0..13.0).contains(&(row as f32 - START[0]).abs())
}

#[ka::kernel]
fn feel_the_wall(mut wave: ViewMut<Complex32, 2>, time: f32) {
    if is_wall(global_index()) {
        wave[global_index()] *= Complex32::cis(-4.0 * time);
    }
}

/// Moves each frequency on. It also divides by the factor that the two transforms bring.
#[ka::kernel]
fn drift(mut spectrum: ViewMut<Complex32, 2>, time: f32) {
    let [k, l] = global_index().map(|index| index.min(SIDE - index) as f32 * TAU / SIDE as f32);
    spectrum[global_index()] *= Complex32::from_polar(1.0 / (SIDE * SIDE) as f32, -0.5 * (k * k + l * l) * time);
}

/// A pass of Stockham's transform down the columns, which joins transforms of `span` points in pairs.
#[ka::kernel]
fn butterflies(mut to: ViewMut<Complex32, 2>, from: View<Complex32, 2>, turns: &[Complex32], span: usize) {
    let [row, column] = global_index();
    let place = row % span;
    let (even, odd) = (from[[row, column]], from[[row + SIDE / 2, column]] * turns[place * (SIDE / 2 / span)]);
    to[[2 * row - place, column]] = even + odd;
    to[[2 * row - place + span, column]] = even - odd;
}

struct Solver {
    device: Device,
    wave: NdBuffer<Complex32, 2>,
    spare: NdBuffer<Complex32, 2>,
    /// Half of the roots of unity, for the transform and for its inverse.
    turns: [Buffer<Complex32>; 2],
}

impl Solver {
    fn new(device: &Device) -> ka::Result<Self> {
        let turns =
            |sign: f32| Vec::from_iter((0..SIDE / 2).map(|k| Complex32::cis(sign * TAU * k as f32 / SIDE as f32)));
        let turns = [device.upload(&turns(-1.0))?, device.upload(&turns(1.0))?];
        let (mut wave, spare) = (NdBuffer::zeros(device, [SIDE; 2])?, NdBuffer::zeros(device, [SIDE; 2])?);
        let mut start = wave.as_view_mut();
        device.launch([SIDE; 2], closure!(|| start[global_index::<2>()] = packet(global_index(), 0.0)))?;
        Ok(Self { device: device.clone(), wave, spare, turns })
    }

    /// Transforms the columns, and then the rows, which the first pass of those turns into columns. So the result is
    /// transposed, and the inverse puts that right.
    fn transform(&mut self, is_inverse: bool) -> ka::Result<()> {
        for first_axes in [[0, 1], [1, 0]] {
            for span in (0..SIDE.ilog2()).map(|pass| 1 << pass) {
                let from = self.wave.as_view().permute(if span == 1 { first_axes } else { [0, 1] })?;
                let pass = butterflies(self.spare.as_view_mut(), from, &self.turns[is_inverse as usize], span);
                self.device.launch([SIDE / 2, SIDE], pass)?;
                std::mem::swap(&mut self.wave, &mut self.spare);
            }
        }
        Ok(())
    }

    /// With no wall, this is exact however long the time.
    fn move_freely(&mut self, time: f32) -> ka::Result<()> {
        self.transform(false)?;
        self.device.launch([SIDE; 2], drift(self.wave.as_view_mut(), time))?;
        self.transform(true)
    }

    /// The probability of finding the particle anywhere, that of finding it past the wall, and how far the wave is at most
    /// from a free particle's at this time.
    fn survey(&self, time: f32) -> ka::Result<(f32, f32, f32)> {
        let wave = self.wave.as_view();
        let of_point = closure!(|point: usize| {
            let at = [point / SIDE, point % SIDE];
            let chance = wave[at].norm_sqr();
            (chance, if at[1] >= 112 { chance } else { 0.0 }, (wave[at] - packet(at, time)).norm())
        });
        let join = closure!(|a: (f32, f32, f32), b: (f32, f32, f32)| (a.0 + b.0, a.1 + b.1, a.2.max(b.2)));
        algorithms::fold(&self.device, SIDE * SIDE, of_point, (0.0, 0.0, 0.0), join)
    }
}

/// The wall is grey. Elsewhere the hue shows the phase, and the brightness the amplitude.
#[ka::kernel]
fn paint(mut picture: ViewMut<[u8; 3], 2>, wave: View<Complex32, 2>) {
    let at = global_index().map(|index| index / 2);
    let channel = |third: f32| (wave[at] * Complex32::cis(third * TAU / 3.0)).re + wave[at].norm();
    picture[global_index()] = if is_wall(at) { [110; 3] } else { [0.0, 1.0, 2.0].map(|it| (13e3 * channel(it)) as u8) };
}

fn run() -> common::Result<()> {
    let [path, steps] = common::arguments("wave [FILE] [STEPS]")?;
    let steps = steps.map_or(Some(STEPS), |text| text.to_str()?.parse().ok()).ok_or("STEPS must be a whole number")?;
    let device = Device::best()?;

    let mut free = Solver::new(&device)?;
    free.move_freely(80.0)?;
    let (.., error) = free.survey(80.0)?;
    println!("With no wall, the wave is within {error:.1e} of the exact one, whose height is 3.4e-2.");
    assert!(error < 1e-4, "a free packet must move and spread as its formula says");

    let mut solver = Solver::new(&device)?;
    for done in 1..=steps {
        device.launch([SIDE; 2], feel_the_wall(solver.wave.as_view_mut(), TIME_STEP))?;
        solver.move_freely(TIME_STEP)?;
        if done % 100 == 0 || done == steps {
            let (total, past, _) = solver.survey(0.0)?;
            println!("Step {done} of {steps}: the probability is {total:.5}, of which {past:.3} is past the wall.");
            assert!((total - 1.0).abs() < 1e-3 + 1e-5 * done as f32, "probability must be conserved");
        }
    }

    let mut picture = NdBuffer::zeros(&device, [2 * SIDE; 2])?;
    device.launch(picture.shape(), paint(picture.as_view_mut(), solver.wave.as_view()))?;
    common::save_picture(path.unwrap_or("wave.png".into()), picture.shape(), &picture.to_vec()?)
}

fn main() -> ExitCode {
    common::exit_code(run())
}
