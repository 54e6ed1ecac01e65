//! Finds the edges in a PNG: `cargo run --example image_filter [INPUT [OUTPUT]]`.
//!
//! With no input, it draws one. The output is `edges.png` unless you name another.

mod common;

use common::Result;
use ka::prelude::*;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::process::ExitCode;

/// The largest image that it loads, in bytes. A short file can claim any size.
const MAX_SAMPLES: usize = 1 << 30;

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

/// The samples, as 8 bits each whatever the file has, and their shape.
fn load(path: &Path) -> Result<(Vec<u8>, [usize; 3])> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let len = reader.output_buffer_size().filter(|&len| len <= MAX_SAMPLES);
    let mut samples = vec![0; len.ok_or("the image would take over 1 GiB")?];
    let frame = reader.next_frame(&mut samples)?;
    samples.truncate(frame.buffer_size());
    Ok((samples, [frame.height as usize, frame.width as usize, frame.color_type.samples()]))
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
    let [input, output] = common::arguments("image_filter [INPUT [OUTPUT]]")?;
    let (samples, shape @ [height, width, _]) = match input.as_ref().map(Path::new) {
        Some(input) => load(input).map_err(|error| format!("could not read {} as a PNG: {error}", input.display()))?,
        None => discs(),
    };

    let device = Device::best()?;
    let (image, mut edges) = (device.upload(&samples)?, device.alloc(height * width)?);
    device.launch([height, width], find_edges(edges.view_mut([height, width])?, image.view(shape)?))?;
    let edges = edges.to_vec()?;

    // A device function runs on the host too, on a view of the host's memory.
    let on_host = View::new(&samples, shape)?;
    assert!(edges.iter().enumerate().all(|(at, &found)| found == edge_colour(on_host, at / width, at % width)));
    println!("The edges of the {width} x {height} image match the host's.");
    common::save_picture(output.unwrap_or("edges.png".into()), [height, width], &edges)
}

fn main() -> ExitCode {
    common::exit_code(run())
}
