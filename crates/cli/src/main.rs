//! The `ka` command, which lists, tests and measures devices. `docs/command.md` is its manual.

mod arguments;
mod bench;
mod check;
mod devices;
mod verify;

use arguments::Command;
use std::io::{self, Write};
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const BAD_USAGE: u8 = 2;
/// What a shell reports for a program that `SIGPIPE` ended. An unfinished check must not look like a pass.
const CLOSED_PIPE: u8 = 141;

fn main() -> ExitCode {
    let command = match Command::from_arguments() {
        Ok(command) => command,
        Err(error) => {
            _ = writeln!(io::stderr(), "ka: {error}\nTry `ka --help`.");
            return BAD_USAGE.into();
        }
    };
    match run(command, &mut io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => {
            CLOSED_PIPE.into()
        }
        Err(error) => {
            _ = writeln!(io::stderr(), "ka: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command, out: &mut dyn Write) -> Result {
    match command {
        Command::Help => Ok(out.write_all(arguments::HELP.as_bytes())?),
        Command::Version => Ok(writeln!(out, "ka {}", env!("CARGO_PKG_VERSION"))?),
        Command::Devices => Ok(devices::list(out)?),
        Command::Check { device } => check::run(&devices::choose(device.as_deref())?, out),
        Command::Bench { device } => bench::run(&devices::choose(device.as_deref())?, out),
    }
}

/// A size in the largest binary unit that it fills, such as "1.5 GiB".
fn show_bytes(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = bytes.max(1).ilog(1024);
    let tenths = (10.0 * bytes as f64 / 1024u64.pow(power) as f64).round();
    format!("{} {}", tenths / 10.0, UNITS[power as usize])
}
