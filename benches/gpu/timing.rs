//! Times both forms on a GPU: compare their results, then run them in turn and keep the best time of each.

use crate::baseline::Baseline;
use crate::workloads::{self, Sizes, Study, Work};
use crate::{Result, algorithms, drafts, kernels};
use bytemuck::Pod;
use ka::{Buffer, Device, DeviceInfo, Kernel, NdRange};
use ka_core::backend::{Allocation, CompileJob, Driver, Listing, Program, Queue, interop, registered};
use ka_cuda::BACKEND;
use std::cell::RefCell;
use std::time::Instant;

const ROUNDS: usize = 7;

/// Launches share a wait, so that its cost is not taken for theirs.
const LAUNCHES: usize = 10;
const TINY_LAUNCHES: usize = 1000;

/// Without the same bits, a word is right if, read as a float, it is within this share of the greatest.
const TOLERANCE: f64 = 1e-4;

/// So many may still be wrong, since a rounding can decide a branch.
const SHARE_THAT_MAY_DIFFER: f64 = 0.01;

type Table = fn(&Bench) -> Result<()>;

pub const TABLES: [(&str, Table); 5] = [
    ("kernels", |bench| bench.table("The default, against `--fmad=false`", false, |it, n| workloads::all(it, n))),
    ("drafts", |bench| bench.table("First drafts, against `--fmad=false`", false, |it, n| drafts::all(it, n))),
    ("fast-math", |bench| bench.table("`fast_math`, against `--use_fast_math`", true, |it, n| workloads::all(it, n))),
    ("launches", Bench::launches),
    ("algorithms", |bench| {
        println!("\n`ka::algorithms` on {} elements, beside `rayon` on the host\n", bench.sizes.vector);
        algorithms::print(&bench.device, bench.sizes.vector, &[])
    }),
];

pub fn run(sizes: Sizes, mut tables: impl Iterator<Item = Table>) -> Result<()> {
    let (device, cuda) = (Device::best()?, Device::open("cuda")?);
    let context = BACKEND.0.context(BACKEND.0.api()?.devices()?[0])?;
    let entered = context.enter()?;
    let bench = Bench { copy_rate: copy_rate(&cuda, sizes.vector)?, device, cuda, sizes };
    println!("{}: CUDA's copy moves {:.0} GB/s", bench.device, bench.copy_rate);
    let outcome = tables.try_for_each(|table| table(&bench));
    context.leave(entered);
    outcome
}

pub struct Bench {
    device: Device,
    /// The baseline's.
    cuda: Device,
    sizes: Sizes,
    copy_rate: f64,
}

impl Bench {
    fn table(&self, title: &str, fast_math: bool, rows: fn(&Timing<'_>, &Sizes) -> Result<()>) -> Result<()> {
        println!("\n{title}\n");
        println!("| Kernel          |    ka ms |  CUDA ms | Ratio | ka GB/s | Of a copy |");
        println!("|-----------------|---------:|---------:|------:|--------:|----------:|");
        let backend = registered().find(|it| it.name() == self.device.backend()).ok_or("the backend is missing")?;
        let device = match fast_math {
            true => interop::device(backend.name(), Box::new(FastMath(backend.open(0)?)))?,
            false => self.device.clone(),
        };
        let timing = Timing { bench: self, device, fast_math, ratios: RefCell::default() };
        rows(&timing, &self.sizes)?;
        let ratios = timing.ratios.take();
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("\nGeometric mean: {mean:.3}× the time of CUDA");
        Ok(())
    }

    fn launches(&self) -> Result<()> {
        let (device, zero) = (&self.device, &[0; 4][..]);
        let (mut a, b) = (device.zeros(1)?, device.zeros(1)?);
        let work = Work { block: [1, 1], ..workloads::line("triad", 1, &[zero; 2], &[0, 1]) };
        let theirs = Baseline::new(&self.cuda, &work, zero.len(), false)?;
        println!();
        for (what, count) in [("A launch", TINY_LAUNCHES), ("A launch and a wait", 1)] {
            let launch = || Ok(device.launch(1, kernels::triad(&mut a, &b, &b, 0.0))?);
            let [ours, theirs] = race(count, device, launch, &theirs)?.map(|seconds| seconds * 1e6);
            println!("{what}: {ours:.2} µs, against {theirs:.2} µs on CUDA's driver");
        }
        Ok(())
    }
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

/// Whether two results differ by no more than roundings would make them.
fn are_close(ours: &[u8], theirs: &[u8]) -> bool {
    let floats = |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| f64::from(f32::from_ne_bytes(it))));
    let (ours, theirs) = (floats(ours), floats(theirs));
    let limit = TOLERANCE * theirs.iter().fold(0.0, |most, it| it.abs().max(most));
    let close = ours.iter().zip(&theirs).filter(|(a, b)| (*a - *b).abs() <= limit).count();
    close as f64 >= (1.0 - SHARE_THAT_MAY_DIFFER) * theirs.len() as f64
}

struct Timing<'a> {
    bench: &'a Bench,
    device: Device,
    fast_math: bool,
    ratios: RefCell<Vec<f64>>,
}

impl Study for Timing<'_> {
    fn device(&self) -> &Device {
        &self.device
    }

    fn launch(&self, range: impl Into<NdRange>, kernel: impl Kernel) -> Result<()> {
        Ok(self.device.launch(range, kernel)?)
    }

    fn compare<T: Pod>(&self, work: Work<'_>, mut ours: impl FnMut(&mut Buffer<T>) -> Result<()>) -> Result<()> {
        let (name, output_bytes) = (work.name, work.output_len * size_of::<T>());
        let mut output = self.device.zeros(work.output_len)?;
        let theirs = Baseline::new(&self.bench.cuda, &work, output_bytes, self.fast_math)?;
        ours(&mut output)?;
        theirs.launch()?;
        let (results, expected) = (output.to_vec()?, theirs.output.to_vec()?);
        let results = bytemuck::cast_slice(&results);
        // Other compilers, and two compiles with fast maths, need not round alike.
        let is_exact = work.is_ordered && !self.fast_math && self.device.backend() == "cuda";
        if results != expected && (is_exact || !are_close(results, &expected)) {
            return Err(format!("{name}: the results of the two forms differ").into());
        }
        let [ours, theirs] = race(LAUNCHES, &self.device, || ours(&mut output), &theirs)?;
        let rate = (output_bytes + work.inputs.iter().map(|input| input.len()).sum::<usize>()) as f64 / ours / 1e9;
        let (ratio, share) = (ours / theirs, 100.0 * rate / self.bench.copy_rate);
        println!("| {name:15} | {:8.3} | {:8.3} | {ratio:5.2} | {rate:7.0} | {share:8.0}% |", ours * 1e3, theirs * 1e3);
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
