//! Lists the devices, and renders the Mandelbrot set on the best one: `cargo run --example mandelbrot [FILE]`.

use ka::prelude::*;
use std::error::Error;
use std::path::{Path, PathBuf};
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

#[ka::kernel]
pub(crate) fn render(mut pixels: ViewMut<[u8; 3], 2>) {
    let ([row, column], [height, _]) = (global_index(), pixels.shape());
    let pitch = 2.4 / height as f32;
    let steps = escape_time(column as f32 * pitch - 2.2, row as f32 * pitch - 1.2);
    let heat = steps.map_or(0.0, |steps| (steps as f32 / 48.0).sqrt());
    pixels[[row, column]] =
        [heat * heat, heat * heat * heat, heat.min(1.2 - heat / 2.0)].map(|level| (level * 255.0) as u8);
}

fn save(path: &Path, shape: [usize; 2], pixels: &[[u8; 3]]) -> Result<(), Box<dyn Error>> {
    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, shape[1] as u32, shape[0] as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}

fn run() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).map_or(PathBuf::from("mandelbrot.png"), PathBuf::from);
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
    save(&path, shape, &pixels.to_vec()?).map_err(|error| format!("could not write {}: {error}", path.display()))?;
    println!("Wrote {}.", path.display());
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
