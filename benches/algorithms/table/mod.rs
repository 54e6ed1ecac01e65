//! Times each algorithm on any device: beside `rayon` on the host, and beside a copy on that device.

mod peers;
mod rows;

use bytemuck::Pod;
use ka::{Buffer, Device};
use std::time::Instant;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A row has at least the first number of rounds, and more, up to the second, until it has taken this long.
const ROUNDS: (usize, usize) = (3, 15);
const SECONDS_PER_ROW: f64 = 1.0;

/// Prints the rows whose names contain one of `filters`, or all if there is none, for `len` elements.
pub fn print(device: &Device, len: usize, filters: &[String]) -> Result<()> {
    println!("| Algorithm            |   ka ms | rayon ms | × rayon | Of a copy |");
    println!("|----------------------|--------:|---------:|--------:|----------:|");
    let mut table = Table { device, filters, printed: 0 };
    rows::all(&mut table, len)?;
    if table.printed == 0 { Err(format!("no row's name contains any of {filters:?}").into()) } else { Ok(()) }
}

struct Table<'a> {
    device: &'a Device,
    filters: &'a [String],
    printed: usize,
}

/// What both forms of a row start from.
struct Work<'a, T> {
    name: &'static str,
    input: &'a [T],
    output_len: usize,
    /// How many times any method must read or write as many bytes as the input has. A copy's is 2.
    traffic: f64,
}

impl Table<'_> {
    /// Each form gets the input, which it may change, and an output. The forms must leave the same in both.
    fn row<T: Pod>(
        &mut self,
        Work { name, input, output_len, traffic }: Work<'_, T>,
        ours: impl Fn(&mut Buffer<T>, &mut Buffer<T>) -> ka::Result<()>,
        peer: impl Fn(&mut [T], &mut Vec<T>),
    ) -> Result<()> {
        if !self.filters.is_empty() && !self.filters.iter().any(|filter| name.contains(filter)) {
            return Ok(());
        }
        let device = self.device;
        let (original, mut x, mut out) = (device.upload(input)?, device.upload(input)?, device.zeros(output_len)?);
        let (mut host_x, mut host_out) = (input.to_vec(), vec![T::zeroed(); output_len]);
        ours(&mut x, &mut out)?;
        peer(&mut host_x, &mut host_out);
        let is_same = |a: &[T], b: &[T]| bytemuck::cast_slice::<T, u8>(a) == bytemuck::cast_slice::<T, u8>(b);
        if !is_same(&x.to_vec()?, &host_x) || !is_same(&out.to_vec()?, &host_out) {
            return Err(format!("{name}: the results of the two forms differ").into());
        }

        let ([mut copy, mut ka, mut rayon], start) = ([f64::INFINITY; 3], Instant::now());
        for round in 1..=ROUNDS.1 {
            copy = copy.min(milliseconds(|| x.copy_from(&original).and(device.synchronize()))?);
            ka = ka.min(milliseconds(|| ours(&mut x, &mut out).and(device.synchronize()))?);
            host_x.copy_from_slice(input);
            rayon = rayon.min(milliseconds(|| {
                peer(&mut host_x, &mut host_out);
                Ok(())
            })?);
            if round >= ROUNDS.0 && start.elapsed().as_secs_f64() > SECONDS_PER_ROW {
                break;
            }
        }
        let share = 100.0 * (traffic / ka) / (2.0 / copy);
        println!("| {name:20} | {ka:7.2} | {rayon:8.2} | {:7.2} | {share:8.0}% |", rayon / ka);
        self.printed += 1;
        Ok(())
    }
}

fn milliseconds(work: impl FnOnce() -> ka::Result<()>) -> ka::Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1e3)
}
