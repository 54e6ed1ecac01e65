//! The command line.

use lexopt::prelude::*;

pub const HELP: &str = "\
Lists, tests and measures the devices that ka's kernels can run on.

Usage:
  ka devices          List each device with its limits, and what each missing backend needs
  ka check [DEVICE]   Run a quick self-test
  ka bench [DEVICE]   Measure bandwidth, FLOP/s and the cost of a launch

DEVICE is a backend (cpu, cuda, rocm, metal, vulkan, opencl or interpreter), with an index for
any but its first device, as in cuda:1. The default is the device that the variable KA_DEVICE
names, or else a GPU, or else cpu, or else the interpreter.

Options:
  -h, --help          Show this
  -V, --version       Show the version

The exit status is 0 on success, 1 if the device is missing or fails, and 2 for a bad command line.
";

pub enum Command {
    Help,
    Version,
    Devices,
    Check { device: Option<String> },
    Bench { device: Option<String> },
}

impl Command {
    pub fn from_arguments() -> Result<Self, lexopt::Error> {
        let (mut parser, mut words) = (lexopt::Parser::from_env(), Vec::new());
        while let Some(argument) = parser.next()? {
            match argument {
                Short('h') | Long("help") => return Ok(Self::Help),
                Short('V') | Long("version") => return Ok(Self::Version),
                Value(word) => words.push(word.string()?),
                _ => return Err(argument.unexpected()),
            }
        }
        let mut words = words.into_iter();
        let command = match words.next().as_deref() {
            Some("help") => return Ok(Self::Help),
            Some("devices") => Self::Devices,
            Some("check") => Self::Check { device: words.next() },
            Some("bench") => Self::Bench { device: words.next() },
            Some(other) => return Err(format!("{other:?} is not a command; write devices, check or bench").into()),
            None => return Err("a command is needed: devices, check or bench".into()),
        };
        match words.next() {
            Some(extra) => Err(lexopt::Error::UnexpectedArgument(extra.into())),
            None => Ok(command),
        }
    }
}
