//! Times the compiles of the kernels of the benchmark `kernels`, each in a new process.
//!
//! `cargo bench --bench compile -- cpu sm_90 matmul` takes targets, and words that pick kernels. A target is a device,
//! or an architecture to compile for with no GPU. `docs/performance.md` has the results.

#[allow(clippy::needless_range_loop, reason = "the kernels index, as their OpenCL twins do")]
#[path = "../kernels/kernels.rs"]
mod kernels;
mod launches;
#[path = "../kernels/more_kernels.rs"]
mod more_kernels;
mod own_part;

use ka::{Device, Kernel, NdRange};
use launches::{Action, NAMES};
use std::env;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A child's arguments are this, a target and a kernel.
const CHILD: &str = "--child";

/// The target that stops before the vendor's compiler.
const OWN_PART: &str = "own part";

/// The median of this many processes counts, but for a cold compile.
const ROUNDS: usize = 3;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
    if let [CHILD, target, kernel] = arguments[..] {
        return Ok(child(target, kernel)?);
    }
    let words = arguments.into_iter().filter(|argument| !argument.starts_with('-'));
    let (filters, targets): (Vec<_>, Vec<_>) = words.partition(|word| NAMES.iter().any(|name| name.contains(word)));

    let cache = tempfile::tempdir()?;
    let headings = targets.iter().map(|target| format!(" {target}: first process ms | second ms |"));
    println!("| Kernel | own part ms |{}\n|---|--:|{}", String::from_iter(headings), "--:|--:|".repeat(targets.len()));
    for kernel in NAMES.iter().filter(|name| filters.is_empty() || filters.iter().any(|word| name.contains(word))) {
        let own_part = median(|| Ok(run(OWN_PART, kernel, cache.path())?.trim().parse()?))?;
        print!("| {kernel} | {own_part:.2} |");
        for target in &targets {
            let whole_process = || {
                let start = Instant::now();
                run(target, kernel, cache.path()).map(|_| start.elapsed().as_secs_f64() * 1e3)
            };
            print!(" {:.0} | {:.0} |", whole_process()?, median(whole_process)?);
        }
        println!();
    }
    Ok(())
}

fn median(mut sample: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut samples = (0..ROUNDS).map(|_| sample()).collect::<Result<Vec<_>>>()?;
    samples.sort_by(f64::total_cmp);
    Ok(samples[ROUNDS / 2])
}

/// Runs a child to its end, and gives what it printed.
fn run(target: &str, kernel: &str, cache: &Path) -> Result<String> {
    let mut child = Command::new(env::current_exe()?);
    let output = child.args([CHILD, target, kernel]).env("KA_CACHE", cache).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("`{kernel}` failed for `{target}`: {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn child(target: &str, kernel: &str) -> ka::Result<()> {
    if target == OWN_PART {
        launches::with(kernel, &Device::open("interpreter")?, own_part::OwnPart)
    } else if target.starts_with("sm_") || target.starts_with("gfx") {
        launches::with(kernel, &Device::open("interpreter")?, CompileFor(target))
    } else {
        let device = Device::open(target)?;
        launches::with(kernel, &device, &device)
    }
}

impl Action for &Device {
    fn on(self, range: impl Into<NdRange>, kernel: impl Kernel) -> ka::Result<()> {
        self.launch(range, kernel)?;
        self.synchronize()
    }
}

/// A GPU's architecture.
struct CompileFor<'a>(&'a str);

impl Action for CompileFor<'_> {
    fn on(self, _range: impl Into<NdRange>, kernel: impl Kernel) -> ka::Result<()> {
        let compile = if self.0.starts_with("gfx") { ka::rocm::compile } else { ka::cuda::compile };
        compile(&kernel, self.0).map(drop)
    }
}
