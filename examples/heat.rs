//! Lets hot spots on a plate cool by the heat equation, on one device or across MPI ranks, and draws the plate.
//!
//! ```sh
//! cargo run --example heat [FILE [ROWS [COLUMNS [STEPS]]]]
//! cargo build --example heat --features mpi && mpirun -n 4 target/debug/examples/heat
//! ```
//!
//! Each rank has a band of the plate's rows. Its first and last rows need a row of each neighbour, the *halos*, which
//! travel while it updates the rows between. The result has the same bits on any number of ranks.

mod common;
#[cfg(not(feature = "mpi"))]
#[path = "common/one_rank.rs"]
mod one_rank;

#[cfg(feature = "mpi")]
use ka::mpi::Comm;
use ka::prelude::*;
use ka::{algorithms, closure};
#[cfg(not(feature = "mpi"))]
use one_rank::Comm;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::process::ExitCode;
use std::time::Instant;

/// In °C. What surrounds the plate stays at the first.
const COLD: f32 = 20.0;
const HOT: f32 = 100.0;

/// The diffusivity times the time step, over a cell's area. Above 0.25 the method is unstable.
const RATE: f32 = 0.2;

/// The most rows, columns or steps.
const MAX_COUNT: usize = 1 << 20;

/// The times that progress is shown.
const REPORTS: usize = 5;

/// Updates some rows. `up` and `down` have the row above and the row below each of them.
#[ka::kernel]
fn diffuse(mut next: ViewMut<f32, 2>, up: View<f32, 2>, now: View<f32, 2>, down: View<f32, 2>) {
    let [row, column] = global_index();
    let left = if column > 0 { now[[row, column - 1]] } else { COLD };
    let right = if column + 1 < now.shape()[1] { now[[row, column + 1]] } else { COLD };
    let here = now[[row, column]];
    next[[row, column]] = here + RATE * (up[[row, column]] + down[[row, column]] + left + right - 4.0 * here);
}

#[derive(Clone, Copy)]
struct Plate {
    rows: usize,
    columns: usize,
}

impl Plate {
    /// A rank's cells, which are whole rows. Where the rows don't divide evenly, some ranks have one more.
    fn cells_of(self, rank: usize, ranks: usize) -> Range<usize> {
        let start = |rank| self.rows * rank / ranks * self.columns;
        start(rank)..start(rank + 1)
    }

    /// A ring and a bar are hot.
    fn first_temperature(self, cell: usize) -> f32 {
        let y = (cell / self.columns) as f32 / self.rows as f32 - 0.5;
        let x = (cell % self.columns) as f32 / self.columns as f32 - 0.5;
        let is_hot = (0.2..0.35).contains(&x.hypot(y)) || (x - y / 2.0).abs() < 0.04;
        if is_hot { HOT } else { COLD }
    }
}

/// One rank's rows.
struct Band {
    shape: [usize; 2],
    now: Buffer<f32>,
    next: Buffer<f32>,
    /// The halos. At the plate's edge nothing is received, so there they stay cold.
    above: Buffer<f32>,
    below: Buffer<f32>,
}

impl Band {
    fn new(comm: &Comm, device: &Device, plate: Plate) -> ka::Result<Self> {
        let cells = plate.cells_of(comm.rank(), comm.size());
        let halo = || device.upload(&vec![COLD; plate.columns]);
        Ok(Self {
            shape: [cells.len() / plate.columns, plate.columns],
            next: device.alloc(cells.len())?,
            now: device.upload(&Vec::from_iter(cells.map(|cell| plate.first_temperature(cell))))?,
            above: halo()?,
            below: halo()?,
        })
    }

    fn step(&mut self, comm: &Comm, device: &Device) -> ka::Result<()> {
        let Self { shape: [rows, columns], ref mut now, ref mut next, ref mut above, ref mut below } = *self;
        let rank_above = comm.rank().checked_sub(1);
        let rank_below = Some(comm.rank() + 1).filter(|&rank| rank < comm.size());

        // Every rank passes its first row up and its last row down. These calls only start that.
        let upwards = comm.exchange(&now.slice(..columns)?, rank_above, below, rank_below)?;
        let downwards = comm.exchange(&now.slice((rows - 1) * columns..)?, rank_below, above, rank_above)?;

        let old = |range| now.view([rows, columns])?.slice([range, 0..columns]);
        let mut update = |range: Range<usize>, up, down| {
            let new = next.view_mut([rows, columns])?.slice([range.clone(), 0..columns])?;
            device.launch(new.shape(), diffuse(new, up, old(range)?, down))
        };
        update(1..rows - 1, old(0..rows - 2)?, old(2..rows)?)?;

        // The device works on those rows meanwhile. To use a halo before its wait would not compile.
        upwards.wait()?;
        downwards.wait()?;
        update(0..1, above.view([1, columns])?, old(1..2)?)?;
        update(rows - 1..rows, old(rows - 2..rows - 1)?, below.view([1, columns])?)?;
        std::mem::swap(now, next);
        Ok(())
    }

