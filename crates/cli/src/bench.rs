//! `ka bench`. Each job grows until it takes long enough to time, and its result is checked.

use crate::{Result, show_bytes, verify};
use ka::Feature;
use ka::prelude::*;
use std::io::Write;
use std::time::{Duration, Instant};

const LONG_ENOUGH: Duration = Duration::from_millis(20);
const RUNS: u32 = 5;

/// Two of these are larger than the caches of most devices.
const MAX_BUFFER_BYTES: u64 = 512 << 20;
const MAX_ITEMS: usize = 1 << 24;
const MAX_LAUNCHES: usize = 1 << 12;

/// Each item makes this many multiply-adds on each of some values that don't depend on one another.
const ROUNDS: u32 = 1024;
const CHAINS: usize = 4;

pub fn run(device: &Device, out: &mut dyn Write) -> Result {
    writeln!(out, "{device}")?;
    let mut row = |label: &str, figure: f64, unit: &str| {
        // Three significant digits, since devices differ by a factor of a million.
        let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 6.0) as usize;
        writeln!(out, "  {label:<20}{figure:>9.decimals$} {unit}")
    };

    let info = device.info();
    let max_len = MAX_BUFFER_BYTES.min(info.max_buffer_size).min(info.memory / 8) as usize / size_of::<u32>();
    let (len, seconds) = grow(1 << 13, max_len, |len| time_copy(device, len))?;
    let bytes = len * size_of::<u32>();
    let (gigabytes, unit) = (bytes as f64 / 1e9, format!("GB/s, with buffers of {}", show_bytes(bytes as u64)));
    row("device memory", 2.0 * gigabytes / seconds, &unit)?;
    let [upload, download] = time_transfers(device, len)?;
    row("upload", gigabytes / upload.as_secs_f64(), "GB/s")?;
    row("download", gigabytes / download.as_secs_f64(), "GB/s")?;
    let [upload, download] = time_pinned_transfers(device, len)?;
    row("upload, pinned", gigabytes / upload.as_secs_f64(), "GB/s")?;
    row("download, pinned", gigabytes / download.as_secs_f64(), "GB/s")?;

    row("f32", gigaflops::<f32>(device, max_len)?, "GFLOP/s")?;
    if info.has(Feature::F64) {
        row("f64", gigaflops::<f64>(device, max_len / 2)?, "GFLOP/s")?;
    }

    for (label, waits_for_each) in [("launch, queued", false), ("launch and wait", true)] {
        let (launches, seconds) = grow(4, MAX_LAUNCHES, |launches| time_launches(device, launches, waits_for_each))?;
        row(label, 1e6 * seconds / launches as f64, "µs")?;
    }
    Ok(())
}

/// The first size from `least` to `most` at which `time` is long enough, and its seconds.
fn grow(least: usize, most: usize, time: impl Fn(usize) -> Result<Duration>) -> Result<(usize, f64)> {
    let mut size = least.min(most);
    loop {
        let taken = time(size)?;
        if taken >= LONG_ENOUGH || size == most {
            return Ok((size, taken.as_secs_f64()));
        }
        size = most.min(4 * size);
    }
}

/// The least time of several runs, which leaves out the compile and the first touch of memory.
fn fastest(device: &Device, mut work: impl FnMut() -> ka::Result<()>) -> Result<Duration> {
    let mut least = Duration::MAX;
    for _ in 0..RUNS {
        let start = Instant::now();
        work()?;
        device.synchronize()?;
        least = least.min(start.elapsed());
    }
    Ok(least)
}

fn verified(what: &str, comparison: Result) -> Result {
    comparison.map_err(|error| format!("{what} gave a wrong result: {error}").into())
}

#[ka::kernel]
fn copy(to: &mut [u32], from: &[u32]) {
    to[global_id()] = from[global_id()];
}

fn time_copy(device: &Device, len: usize) -> Result<Duration> {
    let expected = verify::sample(len);
    let (from, mut to) = (device.upload(&expected)?, device.zeros(len)?);
    let time = fastest(device, || device.launch(len, copy(&mut to, &from)))?;
    verified("a kernel that copies", verify::equal(&to.to_vec()?, &expected))?;
    Ok(time)
}

fn time_transfers(device: &Device, len: usize) -> Result<[Duration; 2]> {
    let (input, mut buffer, mut output) = (verify::sample(len), device.zeros(len)?, vec![0; len]);
    let times = [fastest(device, || buffer.write(&input))?, fastest(device, || buffer.read(&mut output))?];
    verified("an upload and a download", verify::equal(&output, &input))?;
    Ok(times)
}

fn time_pinned_transfers(device: &Device, len: usize) -> Result<[Duration; 2]> {
    let (input, mut buffer, mut pinned) = (verify::sample(len), device.zeros(len)?, device.pinned(len)?);
    pinned.as_mut_slice()?.copy_from_slice(&input);
    let upload = fastest(device, || device.copy(&mut buffer, &pinned))?;
    pinned.as_mut_slice()?.fill(0);
    let download = fastest(device, || device.copy(&mut pinned, &buffer))?;
    verified("a pinned upload and download", verify::equal(pinned.as_slice()?, &input))?;
    Ok([upload, download])
}

/// No compiler can shorten it, since it knows neither `factor` nor `rounds`.
#[ka::kernel(fast_math)]
fn multiply_add<T: Float>(totals: &mut [T], starts: &[T], factor: T, term: T, rounds: u32) {
    let start = starts[global_id()];
    let mut chains: [T; CHAINS] = std::array::from_fn(|chain| start + T::from_usize(chain));
    for _ in 0..rounds {
        chains = chains.map(|x| x * factor + term);
    }
    totals[global_id()] = chains.into_iter().sum();
}

fn gigaflops<T: Float>(device: &Device, max_len: usize) -> Result<f64> {
    let (items, seconds) = grow(16, MAX_ITEMS.min(max_len), |items| {
        // Small whole numbers are exact, fused or not.
        let starts = (0..items).map(|item| item % 1000);
        let total = |start| T::from_usize((0..CHAINS).map(|chain| start + chain + ROUNDS as usize).sum());
        let expected = Vec::from_iter(starts.clone().map(total));
        let (starts, mut totals) = (device.upload(&Vec::from_iter(starts.map(T::from_usize)))?, device.zeros(items)?);
        let time =
            fastest(device, || device.launch(items, multiply_add(&mut totals, &starts, T::ONE, T::ONE, ROUNDS)))?;
        verified("a kernel of multiply-adds", verify::equal(&totals.to_vec()?, &expected))?;
        Ok(time)
    })?;
    Ok((2 * CHAINS * items) as f64 * f64::from(ROUNDS) / seconds / 1e9)
}

#[ka::kernel]
fn count(counter: &mut [u32]) {
    counter[global_id()] += 1;
}

fn time_launches(device: &Device, launches: usize, waits_for_each: bool) -> Result<Duration> {
    let mut counter = device.zeros(1)?;
    let mut launch = || {
        device.launch(1, count(&mut counter))?;
        if waits_for_each { device.synchronize() } else { Ok(()) }
    };
    let time = fastest(device, || (0..launches).try_for_each(|_| launch()))?;
    verified("a kernel that counts launches", verify::equal(&counter.to_vec()?, &[RUNS * launches as u32]))?;
    Ok(time)
}
