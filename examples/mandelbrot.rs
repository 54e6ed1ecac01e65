//! Lists the devices, and renders the Mandelbrot set on the best one: `cargo run --example mandelbrot [FILE]`.

mod common;

use ka::prelude::*;
use std::process::ExitCode;
use std::time::Instant;

const MAX_STEPS: u32 = 256;

/// The steps after which the point leaves the circle of radius 2, if it does.
#[ka::device]
fn escape_time(re: f32, im: f32) -> Option<u32> {
    let (mut x, mut y) = (0.0, 0.0);
    (0..MAX_STEPS).find(|_| {
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        x * x + y * y > 4.0
    })
}

#[ka::device]
fn colour([row, column]: [usize; 2], height: usize) -> [u8; 3] {
    let pitch = 2.4 / height as f32;
    let steps = escape_time(column as f32 * pitch - 2.2, row as f32 * pitch - 1.2);
    let heat = steps.map_or(0.0, |steps| (steps as f32 / 48.0).sqrt());
    [heat * heat, heat * heat * heat, heat.min(1.2 - heat / 2.0)].map(|level| (level * 255.0) as u8)
}

#[ka::kernel]
pub(crate) fn render(mut pixels: ViewMut<[u8; 3], 2>) {
    pixels[global_index()] = colour(global_index(), pixels.shape()[0]);
}

/// A device function runs on the host too. Metal and Vulkan round in their own way, so a few pixels may differ.
fn check(pixels: &[[u8; 3]], [height, width]: [usize; 2]) {
    let samples = (0..pixels.len()).step_by(13);
    let wrong = samples.clone().filter(|&at| pixels[at] != colour([at / width, at % width], height)).count();
    assert!(wrong <= samples.len() / 100, "{wrong} of {} pixels differ from the host's", samples.len());
}

fn run() -> common::Result<()> {
    let [path] = common::arguments("mandelbrot [FILE]")?;
    println!("Devices:");
    for device in Device::all() {
        println!("  {:<12} {}", device.backend(), device.name());
    }
    let device = Device::best()?;
    // The interpreter is made for checking, not for speed.
    let shape = if device.info().kind == ka::DeviceKind::Simulator { [150, 200] } else { [900, 1200] };
    let mut pixels = device.zeros(shape[0] * shape[1])?;
    let mut timed_launch = || -> ka::Result<_> {
        let start = Instant::now();
        device.launch(shape, render(pixels.view_mut(shape)?))?;
        device.synchronize().map(|()| start.elapsed())
    };
    let (first, second) = (timed_launch()?, timed_launch()?);
    println!(
        "Rendered {} x {} on {} in {second:.1?} ({first:.1?} the first time, with compiling).",
        shape[1],
        shape[0],
        device.backend()
    );
    let pixels = pixels.to_vec()?;
    check(&pixels, shape);
    common::save_picture(path.unwrap_or("mandelbrot.png".into()), shape, &pixels)
}

fn main() -> ExitCode {
    common::exit_code(run())
}
