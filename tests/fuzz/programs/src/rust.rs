//! Compares random Rust functions on devices with the same functions on the host, panics included.
//!
//! The arguments name the backends. `KA_FUZZ_SEEDS`, when this is built, picks the programs.

// Which of these are used depends on the seeds.
#[allow(dead_code, unused_imports)]
mod shadows;
#[allow(dead_code)]
mod vocabulary;

use ka::{Buffer, Device, ErrorKind, Feature};
use std::error::Error;
use std::process::ExitCode;
use vocabulary::Input;

const ITEMS: usize = 37;
/// A fault spoils its whole launch, so each input that panics takes one more.
const PANICS: usize = 4;
const DATA: [u32; 7] = [3, 0, u32::MAX, 41, 1 << 31, 3, 8];

type Launcher = fn(&Device, &mut Buffer<u64>, &Buffer<Input>, &Buffer<u32>) -> ka::Result<()>;

struct Program {
    name: &'static str,
    /// The same code with no mark, which no macro of ours has seen.
    on_host: fn(Input, &[u32]) -> u64,
    /// Whether it calls a function that has no mark, and hides one that has.
    may_be_refused: bool,
    launch: Launcher,
}

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod generated {
    use crate::shadows::{End, Hider, Marked, Measure, steps::*};
    use crate::{Program, shadows, vocabulary::*};

    macro_rules! program {
        ($name:ident, $native:ident, $may_be_refused:literal) => {{
            #[ka::kernel]
            fn run(out: &mut [u64], inputs: &[Input], data: &[u32]) {
                out[ka::global_id()] = $name(inputs[ka::global_id()], data);
            }
            Program {
                name: stringify!($name),
                on_host: $native,
                may_be_refused: $may_be_refused,
                launch: |device, out, inputs, data| device.launch(inputs.len(), run(out, inputs, data)),
            }
        }};
    }

    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

impl Program {
    /// The result, or the message of the panic.
    fn expected(&self, input: Input) -> Result<u64, String> {
        std::panic::catch_unwind(|| (self.on_host)(input, &DATA)).map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            text.unwrap_or("a panic with no text").to_owned()
        })
    }

    fn run(&self, device: &Device, inputs: &[Input]) -> ka::Result<Vec<u64>> {
        let mut out = device.zeros(inputs.len())?;
        (self.launch)(device, &mut out, &device.upload(inputs)?, &device.upload(&DATA)?)?;
        out.to_vec()
    }

    /// Whether this is the refusal that it may get: one that names what hides, and says to mark it.
    fn expects(&self, error: &(dyn Error + 'static)) -> bool {
        let is_refusal = error.downcast_ref::<ka::Error>().is_some_and(|error| error.kind() == ErrorKind::Unsupported);
        let text = error.to_string();
        self.may_be_refused && is_refusal && text.to_lowercase().contains("hider") && text.contains("`#[ka::device]`")
    }

    /// Returns the numbers of results and of panics that it compared.
    fn compare(&self, device: &Device, inputs: &[Input]) -> Result<(usize, usize), Box<dyn Error>> {
        let outcomes = Vec::from_iter(inputs.iter().map(|&input| (input, self.expected(input))));
        let (sound, results): (Vec<_>, Vec<_>) =
            outcomes.iter().filter_map(|(input, outcome)| Some((*input, *outcome.as_ref().ok()?))).unzip();
        for ((input, expected), found) in sound.iter().zip(results).zip(self.run(device, &sound)?) {
            if found != expected {
                return Err(format!("for {input:?} the result is {found}, but should be {expected}").into());
            }
        }
        let mut panics = 0;
        for (input, outcome) in &outcomes {
            let (Err(message), ..PANICS) = (outcome, panics) else { continue };
            match self.run(device, &[&sound[..], &[*input]].concat()) {
                Err(error) if error.kind() == ErrorKind::Fault && error.to_string().contains(message) => panics += 1,
                other => {
                    return Err(format!("for {input:?} it should panic with {message:?}: {:?}", other.err()).into());
                }
            }
        }
        Ok((sound.len(), panics))
    }
}

/// Small numbers, numbers at the edges of the types, and any others.
fn inputs() -> Vec<Input> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut word = |_| match rng.u8(..4) {
        0 => rng.i64(..) >> rng.u32(..64),
        1 => (1i64 << [7, 8, 15, 16, 24, 31, 32, 53, 63][rng.usize(..9)]).wrapping_add(rng.i64(-1..=1)),
        _ => rng.i64(-4..12),
    };
    (0..ITEMS).map(|_| std::array::from_fn(&mut word)).collect()
}

fn main() -> ka::Result<ExitCode> {
    // The host's panics are results.
    std::panic::set_hook(Box::new(|_| {}));
    let (inputs, mut status) = (inputs(), ExitCode::SUCCESS);
    for backend in std::env::args().skip(1) {
        let device = Device::open(&backend)?;
        if !(device.info().has(Feature::StrictFloats) && device.info().has(Feature::F64)) {
            println!("skipped: random Rust on {backend} (it lacks strict floats or f64)");
            continue;
        }
        let (mut same, mut refused, mut results, mut panics) = (0, 0, 0, 0);
        for program in generated::PROGRAMS {
            match program.compare(&device, &inputs) {
                Ok(counts) => (same, results, panics) = (same + 1, results + counts.0, panics + counts.1),
                Err(error) if program.expects(&*error) => refused += 1,
                Err(error) => {
                    println!("{} on {backend}: {error}", program.name);
                    status = ExitCode::FAILURE;
                }
            }
        }
        let all = generated::PROGRAMS.len();
        println!(
            "random Rust on {backend}: {same} of {all} match the host ({results} results, {panics} panics), and \
             {refused} are refused as expected"
        );
    }
    if status != ExitCode::SUCCESS {
        println!("the programs are in {}/programs.rs", env!("OUT_DIR"));
    }
    Ok(status)
}
