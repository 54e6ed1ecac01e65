//! Finds the edges in a PNG: `cargo run --example image_filter [OUTPUT [INPUT]]`.
//!
//! With no input, it draws one.

use ka::prelude::*;
use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The Sobel filter at one sample. The axes of the image are rows, columns and channels.
#[ka::device]
fn edge(image: View<u8, 3>, [row, column, channel]: [usize; 3]) -> u8 {
    let [height, width, _] = image.shape();
    let (up, down) = (row.saturating_sub(1), (row + 1).min(height - 1));
    let (left, right) = (column.saturating_sub(1), (column + 1).min(width - 1));
    let at = |row, column| i32::from(image[[row, column, channel]]);
    let along_row = |row| at(row, left) + 2 * at(row, column) + at(row, right);
    let along_column = |column| at(up, column) + 2 * at(row, column) + at(down, column);
    ((along_row(down) - along_row(up)).abs() + (along_column(right) - along_column(left)).abs()).min(255) as u8
}

/// A grey image gives its one channel to all three, and alpha is left out.
#[ka::device]
fn edge_colour(image: View<u8, 3>, row: usize, column: usize) -> [u8; 3] {
    let is_grey = image.shape()[2] < 3;
    [0, 1, 2].map(|channel| edge(image, [row, column, if is_grey { 0 } else { channel }]))
}

#[ka::kernel]
fn find_edges(mut out: ViewMut<[u8; 3], 2>, image: View<u8, 3>) {
    let [row, column] = global_index();
    out[[row, column]] = edge_colour(image, row, column);
}

fn load(path: &Path) -> Result<(Vec<u8>, [usize; 3])> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or("the image is too large")?];
    let frame = reader.next_frame(&mut samples)?;
    samples.truncate(frame.buffer_size());
    Ok((samples, [frame.height as usize, frame.width as usize, frame.color_type.samples()]))
}

fn save(path: &Path, [height, width]: [usize; 2], pixels: &[[u8; 3]]) -> Result<()> {
    let mut encoder = png::Encoder::new(File::create(path)?, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}

/// Three discs that overlap, one in each channel.
fn discs() -> (Vec<u8>, [usize; 3]) {
    let pixel = |at: i32| {
        let is_inside = |(y, x): (i32, i32)| (at / 320 - y).pow(2) + (at % 320 - x).pow(2) < 65 * 65;
        [(90, 160), (150, 125), (150, 195)].map(|centre| if is_inside(centre) { 220 } else { 20 })
    };
    ((0..240 * 320).flat_map(pixel).collect(), [240, 320, 3])
}

fn run() -> Result<()> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let output = paths.next().unwrap_or("edges.png".into());
    let (samples, shape @ [height, width, _]) = match paths.next() {
        Some(input) => load(&input).map_err(|error| format!("could not read {}: {error}", input.display()))?,
        None => discs(),
    };

    let device = Device::best()?;
    let (image, mut edges) = (device.upload(&samples)?, device.alloc(height * width)?);
    device.launch([height, width], find_edges(edges.view_mut([height, width])?, image.view(shape)?))?;
    let edges = edges.to_vec()?;

    // A device function runs on the host too, on a view of the host's memory.
    let on_host = View::new(&samples, shape)?;
    assert!(edges.iter().enumerate().all(|(at, &found)| found == edge_colour(on_host, at / width, at % width)));
    save(&output, [height, width], &edges).map_err(|error| format!("could not write {}: {error}", output.display()))?;
    println!("Wrote {}, which matches the host's filter.", output.display());
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
