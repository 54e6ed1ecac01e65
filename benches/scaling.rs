//! How the CPU backend scales: with memory's bandwidth, with threads, and with the size of the job.
//!
//! Each measurement runs in a process of its own, as PoCL fixes its threads when it starts.
//! `docs/performance.md` has the method and the results.

#[allow(dead_code, clippy::needless_range_loop, reason = "these are the other benchmark's kernels")]
#[path = "kernels/kernels.rs"]
mod kernels;
#[allow(dead_code, reason = "as above")]
#[path = "kernels/more_kernels.rs"]
mod more_kernels;

use ka::prelude::*;
use rayon::prelude::*;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Does a job of this many times its usual size.
type Job = fn(&Device, usize) -> Result<Sample>;

const STREAMING: [(&str, Job); 3] = [("triad", triad), ("reduce", reduce), ("stencil", stencil)];
const COMPUTING: [(&str, Job); 5] = [
    ("mandelbrot", mandelbrot),
    ("nbody", nbody),
    ("black_scholes", black_scholes),
    ("hash", hash),
    ("bitonic", bitonic),
];

/// The elements of each array of a streaming job. Together they are far larger than a cache.
const STREAM: usize = 1 << 25;

const ROUNDS: usize = 9;

#[derive(Clone, Copy)]
struct Sample {
    milliseconds: f64,
    /// Of the output, so that runs can be compared.
    checksum: u64,
    peak_bytes: u64,
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    if let [name, factor] = &arguments[..] {
        let (_, job) = STREAMING.iter().chain(&COMPUTING).find(|job| job.0 == name).ok_or("there is no such job")?;
        let Sample { milliseconds, checksum, peak_bytes } = job(&Device::open("cpu")?, factor.parse()?)?;
        println!("{milliseconds} {checksum} {peak_bytes}");
        return Ok(());
    }
    let threads = rayon::current_num_threads();
    println!("| Kernel | 1 thread ms | {threads} threads ms | Speed-up | Time at 10× work | Memory at 10× work |");
    println!("|---|--:|--:|--:|--:|--:|");
    for (name, _) in STREAMING.iter().chain(&COMPUTING) {
        let (alone, together, large) = (child(name, 1, 1)?, child(name, 1, threads)?, child(name, 10, threads)?);
        if alone.checksum != together.checksum {
            return Err(format!("{name} gives other results on one thread").into());
        }
        let (one, all) = (alone.milliseconds, together.milliseconds);
        let (time, memory) = (large.milliseconds / all, large.peak_bytes as f64 / together.peak_bytes as f64);
        println!("| {name} | {one:.2} | {all:.2} | {:.2} | {time:.1}× | {memory:.1}× |", one / all);
    }
    let ours = gigabytes_per_second(3 * STREAM, child("triad", 1, threads)?.milliseconds);
    let [read, copy, triad] = host_bandwidths()?;
    println!("\nThe host's GB/s: {read:.1} reading, {copy:.1} copying, {triad:.1} in a triad.");
    println!("ka's triad: {ours:.1} GB/s, or {:.0}% of the best of those.", 100.0 * ours / read.max(copy).max(triad));
    Ok(())
}

fn child(name: &str, factor: usize, threads: usize) -> Result<Sample> {
    // PoCL has changed the variable's name.
    let limits = ["POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"].map(|variable| (variable, threads.to_string()));
    let output = Command::new(std::env::current_exe()?).args([name, &factor.to_string()]).envs(limits).output()?;
    match Vec::from_iter(str::from_utf8(&output.stdout)?.split_whitespace())[..] {
        [time, checksum, peak] => {
            Ok(Sample { milliseconds: time.parse()?, checksum: checksum.parse()?, peak_bytes: peak.parse()? })
        }
        _ => Err(format!("{name} failed: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}

fn best_milliseconds(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..ROUNDS).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        run().map(|()| best.min(start.elapsed().as_secs_f64() * 1e3))
    })
}

fn gigabytes_per_second(words: usize, milliseconds: f64) -> f64 {
    4e-6 * words as f64 / milliseconds
}

/// What all threads of plain Rust move: reading three arrays at once, with `memcpy`, and in a triad.
fn host_bandwidths() -> Result<[f64; 3]> {
    let ([mut a, b, c], part) =
        ([1u32, 2, 3].map(|it| vec![it; STREAM]), STREAM.div_ceil(rayon::current_num_threads()));
    let read = best_milliseconds(|| {
        (a.par_chunks(part), b.par_chunks(part), c.par_chunks(part)).into_par_iter().for_each(|(a, b, c)| {
            black_box(a.iter().zip(b).zip(c).fold(0, |all, ((a, b), c)| all ^ a ^ b ^ c));
        });
        Ok(())
    })?;
    let copy = best_milliseconds(|| {
        a.par_chunks_mut(part).zip(b.par_chunks(part)).for_each(|(a, b)| black_box(a).copy_from_slice(b));
        Ok(())
    })?;
    let triad = best_milliseconds(|| {
        (a.par_chunks_mut(part), b.par_chunks(part), c.par_chunks(part)).into_par_iter().for_each(|(a, b, c)| {
            black_box(a).iter_mut().zip(b).zip(c).for_each(|((a, b), c)| *a = b + 3 * c);
        });
        Ok(())
    })?;
    Ok([(3, read), (2, copy), (3, triad)].map(|(arrays, time)| gigabytes_per_second(arrays * STREAM, time)))
}

fn measure<T: ka::Element + bytemuck::Pod>(
    device: &Device,
    len: usize,
    mut launch: impl FnMut(&mut Buffer<T>) -> ka::Result<()>,
) -> Result<Sample> {
    let mut output = device.zeros(len)?;
    let milliseconds = best_milliseconds(|| Ok(launch(&mut output).and_then(|()| device.synchronize())?))?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).ok_or("no peak is known")?;
    let mix = |sum: u64, byte: &u8| sum.wrapping_mul(31).wrapping_add(u64::from(*byte));
    let checksum = bytemuck::cast_slice(&output.to_vec()?).iter().fold(0, mix);
    Ok(Sample { milliseconds, checksum, peak_bytes: peak.trim().parse::<u64>()? << 10 })
}

