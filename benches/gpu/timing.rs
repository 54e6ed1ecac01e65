//! Times both forms on a GPU: compare their results, then run them in turn and keep the best time of each.

use crate::baseline::Baseline;
use crate::workloads::{self, Sizes, Study, Work};
use crate::{Result, algorithms, kernels};
use bytemuck::Pod;
use ka::{Buffer, Device, DeviceInfo, Kernel, NdRange};
use ka_core::backend::{Allocation, Backend, CompileJob, Driver, Listing, Program, Queue, interop};
use ka_cuda::BACKEND;
use std::cell::RefCell;
use std::time::Instant;

const ROUNDS: usize = 7;

/// Launches share a wait, so that its cost is not taken for theirs.
const LAUNCHES: usize = 4;
const TINY_LAUNCHES: usize = 1000;

pub fn run(sizes: &Sizes) -> Result<()> {
    let plain = Device::open("cuda")?;
    let context = BACKEND.0.context(BACKEND.0.api()?.devices()?[0])?;
    let entered = context.enter()?;
    let copy_rate = copy_rate(&plain, sizes.vector)?;
    println!("{}: a copy moves {copy_rate:.0} GB/s", plain.name());

    for (title, fast_math) in [("The default, against `--fmad=false`", false), ("Against `--use_fast_math`", true)] {
        println!("\n{title}\n");
        println!("| Kernel        |    ka ms |  CUDA ms | Ratio | ka GB/s | Of a copy |");
        println!("|---------------|---------:|---------:|------:|--------:|----------:|");
        let device =
            if fast_math { interop::device("cuda", Box::new(FastMath(BACKEND.open(0)?)))? } else { plain.clone() };
        let timing = Timing { device, plain: plain.clone(), fast_math, copy_rate, ratios: RefCell::default() };
        workloads::all(&timing, sizes)?;
        let ratios = timing.ratios.take();
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("\nGeometric mean: {mean:.3}× the time of CUDA");
    }
    print_launch_cost(&plain)?;
    println!("\n`ka::algorithms` on {} elements, beside `rayon` on the host\n", sizes.vector);
    algorithms::print(&plain, sizes.vector, &[])?;
    context.leave(entered);
    Ok(())
}

/// The seconds that each of `count` launches takes, with a wait after them.
fn seconds(count: usize, mut launch: impl FnMut() -> Result<()>, wait: impl Fn() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (0..count).try_for_each(|_| launch())?;
    wait()?;
    Ok(start.elapsed().as_secs_f64() / count as f64)
}

/// The best seconds for a launch of ours, and for one of the baseline.
fn race(count: usize, device: &Device, mut ours: impl FnMut() -> Result<()>, theirs: &Baseline) -> Result<[f64; 2]> {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        best[0] = best[0].min(seconds(count, &mut ours, || Ok(device.synchronize()?))?);
        best[1] = best[1].min(seconds(count, || theirs.launch(), || theirs.wait())?);
    }
    Ok(best)
}

/// The GB read and written in a second.
fn copy_rate(device: &Device, len: usize) -> Result<f64> {
    let (from, mut to) = (device.zeros::<f32>(len)?, device.zeros(len)?);
    let mut best = f64::INFINITY;
    for _ in 0..ROUNDS {
        best = best.min(seconds(LAUNCHES, || Ok(to.copy_from(&from)?), || Ok(device.synchronize()?))?);
    }
    Ok((2 * len * size_of::<f32>()) as f64 / best / 1e9)
}

fn print_launch_cost(device: &Device) -> Result<()> {
    let (mut a, b, zero) = (device.zeros(1)?, device.zeros(1)?, &[0; 4][..]);
    let (inputs, scalars, one) = (vec![zero; 2], vec![0, 1], [1; 2]);
    let work = Work { name: "triad", output_len: 1, inputs, scalars, threads: one, block: one, trip_marker: None };
    let theirs = Baseline::new(device, &work, zero.len(), false)?;
    println!();
    for (what, count) in [("A launch", TINY_LAUNCHES), ("A launch and a wait", 1)] {
        let launch = || Ok(device.launch(1, kernels::triad(&mut a, &b, &b, 0.0))?);
        let [ours, theirs] = race(count, device, launch, &theirs)?.map(|seconds| seconds * 1e6);
        println!("{what}: {ours:.2} µs, against {theirs:.2} µs on the driver");
    }
    Ok(())
}

struct Timing {
    device: Device,
    /// The baseline's.
    plain: Device,
    fast_math: bool,
    copy_rate: f64,
    ratios: RefCell<Vec<f64>>,
}

impl Study for Timing {
    fn device(&self) -> &Device {
        &self.device
    }

    fn launch(&self, range: impl Into<NdRange>, kernel: impl Kernel) -> Result<()> {
        Ok(self.device.launch(range, kernel)?)
    }

    fn compare<T: Pod>(&self, work: Work<'_>, mut ours: impl FnMut(&mut Buffer<T>) -> Result<()>) -> Result<()> {
        let (name, output_bytes) = (work.name, work.output_len * size_of::<T>());
        let mut output = self.device.zeros(work.output_len)?;
        let theirs = Baseline::new(&self.plain, &work, output_bytes, self.fast_math)?;
        ours(&mut output)?;
        theirs.launch()?;
        // With fast maths, two compiles need not fuse the same operations.
        if bytemuck::cast_slice::<T, u8>(&output.to_vec()?) != theirs.output.to_vec()? && !self.fast_math {
            return Err(format!("{name}: the results of the two forms differ").into());
        }
        let [ours, theirs] = race(LAUNCHES, &self.device, || ours(&mut output), &theirs)?;
        let rate = (output_bytes + work.inputs.iter().map(|input| input.len()).sum::<usize>()) as f64 / ours / 1e9;
        let (ratio, share) = (ours / theirs, 100.0 * rate / self.copy_rate);
        println!("| {name:13} | {:8.3} | {:8.3} | {ratio:5.2} | {rate:7.0} | {share:8.0}% |", ours * 1e3, theirs * 1e3);
        self.ratios.borrow_mut().push(ratio);
        Ok(())
    }
}

/// Compiles every kernel as `#[ka::kernel(fast_math)]` would have it, so that none is written twice.
struct FastMath(Box<dyn Driver>);

impl Driver for FastMath {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn allocate(&self, bytes: usize) -> ka::Result<Box<dyn Allocation>> {
        self.0.allocate(bytes)
    }

    fn compile(&self, job: &CompileJob<'_>, listing: &mut Listing) -> ka::Result<Box<dyn Program>> {
        let mut optimised = job.optimised.clone();
        optimised.fast_math = true;
        self.0.compile(&CompileJob::new(job.lowered, &optimised), listing)
    }

    fn queue(&self) -> ka::Result<Box<dyn Queue>> {
        self.0.queue()
    }
}