    /// The highest temperature of the whole plate.
    fn hottest(&self, comm: &Comm, device: &Device) -> ka::Result<f32> {
        let mut hottest = device.alloc(1)?;
        algorithms::reduce(device, &mut hottest, &self.now, COLD, closure!(|a: f32, b: f32| a.max(b)))?;
        comm.all_reduce(&mut hottest, f32::max)?.wait()?;
        hottest.read_at(0)
    }

    /// Gives rank 0 the whole plate.
    fn gather(&self, comm: &Comm, device: &Device, plate: Plate) -> ka::Result<Option<Vec<f32>>> {
        if comm.rank() > 0 {
            return comm.send(&self.now, 0)?.wait().map(|()| None);
        }
        let mut whole = device.alloc(plate.rows * plate.columns)?;
        whole.slice_mut(..self.now.len())?.copy_from(&self.now)?;
        for rank in 1..comm.size() {
            comm.receive(&mut whole.slice_mut(plate.cells_of(rank, comm.size()))?, rank)?.wait()?;
        }
        whole.to_vec().map(Some)
    }
}

/// The same steps on the host, with no bands.
fn reference(plate @ Plate { rows, columns }: Plate, steps: usize) -> Vec<f32> {
    let mut now = Vec::from_iter((0..rows * columns).map(|cell| plate.first_temperature(cell)));
    let mut next = now.clone();
    for _ in 0..steps {
        for (cell, next) in next.iter_mut().enumerate() {
            let (row, column) = (cell / columns, cell % columns);
            let up = if row > 0 { now[cell - columns] } else { COLD };
            let down = if row + 1 < rows { now[cell + columns] } else { COLD };
            let left = if column > 0 { now[cell - 1] } else { COLD };
            let right = if column + 1 < columns { now[cell + 1] } else { COLD };
            *next = now[cell] + RATE * (up + down + left + right - 4.0 * now[cell]);
        }
        std::mem::swap(&mut now, &mut next);
    }
    now
}

/// Only Metal and Vulkan, which round in their own way, differ from the host at all.
fn check(found: &[f32], expected: &[f32]) {
    let differences = found.iter().zip(expected).map(|(found, expected)| (found - expected).abs());
    let greatest = differences.max_by(f32::total_cmp).unwrap_or(0.0);
    let mut hasher = DefaultHasher::new();
    found.iter().for_each(|temperature| temperature.to_bits().hash(&mut hasher));
    println!("The result is within {greatest} °C of the host's, and its bits hash to {:016x}.", hasher.finish());
    assert!(greatest < 0.01);
}

/// From black through red and yellow to white.
fn colour(temperature: f32) -> [u8; 3] {
    let heat = 3.0 * (temperature - COLD) / (HOT - COLD);
    [heat, heat - 1.0, heat - 2.0].map(|level| (level * 255.0) as u8)
}

fn count(argument: Option<OsString>, name: &str, default: usize) -> Result<usize, String> {
    let Some(text) = argument else { return Ok(default) };
    let count = text.to_str().and_then(|text| text.parse().ok()).filter(|count| (1..=MAX_COUNT).contains(count));
    count.ok_or_else(|| format!("{name} must be a whole number from 1 to {MAX_COUNT}, not {text:?}"))
}

fn run() -> common::Result<()> {
    let [path, rows, columns, steps] = common::arguments("heat [FILE [ROWS [COLUMNS [STEPS]]]]")?;
    let plate = Plate { rows: count(rows, "ROWS", 251)?, columns: count(columns, "COLUMNS", 256)? };
    let steps = count(steps, "STEPS", 300)?;

    let comm = Comm::world()?;
    if plate.rows < 2 * comm.size() {
        return Err(format!("each rank needs two rows, so ROWS must be at least {}", 2 * comm.size()).into());
    }
    let device = comm.device()?;
    let mut band = Band::new(&comm, &device, plate)?;
    if comm.rank() == 0 {
        println!("Rank 0 of {} has {} of the {} rows, on {device}.", comm.size(), band.shape[0], plate.rows);
    }

    let mut done = 0;
    while done < steps {
        let (start, batch) = (Instant::now(), steps.div_ceil(REPORTS).min(steps - done));
        (0..batch).try_for_each(|_| band.step(&comm, &device))?;
        device.synchronize()?;
        let milliseconds = start.elapsed().as_secs_f64() * 1e3 / batch as f64;
        done += batch;
        let hottest = band.hottest(&comm, &device)?;
        if comm.rank() == 0 {
            println!("Step {done} of {steps}, at {milliseconds:.3} ms a step: the hottest cell is at {hottest:.2} °C.");
        }
    }

    let Some(found) = band.gather(&comm, &device, plate)? else { return Ok(()) };
    check(&found, &reference(plate, steps));
    let pixels = Vec::from_iter(found.into_iter().map(colour));
    common::save_picture(path.unwrap_or("heat.png".into()), [plate.rows, plate.columns], &pixels)
}

fn main() -> ExitCode {
    common::exit_code(run())
}