/// Scrambled words. They are made on the device, so that no copy on the host counts towards the peak.
fn words(device: &Device, len: usize) -> ka::Result<Buffer<u32>> {
    let mut words = device.alloc(len)?;
    let mut view = words.as_view_mut();
    device.launch(len, ka::closure!(|| view[global_id()] = more_kernels::scramble(global_id() as u32, 1)))?;
    Ok(words)
}

/// As `words`, for floats from 0.5 to 1.5.
fn floats(device: &Device, len: usize) -> ka::Result<Buffer<f32>> {
    let mut floats = device.alloc(len)?;
    let mut view = floats.as_view_mut();
    device.launch(len, ka::closure!(|| view[global_id()] = 0.5 + (global_id() * 7919 % 1024) as f32 / 1024.0))?;
    Ok(floats)
}

fn triad(device: &Device, factor: usize) -> Result<Sample> {
    let n = factor * STREAM;
    let (b, c) = (floats(device, n)?, floats(device, n)?);
    measure(device, n, |a| device.launch(n, kernels::triad(a, &b, &c, 3.0)))
}

fn reduce(device: &Device, factor: usize) -> Result<Sample> {
    let x = floats(device, factor * STREAM)?;
    measure(device, x.len() / 256, |sums| device.launch(x.len(), kernels::reduce(sums, &x)))
}

fn stencil(device: &Device, factor: usize) -> Result<Sample> {
    let (u, shape) = (floats(device, factor * STREAM)?, [factor * STREAM / 4096, 4096]);
    measure(device, u.len(), |out| device.launch(shape, kernels::stencil(out.view_mut(shape)?, u.view(shape)?)))
}

/// More work is a finer picture of the same region.
fn mandelbrot(device: &Device, factor: usize) -> Result<Sample> {
    let n = (2048.0 * (factor as f64).sqrt()) as usize;
    measure(device, n * n, |out| device.launch([n, n], kernels::mandelbrot(out.view_mut([n, n])?, 3.0 / n as f32, 256)))
}

/// The work is the square of the number of bodies.
fn nbody(device: &Device, factor: usize) -> Result<Sample> {
    let n = (8192.0 * (factor as f64).sqrt()) as usize;
    let bodies = device.upload::<[f32; 4]>(bytemuck::cast_slice(&floats(device, 4 * n)?.to_vec()?))?;
    measure(device, n, |force| device.launch(n, kernels::nbody(force, &bodies)))
}

fn black_scholes(device: &Device, factor: usize) -> Result<Sample> {
    let n = factor << 23;
    let (spot, strike, years) = (floats(device, n)?, floats(device, n)?, floats(device, n)?);
    measure(device, n, |call| device.launch(n, kernels::black_scholes(call, &spot, &strike, &years)))
}

fn hash(device: &Device, factor: usize) -> Result<Sample> {
    let keys = words(device, factor << 23)?;
    measure(device, keys.len(), |out| device.launch(keys.len(), more_kernels::hash(out, &keys, 32)))
}

fn bitonic(device: &Device, factor: usize) -> Result<Sample> {
    let keys = words(device, factor << 22)?;
    measure(device, keys.len(), |out| device.launch(keys.len(), more_kernels::bitonic(out, &keys)))
}
