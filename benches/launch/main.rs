//! Times a cached launch beside raw `clSetKernelArg` and `clEnqueueNDRangeKernel`, on PoCL.
//!
//! `docs/performance.md` has the method and the results.

#[path = "../common/platform.rs"]
mod platform;
mod raw;

use ka::prelude::*;
use raw::Raw;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ITEMS: usize = 64;
const START: [u32; ITEMS] = [1; ITEMS];
const ROUNDS: usize = 201;

/// Each has its name, the launches that share a wait, and the waits in a round.
const PATTERNS: [(&str, usize, usize); 2] = [("queued", 500, 1), ("waited for", 1, 30)];

#[ka::kernel]
fn accumulate(a: &mut [u32], b: &[u32], c: &[u32], s: u32) {
    let i = global_id();
    a[i] += b[i] + s * c[i];
}

fn main() -> Result<()> {
    let raw = Raw::new()?;
    println!("| Device | Launches   | ka µs | raw µs | Ratio | Its quartiles |");
    println!("|--------|------------|------:|-------:|------:|--------------:|");
    for device in pocl_devices()? {
        let (mut a, b, c) = (device.upload(&START)?, device.upload(&START)?, device.upload(&START)?);
        raw.reset()?;
        for (pattern, launches, waits) in PATTERNS {
            let ours = || {
                (0..launches).try_for_each(|_| device.launch(ITEMS, accumulate(&mut a, &b, &c, 2)))?;
                Ok(device.synchronize()?)
            };
            let theirs = || (0..launches).try_for_each(|_| raw.launch(2)).and_then(|()| raw.wait());
            let rounds = race(waits, ours, theirs)?;
            let [ours, theirs] = [0, 1].map(|form| quartiles(rounds.iter().map(|it| it[form] / launches as f64))[1]);
            let [low, ratio, high] = quartiles(rounds.iter().map(|[ours, theirs]| ours / theirs));
            let (backend, spread) = (device.backend(), format!("{low:.2} to {high:.2}"));
            println!("| {backend:6} | {pattern:10} | {ours:5.1} | {theirs:6.1} | {ratio:5.2} | {spread:>13} |");
        }
        if a.to_vec()? != raw.output()? {
            return Err(format!("on {device}, the results of the two forms differ").into());
        }
    }
    Ok(())
}

/// `cpu`, and the `opencl` device on the same driver.
fn pocl_devices() -> Result<[Device; 2]> {
    let cpu = Device::open("cpu")?;
    let plain = Device::all().into_iter().find(|device| device.backend() == "opencl" && device.name() == cpu.name());
    Ok([cpu, plain.ok_or("`opencl` does not show PoCL's device")?])
}

/// The microseconds for a call of each form, in each round. They take turns to go first.
fn race(
    calls: usize,
    mut ours: impl FnMut() -> Result<()>,
    mut theirs: impl FnMut() -> Result<()>,
) -> Result<Vec<[f64; 2]>> {
    let forms: [&mut dyn FnMut() -> Result<()>; 2] = [&mut ours, &mut theirs];
    let mut rounds = vec![[0.0; 2]; 1 + ROUNDS];
    for (round, times) in rounds.iter_mut().enumerate() {
        for form in [round % 2, 1 - round % 2] {
            let start = Instant::now();
            (0..calls).try_for_each(|_| forms[form]())?;
            times[form] = start.elapsed().as_secs_f64() * 1e6 / calls as f64;
        }
    }
    // The first round compiles.
    Ok(rounds.split_off(1))
}

fn quartiles(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[quarter * (values.len() - 1) / 4])
}
