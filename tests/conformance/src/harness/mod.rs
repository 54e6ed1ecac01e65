//! Runs the tests as `cargo test` would.

#[macro_use]
pub mod test;

use ka::Device;
use libtest_mimic::{Arguments, Completion, Trial};
use std::env;
use std::process::{Command, ExitCode};
use test::Test;

/// A run of all the tests on one device.
#[derive(Clone, Debug)]
#[must_use = "nothing is tested until `run` is called"]
pub struct Suite {
    device: Option<String>,
    skips: Vec<Skip>,
}

#[derive(Clone, Debug)]
struct Skip {
    path: String,
    reason: String,
}

impl Skip {
    fn covers(&self, test: &str) -> bool {
        test.strip_prefix(&self.path).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
    }
}

impl Suite {
    /// For the device of this name, as [`Device::open`] takes it, whatever `KA_DEVICE` says.
    pub fn on(device: impl Into<String>) -> Self {
        Self { device: Some(device.into()), skips: Vec::new() }
    }

    /// For the device that [`Device::best`] gives, which `KA_DEVICE` can choose.
    pub fn on_best_device() -> Self {
        Self { device: None, skips: Vec::new() }
    }

    /// Leaves out one test or a module of them, named as `--list` shows it, and reports `reason` instead.
    pub fn skip(mut self, path: impl Into<String>, reason: impl Into<String>) -> Self {
        self.skips.push(Skip { path: path.into(), reason: reason.into() });
        self
    }

    /// Runs the tests that the command line selects, and gives what `main` should return. It fails if a test
    /// does, if the device can't be opened, or if a [skip](Self::skip) names no test.
    ///
    /// It starts the program again for some of the tests, so `main` should do little else.
    #[must_use = "`main` must return it, or failures go unnoticed"]
    pub fn run(self) -> ExitCode {
        self.try_run().unwrap_or_else(|error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        })
    }

    fn try_run(self) -> Result<ExitCode, String> {
        // The tests call `Device::best`, as programs do, and a process can't safely change its own environment.
        match &self.device {
            Some(name) if name.is_empty() => return Err("the name of the device to test is empty".into()),
            Some(name) if env::var_os("KA_DEVICE").is_none_or(|set| set != **name) => return restart_on(name),
            _ => {}
        }
        let (arguments, tests) = (Arguments::from_args(), Test::all());
        if let Some(skip) = self.skips.iter().find(|skip| !tests.iter().any(|test| skip.covers(test.name()))) {
            return Err(format!("there is no test or module `{}` to skip; `--list` shows them", skip.path));
        }
        if !arguments.list {
            eprintln!("testing {}", Device::best().map_err(|error| error.to_string())?);
        }
        if !arguments.nocapture {
            test::hold_back_panic_messages();
        }
        let trials = tests.into_iter().map(|test| self.trial(test, arguments.quiet)).collect();
        Ok(libtest_mimic::run(&arguments, trials).exit_code())
    }

    fn trial(&self, test: &'static Test, is_quiet: bool) -> Trial {
        let reason = self.skips.iter().find(|skip| skip.covers(test.name())).map(|skip| skip.reason.clone());
        Trial::ignorable_test(test.name(), move || {
            let completion = if reason.is_some() { Completion::Ignored { reason } } else { test.run()? };
            // The quiet format has no room for reasons.
            if let (true, Completion::Ignored { reason: Some(reason) }) = (is_quiet, &completion) {
                eprintln!("skipped: {} ({reason})", test.name());
            }
            Ok(completion)
        })
    }
}

fn restart_on(device: &str) -> Result<ExitCode, String> {
    let status = env::current_exe()
        .and_then(|program| Command::new(program).args(env::args_os().skip(1)).env("KA_DEVICE", device).status())
        .map_err(|error| format!("the tests could not be started: {error}"))?;
    match status.code().map(u8::try_from) {
        Some(Ok(code)) => Ok(code.into()),
        _ => Err(format!("the tests crashed ({status}); `--test-threads 1` shows in which")),
    }
}
